"""The simulated track: its shape, and the grease on each rail."""

from collections.abc import Sequence

import numpy as np

from railsense.core.arrays import Floats
from railsense.sim.grease.scenario import Piece, Site

STEP_M = 2.0
TRANSITION_M = 40
RUN_OUT_M = 2000  # of straight track beyond each end
RUNS_OUT_UM = 8.0  # wheels carry no thinner film, so the grease ends
WAVES = 10


class Route:
    def __init__(
        self, track: Sequence[Piece], sites: Sequence[Site], patchiness: float, rng: np.random.Generator
    ) -> None:
        ends_m = np.cumsum([0, *(piece.length_m for piece in track)])
        self._nodes_m = np.arange(-RUN_OUT_M, ends_m[-1] + RUN_OUT_M, STEP_M)
        bends = np.array([0, *(1 / piece.radius_m if piece.radius_m else 0 for piece in track), 0])
        width = round(TRANSITION_M / STEP_M) + 1
        self._curvature = np.convolve(
            bends[ends_m.searchsorted(self._nodes_m, "right")], np.ones(width) / width, "same"
        )
        self._places = np.cumsum(STEP_M * np.exp(1j * (0.4 + STEP_M * np.cumsum(self._curvature))))
        self._places -= np.interp(0, self._nodes_m, self._places)
        thickness_um = np.zeros((2, len(self._nodes_m)))
        for site in (site for site in sites if site.working):
            near = slice(*self._nodes_m.searchsorted(site.at_m + 10 * site.decay_m * np.array([-site.back_share, 1])))
            ahead_m = self._nodes_m[near] - site.at_m
            film_um = site.thickness_um * np.exp(-np.maximum(ahead_m, -ahead_m / site.back_share) / site.decay_m)
            thickness_um[{"left": [0], "right": [1], "both": [0, 1]}[site.rail], near] += film_um
        for rail, outward in enumerate((-1, 1)):
            waves = zip(
                np.geomspace(8, 120, WAVES) * rng.uniform(0.9, 1.1, WAVES), rng.uniform(0, 7, WAVES), strict=True
            )
            patches = sum(np.sin(2 * np.pi * self._nodes_m / length_m + phase) for length_m, phase in waves)
            # Flanges press on the high rail, and leave more there.
            pressed = 1 + np.clip(100 * outward * self._curvature, -0.15, 0.35)
            thickness_um[rail] *= pressed * np.exp(patchiness * np.sqrt(2 / WAVES) * patches)
        self._thickness_um = np.maximum(thickness_um - RUNS_OUT_UM, 0)

    def thickness_um(self, chainage_m: Floats) -> Floats:
        return np.array([np.interp(chainage_m, self._nodes_m, rail, 0, 0) for rail in self._thickness_um])

    def curvature(self, chainage_m: Floats) -> Floats:
        return np.interp(chainage_m, self._nodes_m, self._curvature)

    def points(self, chainage_m: Floats) -> Floats:
        places = np.interp(chainage_m, self._nodes_m, self._places)
        return np.column_stack([places.real, places.imag])
