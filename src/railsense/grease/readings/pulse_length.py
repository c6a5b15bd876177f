"""The tachometer's pulse length, measured against GNSS."""

from typing import NamedTuple

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples.grease import PAPER_PULSE_M

SPAN_M = 200.0
SHORTEST_M = 100.0
TOLERANCE = 0.005  # of a setting; a disagreement below it is not reported


class Measured(NamedTuple):
    metres_per_pulse: float
    error: float  # relative, one standard deviation


def measure(pulses: Floats, points: Floats) -> Measured | None:
    """The median over many spans, which wild fixes, a tunnel or a turn do not move."""
    travel = np.abs(np.diff(pulses, prepend=pulses[:1])).cumsum()
    if len(pulses) < 8 or travel[-1] <= 0:
        return None
    span, found = travel[-1] * min(0.25, 30 / len(pulses)), None
    for _ in range(3):  # the span in pulses depends on the answer
        first = np.unique(np.searchsorted(travel, np.linspace(0, travel[-1] - span, 2000)))
        middle, last = (
            np.searchsorted(travel, travel[first] + part * span).clip(max=len(travel) - 1) for part in (0.5, 1)
        )
        counted = np.abs(pulses[last] - pulses[first])
        one_way = (counted > 0.9 * (travel[last] - travel[first])) & (counted < 2 * span) & (middle < last)
        if np.count_nonzero(one_way) < 3:
            return found
        one, two, chord = (
            np.hypot(*(points[b] - points[a]).T) for a, b in ((first, middle), (middle, last), (first, last))
        )
        ratios = ((4 * (one + two) - chord) / 3)[one_way] / counted[one_way]  # Huygens's length of an arc
        length_m = float(np.median(ratios))
        if length_m * travel[-1] < SHORTEST_M or not 1e-6 < length_m <= 10:
            return None
        spread = 1.48 * np.median(np.abs(ratios / length_m - 1))
        spans = max(min(len(ratios), travel[-1] / span * one_way.mean()), 1)
        found = Measured(length_m, max(1.25 * spread / np.sqrt(spans), 0.3 / (length_m * travel[-1])))
        span = min(SPAN_M / length_m, travel[-1] / 3)
    return found


def choose(setting_m: float, measured: Measured | None) -> tuple[float, str]:
    """The pulse length to use, and a remark if the user should look at it. A setting is always obeyed."""
    assumed_m = setting_m or PAPER_PULSE_M
    if not measured or measured.error > 0.05:
        unchecked = "no GNSS track to measure the pulse length by: distances assume the paper's 1.868 in; "
        return assumed_m, "" if setting_m else unchecked + "give --metres-per-pulse"
    found_m, error = measured
    apart = found_m / assumed_m - 1
    if setting_m:
        remark = f"GNSS gives {found_m:.5g} m a pulse, {apart:+.1%} from the {setting_m:g} that is set and used; "
        return setting_m, remark + "check --metres-per-pulse" if abs(apart) > max(TOLERANCE, 4 * error) else ""
    if abs(apart) <= 2 * error:
        return assumed_m, ""
    return found_m, f"pulse length not set: using {found_m:.5g} m, measured against GNSS to {2 * error:.2%}"
