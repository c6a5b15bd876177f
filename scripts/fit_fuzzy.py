"""Fit the fuzzy controllers' membership functions (`fit`), or tabulate the ones in rules.py (`tabulate`)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution

from railsense.adhesion.fuzzy import rules, table
from railsense.adhesion.fuzzy.rules import Memberships
from railsense.cli.common import new_app
from railsense.core.contact import KM_H, TEST_RAILS, exponential, exponential_peak
from railsense.core.files import atomic

# The paper works below the peak.
SHARES = (0.7, 0.73, 0.8, 0.87, 0.9)

app = new_app()


def infer(inputs: Sequence[Any], sets: Sequence[Sequence[float]], base: Any, peaks: Sequence[float]) -> Any:
    """What scikit-fuzzy gives while the output sets do not overlap, but fast enough to search with."""
    cuts = np.zeros((len(inputs[0]), len(rules.PEAKS), len(peaks)))
    grades = [[rules.input_set(x, at, level) for level in range(len(at))] for x, at in zip(inputs, sets, strict=True)]
    for condition, levels in base.items():
        strength = np.min([grades[i][level] for i, level in enumerate(condition) if level is not None], axis=0)
        for rail, level in enumerate(levels):
            cuts[:, rail, level] = np.maximum(cuts[:, rail, level], strength)
    areas = cuts * (2 - cuts)
    return areas @ np.array(peaks) / areas.sum(axis=2)


def operating_points() -> dict[str, tuple[Any, Any, Any]]:
    """Creep, adhesion in use and true peak on each test rail, by what the camera calls it."""
    points: dict[str, list[tuple[float, float, float]]] = {}
    for surface, rail in TEST_RAILS.items():
        peak_slip, peak = exponential_peak(*rail)
        slips = np.linspace(0, peak_slip, 500)
        for share in SHARES:
            slip = float(np.interp(share * peak, exponential(slips, *rail), slips))
            points.setdefault(surface.replace("snow", "wet"), []).append((slip * KM_H, share * peak, peak))
    return {surface: tuple(np.transpose(rows)) for surface, rows in points.items()}  # type: ignore[misc]


def unpack(steps: Any) -> Memberships:
    *parts, (down, up, far_up) = np.split(steps, [3, 7, 11, 16, 21])
    ladders = [np.cumsum(part).round(3).tolist() for part in parts]
    correction = np.round([1 - down, 1, 1 + up, 1 + up + far_up], 3).tolist()
    return Memberships._make([*ladders, correction])


def cost(steps: Any, points: dict[str, tuple[Any, Any, Any]]) -> float:
    sets, total = unpack(steps), 0.0
    for surface, (creep, mu, peak) in points.items():
        x = infer([creep, mu], [sets.creep_km_h, sets.mu], rules.similarity_rules(), sets.similarity)
        u = x / x.sum(axis=1, keepdims=True)
        k = infer([u[:, 0], u[:, 3]], [sets.u1, sets.u4], rules.TABLE_2[surface], sets.correction)
        for weights, importance in ((x, 0.1), (k * x, 1.0)):
            error = weights @ rules.PEAKS / weights.sum(axis=1) / peak - 1
            total += importance * np.abs(error).sum()
    return total


@app.command()
def fit() -> None:
    """Searches the steps between neighbouring peaks, in logs. The cost has many local minima, hence many starts."""
    apart, k_apart = 2 * rules.SIMILARITY_HALF_WIDTH, 2 * rules.CORRECTION_HALF_WIDTH
    bounds = [
        (0.4, 1.0),
        (0.5, 1.5),
        (0.5, 2.0),
        (0.05, 0.15),
        *[(0.02, 0.2)] * 3,
        (apart / 2, 0.1),
        *[(apart, 0.7)] * 3,
    ]
    bounds += [(0.03, 0.19)] * 10 + [(k_apart, 0.9), (k_apart, 3), (k_apart, 3)]
    points = operating_points()
    searches = (
        differential_evolution(lambda x: cost(np.exp(x), points), np.log(bounds), popsize=3, maxiter=200, seed=seed)
        for seed in range(6)
    )
    print(unpack(np.exp(min(searches, key=lambda search: search.fun).x)))


@app.command()
def tabulate() -> None:
    """Writes table.npz again from the rules."""
    sets, controllers = Memberships(), rules.Controllers()
    # Each triangle's corners and crossings fall on the grid; between them the surface is smooth.
    creep, mu = (
        np.interp(np.arange(steps * (len(peaks) - 1) + 1) / steps, range(len(peaks)), peaks)
        for peaks, steps in ((sets.creep_km_h, 20), (sets.mu, 40))
    )
    results = [[controllers.mu_max(one, other) for other in mu] for one in creep]
    grids: dict[str, Any] = {
        surface: np.array([[cell[surface] for cell in row] for row in results], np.float32) for surface in results[0][0]
    }
    with atomic(table.PATH) as path:
        np.savez_compressed(path, creep_km_h=creep, mu=mu, **grids)


if __name__ == "__main__":
    app()
