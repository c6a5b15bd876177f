"""The points of the creep curve that a wheel has lately visited, in constant memory."""

import math
from operator import attrgetter

from railsense.core.samples import NS, WheelsetState

FORCE_CELLS = 32
RUNAWAY_CELLS = 16
CELLS = FORCE_CELLS + RUNAWAY_CELLS
RUNAWAY_CELL_M_S = 0.1
AVERAGING_S = 1.5
NEW_VISIT_NS = NS // 2
COMPARE_NS = NS // 10


class Point:
    """The mean of the latest visit to one cell."""

    __slots__ = ("changed", "distance_m", "force", "offset_m_s", "seconds", "slip_m_s", "stamp_ns")

    def __init__(self) -> None:
        self.force = self.slip_m_s = self.seconds = self.distance_m = 0.0
        self.offset_m_s = 0.0  # the standard deviation of the slip's zero, signed like the force
        self.stamp_ns = 0
        self.changed = True


def _force_cell(force: float) -> int:
    return min(int(36 * math.sqrt(force)), FORCE_CELLS - 1)


class CurvePoints:
    """Cells are by force, which is measured far better than slip. They are by slip only while the wheel runs away:
    at a steady force, slip that wanders with the rail would otherwise look like the flat top of the curve.
    """

    def __init__(self) -> None:
        self.cells: dict[int, Point] = {}
        self.since_ns = 0  # when the first of them came
        self._compared_ns = 0

    def clear(self) -> None:
        self.cells.clear()

    def highest(self) -> Point:
        return max(self.cells.values(), key=attrgetter("force"))

    def contradict(self, stamp_ns: int, force: float, slip_m_s: float) -> bool:
        """Whether this force takes far more slip, or far less, than it just did: the rail has changed."""
        point = self.cells.get(_force_cell(force))
        if point is None or point.seconds < 0.1 or stamp_ns - point.stamp_ns > 10 * NS:
            return False
        less, more = (slip_m_s, point.slip_m_s) if slip_m_s < point.slip_m_s else (point.slip_m_s, slip_m_s)
        return more > 1.5 * max(less, 0.0) + 0.02 + 3 * abs(point.offset_m_s)

    def outgrown(self, stamp_ns: int, force: float, slip_m_s: float, offset_m_s: float) -> bool:
        """Whether this force is well above all that far more slip has lately brought: the rail has got better.

        The force then jumps to a cell of its own, so that no point is there to contradict it.
        """
        if 0 <= stamp_ns - self._compared_ns < COMPARE_NS:
            return False
        self._compared_ns, slip_m_s = stamp_ns, max(slip_m_s, 0.0) + 3 * abs(offset_m_s)
        beyond = [point for point in self.cells.values() if point.slip_m_s > 1.2 * slip_m_s + 0.02]
        far = any(point.slip_m_s > 2 * slip_m_s + 0.1 for point in beyond)
        return far and all(1.1 * point.force <= force for point in beyond)

    def add(
        self, state: WheelsetState, dt_s: float, force: float, slip_m_s: float, offset_m_s: float, runaway: bool
    ) -> None:
        cell = FORCE_CELLS + int(slip_m_s // RUNAWAY_CELL_M_S) % RUNAWAY_CELLS if runaway else _force_cell(force)
        if not self.cells:
            self.since_ns = state.stamp_ns
        point = self.cells.get(cell)
        if point is None or state.stamp_ns - point.stamp_ns > NEW_VISIT_NS:
            point = self.cells[cell] = Point()
        dt_s += 1e-9
        point.seconds = min(point.seconds + dt_s, AVERAGING_S)
        share = dt_s / point.seconds
        point.force += share * (force - point.force)
        point.slip_m_s += share * (slip_m_s - point.slip_m_s)
        point.offset_m_s, point.stamp_ns, point.changed = offset_m_s, state.stamp_ns, True
        point.distance_m = state.distance_m
