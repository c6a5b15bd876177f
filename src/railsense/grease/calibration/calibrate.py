"""From a lab table to a calibration, its cross-validated accuracy, and what the table left open."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.core.errors import InputError
from railsense.core.notice import Progress
from railsense.grease.calibration.model import LIMITS_UM, Calibration, index_of
from railsense.grease.calibration.physical import STANDOFF_MARGIN_M, fit_physical
from railsense.recordings.grease_tables import LabTable

METHODS = ("physical", "svc")
FOLDS = 5


class Calibrated(NamedTuple):
    calibration: Calibration
    lab: LabTable
    true_index: NDArray[np.int8]
    held_out_index: NDArray[np.int8]  # by a fit that had not seen the row; -1: none
    held_out_at_least: NDArray[np.bool_]
    notes: list[str]

    def summary(self) -> dict[str, object]:
        """An "at least" that the truth exceeds is counted by itself, and not as right."""
        calibration, response, graded = self.calibration, self.calibration.response, (self.held_out_index >= 0).any()
        bounded = self.held_out_at_least & (self.held_out_index < self.true_index)
        return {
            "method": calibration.method,
            "rows": len(self.true_index),
            "accuracy": round(float(np.mean(self.held_out_index == self.true_index)), 3) if graded else None,
            "true_lower_bounds": round(float(bounded.mean()), 3),
            "offset_v": round(calibration.offset_v, 4),
            "standoff_m": [round(limit, 4) for limit in calibration.standoff_m],
            "extinction_um": round(response.thickness_um[-1]) if response and response.saturates else None,
            "scatter": round(response.scatter, 3) if response else None,
        }


def fit(lab: LabTable, method: str, dry_below_um: float) -> tuple[Calibration, list[str]]:
    greased = lab.thickness_um > 0
    if not greased.any():
        raise InputError("every thickness is 0; a calibration needs grease")
    bare_v = lab.intensity_v[~greased]
    floor_v = np.median(bare_v) + 3 * np.std(bare_v) if bare_v.size else 0
    if np.quantile(lab.intensity_v[greased], 0.75) <= floor_v:
        raise InputError("the grease reads no brighter than bare rail; check the sensor and the columns")
    if method == "physical":
        return fit_physical(lab)
    from railsense.grease.calibration.svc import fit_svc  # scikit-learn takes a second to import

    return fit_svc(lab, dry_below_um), []


def calibrate(lab: LabTable, method: str, dry_below_um: float, progress: Progress = lambda _: None) -> Calibrated:
    calibration, notes = fit(lab, method, dry_below_um)
    index, at_least = np.full(len(lab.thickness_um), -1, np.int8), np.zeros(len(lab.thickness_um), bool)
    shuffled = np.lexsort((np.random.default_rng(0).random(len(index)), lab.thickness_um))
    folds = np.argsort(shuffled) % FOLDS
    for fold in np.unique(folds) if calibration.grades else ():
        progress((fold + 1) / (FOLDS + 1))
        held = folds == fold
        try:
            part, _ = fit(lab.rows(~held), method, dry_below_um)
        except InputError:
            continue  # too few rows are left, and these count as wrong
        part = part.model_copy(update={"standoff_m": calibration.standoff_m})
        standoff_m = lab.standoff_m[held].clip(*calibration.standoff_m)  # bare rail may lie outside
        index[held], at_least[held], *_ = part.estimate(lab.intensity_v[held], standoff_m, dry_below_um)
    true_index = index_of(lab.thickness_um, dry_below_um)
    return Calibrated(calibration, lab, true_index, index, at_least, notes + _left_open(calibration, lab))


def _left_open(calibration: Calibration, lab: LabTable) -> list[str]:
    notes, response = [], calibration.response
    if not calibration.grades:
        notes.append(
            f"only one thickness ({lab.thickness_um[lab.thickness_um > 0].min():g} um) can be used: the model corrects "
            "for standoff and gives presence, but no thickness or index; measure at least two"
        )
    if response and response.top_index < 3:
        top, limit_um = response.top_index, LIMITS_UM[response.top_index - 1]
        cause = f"the grease saturates by about {response.thickness_um[-1]:.0f} um"
        if lab.thickness_um.max() <= limit_um:
            cause = f"the thickest sample is {lab.thickness_um.max():g} um"
        notes.append(f'{cause}, so {limit_um:g} um cannot be told from more: thick grease is "at least" index {top}')
    if not calibration.offset_measured:
        notes.append("no row of bare rail (thickness 0): a survey takes dry rail from its own lowest readings")
    if np.ptp(calibration.standoff_m) < 3 * STANDOFF_MARGIN_M:
        notes.append(f"only one standoff ({calibration.reference_m:.4f} m): readings at any other get no index")
    return notes
