"""Polach's law, fitted to measured points of a creep curve."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from railsense.core.contact import POLACH_RAILS, polach

MIN_POINTS = 8
PARAMETERS = ("mu0", "A", "B_s_m", "kA", "kS")
# The fit is in logs, of mu0, A, B, kA and kS / kA: Polach has kS <= kA <= 1.
LOWER, UPPER = np.log([0.01, 0.02, 0.005, 0.002, 0.02]), np.log([1.5, 1.0, 10.0, 1.0, 1.0])
SLIP_SCATTER_M_S = 0.1  # that a steady force can show
PULL = 0.002  # towards his own values, which settles what the points leave open


class Points(NamedTuple):
    slip_m_s: Any
    speed_m_s: Any
    mu: Any
    past_peak: bool
    surface: str = ""


class Fit(NamedTuple):
    points: Points
    parameters: list[float]
    speed_m_s: float  # at which the curve and its peak are given
    wheel_load_n: float
    rms: float

    def curve(self) -> tuple[Any, Any]:
        """Over the slips that were measured."""
        slips = np.linspace(0, 1, 1000) ** 2 * self.points.slip_m_s.max()
        return slips, polach(slips, self.speed_m_s, self.wheel_load_n, *self.parameters)

    def summary(self) -> dict[str, Any]:
        """`mu_max` is None unless the points go past the peak; `mu_reached` is then all that they show."""
        slips, mu = self.curve()
        top = int(mu.argmax())
        passed = self.points.past_peak
        return {
            "surface": self.points.surface or None,
            "mu_max": round(float(mu[top]), 4) if passed else None,
            "peak_creep_m_s": round(float(slips[top]), 3) if passed else None,
            "mu_reached": round(float(mu[top]), 4),
            **{name: round(value, 4) for name, value in zip(PARAMETERS, self.parameters, strict=True)},
            "speed_m_s": round(self.speed_m_s, 2),
            "wheel_load_n": round(self.wheel_load_n),
            "points": len(self.points.mu),
            "rms": round(self.rms, 4),
        }


def levels_off(slip_m_s: Any, mu: Any) -> bool:
    """Whether measured points reach the peak: the top quarter of the slips' range has no more force than another."""
    quarter = np.minimum(4 * slip_m_s / slip_m_s.max(), 3).astype(int)
    points = np.column_stack([slip_m_s, mu])
    *lower, (last_m_s, last) = (np.median(points[quarter == each], axis=0) for each in np.unique(quarter))
    return any(last < 1.01 * force and last_m_s > at_m_s + SLIP_SCATTER_M_S for at_m_s, force in lower)


def fit_polach(points: Points, wheel_load_n: float) -> Fit:
    slip_m_s, speed_m_s, mu, *_ = points
    # A log dwells at one force; weigh every part of the curve alike.
    cells = (20 * slip_m_s / slip_m_s.max()).astype(int) + (20 * mu / mu.max()).astype(int)
    weights = 1 / np.sqrt(np.maximum(np.bincount(cells)[cells], 20))
    weights /= np.linalg.norm(weights)

    def unpack(logs: Any) -> list[float]:
        *rest, k_a, share = np.exp(logs).tolist()
        return [*rest, k_a, k_a * share]

    def misses(logs: Any) -> Any:
        return polach(slip_m_s, speed_m_s, wheel_load_n, *unpack(logs)) - mu

    fits = []
    for _, ratio, decay, k_a, k_s in POLACH_RAILS.values():
        for softness in (0.9, 0.1):
            start = np.log([1.2 * mu.max(), ratio, decay, softness * k_a, k_s / k_a]).clip(LOWER + 0.01, UPPER - 0.01)

            def residuals(logs: Any, start: Any = start) -> Any:
                return np.r_[weights * misses(logs) / mu.max(), PULL * (logs - start)]

            fits.append(least_squares(residuals, start, bounds=(LOWER, UPPER)))
    best = min(fits, key=lambda fit: fit.cost).x
    rms = math.sqrt(np.mean(misses(best) ** 2))
    return Fit(points, unpack(best), float(np.median(speed_m_s)), wheel_load_n, rms)
