"""The samples of the flange-grease survey."""

from collections.abc import Sequence
from typing import NamedTuple


class GreaseReadings(NamedTuple):
    stamp_ns: int
    period_s: float
    tach_pulses: Sequence[int]
    left_intensity_v: Sequence[float]
    left_standoff_m: Sequence[float]
    right_intensity_v: Sequence[float]
    right_standoff_m: Sequence[float]


class GreaseSegment(NamedTuple):
    stamp_ns: int
    start_m: float
    end_m: float
    left_index: int = -1
    right_index: int = -1
