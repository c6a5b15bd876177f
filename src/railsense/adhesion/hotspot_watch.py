"""On board: which of the fleet's hotspots lie ahead.

A fix beside one of the map's signposts says how far it is to a hotspot. From there the odometer counts down, so the
warning also comes in a tunnel, where fixes are absent or far off.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from railsense.core.config import Config
from railsense.core.samples import LONG_AGO_NS, NS, WheelsetState
from railsense.core.samples.fleet import HotspotAhead
from railsense.core.track import MAX_ODOMETRY_GAP_NS, is_fix
from railsense.core.track.globe import geocentric, heading_deg
from railsense.recordings.hotspot_map import KnownHotspot

PERIOD_NS = NS // 2
STEP_M = 10.0  # between the fixes that are looked up
BASE_M = 50.0  # of a heading
REACH_M = 40.0
MIN_COSINE = 0.8
MARGIN_M = 30.0  # round a hotspot, for the doubt in both positions
ASTRAY_M = 200.0  # of fixes that miss the signposts where they should not: the train has taken another line


@dataclass
class _Target:
    hotspot: KnownHotspot
    start_m: float  # on the odometer
    sense: float  # 1 if the odometer counts up towards it, else -1
    surely: bool  # placed where GNSS can be relied on
    astray_m: float = 0.0


class HotspotWatch:
    def __init__(self, hotspots: Sequence[KnownHotspot], config: Config) -> None:
        self.count = len(hotspots)
        self._config = config.fleet
        self._length_m = max(config.vehicle.axle_positions_m)
        approaches = [(hotspot, posts) for hotspot in hotspots for posts in hotspot.approaches]
        self._hotspots = [hotspot for hotspot, _ in approaches]
        sizes = [len(posts) for _, posts in approaches]
        self._approach, self._firsts = np.repeat(np.arange(len(sizes)), sizes), np.cumsum([0, *sizes])
        table = np.array([post for _, posts in approaches for post in posts], float).reshape(-1, 5)
        latitude, longitude, self._heading_deg, self._to_go_m, sure = table.T
        self._points, self._sure = geocentric(latitude, longitude), sure > 0
        self._tree = KDTree(self._points)
        self._targets: dict[int, _Target] = {}
        self._fixes: deque[tuple[float, Any]] = deque(maxlen=round(BASE_M / STEP_M) + 1)  # odometer and point
        self._fix = (math.nan, math.nan)
        self._stamp_ns = self._told_ns = LONG_AGO_NS
        self._distance_m = self._speed_m_s = 0.0
        self._sense = 1.0

    def move(self, state: WheelsetState) -> Sequence[HotspotAhead]:
        """Follow the vehicle, and say what lies ahead if that is due."""
        if not math.isfinite(state.distance_m + state.speed_m_s):
            return ()
        if not 0 <= state.stamp_ns - self._stamp_ns <= MAX_ODOMETRY_GAP_NS:
            self._targets.clear()
            self._fixes.clear()
        self._stamp_ns, self._distance_m, self._speed_m_s = state.stamp_ns, state.distance_m, abs(state.speed_m_s)
        if self._speed_m_s > 0.1:
            self._sense = math.copysign(1.0, state.speed_m_s)
        fix = (state.latitude, state.longitude)
        if fix != self._fix and is_fix(*fix):
            self._fix = fix
            if not self._fixes or abs(state.distance_m - self._fixes[-1][0]) >= STEP_M:
                self._locate(geocentric(*fix))
        if 0 <= state.stamp_ns - self._told_ns < PERIOD_NS:
            return ()
        self._told_ns = state.stamp_ns
        self._targets = {key: target for key, target in self._targets.items() if not self._is_behind(target)}
        return (self._ahead(),)

    def ceiling(self, behind_m: float) -> float:
        """The most that the lower bound may be, for an axle this far behind the first."""
        least = math.inf
        for target in self._targets.values():
            into_m = (self._distance_m - behind_m - target.start_m) * target.sense
            if -MARGIN_M <= into_m <= target.hotspot.length_m + MARGIN_M:
                least = min(least, target.hotspot.mu_max_low)
        return least

    def _locate(self, point: Any) -> None:
        self._fixes.append((self._distance_m, point))
        earlier = next((fix for fix in reversed(self._fixes) if abs(self._distance_m - fix[0]) >= BASE_M), None)
        if earlier is None:
            return
        moved_m, step = self._distance_m - earlier[0], point - earlier[1]
        if not 0.6 < np.linalg.norm(step) / abs(moved_m) < 1.5:  # the fix has jumped or stuck
            return
        near = np.array(self._tree.query_ball_point(point, REACH_M), int)
        near = near[np.cos(np.radians(self._heading_deg[near] - heading_deg(point, step))) > MIN_COSINE]
        offsets = point - self._points[near]
        nearest = {self._approach[near[at]]: at for at in np.argsort(-np.linalg.norm(offsets, axis=1))}
        for approach, at in nearest.items():
            to_go_m = self._to_go_m[near[at]] - offsets[at] @ step / np.linalg.norm(step)
            self._place(int(approach), float(to_go_m), math.copysign(1.0, moved_m), bool(self._sure[near[at]]))
        for approach in self._targets.keys() - nearest.keys():
            self._miss(approach, abs(self._distance_m - self._fixes[-2][0]))

    def _place(self, approach: int, to_go_m: float, sense: float, surely: bool) -> None:
        start_m, target = self._distance_m + sense * to_go_m, self._targets.get(approach)
        if not target or target.sense != sense:
            self._targets[approach] = _Target(self._hotspots[approach], start_m, sense, surely)
            return
        target.astray_m = 0.0
        if surely or not target.surely:
            target.start_m += 0.2 * (start_m - target.start_m)
            target.surely = surely

    def _miss(self, approach: int, step_m: float) -> None:
        target, posts = self._targets[approach], slice(*self._firsts[approach : approach + 2])
        due = np.abs(self._to_go_m[posts] - (target.start_m - self._distance_m) * target.sense) < REACH_M
        if self._sure[posts][due].all():
            target.astray_m += min(step_m, ASTRAY_M / 4)  # one fix after an outage settles nothing
        if target.astray_m > ASTRAY_M:
            del self._targets[approach]

    def _to_go(self, target: _Target) -> float:
        """From the axle that reaches it first."""
        return (target.start_m - self._distance_m) * target.sense - (self._length_m if target.sense < 0 else 0.0)

    def _is_behind(self, target: _Target) -> bool:
        return -self._to_go(target) > target.hotspot.length_m + self._length_m + MARGIN_M

    def _ahead(self) -> HotspotAhead:
        facing = [target for target in self._targets.values() if target.sense == self._sense]
        if not facing:
            return HotspotAhead(self._stamp_ns)
        target = min(facing, key=self._to_go)
        to_go_m, spot = max(self._to_go(target), 0.0), target.hotspot
        time_s = to_go_m / self._speed_m_s if self._speed_m_s > 0.1 else math.inf if to_go_m else 0.0
        warning = to_go_m <= self._config.warning_m or time_s <= self._config.warning_s
        place = (spot.length_m, spot.latitude, spot.longitude)
        return HotspotAhead(self._stamp_ns, to_go_m, time_s, spot.mu_max, warning, spot.number, *place, spot.runs)
