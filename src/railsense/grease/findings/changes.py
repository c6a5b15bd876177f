"""The change since an earlier survey."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from railsense.core.config.grease import GreaseConfig
from railsense.grease.findings.applicators import Applicator
from railsense.grease.findings.matching import Earlier, Match
from railsense.grease.findings.work import stretches
from railsense.grease.grading.profile import PRESENT_LEVEL, Profile, moving_mean

CLEAR_RATIO = 1.3  # a smaller change of signal, across the limit between two indices, is noise
UNGRADED_RATIO = 2.5


class Change(NamedTuple):
    rail: int
    start_m: int
    end_m: int
    change: str  # better or worse
    before: int  # as `Profile.levels`
    now: int


class Comparison(NamedTuple):
    name: str
    matched_by: str
    levels: Any  # the earlier survey's, on our metres and rails
    changes: list[Change]
    states: list[str]  # what each of our applicators was


def compare(
    profile: Profile, applicators: Sequence[Applicator], earlier: Earlier, match: Match, config: GreaseConfig
) -> Comparison:
    levels, relative = _levels_before(profile, earlier, match)
    before = [(match.ours_m(site.chainage_m), site.state) for site in earlier.applicators]
    states = []
    for site in applicators:
        apart_m, state = min(((abs(at_m - site.chainage_m), state) for at_m, state in before), default=(np.inf, ""))
        states.append(state if apart_m <= 3 * config.applicator_reach_m else "")
    changes = _find_changes(profile, levels, relative, config.shortest_stretch_m)
    return Comparison(earlier.name, match.by, levels, changes, states)


def _levels_before(profile: Profile, earlier: Earlier, match: Match) -> tuple[Any, Any]:
    """The earlier levels and relative intensities on our metres and rails."""
    cells = np.floor(match.earlier_m(profile.start_m + 0.5 + np.arange(profile.length_m))).astype(int) - earlier.start_m
    inside = (cells >= 0) & (cells < earlier.levels.shape[1])
    levels, relative = (
        each[:: match.sign].take(cells, axis=1, mode="clip") for each in (earlier.levels, earlier.relative)
    )
    return np.where(inside, levels, np.int8(-1)), relative


def _find_changes(profile: Profile, before: Any, relative_before: Any, shortest_m: int) -> list[Change]:
    """By index where both surveys have one; else by presence and a large change of relative intensity."""
    changes, had_index = [], ((before > 0) & (before < PRESENT_LEVEL)).any()
    for rail, (was, now) in enumerate(zip(before, profile.levels(), strict=True)):
        known, graded = (was >= 0) & (now >= 0), had_index & (was < PRESENT_LEVEL) & (profile.estimate.grade[rail] >= 0)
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
