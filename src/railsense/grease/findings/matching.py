"""Lays a survey over an earlier one, which may have started elsewhere and run the other way."""

from typing import Any, NamedTuple

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.track.line import STEP_M, CentreLine
from railsense.grease.findings.applicators import Applicator
from railsense.grease.grading.profile import Profile, moving_mean
from railsense.recordings.grease_tables import Listed

SHORTEST_OVERLAP_M = 100
REACH_M = 20.0
DRIFT_M = 1000  # two tachometers drift apart, so the match is renewed this often
SMOOTHING_M = 15
PEAK_STEPS = 60  # shifts this near to the best are the same match
LEAST_CORRELATION = 0.8


class Earlier(NamedTuple):
    """What a survey keeps for the next."""

    name: str
    start_m: int
    levels: Any
    relative: Any
    line: CentreLine
    applicators: list[Applicator]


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
        np.array([moving_mean(rail, SMOOTHING_M)[:: int(STEP_M)] for rail in each])
        for each in (profile.relative, earlier.relative)
    )
    fewest = max(SHORTEST_OVERLAP_M / STEP_M, 0.4 * min(ours.shape[1], theirs.shape[1]))
    scores = np.array([_correlation(ours[::sign, ::sign], theirs, fewest) for sign in (1, -1)])
    way, lag = np.unravel_index(np.argmax(scores), scores.shape)
    best = scores[way, lag]
    scores[way, max(lag - PEAK_STEPS, 0) : lag + PEAK_STEPS] = 0
    if best < LEAST_CORRELATION or 1 - scores.max() < 2 * (1 - best) + 0.002:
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


def inherited(earlier: Earlier, match: Match) -> list[Listed]:
    """Without a list, an applicator that has died since shows only in the earlier survey."""
    return [
        Listed(
            site.name if site.listed else site.name.replace("found", "earlier"),
            match.ours_m(site.chainage_m),
            rails=tuple(sorted(rail if match.sign > 0 else 1 - rail for rail in site.rails)),
            rails_known=site.state == "working",
        )
        for site in earlier.applicators
    ]
