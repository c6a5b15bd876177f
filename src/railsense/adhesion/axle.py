"""The full-order observer of one axle."""

import math

from railsense.adhesion.radius import COASTING_MU, WheelRadius
from railsense.adhesion.speed import MAX_SPEED_M_S, GroundSpeed
from railsense.core.config import Config
from railsense.core.samples import LONG_AGO_NS, NS, AxleState

HOLD_NS = NS // 4  # a signal older than this is gone
SLOWEST_INTERVAL_S = 0.115  # 10 Hz, with jitter
MAX_MU = 0.8
MAX_TORQUE_NM = 1e7


class DoublePole:
    """p^2 / (s + p)^2, exact at any step for an input that is constant over the step."""

    __slots__ = ("_inner", "value")

    def __init__(self, value: float) -> None:
        self._inner = self.value = value

    def step(self, target: float, pole_dt: float) -> float:
        decay = math.exp(-pole_dt)
        self.value = target + decay * (self.value - target + pole_dt * (self._inner - target))
        self._inner = target + decay * (self._inner - target)
        return self.value


class AxleObserver:
    """With e = w - w^, the observer is dw^/dt = (T - L^)/J + 2 p e and dL^/dt = -J p^2 e.

    Eliminating w^ leaves the load torque L^ as T - J dw/dt through a double pole, which is stepped exactly here, so
    any rate and any gap is stable. Slip goes through the same filter, which keeps (slip, mu) on the creep curve.
    """

    def __init__(self, config: Config, stored_radius_m: float = math.nan) -> None:
        self._pole = config.observer.pole_rad_s
        self._inertia = config.vehicle.axle_inertia_kg_m2
        self._load_n = config.vehicle.axle_load_n
        self.radius = WheelRadius(config.vehicle.wheel_radius_m, stored_radius_m)
        self.restart()

    def restart(self) -> None:
        self._wheel_ns = self._torque_ns = self._settled_ns = LONG_AGO_NS
        self._wheel_rad_s = self._torque_nm = self._earlier_torque_nm = math.nan
        self._load: DoublePole | None = None
        self._creep: DoublePole | None = None
        self._dt_s = self._interval_s = self._mismatch_s = 0.0
        self._sampled = False
        self.mu = self.rim_m_s = math.nan

    def measure(self, stamp_ns: int, wheel_rad_s: float, torque_nm: float) -> None:
        """Update `mu` and `rim_m_s`. A signal that this sample lacks is NaN."""
        self._dt_s = 0.0
        if abs(torque_nm) < MAX_TORQUE_NM:
            self._torque_nm, self._torque_ns = torque_nm, stamp_ns
        elif stamp_ns - self._torque_ns > HOLD_NS:
            self._torque_nm = math.nan
        radius_m = self.radius.radius_m
        turning = abs(wheel_rad_s) * radius_m < MAX_SPEED_M_S
        self._sampled = turning or self._torque_ns == stamp_ns
        if not turning:
            if stamp_ns - self._wheel_ns > HOLD_NS:
                self.mu = self.rim_m_s = math.nan
            return
        dt_s = (stamp_ns - self._wheel_ns) / NS
        torque_nm = (self._torque_nm + self._earlier_torque_nm) / 2
        if self._load and dt_s < 60 and not math.isnan(torque_nm):
            self._load.step(torque_nm - self._inertia * (wheel_rad_s - self._wheel_rad_s) / dt_s, self._pole * dt_s)
            self._dt_s = dt_s
            self._interval_s += (0.2 if self._interval_s else 1.0) * (min(dt_s, 0.3) - self._interval_s)
        else:
            self._load = DoublePole(self._torque_nm)
        if not 0 < self._dt_s <= HOLD_NS / NS:
            # The filters start from a guess, in which torque that spins the wheel up would count as grip.
            self._settled_ns = stamp_ns + round(4 / self._pole * NS)
        self._wheel_ns, self._wheel_rad_s, self._earlier_torque_nm = stamp_ns, wheel_rad_s, self._torque_nm
        self.mu = self._load.value / (self._load_n * radius_m)
        self.rim_m_s = wheel_rad_s * radius_m

    def state(self, stamp_ns: int, ground: GroundSpeed, speed_fault: str, braked: bool) -> AxleState:
        radius, speed_m_s = self.radius, ground.speed_m_s
        if speed_fault or math.isnan(self.rim_m_s):
            self._creep = None
        elif not self._creep:
            self._creep = DoublePole(self.rim_m_s - speed_m_s)
        elif self._dt_s:
            self._creep.step(self.rim_m_s - speed_m_s, self._pole * self._dt_s)
            self._compare_speeds(ground, braked)
        return AxleState(
            self.mu,
            self._creep.value if self._creep else math.nan,
            math.hypot(ground.sigma_m_s, radius.sigma * speed_m_s),
            radius.radius_m,
            self._fault(stamp_ns, speed_fault),
            self._sampled,
        )

    def _compare_speeds(self, ground: GroundSpeed, braked: bool) -> None:
        speed_m_s = ground.speed_m_s
        if abs(self.mu) >= COASTING_MU or braked:
            self.radius.loaded()
        elif ground.source == "ground":
            self.radius.roll(
                self._dt_s, speed_m_s, self._wheel_rad_s, self.mu, ground.measurements, ground.noise_variance
            )
        # No real slip lasts like this: a sensor has stuck, or has other units.
        apart = abs(self.rim_m_s - speed_m_s) > 2 + 0.3 * abs(speed_m_s)
        self._mismatch_s = self._mismatch_s + self._dt_s if apart else 0.0

    def _fault(self, stamp_ns: int, speed_fault: str) -> str:
        if math.isnan(self.mu):
            return "no wheel speed" if math.isnan(self.rim_m_s) else "no torque"
        if self._interval_s > SLOWEST_INTERVAL_S:
            return "axle signals slower than 10 Hz"
        if speed_fault:
            return speed_fault
        if abs(self.mu) > MAX_MU:
            return "torque too large for the axle load"
        if self._mismatch_s > 0.4:
            return "wheel and ground speed disagree"
        return "settling" if stamp_ns < self._settled_ns else ""
