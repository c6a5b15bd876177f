"""The change since an earlier survey, which may have started elsewhere and run the other way."""

from typing import Any, NamedTuple

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.track.line import STEP_M, CentreLine
from railsense.grease.findings.work import stretches
from railsense.grease.grading.profile import Profile, moving_mean

SHORTEST_OVERLAP_M = 100
REACH_M = 20.0
DRIFT_M = 1000  # two tachometers drift apart, so the match is renewed this often
CLEAR_RATIO = 1.3  # a smaller change of signal, across the limit between two indices, is noise
UNGRADED_RATIO = 2.5


class Earlier(NamedTuple):
    """What a survey keeps for the next."""

    name: str
    start_m: int
    levels: Any
    relative: Any
    line: CentreLine
    applicators: list[tuple[str, float, str, tuple[int, ...], bool]]  # name, chainage, state, rails, listed


class Match(NamedTuple):
    """The earlier chainage is sign x ours + shift."""

    sign: int
    at_m: Floats
    shift_m: Floats
    by: str

    def earlier_m(self, chainage_m: Any) -> Any:
        return self.sign * chainage_m + np.interp(chainage_m, self.at_m, self.shift_m)

    def ours_m(self, earlier_m: float) -> float:
        theirs_m = self.earlier_m(self.at_m)[:: self.sign]
        return self.sign * (earlier_m - float(np.interp(earlier_m, theirs_m, self.shift_m[:: self.sign])))

    def after_move(self, sign: int, shift_m: float) -> "Match":
        """The same match, once our chainage has become sign x chainage + shift."""
        at_m = sign * self.at_m + shift_m
        return Match(self.sign * sign, at_m[::sign], (self.shift_m - self.sign * sign * shift_m)[::sign], self.by)


SAME_CHAINAGE = Match(1, np.zeros(1), np.zeros(1), "chainage")


class Change(NamedTuple):
    rail: int
    start_m: int
    end_m: int
    change: str  # better or worse
    before: int  # as `Profile.levels`
    now: int


def match_by_position(line: CentreLine, earlier: CentreLine) -> Match | None:
    theirs_m = earlier.project(earlier.plane.metres(*line.plane.degrees(line.points)), REACH_M).chainage_m
    steps = np.diff(theirs_m) / STEP_M
    sign = 1 if np.count_nonzero(steps > 0) >= np.count_nonzero(steps < 0) else -1
    along = np.flatnonzero(np.abs(steps - sign) < 0.3)  # and not across
    if len(along) * STEP_M < SHORTEST_OVERLAP_M:
        return None
    parts = np.array_split(along, max(round(len(along) * STEP_M / DRIFT_M), 1))
    at_m, shift_m = np.array(
        [np.median([line.chainage_m[p], theirs_m[p] - sign * line.chainage_m[p]], axis=1) for p in parts]
    ).T
    # A part in which GNSS had drifted, as in a tunnel, disagrees with the rest by more than a tachometer can.
    middle = np.argsort(shift_m)[len(parts) // 2]
    sound = np.abs(shift_m - shift_m[middle]) <= REACH_M + 0.02 * np.abs(at_m - at_m[middle])
    return Match(sign, at_m[sound], shift_m[sound], "GNSS")


def match_by_grease(profile: Profile, earlier: Earlier) -> Match | None:
    """Without GNSS: the one shift and direction at which the two surveys' grease clearly agrees best."""
    ours, theirs = (
        np.array([moving_mean(rail, 15)[:: int(STEP_M)] for rail in each])
        for each in (profile.relative, earlier.relative)
    )
    fewest = max(SHORTEST_OVERLAP_M / STEP_M, 0.4 * min(ours.shape[1], theirs.shape[1]))
    scores = np.array([_correlation(ours[::sign, ::sign], theirs, fewest) for sign in (1, -1)])
    way, lag = np.unravel_index(np.argmax(scores), scores.shape)
    best = scores[way, lag]
    scores[way, max(lag - 60, 0) : lag + 60] = 0
    if best < 0.8 or 1 - scores.max() < 2 * (1 - best) + 0.002:
        return None
    sign, last = 1 - 2 * int(way), ours.shape[1] - 1
    first_m = profile.start_m + 0.5 + (last * STEP_M if way else 0)
    return Match(
        sign, np.zeros(1), np.array([earlier.start_m + 0.5 + (lag - last) * STEP_M - sign * first_m]), "grease"
    )


def _correlation(ours: Any, theirs: Any, fewest: float) -> Any:
    """Pearson's, over both rails, for every shift of ours along theirs."""
    size = ours.shape[1] + theirs.shape[1] - 1
    padded = 1 << size.bit_length()
    (one, x, xx), (other, y, yy) = (
        np.fft.rfft([np.isfinite(each), np.nan_to_num(each), np.nan_to_num(each) ** 2], padded)
        for each in (ours[:, ::-1].astype(float), theirs.astype(float))
    )
    pairs = ((one, other), (x, other), (one, y), (xx, other), (one, yy), (x, y))
    count, sx, sy, sxx, syy, sxy = (np.fft.irfft((a * b).sum(axis=0), padded)[:size] for a, b in pairs)
    count = np.maximum(count, 1)
    spread = np.maximum(sxx - sx**2 / count, 1e-3 * count) * np.maximum(syy - sy**2 / count, 1e-3 * count)
    return np.where(count >= fewest * np.isfinite(ours).any(axis=1).sum(), (sxy - sx * sy / count) / np.sqrt(spread), 0)


def levels_before(profile: Profile, earlier: Earlier, match: Match) -> tuple[Any, Any]:
    """The earlier levels and relative intensities on our metres and rails."""
    cells = np.floor(match.earlier_m(profile.start_m + 0.5 + np.arange(profile.length_m))).astype(int) - earlier.start_m
    inside = (cells >= 0) & (cells < earlier.levels.shape[1])
    levels, relative = (
        each[:: match.sign].take(cells, axis=1, mode="clip") for each in (earlier.levels, earlier.relative)
    )
    return np.where(inside, levels, np.int8(-1)), relative


def find_changes(profile: Profile, before: Any, relative_before: Any, shortest_m: int) -> list[Change]:
    """By index where both surveys have one; else by presence and a large change of relative intensity."""
    changes, had_index = [], ((before > 0) & (before < 4)).any()
    for rail, (was, now) in enumerate(zip(before, profile.levels(), strict=True)):
        known, graded = (was >= 0) & (now >= 0), had_index & (was < 4) & (profile.estimate.grade[rail] >= 0)
        # Without a calibration, a thin film may have been taken for bare rail, so faint signals say less.
        faint = np.where(graded, 0.015, 0.05)
        then_v, now_v = (moving_mean(each[rail], shortest_m) + faint for each in (relative_before, profile.relative))
        for name, more, less, ratio in (("worse", was, now, then_v / now_v), ("better", now, was, now_v / then_v)):
            by_index = (more > less) & ((ratio > CLEAR_RATIO) | (more - less > 1))
            changed = known & np.where(graded, by_index, (more > 0) & (ratio > UNGRADED_RATIO))
            for start, end in stretches(changed, shortest_m):
                usual = (int(np.bincount(each[start:end][changed[start:end]]).argmax()) for each in (was, now))
                changes.append(Change(rail, profile.start_m + start, profile.start_m + end, name, *usual))
    return sorted(changes, key=lambda change: (change.change != "worse", change.start_m - change.end_m))
