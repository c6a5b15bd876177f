"""Position along the track: signed distance, what lies where, and GNSS.

Whole runs of fixes, as arrays, are the business of `plane`, `fixes` and `line`.
"""

import math
from bisect import bisect_left
from collections import OrderedDict, deque
from typing import Any, Generic, TypeVar

from railsense.core.samples import NS, GnssFix

EARTH_RADIUS_M = 6_371_000.0
MAX_ODOMETRY_GAP_NS = 30 * NS  # distance is not carried across a longer gap in the signals

Value = TypeVar("Value")


def is_fix(latitude: Any, longitude: Any) -> Any:
    """Of numbers or arrays. False for NaN, out of range, and for 0, 0, which receivers send while they have no fix."""
    north, east = abs(latitude), abs(longitude)
    return (north <= 90) & (east <= 360) & (north + east > 0)


def separation_m(one: GnssFix, other: GnssFix) -> float:
    """Between fixes that are close enough for the ground between them to be flat."""
    north = math.radians(other.latitude - one.latitude)
    east = math.radians((other.longitude - one.longitude + 180) % 360 - 180) * math.cos(math.radians(one.latitude))
    return EARTH_RADIUS_M * math.hypot(north, east)


class Trail:
    """Where the vehicle was over the last moments, so that a late sample can be put where it was taken."""

    STEP_NS = NS // 50
    REACH_NS = NS // 2

    def __init__(self, span_s: float) -> None:
        self._points: deque[tuple[int, float, float]] = deque(maxlen=round(span_s * NS / self.STEP_NS))

    def add(self, stamp_ns: int, distance_m: float, speed_m_s: float) -> None:
        if not self._points or stamp_ns - self._points[-1][0] >= self.STEP_NS:
            self._points.append((stamp_ns, distance_m, speed_m_s))

    def distance_at(self, stamp_ns: int) -> float | None:
        """None for a moment that the trail does not cover."""
        if not self._points:
            return None
        index = min(bisect_left(self._points, (stamp_ns,)), len(self._points) - 1)
        near_ns, distance_m, speed_m_s = self._points[index]
        if abs(stamp_ns - near_ns) > self.REACH_NS:
            return None
        return distance_m + speed_m_s * (stamp_ns - near_ns) / NS


class Strip(Generic[Value]):
    """Observations by place. Each covers the track back to the one before it, if that is near enough."""

    CELL_M = 0.5
    MAX_GAP_M = 10.0
    MAX_CELLS = 4000

    def __init__(self, lifetime_s: float) -> None:
        self._lifetime_ns = round(lifetime_s * NS)
        self._cells: OrderedDict[int, tuple[int, Value]] = OrderedDict()
        self._last_cell: int | None = None

    def put(self, stamp_ns: int, place_m: float, value: Value) -> None:
        cell = first = math.floor(place_m / self.CELL_M)
        if self._last_cell is not None and 0 < abs(cell - self._last_cell) * self.CELL_M <= self.MAX_GAP_M:
            first = self._last_cell + (1 if cell > self._last_cell else -1)
        for index in range(min(first, cell), max(first, cell) + 1):
            self._cells[index] = (stamp_ns, value)
            self._cells.move_to_end(index)
        while len(self._cells) > self.MAX_CELLS:
            self._cells.popitem(last=False)
        self._last_cell = cell

    def at(self, stamp_ns: int, place_m: float) -> Value | None:
        entry = self._cells.get(math.floor(place_m / self.CELL_M)) if self._cells else None
        return entry[1] if entry and stamp_ns - entry[0] <= self._lifetime_ns else None
