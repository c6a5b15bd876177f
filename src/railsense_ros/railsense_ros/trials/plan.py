"""The soak run's faults, and when each comes."""

import time
from collections.abc import Iterator, Sequence
from itertools import count, cycle, groupby, takewhile
from typing import Any, NamedTuple

from railsense.core.samples import NS
from railsense.sim import faults

FIRST_S, SPACING_S, LASTING_S = 4.0, 6.0, 3.0
# Each fault, and the node and words that must name it in diagnostics. Some show in the estimate instead.
FAULTS = {
    "camera silent": ("camera_ingest", "nothing comes on camera/image_raw"),
    "axles silent": ("wheelset_observer", "nothing comes on axles"),
    "clock jumps back": ("wheelset_observer", "behind this computer's clock"),
    # By the next node: what was sent to a frozen process may be lost, and then no estimate is late.
    "adhesion_fusion stalls": ("wheelset_classifier", "nothing comes on adhesion/estimate"),
    "wheel speed frozen": None,
    "camera clock ahead": ("camera_ingest", "ahead of this computer's clock"),
    "torque NaN": None,
    "speed silent": ("wheelset_observer", "nothing comes on vehicle/twist"),
    "clock jumps ahead": ("wheelset_observer", "ahead of this computer's clock"),
    "speed frozen": None,
    "frames cut short": None,
    "twist silent": ("wheelset_classifier", "nothing comes on wheelset/twist"),
    "grease silent": ("grease_sensor", "nothing comes on grease/readings"),
    "repeated stamps": None,
    "wheelset_observer stalls": ("adhesion_fusion", "nothing comes on wheelset/state"),
}
BLINDING = ("wheel speed frozen", "torque NaN", "speed silent", "speed frozen")
KILLS = {
    "surface_classifier": ("adhesion_fusion", "surface/condition"),
    "wheelset_observer": ("adhesion_fusion", "wheelset/state"),
    "camera_ingest": ("surface_classifier", "camera/patch"),
    "adhesion_fusion": ("wheelset_classifier", "adhesion/estimate"),
}
KILLING_SHARE = 0.2  # nodes are killed early, so that their memory can be watched for the rest of the run


class Step(NamedTuple):
    start_s: float
    name: str  # a fault, or a node to kill

    @property
    def named(self) -> tuple[str, str] | None:
        return (FAULTS | KILLS)[self.name]

    @property
    def stalled_node(self) -> str | None:
        return self.name.removesuffix(" stalls") if self.name.endswith(" stalls") else None


def plan(seconds: float) -> list[Step]:
    names, kills = cycle(FAULTS), list(KILLS)
    steps = []
    for slot in range(int((seconds - FIRST_S - SPACING_S) / SPACING_S)):
        start_s = FIRST_S + slot * SPACING_S
        killing = kills and slot % 3 == 0 and start_s < KILLING_SHARE * seconds
        steps.append(Step(start_s, kills.pop(0) if killing else next(names)))
    return steps


def laps(lap: Sequence[Any], steps: Sequence[Step], seconds: float) -> Iterator[tuple[int, Any]]:
    """The same drive again and again, with the stamps going on and the faults in their places."""
    epoch_ns, lap_ns = time.time_ns(), lap[-1].stamp_ns
    clean = ((start_ns + sample.stamp_ns, sample) for start_ns in count(0, lap_ns) for sample in lap)
    stamped = ((at_ns, sample._replace(stamp_ns=epoch_ns + at_ns)) for at_ns, sample in clean)
    within = takewhile(lambda pair: pair[0] <= seconds * NS, stamped)
    # Each slot opens with a clean second, which gives a frozen sensor its value.
    for slot, arrivals in groupby(within, lambda pair: int((pair[0] / NS - FIRST_S + 1) // SPACING_S)):
        fault = steps[slot].name if 0 <= slot < len(steps) else ""
        if fault in faults.FAULTS:
            yield from faults.inject(arrivals, fault, 1, 1 + LASTING_S)
        else:
            yield from arrivals
