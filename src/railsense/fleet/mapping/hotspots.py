"""What the visits to each slippery stretch add up to."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from railsense.core.config import FleetConfig
from railsense.fleet.mapping.echoes import echoes
from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.passes import Passes
from railsense.fleet.mapping.stretches import Stretch
from railsense.fleet.mapping.visits import SILENT, SLIPPERY, Visit, visits
from railsense.fleet.replaying.cells import certainty

KEPT_VISITS = 60
MAX_LONE_ERROR_M = 50.0  # where positions are in more doubt, a hotspot needs a second run


@dataclass
class Hotspot:
    stretch: Stretch
    number: int = 0
    runs: int = 0  # that gave evidence
    runs_slippery: int = 0
    last_run: str = ""  # the digests of the last runs in those two counts: a run may pass many times
    last_run_slippery: str = ""
    first_s: float = 0.0  # that it was found slippery
    last_s: float = 0.0
    weight: float = 0.0
    sums: np.ndarray = field(default_factory=lambda: np.zeros(3))
    latest: list[Visit] = field(default_factory=list)  # a heap

    @property
    def levels(self) -> list[float]:
        """mu_max and its bounds, from the visits that found it slippery."""
        return (self.sums / self.weight).round(4).tolist()

    def add(self, visit: Visit) -> None:
        (heapq.heappush if len(self.latest) < KEPT_VISITS else heapq.heappushpop)(self.latest, visit)
        if visit.verdict == SLIPPERY or (visit.warned and visit.verdict != SILENT):
            self.runs += self.last_run != visit.digest
            self.last_run = visit.digest
        if visit.verdict == SLIPPERY:
            self.runs_slippery += self.last_run_slippery != visit.digest
            self.last_run_slippery = visit.digest
            self.first_s = min(self.first_s or visit.time_s, visit.time_s or self.first_s)
            self.last_s = max(self.last_s, visit.time_s)
            weight = visit.freshness * certainty(visit.mu_max_low, visit.mu_max_high)
            self.weight += weight
            self.sums += weight * np.array(visit.levels)


def rank(track: TrackMap, passes: Passes, stretches: Sequence[Stretch], config: FleetConfig) -> list[Hotspot]:
    """The hotspots, worst first."""
    hotspots = [Hotspot(stretch) for stretch in stretches]
    for index, visit in visits(track, passes, stretches):
        hotspots[index].add(visit)
    hotspots = [
        each
        for each in hotspots
        if each.runs_slippery >= max(config.min_runs, 1 + (track.error_m[each.stretch.middle] > MAX_LONE_ERROR_M))
    ]
    lone = defaultdict(list)
    for each in hotspots:
        if each.runs == 1:
            lone[each.last_run].append(each.stretch)
    copies = echoes(track, passes, lone, [each.stretch for each in hotspots if each.runs_slippery > 1])
    hotspots = [each for each in hotspots if each.stretch.middle not in copies]
    hotspots.sort(key=lambda each: (each.levels[0], -each.stretch.length_m))
    for number, hotspot in enumerate(hotspots, 1):
        hotspot.number = number
    return hotspots
