"""The camera sees rail that the wheels have not reached: this keeps what it saw until they do."""

import math

from railsense.adhesion.viewpoint import Viewpoint
from railsense.core.config import Config
from railsense.core.contact import TYPICAL_MU_MAX
from railsense.core.samples import NS, UNDER_WHEEL, UNKNOWN, SurfaceAhead, SurfaceCondition, WheelsetState
from railsense.core.track import Strip

MOVING_M_S = 0.1
LIFETIME_S = 900.0  # of what was seen, during a stop
UNDER_WHEEL_LIFETIME_NS = NS + NS // 2


def class_adhesion(seen: SurfaceCondition) -> dict[str, float]:
    """Each class's typical peak: as measured for the model's own classes, else the usual one for its name."""
    if len(seen.class_mu_max) != len(seen.classes):
        return TYPICAL_MU_MAX
    measured = {name: mu for name, mu in zip(seen.classes, seen.class_mu_max, strict=True) if 0 < mu < 1}
    return TYPICAL_MU_MAX | measured


def typical(seen: SurfaceCondition | None) -> float:
    """NaN where the label says nothing about adhesion."""
    return class_adhesion(seen).get(seen.label, math.nan) if seen else math.nan


class Lookout:
    def __init__(self, config: Config) -> None:
        self._lookahead_m = config.camera.lookahead_m
        self._rear_m = max(config.vehicle.axle_positions_m)
        self._viewpoint = Viewpoint(config)
        self._strip: Strip[SurfaceCondition] = Strip(LIFETIME_S)
        self._under_wheel: SurfaceCondition | None = None
        self._now = WheelsetState(0, (), 0.0, 0.0)
        self.skew_s = 0.0  # of the camera's clock, when that kept the last picture from being placed

    def move(self, state: WheelsetState) -> None:
        if not self._viewpoint.move(state):
            self._strip = Strip(LIFETIME_S)
        self._now = state

    def see(self, seen: SurfaceCondition) -> None:
        if seen.frame_id == UNDER_WHEEL:
            self._under_wheel = seen
            return
        place_m = self._viewpoint.place_m(seen.stamp_ns)
        if place_m is None:
            self.skew_s = (seen.stamp_ns - self._now.stamp_ns) / NS if self._now.axles else 0.0
        else:
            self.skew_s = 0.0
            self._strip.put(seen.stamp_ns, place_m, seen)

    def under(self, behind_m: float) -> SurfaceCondition | None:
        """What was seen of the rail that is now this far behind the first axle."""
        stamp_ns = self._now.stamp_ns
        if self._under_wheel and abs(stamp_ns - self._under_wheel.stamp_ns) <= UNDER_WHEEL_LIFETIME_NS:
            return self._under_wheel
        return self._strip.at(stamp_ns, self._now.distance_m - behind_m)

    def ahead(self, stamp_ns: int) -> SurfaceAhead:
        """The nearest of the most slippery rail that the camera has seen and the leading axle has not reached."""
        speed_m_s = self._now.speed_m_s
        direction, start_m = (-1, self._rear_m) if speed_m_s < -MOVING_M_S else (1, 0.0)
        reach_m = direction * (self._lookahead_m + start_m)
        label, to_go_m, worst = UNKNOWN, math.nan, math.inf
        for cell in range(1, math.ceil(reach_m / Strip.CELL_M) + 2 if reach_m > 0 else 0):
            seen = self.under(start_m - direction * cell * Strip.CELL_M)
            if seen and (usual := typical(seen)) < worst:
                label, to_go_m, worst = seen.label, cell * Strip.CELL_M, usual
        here = typical(self.under(start_m))
        warning = worst < (TYPICAL_MU_MAX["wet"] * 1.01 if math.isnan(here) else here)
        time_s = to_go_m / abs(speed_m_s) if abs(speed_m_s) > MOVING_M_S else to_go_m * math.inf
        return SurfaceAhead(stamp_ns, label, to_go_m, time_s, warning)
