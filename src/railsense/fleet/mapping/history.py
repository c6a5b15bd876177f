"""What each run found at each hotspot, and what that adds up to."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

from railsense.core.config import FleetConfig
from railsense.core.track.fixes import runs
from railsense.core.track.globe import geocentric
from railsense.fleet.mapping.hotspots import Stretch
from railsense.fleet.mapping.matching import MIN_COSINE
from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.passes import Leg, Passes, date_s
from railsense.fleet.mapping.votes import BETTER, MIN_CELLS
from railsense.fleet.replaying.cells import certainty

SLIPPERY, GOOD, UNSURE, SILENT = "slippery", "good", "unsure", "no evidence"
COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
LEAN = 0.3  # the quantile of a stretch's surer cells that stands for it: too high is worse than too low
PART_CELLS = 5
KEPT_VISITS = 60
MAX_LONE_ERROR_M = 50.0
ECHO_M = 300.0


class Visit(NamedTuple):
    time_s: float  # 0 where the recording has no date
    digest: str
    direction: str
    verdict: str
    mu_max: float
    mu_max_low: float
    mu_max_high: float


@dataclass
class Hotspot:
    stretch: Stretch
    number: int = 0
    runs: int = 0  # that gave evidence
    runs_slippery: int = 0
    first_s: float = 0.0  # that it was found slippery
    last_s: float = 0.0
    weight: float = 0.0
    sums: np.ndarray = field(default_factory=lambda: np.zeros(3))
    latest: list[Visit] = field(default_factory=list)  # a heap
    counted: tuple[str, str] = ("", "")  # the last run that was counted in each of the two counts

    @property
    def levels(self) -> list[float]:
        """mu_max and its bounds, from the visits that found it slippery."""
        return (self.sums / self.weight).round(4).tolist()

    def add(self, visit: Visit, freshness: float, *, warned: bool) -> None:
        (heapq.heappush if len(self.latest) < KEPT_VISITS else heapq.heappushpop)(self.latest, visit)
        if visit.verdict == SLIPPERY or (warned and visit.verdict != SILENT):
            self.runs += self.counted[0] != visit.digest
            self.counted = (visit.digest, self.counted[1])
        if visit.verdict == SLIPPERY:
            self.runs_slippery += self.counted[1] != visit.digest
            self.counted = (visit.digest, visit.digest)
            self.first_s = min(self.first_s or visit.time_s, visit.time_s or self.first_s)
            self.last_s = max(self.last_s, visit.time_s)
            weight = freshness * certainty(visit.mu_max_low, visit.mu_max_high)
            self.weight += weight
            self.sums += weight * np.array(visit[-3:])


def compass(heading_deg: float) -> str:
    return COMPASS[round(heading_deg / 45) % 8]


def rank(track: TrackMap, passes: Passes, stretches: Sequence[Stretch], config: FleetConfig) -> list[Hotspot]:
    """The hotspots, worst first."""
    hotspots = [Hotspot(stretch) for stretch in stretches]
    for hotspot, visit, freshness, warned in visits(track, passes, hotspots):
        hotspot.add(visit, freshness, warned=warned)
    # One run with lost GNSS draws a line of its own, and would put a second copy of a hotspot on it.
    hotspots = [
        each
        for each in hotspots
        if each.runs_slippery >= max(config.min_runs, 1 + (track.error_m[each.stretch.middle] > MAX_LONE_ERROR_M))
    ]
    echoes = _echoes(track, passes, hotspots)
    hotspots = [each for number, each in enumerate(hotspots) if number not in echoes]
    hotspots.sort(key=lambda each: (each.levels[0], -each.stretch.length_m))
    for number, hotspot in enumerate(hotspots, 1):
        hotspot.number = number
    return hotspots


def _echoes(track: TrackMap, passes: Passes, hotspots: Sequence[Hotspot]) -> set[int]:
    """Hotspots of one run beside one of several runs that it never passed: its fixes were all off to that side."""
    middles = [each.stretch.middle for each in hotspots]
    points, heading = geocentric(track.latitude[middles], track.longitude[middles]), track.heading_deg[::2][middles]
    pairs = [
        (lone, known)
        for pair in KDTree(points).query_pairs(ECHO_M)
        for lone, known in (pair, pair[::-1])
        if hotspots[lone].runs == 1
        and hotspots[known].runs_slippery > 1
        and track.network.line_of(middles[lone]) is not track.network.line_of(middles[known])
        and abs(np.cos(np.radians(heading[lone] - heading[known]))) > MIN_COSINE
    ]
    if not pairs:
        return set()
    alone = {hotspots[lone].counted[0] for lone, _ in pairs}
    found = visits(track, passes, hotspots)
    passed = {(visit.digest, each.stretch.middle) for each, visit, *_ in found if visit.digest in alone}
    return {lone for lone, known in pairs if (hotspots[lone].counted[0], middles[known]) not in passed}


def visits(
    track: TrackMap, passes: Passes, hotspots: Sequence[Hotspot]
) -> Iterator[tuple[Hotspot, Visit, float, bool]]:
    """Each pass over a hotspot, with its freshness and whether it went in a direction that is warned."""
    owners, warned = np.full(track.network.size, -1), np.zeros(2 * track.network.size, bool)
    levels = []
    for number, (nodes, courses) in enumerate(each.stretch for each in hotspots):
        owners[nodes], warned[np.concatenate(courses)] = number, True
        known = track.level[courses[0]][np.isfinite(track.level[courses[0]])]
        levels.append(float(np.median(known)) if len(known) else 0.0)
    for leg in passes:
        crossed = owners[leg.ways // 2]
        for start, end in runs(crossed >= 0):
            number, cells = crossed[start], slice(start, end)
            direction = compass(track.heading_deg[leg.ways[(start + end) // 2]])
            time_s = float(np.fmin.reduce(leg.time_s[cells], initial=np.inf)) if date_s(leg.run.facts) else 0.0
            findings = _findings(leg, cells, levels[number])
            visit = Visit(time_s if np.isfinite(time_s) else 0.0, leg.run.facts.digest, direction, *findings)
            yield hotspots[number], visit, leg.freshness, bool(warned[leg.ways[cells]].any())


def _findings(leg: Leg, cells: slice, level: float) -> tuple[str, float, float, float]:
    values = np.vstack([leg.mu_max[cells], leg.low[cells], leg.high[cells]])
    known = np.isfinite(values[0])
    voted = known & (leg.vote[cells] > 0)
    if voted.any() and (leg.vote[cells] > 0).sum() >= max(MIN_CELLS, known.sum() / 4):
        weights = np.where(voted, certainty(values[1], values[2]), 0.0)
        sure = values[:, weights >= weights.max() / 2]
        # A long wet stretch must not hide the oil at its end.
        parts = np.median(sliding_window_view(sure, min(PART_CELLS, sure.shape[1]), axis=1), axis=2)
        mu_max, low, high = np.minimum(np.quantile(sure, LEAN, axis=1), parts[:, parts[0].argmin()]).tolist()
        return SLIPPERY, mu_max, low, high
    if known.mean() < 0.5:
        return SILENT, np.nan, np.nan, np.nan
    mu_max, low, high = np.median(values[:, known], axis=1).tolist()
    return GOOD if mu_max > BETTER * level else UNSURE, mu_max, low, high
