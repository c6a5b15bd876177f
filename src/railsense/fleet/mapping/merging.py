"""The map: all runs' evidence, merged by place and direction."""

import numpy as np

from railsense.core.track.globe import degrees, heading_deg
from railsense.fleet.mapping.passes import Passes
from railsense.fleet.mapping.positions import add, locate
from railsense.fleet.mapping.votes import LIKELY, SURE, sound
from railsense.fleet.replaying.cells import certainty

# One run's word needs a majority. A place that catches run after run is a hotspot even if most get over it.
MAJORITY, RECURRING = 0.55, 0.3


class TrackMap:
    """Positions are by node. All that is about adhesion is by way."""

    def __init__(self, passes: Passes) -> None:
        self.network = passes.network
        points, self.error_m, self.sure = locate(passes)
        self.latitude, self.longitude = degrees(points)
        forwards_deg = heading_deg(points, self.network.joined("directions"))
        self.heading_deg = np.column_stack([forwards_deg, (forwards_deg + 180) % 360]).ravel()
        self._measure(passes)
        self._count_votes(passes)

    def _measure(self, passes: Passes) -> None:
        self.passes, weights, logs, low_weights, low_logs = np.zeros((5, 2 * self.network.size))
        for leg in passes:
            known = leg.onward & np.isfinite(leg.mu_max)
            weight = leg.freshness * certainty(leg.low[known], leg.high[known])
            log, low_weight = np.log(leg.mu_max[known]), weight * leg.vote[known]
            add(leg.ways[known], (self.passes, 1), (weights, weight), (logs, weight * log))
            add(leg.ways[known], (low_weights, low_weight), (low_logs, low_weight * log))
        with np.errstate(invalid="ignore"):
            self.mu_max = np.exp(logs / weights)
            # What the runs that found it slippery measured, in this direction or else in the other.
            self.level = np.exp(low_logs / low_weights)
            self.level = np.where(np.isnan(self.level), self.level.reshape(-1, 2)[:, ::-1].ravel(), self.level)

    def _count_votes(self, passes: Passes) -> None:
        support, ayes, noes = np.zeros((3, 2 * self.network.size))
        for leg in passes:
            once = leg.onward
            add(leg.ways[once], (support, leg.vote[once]), (ayes, leg.freshness * leg.vote[once]))
            denying = once & (leg.vote == 0)
            weight = leg.freshness * sound(leg.mu_max, leg.low, leg.high, self.level[leg.ways])
            add(leg.ways[denying], (noes, weight[denying]))
        needed = np.where(support >= 2 * SURE, RECURRING, MAJORITY)
        suspect = ayes > needed * (ayes + noes)
        # Weak votes count only with a second one, from either direction.
        seconded = np.repeat((support * suspect).reshape(-1, 2).sum(axis=1), 2) > 1.5 * LIKELY
        self.slippery, self.denied = suspect & seconded, ~suspect & (noes > 0)
