"""Both rails, metre by metre: all passes merged, averaged over distance, and graded."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from railsense.core.config.grease import GreaseConfig
from railsense.grease.calibration.model import Calibration, Estimate
from railsense.grease.grading.presence import find_floor, standoff_gain
from railsense.grease.grading.verdict import NO_READING, grade
from railsense.grease.readings.course import Course
from railsense.grease.readings.visits import FIELDS

CHUNK = 16_384
PRESENT_LEVEL = 4  # after the indices, 0 to 3


class Profile(NamedTuple):
    """Arrays have a row a rail, left first, and a column a metre."""

    start_m: int  # the chainage at which the first metre begins
    intensity_v: Any
    relative: Any  # signal as a share of the survey's brightest
    present: Any
    reason: Any
    estimate: Estimate

    @property
    def length_m(self) -> int:
        return self.present.shape[1]

    def levels(self) -> Any:
        """The index; where there is none, 0 for no grease and PRESENT_LEVEL for some. -1: unknown."""
        ungraded = np.array([-1, 0, PRESENT_LEVEL], np.int8)[self.present + 1]
        return np.where(self.estimate.grade >= 0, self.estimate.grade, ungraded)


def moving_mean(values: Any, window: int) -> Any:
    """Centred, over the values that are not NaN. NaN where there are none."""
    known = np.isfinite(values)
    sums, counts = _moving_sum(np.where(known, values, 0), window), _moving_sum(known, window)
    return (sums / np.where(counts > 0, counts, np.nan)).astype(np.float32)


def _moving_sum(values: Any, window: int) -> Any:
    half = window // 2
    totals = np.concatenate([np.zeros(half + 1), values, np.zeros(half)]).cumsum()
    return totals[2 * half + 1 :] - totals[: -2 * half - 1]


def build_profile(
    visits: Callable[[], Iterator[Any]], course: Course, calibration: Calibration | None, config: GreaseConfig
) -> Profile:
    """`visits` goes through them all, each time that it is called."""
    first_m, last_m = course.extent_m(visits())
    start_m = int(np.floor(first_m))
    length = int(np.floor(last_m)) + 1 - start_m
    means = _cell_means(visits(), course, start_m, length, config.window_m)
    relative, (present, reason) = np.empty((2, length), np.float32), np.empty((2, 2, length), np.int8)
    profile = Profile(start_m, means[0].copy(), relative, present, reason, Estimate.unknown((2, length), np.float32))
    for rail in range(2):
        any_v, intensity_v, standoff_m = means[:, rail]
        floor = find_floor(any_v[:: config.window_m])
        for first in range(0, length, CHUNK):
            part = slice(first, first + CHUNK)
            graded = grade(any_v[part], intensity_v[part], standoff_m[part], floor, calibration, config.dry_below_um)
            relative[rail, part] = graded.signal_v
            present[rail, part], reason[rail, part] = graded.present, graded.reason
            profile.estimate.put((rail, part), graded.estimate)
        if not calibration or calibration.method != "physical":
            relative[rail] /= standoff_gain(relative[rail], standoff_m, config.window_m)
    greased = relative[(present != 0) & (reason != NO_READING)]
    brightest_v = np.quantile(greased, 0.99) if greased.size > 2 * config.window_m else np.inf
    if calibration and calibration.response:  # on a line where every applicator is dead, the brightest is still faint
        brightest_v = max(brightest_v if np.isfinite(brightest_v) else 0, 0.5 * calibration.response.signal_v[-1])
    profile.relative[:] /= max(brightest_v, 1e-6)
    return profile


def _cell_means(chunks: Iterator[Any], course: Course, start_m: int, length: int, window: int) -> Any:
    """A metre at which the cart stood weighs no more in the average than one that it passed at speed."""
    sums = np.zeros((len(FIELDS), 2, length), np.float32)
    counts = np.zeros((2, 2, length), np.float32)  # the last two fields are of the same readings, and share one
    visited = np.zeros(length, bool)
    for visits in chunks:
        chainage_m, facing = course.place(visits["clock_s"], visits["pulses"])
        cells = np.floor(chainage_m).astype(np.intp) - start_m
        visited[cells] = True
        first, turned = cells.min(), facing[:, None] < 0
        span, cells = slice(first, cells.max() + 1), cells - first
        for field, name in enumerate(FIELDS):
            for rail, values in enumerate(np.where(turned, visits[name][:, ::-1], visits[name]).T):
                known = np.isfinite(values)
                sums[field, rail, span] += np.bincount(cells, np.where(known, values, 0))
                if field < 2:
                    counts[field, rail, span] += np.bincount(cells, known)
    enough = np.maximum(_moving_sum(visited, window) / 2, 0.5)
    for field, rail in np.ndindex(3, 2):
        count = counts[min(field, 1), rail]
        filled = _moving_sum(count > 0, window)
        total = _moving_sum(sums[field, rail] / np.maximum(count, 1), window)
        sums[field, rail] = total / np.where(filled >= enough, filled, np.nan)
    return sums
