"""Which rail a picture shows: the odometer's reading when it was taken, and the camera's reach beyond that."""

from railsense.core.config import Config
from railsense.core.samples import LONG_AGO_NS, NS, AdhesionEstimate, WheelsetState
from railsense.core.track import Trail

TRAIL_NS = NS
HOLE_NS = 2 * NS
# Against the axles' stamps. A picture beyond these comes from another clock, and has no place.
MAX_AHEAD_NS, MAX_BEHIND_NS = Trail.REACH_NS, TRAIL_NS + Trail.REACH_NS


class Viewpoint:
    def __init__(self, config: Config) -> None:
        self._lookahead_m = config.camera.lookahead_m
        self._latency_ns = round(config.adhesion.camera_latency_s * NS)
        self._span_s = (TRAIL_NS + self._latency_ns) / NS
        self._trail, self._last_ns = Trail(self._span_s), LONG_AGO_NS

    def move(self, odometry: WheelsetState | AdhesionEstimate) -> bool:
        """False after a hole in the odometry: the places given before it are then not to be trusted."""
        unbroken, self._last_ns = 0 < odometry.stamp_ns - self._last_ns < HOLE_NS, odometry.stamp_ns
        if not unbroken:
            self._trail = Trail(self._span_s)
        self._trail.add(odometry.stamp_ns, odometry.distance_m, odometry.speed_m_s)
        return unbroken

    def place_m(self, stamp_ns: int) -> float | None:
        """Of the rail in a picture with this stamp, on the first axle's odometer. None if that is not known."""
        distance_m = self._trail.distance_at(stamp_ns - self._latency_ns)
        return None if distance_m is None else distance_m + self._lookahead_m
