"""From mean readings to a verdict on each piece of rail, for the survey and the live stage alike."""

from typing import Any, NamedTuple

import numpy as np

from railsense.grease.calibration.model import Calibration, Estimate
from railsense.grease.grading.presence import Floor

REASONS = ("", "no reading", "standoff out of range", "not calibrated", "laser may be off")
NO_READING, OUT_OF_RANGE, NOT_CALIBRATED, LASER_IN_DOUBT = range(1, len(REASONS))
# An average has more readings than this, but part of the lab's scatter is in its smears, and does not average out.
READINGS = 4
THINNEST_UM = 40  # a floor above the reading of this film is grease, not an offset


class Graded(NamedTuple):
    estimate: Estimate
    present: Any  # 1, 0, or -1 for unknown
    signal_v: Any  # above bare rail, and at the reference standoff where that is known
    reason: Any  # an index into REASONS


def grade(
    any_v: Any, intensity_v: Any, standoff_m: Any, floor: Floor, calibration: Calibration | None, dry_below_um: float
) -> Graded:
    """Of one unit. The arguments are the means of the fields of `visits.VISIT`."""
    present, signal_v = floor.present(any_v), any_v - floor.offset_v
    estimate = Estimate.unknown(any_v.shape)
    if calibration:
        intensity_v, standoff_m = intensity_v.astype(float), standoff_m.astype(float).clip(*calibration.standoff_m)
        ranged = np.isfinite(intensity_v)
        if calibration.method == "physical":
            offset_v = 0 if calibration.offset_measured or not floor.bare else floor.offset_v - calibration.offset_v
            signal_v = np.where(ranged, calibration.signal_v(intensity_v - offset_v, standoff_m), signal_v)
        estimate = calibration.estimate(intensity_v, standoff_m, dry_below_um, READINGS)
        if not calibration.offset_measured:
            bare = (present == 0) & (estimate.grade == 1) & (floor.offset_v < _thinnest_v(calibration))
            estimate.grade[bare], estimate.confidence[bare] = 0, 0.5
            for values in (estimate.thickness_um, estimate.low_um):
                values[bare & np.isfinite(values)] = 0
        present = np.where(estimate.grade >= 0, estimate.grade > 0, present).astype(np.int8)
    cause = OUT_OF_RANGE if calibration and calibration.grades else NOT_CALIBRATED
    reason = np.where(np.isnan(any_v), NO_READING, cause * (estimate.grade < 0)).astype(np.int8)
    return Graded(estimate, present, np.maximum(signal_v, 0), reason)


def _thinnest_v(calibration: Calibration) -> float:
    response = calibration.response
    return float(np.interp(THINNEST_UM, response.thickness_um, response.signal_v)) if response else np.inf
