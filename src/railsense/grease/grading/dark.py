"""A unit whose laser is off reads like dry rail. After a turn, the other unit passes over that rail and can tell."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from railsense.grease.grading.presence import find_floor
from railsense.grease.readings.course import Course

CELL_M = 20.0
FEWEST_CELLS, CLEAR = 5, 3.0  # of grease that one unit saw and the other missed


def dark_spans(visits: Callable[[], Iterator[Any]], course: Course) -> list[list[tuple[float, float]]]:
    """For each unit, the legs on which it saw none of the grease that the other found on that rail."""
    spans: list[list[tuple[float, float]]] = [[], []]
    if len(course.legs) < 2:
        return spans
    means_v = _means_v(visits, course)
    floors = [find_floor(unit.ravel()) for unit in means_v]
    # 1 is the faintest that counts as grease.
    levels = [(v - f.offset_v) / (f.present_above_v - f.offset_v) for v, f in zip(means_v, floors, strict=True)]
    ends_s = [*(leg.start_s for leg in course.legs[1:]), np.inf]
    for unit, turned in np.ndindex(2, 2):
        missed = (levels[1 - unit][1 - turned] > CLEAR) & np.isfinite(means_v[unit, turned])
        if floors[unit].bare and not (levels[unit][turned] > 1).any() and missed.sum() >= FEWEST_CELLS:
            legs = zip(course.legs, ends_s, strict=True)
            spans[unit] += [(leg.start_s, end_s) for leg, end_s in legs if (leg.facing < 0) == turned]
    return spans


def _means_v(visits: Callable[[], Iterator[Any]], course: Course) -> Any:
    """By unit, by whether the cart faces down the chainage, and by cell."""
    first_m, last_m = course.extent_m(visits())
    sums, counts = np.zeros((2, 2, 2, int((last_m - first_m) / CELL_M) + 1))
    for each in visits():
        chainage_m, facing = course.place(each["clock_s"], each["pulses"])
        where = ((facing < 0).astype(int), ((chainage_m - first_m) / CELL_M).astype(int))
        for unit, intensity_v in enumerate(each["any_v"].T):
            np.add.at(sums[unit], where, np.nan_to_num(intensity_v).astype(float))
            np.add.at(counts[unit], where, np.isfinite(intensity_v).astype(float))
    return sums / np.where(counts > 0, counts, np.nan)
