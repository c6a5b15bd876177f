"""How well each curve of the bank explains a wheel's points, as a distribution over the height of the peak."""

import math
from functools import cache
from typing import Any

import numpy as np

from railsense.adhesion.bayes.bank import SIZE, bank
from railsense.adhesion.evidence.curve_points import CELLS
from railsense.adhesion.evidence.wheel import Evidence

LOWEST, STEP, LEVELS = math.log(0.01), 0.005, 880
LOG_HEIGHTS = LOWEST + STEP * (np.arange(LEVELS) + 0.5)  # up to 0.8

MISFIT = 0.012  # no family is the real curve
FORCE_SIGMA = 0.002
PEAK_SIGMA = 0.015  # of a peak that the wheel has passed over
MAX_SLIP_NOISE_M_S = 0.005
# Old points keep their shape, but the height of the rail under them may differ from the height here.
DRIFT_NEAR, NEAR_M, DRIFT_PER_M = 0.02, 50.0, 0.05 / 1000
NEW_SURFACE_DRIFT = 0.25
TAIL = 8.0  # degrees of freedom: when nothing fits, the noise is taken to be larger


def level_of(log_height: Any) -> Any:
    return np.minimum(np.maximum((log_height - LOWEST) / STEP, 0), LEVELS - 1).astype(np.intp)


def quantile(weights: Any, share: float) -> float:
    """The height below which this share of the weight lies. There is a weight for each of LOG_HEIGHTS."""
    total = weights.cumsum()
    return math.exp(LOG_HEIGHTS[total.searchsorted(share * total[-1])])


@cache
def prior_heights() -> Any:
    curves = bank()
    z = (LOG_HEIGHTS[:, None] - curves.log_height[::7]) / curves.height_sigma[::7]
    return (np.exp(-z * z / 2) / curves.height_sigma[::7]).sum(axis=1)


class Posterior:
    def __init__(self) -> None:
        self._bank = bank()
        self._shares = np.zeros((CELLS, SIZE), np.float32)  # each curve at each cell's slip
        self._squares = np.zeros((CELLS, SIZE), np.float32)
        self._height_variance = self._bank.height_sigma**2

    def update(self, wheel: Evidence, surface_since_ns: int, has_peak: bool) -> tuple[Any, Any]:
        """Each curve's weight, and its height as an index into LOG_HEIGHTS.

        Each curve's height has a closed form: a least-squares fit, in which the points share one drift in height.
        """
        curves, shares = self._bank, self._shares
        by_force, by_drift, plain = np.zeros((3, CELLS), np.float32)
        yy = vv = vy = 0.0
        # Noise in slip becomes noise in force by the curve's slope. That is taken from the highest point: a point's
        # own slope would give most weight to those whose slip reads high, and straighten the curve.
        top = wheel.points.highest()
        slope = top.force / max(top.slip_m_s, 0.02)
        near_drift = max(DRIFT_NEAR, wheel.peaks.scatter / 2)
        for cell, point in wheel.points.cells.items():
            if point.changed:
                point.changed = False
                shares[cell] = curves.at(point.slip_m_s, point.offset_m_s)
                np.square(shares[cell], out=self._squares[cell])
            force, away_m = point.force, abs(wheel.distance_m - point.distance_m)
            noise = min(abs(point.offset_m_s), MAX_SLIP_NOISE_M_S) * slope * (1.6 - 1.1 * force / top.force)
            relative = MISFIT**2 + (0.3 * DRIFT_PER_M * away_m) ** 2
            weight = min(point.seconds / 0.05, 1.0) / (force * force * relative + noise * noise + FORCE_SIGMA**2)
            drift = near_drift * min(away_m / NEAR_M, 1.0) + DRIFT_PER_M * away_m
            drift = force * (drift + NEW_SURFACE_DRIFT * (point.stamp_ns < surface_since_ns))
            by_force[cell], by_drift[cell], plain[cell] = weight * force, weight * drift, weight
            yy, vv, vy = yy + weight * force * force, vv + weight * drift * drift, vy + weight * drift * force
        fy, fv, ff = by_force @ shares, by_drift @ shares, plain @ self._squares
        shared = 1 / (1 + vv)  # Sherman-Morrison
        ff = np.maximum(ff - shared * fv * fv, 1e-3)
        fy = np.maximum(fy - shared * vy * fv, 1e-6)
        height = fy / ff
        misfit = np.maximum(yy - shared * vy * vy - fy * height, 0)

        # The fit and the curve's own prior, combined as two normals in log height.
        log_height, fit_variance = np.log(height), 1 / (fy * height)
        variance = fit_variance + self._height_variance
        surprise = log_height - curves.log_height
        log_weight = (np.log(fit_variance / variance) - surprise * surprise / variance) / 2
        log_weight -= (TAIL + len(wheel.points.cells)) / 2 * np.log1p(misfit / TAIL)
        log_height -= surprise * fit_variance / variance
        if has_peak:
            log_weight -= np.minimum((log_height - math.log(wheel.peaks.height)) ** 2 / (2 * PEAK_SIGMA**2), 1e4)
        weights = np.exp(np.maximum(log_weight - log_weight.max(), -60))
        return weights, level_of(log_height)
