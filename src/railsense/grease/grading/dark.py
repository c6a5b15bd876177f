"""A unit whose laser is off reads like dry rail. Only other evidence tells them apart.

That is another pass over the same rail, an edge that no wheel leaves, or an applicator that must have greased it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from railsense.core.arrays import runs
from railsense.grease.calibration.model import Estimate
from railsense.grease.grading.presence import find_floor
from railsense.grease.grading.profile import Profile
from railsense.grease.grading.verdict import LASER_IN_DOUBT
from railsense.grease.readings.course import Course
from railsense.grease.readings.visits import Spans

CELL_M = 20.0
FEWEST_CELLS, CLEAR = 5, 3.0  # of grease that one pass saw and another missed
LIT, THICK = 0.05, 0.2  # of the survey's brightest
SHORTEST_M = 100
FEWEST_FADES = 2


def dark_spans(visits: Callable[[], Iterator[Any]], course: Course) -> list[Spans]:
    """For each unit, when it saw none of the grease that another pass found on that rail."""
    clock_s, cells, facing, *means_v = _crossings(visits, course)
    cells, turned = (cells - cells.min()).astype(int), (facing < 0).astype(int)
    floors = [find_floor(each) for each in means_v]
    # 1 is the faintest that counts as grease.
    levels = [(v - f.offset_v) / (f.present_above_v - f.offset_v) for v, f in zip(means_v, floors, strict=True)]
    brightest = np.zeros((2, cells.max() + 1))
    for unit in range(2):
        np.fmax.at(brightest, (unit ^ turned, cells), levels[unit])
    edges_s, spans = np.r_[-np.inf, clock_s, np.inf, np.inf], []
    for unit, floor in enumerate(floors):
        missed = (levels[unit] <= 1) & (brightest[unit ^ turned, cells] > CLEAR) & floor.bare
        spans.append(
            [
                (edges_s[start], edges_s[end + 2])  # with the crossings in which it went off and came on
                for start, end in runs(~(levels[unit] > 1))
                if len(np.unique(cells[start:end][missed[start:end]])) >= FEWEST_CELLS
            ]
        )
    return spans


def _crossings(visits: Callable[[], Iterator[Any]], course: Course) -> Any:
    """Of each crossing of a cell, in order: its start, the cell, the cart's facing and each unit's mean."""
    parts = []
    for each in visits():
        chainage_m, facing = course.place(each["clock_s"], each["pulses"])
        cells = np.floor(chainage_m / CELL_M)
        starts = np.flatnonzero(np.r_[True, (np.diff(cells) != 0) | (np.diff(facing) != 0)])
        counts = np.add.reduceat(np.isfinite(each["any_v"]), starts, dtype=int)
        enough = counts >= max(np.median(np.diff(starts, append=len(cells))) / 4, 1)  # a corner of a cell is noisy
        means_v = np.add.reduceat(np.nan_to_num(each["any_v"]), starts) / np.where(enough, counts, np.nan)
        parts.append([each["clock_s"][starts], cells[starts], facing[starts], *means_v.T])
    return np.hstack(parts)


class Unlit(NamedTuple):
    """Metres of a profile in which nothing shows that the laser over a rail was on."""

    rail: int
    start: int
    end: int
    fades: int  # of its two ends, those at which grease thins out
    cuts: int  # and those at which thick grease stops dead


def unlit_stretches(profile: Profile, window_m: int) -> list[Unlit]:
    found, reach = [], window_m + 3  # the moving average spreads an edge
    for rail, relative in enumerate(profile.relative):
        for start, end in runs(~(relative > LIT)):
            if end - start >= SHORTEST_M:
                sides = (relative[max(start - reach, 0) : start], relative[end : end + reach])
                thick = [bool((side > THICK).any()) for side in sides if side.size]
                found.append(Unlit(rail, start, end, thick.count(False), thick.count(True)))
    return found


def cut_off(unlit: Sequence[Unlit]) -> list[Unlit]:
    """Wheels spread grease, so it fades. The one place where it stops dead, for good, is a laser going off or on.

    Where there are more such edges, or too few fades, the grease may have been laid by hand.
    """
    if sum(each.cuts for each in unlit) > 1 or sum(each.fades for each in unlit) < FEWEST_FADES:
        return []
    return [each for each in unlit if each.cuts and not each.fades]


def missing_applicator(unlit: Sequence[Unlit], profile: Profile, working_m: Sequence[float]) -> list[Unlit]:
    """Those that pass a working applicator for both rails. Between two fades, it is one of its bars that is blocked."""
    metres = np.array(working_m) - profile.start_m
    return [each for each in unlit if each.fades < 2 and ((metres >= each.start) & (metres < each.end)).any()]


def doubt(profile: Profile, stretch: Unlit) -> int:
    """Makes its dry rail unknown, and gives the length of that."""
    rail, start, end, *_ = stretch
    dry = (rail, start + np.flatnonzero(profile.present[rail, start:end] == 0))
    profile.present[dry], profile.relative[dry], profile.reason[dry] = -1, np.nan, LASER_IN_DOUBT
    profile.estimate.put(dry, Estimate.unknown(dry[1].shape))
    return len(dry[1])
