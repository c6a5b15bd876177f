"""The work list: under-greased stretches, the high rails of the tightest curves first."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from railsense.core.arrays import runs
from railsense.core.config.grease import GreaseConfig
from railsense.grease.findings.curves import Curve
from railsense.grease.grading.profile import Profile

FAINT = 0.15  # of the brightest signal: without an index, rail below this is under-greased
STRAIGHT, UNMAPPED = -1, -2


class Stretch(NamedTuple):
    rail: int
    start_m: int
    end_m: int
    radius_m: float  # NaN on straight track, and where there is no GNSS
    track: str  # high rail, low rail, straight or unknown
    lowest_index: int  # -1 without a calibration
    dry_share: float


def stretches(mask: Any, shortest_m: int) -> list[tuple[int, int]]:
    """Runs of metres, joined across gaps of under half the shortest length."""
    joined: list[tuple[int, int]] = []
    for start, end in runs(mask):
        if joined and start - joined[-1][1] < shortest_m / 2:
            start = joined.pop()[0]
        joined.append((start, end))
    return [(start, end) for start, end in joined if np.count_nonzero(mask[start:end]) >= shortest_m]


def work_list(profile: Profile, curves: Sequence[Curve], mapped: Any, config: GreaseConfig) -> list[Stretch]:
    """`mapped` says for each metre whether the track's shape is known there."""
    index, at_least = profile.estimate.grade, profile.estimate.at_least
    faint = (profile.present == 0) | ((profile.present == 1) & (profile.relative < FAINT))
    short = np.where(index >= 0, (index < config.enough_index) & ~at_least, faint)
    section = np.where(mapped, STRAIGHT, UNMAPPED).astype(np.int32)  # or the number of a curve
    for number, curve in enumerate(curves):
        section[max(round(curve.start_m) - profile.start_m, 0) : max(round(curve.end_m) - profile.start_m, 0)] = number
    edges = np.r_[0, np.flatnonzero(np.diff(section)) + 1, len(section)].tolist()
    work = []
    for first, last in pairwise(edges):
        bend = curves[section[first]] if section[first] >= 0 else None
        for rail in range(2):
            track = "straight" if section[first] == STRAIGHT else "unknown"
            if bend:
                track = "high rail" if rail == bend.high_rail else "low rail"
            for start, end in stretches(short[rail, first:last], config.shortest_stretch_m):
                part = (rail, slice(first + start, first + end))
                graded = index[part][index[part] >= 0]
                place = (profile.start_m + first + start, profile.start_m + first + end)
                facts = (int(graded.min()) if graded.size else -1, float(np.mean(profile.present[part] == 0)))
                work.append(Stretch(rail, *place, bend.radius_m if bend else np.nan, track, *facts))
    return sorted(work, key=_urgency)


def _urgency(stretch: Stretch) -> tuple[float, ...]:
    order = ("high rail", "low rail", "unknown", "straight").index(stretch.track)
    dry_m = stretch.dry_share * (stretch.end_m - stretch.start_m)
    return order, np.nan_to_num(stretch.radius_m), -dry_m, stretch.start_m - stretch.end_m
