"""The rail: which surface lies where, and its creep curve."""

import math
from typing import Any

import numpy as np

from railsense.core.contact import POLACH_RAILS, TEST_RAILS
from railsense.core.samples import SURFACES
from railsense.sim.locomotive.mechanics import MAGIC, PAPER, POLACH
from railsense.sim.locomotive.scenario import Scenario


def _magic(peak: float, shape: float, peak_slip_m_s: float) -> tuple[float, ...]:
    return peak, shape, math.tan(math.pi / 2 / shape) / peak_slip_m_s


# Rails that neither the paper nor Polach gives are our own assumptions.
_CURVES: dict[str, tuple[int, dict[str, tuple[float, ...]]]] = {
    "paper": (PAPER, {**TEST_RAILS, "leaves": (0.09, 0.54, 0.07)}),
    "polach": (
        POLACH,
        {
            **POLACH_RAILS,
            "snow": (0.19, 0.4, 0.2, 0.2, 0.05),
            "oil": (0.14, 0.4, 0.2, 0.1, 0.03),
            "leaves": (0.05, 0.4, 0.2, 0.05, 0.01),
        },
    ),
    "magic": (
        MAGIC,
        {
            "dry": _magic(0.34, 1.5, 0.3),
            "wet": _magic(0.2, 1.5, 0.5),
            "snow": _magic(0.15, 1.5, 0.65),
            "oil": _magic(0.11, 1.5, 0.85),
            "leaves": _magic(0.04, 1.5, 0.8),
        },
    ),
}
WAVES = 12


class Route:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.family, rails = _CURVES[scenario.curves]
        nominal = np.array([rails[surface] for surface in SURFACES])
        drawn = nominal * np.exp(scenario.perturbation * rng.standard_normal(nominal.shape).clip(-2.5, 2.5))
        if self.family == PAPER:
            drawn[:, 1] = np.maximum(drawn[:, 1], 1.3 * drawn[:, 0])  # Eq. 8 needs b above a
        if self.family == MAGIC:
            drawn[:, 1] = drawn[:, 1].clip(1.25, 1.8)  # outside, it has no peak or turns negative
        self.curves = drawn
        self._ends_m = np.cumsum([stretch.length_m for stretch in scenario.route])[:-1]
        self._surfaces = np.array([SURFACES.index(stretch.surface) for stretch in scenario.route])
        self._gradients = [stretch.gradient for stretch in scenario.route]
        self._wavenumbers = 2 * np.pi / np.geomspace(30, 300, WAVES) * rng.uniform(0.9, 1.1, WAVES)
        self._phases = rng.uniform(0, 2 * np.pi, WAVES)
        self._amplitude = scenario.variation * math.sqrt(2 / WAVES)

    def surface_at(self, places_m: Any) -> Any:
        """Indices into SURFACES, and rows of `curves`."""
        return self._surfaces[self._ends_m.searchsorted(places_m, "right")]

    def grip_at(self, places_m: Any) -> Any:
        """The factor on the surface's curve."""
        return np.exp(self._amplitude * np.sin(places_m[:, None] * self._wavenumbers + self._phases).sum(axis=1))

    def gradient_at(self, place_m: float) -> float:
        return self._gradients[self._ends_m.searchsorted(place_m, "right")]
