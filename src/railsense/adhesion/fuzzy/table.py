"""Both controllers, tabulated over creep and adhesion for each surface."""

from bisect import bisect_right
from functools import cache

import numpy as np

from railsense.core.files import package_path

MAX_CREEP_KM_H = 10.0
PATH = package_path("adhesion", "fuzzy", "table.npz")


@cache
def _table() -> dict[str, list]:
    with np.load(PATH) as stored:
        return {name: stored[name].tolist() for name in stored.files}


def _cell(axis: list[float], value: float) -> tuple[int, float]:
    """The controllers are constant beyond the ends of each axis."""
    index = min(max(bisect_right(axis, value) - 1, 0), len(axis) - 2)
    return index, min(max((value - axis[index]) / (axis[index + 1] - axis[index]), 0.0), 1.0)


def mu_max(creep_km_h: float, mu: float, surface: str) -> float:
    """`surface` is dry, wet, oil or unknown."""
    table = _table()
    row, down = _cell(table["creep_km_h"], creep_km_h)
    column, across = _cell(table["mu"], mu)
    near, far = table[surface][row : row + 2]
    left = near[column] + down * (far[column] - near[column])
    right = near[column + 1] + down * (far[column + 1] - near[column + 1])
    return left + across * (right - left)
