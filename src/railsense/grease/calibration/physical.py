"""Fits intensity = offset + amplitude x gain(standoff) x saturation(thickness)."""

from typing import Any

import numpy as np
from scipy.optimize import least_squares

from railsense.core.arrays import Floats
from railsense.grease.calibration.model import LIMITS_UM, Calibration, Response, gain
from railsense.recordings.grease_tables import LabTable

EXTINCTION = 0.9  # the paper's extinction depth: under 10 % of the light gets further
STANDOFF_MARGIN_M = 0.001
CURVE_POINTS = 60
# Offset, and the logarithms of amplitude, depth, knee and onset; then the standoff's power and bend. Intensities are
# shares of the brightest. The priors are wide, and matter only for what a table leaves open.
PRIOR_MEAN = np.array([0.0, 0.0, np.log(200), np.log(2), 0.0, 2.0, 0.0])
PRIOR_SIGMA = np.array([0.02, 1.5, 2.0, 0.8, 0.15, 4.0, 4.0])


def standoff_range(lab: LabTable) -> dict[str, Any]:
    greased_m = lab.standoff_m[lab.thickness_um > 0]
    span = (max(greased_m.min() - STANDOFF_MARGIN_M, 1e-4), greased_m.max() + STANDOFF_MARGIN_M)
    return {"standoff_m": span, "reference_m": np.median(greased_m)}


def _curve(fitted: Floats, thickness_um: Any) -> Floats:
    """From a slow hyperbola (knee 1), through nearly Beer-Lambert's law (1.7), to a straight line cut off flat."""
    amplitude, depth_um, knee, onset = np.exp(fitted[1:5].clip(-12, 12))
    rise = onset * np.log(np.maximum(thickness_um, 1e-9) / depth_um)
    return amplitude * np.exp(-np.logaddexp(0, -knee * rise) / knee)


def fit_physical(lab: LabTable) -> tuple[Calibration, list[str]]:
    """The calibration, and remarks on thicknesses that it had to leave out."""
    fit = _Fit(lab, np.ones(len(lab.thickness_um), bool))
    dim = fit.dim_samples()
    if dim:
        fit = _Fit(lab, ~np.isin(lab.thickness_um, list(dim)))
    remarks = [
        f"{thick:g} um reads lower than {thin:g} um: it is left out of the curve, and widens the intervals"
        for thick, thin in dim.items()
    ]
    return fit.calibration(), remarks


class _Fit:
    def __init__(self, lab: LabTable, used: Any) -> None:
        self._lab, self._used, self._range = lab, used, standoff_range(lab)
        self._scale_v = max(float(np.abs(lab.intensity_v).max()), 1e-6)
        self._read = lab.intensity_v / self._scale_v
        self._standoff = lab.standoff_m / self._range["reference_m"]
        self._bare = lab.thickness_um == 0
        mean, sigma = PRIOR_MEAN.copy(), PRIOR_SIGMA.copy()
        if self._bare.any():
            mean[0], sigma[0] = np.median(self._read[self._bare]), 1.0
        self._noise = max(float(np.std(self._read[self._bare], ddof=1)) if self._bare.sum() > 1 else 0.004, 5e-4)
        self._fitted, self._scatter = mean, 0.1
        weights = 1 / np.hypot(self._scatter * (self._read - mean[0]), max(self._noise, 0.01))
        for _ in range(4):  # noise grows with the signal, so the weights follow the fit
            result = least_squares(self._misses, self._fitted, args=(weights * used, mean, sigma), xtol=1e-5, ftol=1e-5)
            self._fitted = result.x
            signal = self._signal(result.x)
            misses = self._read - result.x[0] - signal
            shares = (misses / np.maximum(signal, 10 * self._noise))[used & ~self._bare]
            typical = 1.48 * np.median(np.abs(shares))
            spare = max(len(shares) - 4, 1)
            self._scatter = max(float(np.sqrt((np.minimum(np.abs(shares), 4 * typical) ** 2).sum() / spare)), 0.005)
            weights = 1 / np.hypot(self._scatter * signal, self._noise)
            weights /= np.maximum(np.abs(misses) * weights / 3, 1)  # a mistyped row must not bend the curve
        self._covariance = np.linalg.pinv(result.jac.T @ result.jac)
        self._levels = (self._read - result.x[0]) / gain(self._standoff, *result.x[5:])

    def _signal(self, fitted: Floats) -> Floats:
        return _curve(fitted, self._lab.thickness_um) * gain(self._standoff, *fitted[5:])

    def _misses(self, fitted: Floats, weights: Floats, mean: Floats, sigma: Floats) -> Floats:
        return np.r_[(fitted[0] + self._signal(fitted) - self._read) * weights, (fitted - mean) / sigma]

    def _samples(self) -> tuple[Floats, Floats, Any, float]:
        """Each greased thickness, its mean level and its rows, and the relative scatter among rows of one thickness."""
        greased = ~self._bare
        thickness_um, sample, rows = np.unique(self._lab.thickness_um[greased], return_inverse=True, return_counts=True)
        levels = np.maximum(np.bincount(sample, self._levels[greased]) / rows, 10 * self._noise)
        spare = len(sample) - len(rows)
        within = (
            np.sqrt(((self._levels[greased] / levels[sample] - 1) ** 2).sum() / spare) if spare > 2 else self._scatter
        )
        return thickness_um, levels, rows, float(within)

    def dim_samples(self) -> dict[float, float]:
        """Thicknesses that read clearly lower than a thinner one, which no grease does."""
        thickness_um, levels, rows, within = self._samples()
        dim, brightest = {}, 0
        for sample in range(1, len(levels)):
            chance = 4 * within * np.sqrt(1 / rows[sample] + 1 / rows[brightest])
            if np.log(levels[brightest] / levels[sample]) > max(chance, 0.1):
                dim[float(thickness_um[sample])] = float(thickness_um[brightest])
            elif levels[sample] > levels[brightest]:
                brightest = sample
        return dim

    def calibration(self) -> Calibration:
        greased = np.unique(self._lab.thickness_um[self._used & ~self._bare])
        return Calibration(
            method="physical",
            offset_v=self._fitted[0] * self._scale_v,
            offset_measured=bool(self._bare.any()),
            falloff=tuple(self._fitted[5:]),
            response=self._response(greased) if len(greased) > 1 else None,
            **self._range,
        )

    def _response(self, samples_um: Floats) -> Response:
        # The plateau is sought a little beyond the thickest sample, so that a short table is not taken for one.
        thickest_um = float(samples_um[-1])
        fine_um = np.geomspace(min(0.1, thickest_um / 100), max(thickest_um, min(2 * thickest_um, 1000)), 600)
        fine = _curve(self._fitted, fine_um)
        extinction_um = float(np.interp(EXTINCTION * fine[-1], fine, fine_um))
        saturates = bool(extinction_um <= samples_um[-2])  # one sample does not show a plateau

        def shares(fitted: Floats) -> Floats:
            return _curve(fitted, np.array(LIMITS_UM)) / _curve(fitted, fine_um[-1])

        # A limit must be clear of the plateau. A table that ends short of any is taken at its word for the lower one.
        clear = shares(self._fitted) + (1, 1.5) * self._error(shares) < EXTINCTION
        tells_medium = LIMITS_UM[0] < thickest_um and bool(clear[0] or not saturates)
        tells_heavy = tells_medium and LIMITS_UM[1] < thickest_um and bool(clear[1])
        top_index = 1 + tells_medium + tells_heavy
        end_um = min(extinction_um if saturates else thickest_um, (*LIMITS_UM, np.inf)[top_index - 1])
        thickness_um = np.r_[0, np.geomspace(end_um / 500, end_um, CURVE_POINTS)]
        curve = np.r_[0, _curve(self._fitted, thickness_um[1:])]
        error = np.hypot(self._error(lambda fitted: fitted[0] + _curve(fitted, thickness_um)), self._misfit() * curve)
        return Response(
            thickness_um=_rounded(thickness_um),
            signal_v=_rounded((curve + 1e-6 * np.arange(len(curve))) * self._scale_v),
            error_v=_rounded(error * self._scale_v),
            scatter=self._scatter,
            noise_v=self._noise * self._scale_v,
            saturates=saturates,
            top_index=top_index,
        )

    def _error(self, quantity: Any) -> Floats:
        """The standard error of a function of the parameters."""
        slopes = np.array([quantity(self._fitted + step) - quantity(self._fitted) for step in 1e-5 * np.eye(7)]) / 1e-5
        return np.sqrt(np.einsum("ik,ij,jk->k", slopes, self._covariance, slopes).clip(0))

    def _misfit(self) -> float:
        """How far whole samples lie off the curve, beyond what their rows' scatter explains."""
        thickness_um, levels, rows, within = self._samples()
        misses = levels / np.maximum(_curve(self._fitted, thickness_um), 10 * self._noise) - 1
        return float(np.sqrt(max(np.mean(np.minimum(misses**2, 1) - within**2 / rows), 0)))


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.8g}") for value in values]
