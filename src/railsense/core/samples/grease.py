"""The samples of the flange-grease survey."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple

from railsense.core.samples import UNKNOWN

RAILS = ("left", "right")
SIMULATED_SENSOR = "railsense-simulated"  # the only sensor that the shipped calibration is used for
PAPER_PULSE_M = 1.868 * 0.0254
# By thickness index, as in the paper's strip.
INDEX_NAMES = ("dry", "light", "medium", "heavy")
INDEX_COLOURS = ("#d7301f", "#f58b1f", "#f2d21b", "#2e9e4b")


class GreaseReadings(NamedTuple):
    stamp_ns: int
    period_s: float
    tach_pulses: Sequence[int]
    left_intensity_v: Sequence[float]
    left_standoff_m: Sequence[float]
    right_intensity_v: Sequence[float]
    right_standoff_m: Sequence[float]
    sensor: str = ""


class GreaseSegment(NamedTuple):
    stamp_ns: int
    start_m: float
    end_m: float
    left_index: int = -1
    right_index: int = -1
    left_present: int = -1
    right_present: int = -1
    left_thickness_um: float = nan
    right_thickness_um: float = nan
    left_at_least: bool = False
    right_at_least: bool = False
    left_confidence: float = nan
    right_confidence: float = nan
    left_intensity_v: float = nan
    right_intensity_v: float = nan
    left_reason: str = ""
    right_reason: str = ""
    latitude: float = nan
    longitude: float = nan


GREASE_COLOURS = dict(zip(INDEX_NAMES, INDEX_COLOURS, strict=True)) | {"present": "#4a90c2", UNKNOWN: "#d5d9dd"}


def grease_state(segment: GreaseSegment, rail: str) -> str:
    """A key of GREASE_COLOURS. Without a calibration there is only presence."""
    if 0 <= (index := getattr(segment, f"{rail}_index")) < len(INDEX_NAMES):
        return INDEX_NAMES[index]
    return {0: INDEX_NAMES[0], 1: "present"}.get(getattr(segment, f"{rail}_present"), UNKNOWN)
