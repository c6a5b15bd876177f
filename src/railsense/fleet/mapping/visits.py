"""What each run found on each slippery stretch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.core.arrays import runs
from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.passes import Leg, Passes
from railsense.fleet.mapping.stretches import Stretch
from railsense.fleet.mapping.votes import BETTER, MIN_CELLS
from railsense.fleet.replaying.cells import certainty

SLIPPERY, GOOD, UNSURE, SILENT = "slippery", "good", "unsure", "no evidence"
COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
LEAN = 0.3  # the quantile of a stretch's surer cells that stands for it: too high is worse than too low
PART_CELLS = 5


class Visit(NamedTuple):
    time_s: float  # 0 where the recording has no date
    digest: str
    direction: str
    verdict: str
    mu_max: float
    mu_max_low: float
    mu_max_high: float
    freshness: float
    warned: bool  # it went in a direction that the stretch is warned of in

    @property
    def levels(self) -> tuple[float, float, float]:
        return self.mu_max, self.mu_max_low, self.mu_max_high


def compass(heading_deg: float) -> str:
    return COMPASS[round(heading_deg / 45) % 8]


def visits(track: TrackMap, passes: Passes, stretches: Sequence[Stretch]) -> Iterator[tuple[int, Visit]]:
    """Each pass over a stretch, after that stretch's index. The visits of one run come together."""
    owners, warned = np.full(track.network.size, -1), np.zeros(2 * track.network.size, bool)
    levels = []
    for number, (nodes, courses) in enumerate(stretches):
        owners[nodes], warned[np.concatenate(courses)] = number, True
        known = track.level[courses[0]][np.isfinite(track.level[courses[0]])]
        levels.append(float(np.median(known)) if len(known) else 0.0)
    for leg in passes:
        crossed = owners[leg.ways // 2]
        for start, end in runs(crossed >= 0):
            number, cells = crossed[start], slice(start, end)
            direction = compass(track.heading_deg[leg.ways[(start + end) // 2]])
            time_s = float(np.fmin.reduce(leg.time_s[cells], initial=np.inf)) if leg.run.facts.date_s else 0.0
            found = (leg.run.facts.digest, direction, *_findings(leg, cells, levels[number]))
            is_warned = bool(warned[leg.ways[cells]].any())
            yield int(number), Visit(time_s if np.isfinite(time_s) else 0.0, *found, leg.freshness, is_warned)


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
