"""Applicators' states. A working one is a summit of the signal; a broken one is dry, or on a neighbour's slope."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from railsense.core.arrays import runs
from railsense.core.samples.grease import RAILS
from railsense.grease.grading.profile import Profile, moving_mean
from railsense.recordings.grease_tables import Listed

STEP_M = 5
SMOOTHING_M = 45
HORIZON_M = 3000
BRIGHT = 0.55  # of the survey's brightest; a summit below this must be a sharp one
SAME_SITE_M = 150
DRY_GAP_M = 50
FAINTEST = 0.1  # of the survey's brightest; less is no summit
VALLEY = 0.6  # of a summit's level; a dip below this parts two hills
SHARP_VALLEY = 0.5  # the same beside a summit that is not bright
DRY_SHARE = 0.25  # a place with grease on less of its rail is dry


class Applicator(NamedTuple):
    name: str
    chainage_m: float
    state: str  # working, broken or unknown
    rails: tuple[int, ...]  # that it greases, or should
    listed: bool
    relative_intensity: float = np.nan
    note: str = ""
    carry_m: tuple[float, float] = (np.nan, np.nan)  # towards decreasing and increasing chainage
    carry_at_least: tuple[bool, bool] = (False, False)  # the survey ends first, or the next one's grease begins


class _Rail:
    """One rail's smoothed signal, as a landscape of hills, at a node every STEP_M."""

    def __init__(self, profile: Profile, rail: int) -> None:
        self._start_m = profile.start_m + 0.5
        self.level = moving_mean(profile.relative[rail], SMOOTHING_M)[::STEP_M]
        present = profile.present[rail]
        self.greased = moving_mean(np.where(present < 0, np.nan, present).astype(np.float32), SMOOTHING_M)[::STEP_M]
        # Grease lies patchily, so a rise or a fall counts only beyond the usual bumps.
        broad = moving_mean(self.level, 4 * SMOOTHING_M // STEP_M)
        bumps = np.abs(self.level - broad)[broad > 0.3] / broad[broad > 0.3]
        self._margin = float(np.clip(6 * np.nanmedian(bumps), 0.05, 0.3)) if np.isfinite(bumps).any() else 0.1

    def node(self, chainage_m: float) -> int:
        return round((chainage_m - self._start_m) / STEP_M)

    def chainage_m(self, node: float) -> float:
        return self._start_m + node * STEP_M

    def _sides(self, node: int) -> tuple[Any, Any]:
        return self.level[node::-1][: HORIZON_M // STEP_M], self.level[node:][: HORIZON_M // STEP_M]

    def _dips(self, node: int, margin: float) -> list[tuple[float, bool]]:
        """On each side: the lowest level, as a share of this one, before higher ground; and whether there is any."""
        dips = []
        for side in self._sides(node):
            higher = np.flatnonzero(side > side[0] * (1 + margin))
            dips.append((float(np.nanmin(side[: higher[0]] if len(higher) else side)) / side[0], bool(len(higher))))
        return dips

    def state(self, chainage_m: float, reach_m: float) -> tuple[str, float, str]:
        first, last = max(self.node(chainage_m - reach_m), 0), max(self.node(chainage_m + reach_m) + 1, 0)
        near = self.level[first:last]
        if not 0 <= self.node(chainage_m) + 1 <= len(self.level) + 1 or not near.size:
            return "unknown", np.nan, "outside the survey"
        if np.isnan(near).mean() > 0.5:
            return "unknown", np.nan, "no readings here"
        node = first + int(np.nanargmax(near))
        level = float(self.level[node])
        if 0 <= np.nan_to_num(self.greased[first:last], nan=-1).max() < DRY_SHARE or level <= 0:
            return "broken", level, "no grease"
        dips = self._dips(node, self._margin)
        if np.isnan(self.greased[node]) and all(dip > 1 - self._margin and not higher for dip, higher in dips):
            return "unknown", level, "the reading is the same all round"
        if level >= BRIGHT:
            working = not any(higher and dip > 1 - self._margin for dip, higher in dips)
        else:
            parted = all(dip < SHARP_VALLEY or not higher for dip, higher in self._dips(node, 0.05))
            working = level >= FAINTEST and parted and min(dip for dip, _ in dips) < SHARP_VALLEY
        if working:
            return "working", level, "" if level >= BRIGHT else "weak"
        return "broken", level, "only grease carried from elsewhere"

    def summits(self) -> list[tuple[float, float]]:
        """Chainage and level of the bright summits that stand well clear of any higher one."""
        found, level = [], np.nan_to_num(self.level)
        for start, end in runs(level >= BRIGHT * 0.8):
            hill = np.pad(level[start:end], 1)
            tops = start + np.flatnonzero((hill[1:-1] > hill[:-2]) & (hill[1:-1] >= hill[2:]) & (hill[1:-1] >= BRIGHT))
            for node in tops.tolist():
                dips = self._dips(node, 0)
                if all(dip < VALLEY or not higher for dip, higher in dips) and min(dip for dip, _ in dips) < VALLEY:
                    found.append((self._middle(node), float(level[node])))
        return found

    def _middle(self, node: int) -> float:
        """Of a summit that saturation has flattened."""
        down, up = (np.argmax(np.r_[side < (1 - self._margin) * side[0], True]) for side in self._sides(node))
        return self.chainage_m(node + (up - down) / 2)

    def _between(self, one_m: float, other_m: float) -> slice:
        first, last = sorted(np.clip([self.node(one_m), self.node(other_m)], 0, len(self.level) - 1))
        return slice(first, last + 1)

    def is_dry(self, one_m: float, other_m: float) -> bool:
        """At both places, and all the way between."""
        greased = self.greased[self._between(one_m, other_m)]
        return bool(np.isfinite(greased[[0, -1]]).all() and not (greased >= DRY_SHARE).any())

    def joins(self, one_m: float, other_m: float, *, level: bool = False) -> bool:
        """Whether two places are on one hill, or with `level`, on one plateau."""
        between = self.level[self._between(one_m, other_m)]
        between = between[np.isfinite(between)]
        return bool(between.size and between.min() > (1 - self._margin if level else VALLEY) * between.max())

    def carry(self, chainage_m: float, sign: int, next_m: float | None) -> tuple[float, bool]:
        """To the first dry gap; failing that, at least to the valley before the next applicator, or to the end."""
        node = int(np.clip(self.node(chainage_m), 0, len(self.level) - 1))
        count = max(abs(self.node(next_m) - node), 1) if next_m is not None else None
        greased, level = self.greased[node::sign][:count], self.level[node::sign][:count]
        for start, end in runs(greased < 0.5):
            if (end - start) * STEP_M >= DRY_GAP_M:
                return start * STEP_M, False
        known = np.flatnonzero(np.isfinite(level))
        if not len(known):
            return 0, True
        return (known[np.argmin(level[known])] if count else known[-1]) * STEP_M, True


def judge_applicators(profile: Profile, listed: Sequence[Listed], reach_m: float) -> list[Applicator]:
    """Those listed, whose chainage is NaN if they could not be placed, and any others that the grease shows."""
    rails = [_Rail(profile, rail) for rail in range(2)]
    placed = [each for each in listed if np.isfinite(each.chainage_m)]
    sites = _excused(rails, placed, [_judged(rails, each, reach_m) for each in placed])
    sites = _told_apart(rails, sorted(sites, key=lambda site: site.chainage_m), reach_m)
    sites = sorted(sites + _unlisted(rails, sites), key=lambda site: site.chainage_m)
    for number, site in enumerate(sites):
        if site.state == "working":
            sides = [
                max(rails[rail].carry(site.chainage_m, sign, _next(sites, number, sign, rail)) for rail in site.rails)
                for sign in (-1, 1)
            ]
            (down_m, down_open), (up_m, up_open) = sides
            sites[number] = site._replace(carry_m=(float(down_m), float(up_m)), carry_at_least=(down_open, up_open))
    unplaced = (each for each in listed if np.isnan(each.chainage_m))
    return sites + [
        Applicator(each.name, np.nan, "unknown", each.rails, True, note="not on the surveyed track")
        for each in unplaced
    ]


def _judged(rails: Sequence[_Rail], listed: Listed, reach_m: float) -> Applicator:
    """One that shows on either rail works: a list that names no rail does not say that it serves both."""
    states = {rail: rails[rail].state(listed.chainage_m, reach_m) for rail in listed.rails}
    state = min((found[0] for found in states.values()), key=("working", "broken", "unknown").index)
    agreeing = tuple(rail for rail, found in states.items() if found[0] == state)
    _, level, note = max((states[rail] for rail in agreeing), key=lambda found: found[1])
    for rail in states.keys() - agreeing:
        note = "; ".join(filter(None, (note, f"{RAILS[rail]} rail: {states[rail][2]}")))
    return Applicator(
        listed.name, listed.chainage_m, state, agreeing if state == "working" else listed.rails, True, level, note
    )


def _excused(rails: Sequence[_Rail], listed: Sequence[Listed], sites: list[Applicator]) -> list[Applicator]:
    """A unit whose laser is off reads like dry rail, but also misses a working applicator that serves both rails."""
    both_m = [
        site.chainage_m
        for each, site in zip(listed, sites, strict=True)
        if site.state == "working" and len(each.rails) == 2
    ]
    judged = list(sites)
    for number, site in enumerate(sites):
        if site.state == "broken" and len(site.rails) == 1:
            (rail,) = site.rails
            if any(rails[rail].is_dry(site.chainage_m, each_m) for each_m in both_m):
                note = f"no grease, but the unit over the {RAILS[rail]} rail misses a working one too: check its laser"
                judged[number] = site._replace(state="unknown", note=note)
    return judged


def _told_apart(rails: Sequence[_Rail], sites: list[Applicator], reach_m: float) -> list[Applicator]:
    """Two applicators on one saturated plateau may be one working and one broken."""
    judged = list(sites)
    for number, site in enumerate(sites):
        shared = []
        for rail in site.rails if site.state == "working" else ():
            others_m = (_next(sites, number, sign, rail) for sign in (-1, 1))
            apart_m = [each for each in others_m if each is not None and abs(each - site.chainage_m) > 2 * reach_m]
            shared.append(any(rails[rail].joins(site.chainage_m, each, level=True) for each in apart_m))
        if shared and all(shared):
            judged[number] = site._replace(state="unknown", note="greased, but no dip parts it from its neighbour")
    return judged


def _unlisted(rails: Sequence[_Rail], sites: Sequence[Applicator]) -> list[Applicator]:
    found: list[Applicator] = []
    summits = sorted((chainage_m, level, rail) for rail in range(2) for chainage_m, level in rails[rail].summits())
    for chainage_m, level, rail in summits:
        near = (site for site in sites if site.state != "broken" and abs(site.chainage_m - chainage_m) < HORIZON_M)
        if any(rails[rail].joins(chainage_m, site.chainage_m) for site in near):
            continue
        last = found[-1] if found else None
        if last and (chainage_m - last.chainage_m < SAME_SITE_M or rails[rail].joins(chainage_m, last.chainage_m)):
            both = tuple(sorted({*last.rails, rail}))
            found[-1] = last._replace(chainage_m=(last.chainage_m + chainage_m) / 2, rails=both)
        else:
            found.append(Applicator(f"found {len(found) + 1}", chainage_m, "working", (rail,), False, level))
    return found


def _next(sites: Sequence[Applicator], number: int, sign: int, rail: int) -> float | None:
    """The chainage of the next working applicator on a rail."""
    beyond = range(number + sign, len(sites) if sign > 0 else -1, sign)
    return next((sites[n].chainage_m for n in beyond if sites[n].state == "working" and rail in sites[n].rails), None)
