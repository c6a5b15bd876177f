"""Field faults, as faulty streams derived from a clean one. A stream is of (arrival time, sample), as a bag's is."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from railsense.core.samples import NS, AxleSample, CompressedFrame, Frame, SpeedSample
from railsense.core.samples.carriage import ScanStrip
from railsense.core.samples.grease import GreaseReadings
from railsense.core.samples.wheelset import TwistBatch

Arrival = tuple[int, Any]
# From a sample, the clean one of its kind just before the fault began, and how many of its kind the fault has met.
Change = Callable[[Any, Any, int], Sequence[Any]]

CAMERA = (Frame, CompressedFrame)
EVERY_SENSOR = ()


class Fault(NamedTuple):
    kinds: tuple[type, ...]
    change: Change


def silent(sample: Any, before: Any, count: int) -> Sequence[Any]:
    return ()


def frozen(*fields: str) -> Change:
    """The driver goes on stamping the values that it last read. With no fields named, all of them."""

    def change(sample: Any, before: Any, count: int) -> Sequence[Any]:
        return [sample._replace(**{name: getattr(before, name) for name in fields or sample._fields[1:]})]

    return change


def not_a_number(*fields: str) -> Change:
    def spoil(value: Any) -> Any:
        return math.nan if isinstance(value, float) else [math.nan] * len(value)

    return lambda sample, *_: [sample._replace(**{name: spoil(getattr(sample, name)) for name in fields})]


def shifted(by_s: float, *, once: bool = False) -> Change:
    def change(sample: Any, before: Any, count: int) -> Sequence[Any]:
        return [sample if once and count else sample._replace(stamp_ns=sample.stamp_ns + round(by_s * NS))]

    return change


def replaced(**values: Any) -> Change:
    return lambda sample, *_: [sample._replace(**values)]


def twice(sample: Any, before: Any, count: int) -> Sequence[Any]:
    return [sample, sample]


def with_late_copy(sample: Any, before: Any, count: int) -> Sequence[Any]:
    """Every tenth sample is followed by one from 30 ms earlier."""
    return [sample] if count % 10 else [sample, sample._replace(stamp_ns=sample.stamp_ns - 30_000_000)]


def cut_short(sample: Any, before: Any, count: int) -> Sequence[Any]:
    return [sample._replace(data=sample.data[: len(sample.data) // 2])]


FAULTS = {
    "camera silent": Fault(CAMERA, silent),
    "camera frozen": Fault(CAMERA, frozen()),
    "camera clock ahead": Fault(CAMERA, shifted(3)),
    "camera clock behind": Fault(CAMERA, shifted(-3)),
    "frames cut short": Fault(CAMERA, cut_short),
    "frames of no width": Fault((Frame,), replaced(width=0)),
    "frames of unknown encoding": Fault((Frame,), replaced(encoding="h264")),
    "wrong format text": Fault((CompressedFrame,), replaced(format="16UC1; compressedDepth png")),
    "axles silent": Fault((AxleSample,), silent),
    "wheel speed frozen": Fault((AxleSample,), frozen("wheel_speed_rad_s")),
    "torque frozen": Fault((AxleSample,), frozen("torque_nm")),
    "wheel speed NaN": Fault((AxleSample,), not_a_number("wheel_speed_rad_s")),
    "torque NaN": Fault((AxleSample,), not_a_number("torque_nm")),
    "no efforts": Fault((AxleSample,), replaced(torque_nm=())),
    "speed silent": Fault((SpeedSample,), silent),
    "speed frozen": Fault((SpeedSample,), frozen()),
    "speed NaN": Fault((SpeedSample,), not_a_number("speed_m_s")),
    "twist silent": Fault((TwistBatch,), silent),
    "twist NaN": Fault((TwistBatch,), not_a_number("twist_rad")),
    "grease silent": Fault((GreaseReadings,), silent),
    "grease NaN": Fault((GreaseReadings,), not_a_number("left_intensity_v", "right_intensity_v")),
    "strips silent": Fault((ScanStrip,), silent),
    "strips cut short": Fault((ScanStrip,), cut_short),
    "zero stamps": Fault(EVERY_SENSOR, replaced(stamp_ns=0)),
    "repeated stamps": Fault(EVERY_SENSOR, twice),
    "stamps out of order": Fault(EVERY_SENSOR, with_late_copy),
    "one stamp far ahead": Fault(EVERY_SENSOR, shifted(3600, once=True)),
    "one stamp ahead": Fault(EVERY_SENSOR, shifted(10, once=True)),
    "one stamp behind": Fault(EVERY_SENSOR, shifted(-2, once=True)),
    "clock jumps back": Fault(EVERY_SENSOR, shifted(-5)),
    "clock jumps ahead": Fault(EVERY_SENSOR, shifted(20)),
}


def inject(
    arrivals: Iterable[Arrival], fault: Fault | str, start_s: float = 0.0, end_s: float = math.inf
) -> Iterator[Arrival]:
    """The stream with a fault between two times, which count from its first arrival. Arrival times do not change."""
    kinds, change = FAULTS[fault] if isinstance(fault, str) else fault
    before: dict[type, Any] = {}
    counts: dict[type, int] = {}
    first_ns = None
    for at_ns, sample in arrivals:
        first_ns, kind = at_ns if first_ns is None else first_ns, type(sample)
        if (kinds and kind not in kinds) or not start_s <= (at_ns - first_ns) / NS < end_s:
            before[kind] = sample
            yield at_ns, sample
            continue
        counts[kind] = counts.get(kind, -1) + 1
        for faulty in change(sample, before.setdefault(kind, sample), counts[kind]):
            yield at_ns, faulty


def on_time(samples: Iterable[Any]) -> Iterator[Arrival]:
    """A simulator's samples, each arriving at its stamp."""
    return ((sample.stamp_ns, sample) for sample in samples)


def looped(arrivals: Sequence[Arrival], times: int) -> Iterator[Arrival]:
    """A bag played in a loop: the stamps start again, while time goes on."""
    length_ns = arrivals[-1][0] - arrivals[0][0] + NS // 100
    return ((at_ns + turn * length_ns, sample) for turn in range(times) for at_ns, sample in arrivals)
