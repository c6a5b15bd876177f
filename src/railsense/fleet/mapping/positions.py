"""Where the network's nodes are, according to all runs."""

from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from railsense.core.arrays import Floats, runs
from railsense.fleet.mapping.passes import Passes

AGREED_M, AGREED_SHARE, SURE_ERROR_M = 25.0, 0.75, 15.0
USUAL_CELLS = 41  # whose median step is taken for the true one
JUMP_M = 2.0


class Positions(NamedTuple):
    points: Floats
    error_m: Floats
    sure: Any  # the next run's fixes can be relied on here


def locate(passes: Passes) -> Positions:
    drawn = passes.network.joined("points")
    agreeing, counts, weights, squares = np.zeros((4, len(drawn)))
    for leg in passes:
        placed = np.isfinite(leg.error_m)
        nodes = leg.ways[placed] // 2
        add(nodes, (agreeing, np.linalg.norm(leg.points[placed] - drawn[nodes], axis=1) < AGREED_M), (counts, 1))
    agreed, shifts = agreeing >= AGREED_SHARE * counts, np.zeros_like(drawn)
    for leg in passes:
        placed = np.isfinite(leg.error_m)
        nodes, weight = leg.ways[placed] // 2, leg.error_m[placed] ** -2
        shift = _closed(leg.points[placed], ~agreed[nodes]) - drawn[nodes]
        add(nodes, (shifts, weight[:, None] * shift), (weights, weight), (squares, weight * (shift**2).sum(axis=1)))
    shifts /= weights[:, None]
    # The runs' errors are not independent, so more runs do not narrow this.
    error_m = np.sqrt(np.maximum(squares / weights - (shifts**2).sum(axis=1), counts / weights))
    return Positions(drawn + shifts, error_m, agreed & (error_m <= SURE_ERROR_M))


def _closed(points: Floats, disputed: Any) -> Floats:
    """Where the runs part and meet again, as in a tunnel, each has drifted by as much as it then jumps back."""
    closed = points.copy()
    for start, end in runs(disputed):
        if start > 0 and end < len(points) and end - start > USUAL_CELLS:
            steps = np.diff(points[start : end + USUAL_CELLS // 2], axis=0)
            odd = steps - median_filter(steps, (USUAL_CELLS, 1), mode="nearest")
            jumped = np.cumsum(odd * (np.linalg.norm(odd, axis=1, keepdims=True) > JUMP_M), axis=0)
            closed[start + 1 : start + 1 + len(steps)] += np.linspace(0, jumped[-1], len(steps)) - jumped
    return closed


def add(places: Any, *sums: tuple[Any, Any]) -> None:
    """Add values to totals, at places that may repeat."""
    for totals, values in sums:
        np.add.at(totals, places, np.asarray(values, float))
