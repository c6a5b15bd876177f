"""The full-order observer of one axle."""

import math

from railsense.adhesion.observer.radius import COASTING_MU, WheelRadius
from railsense.adhesion.observer.repeats import Repeats
from railsense.adhesion.observer.speed import MAX_SPEED_M_S, GroundSpeed
from railsense.core.config import Config
from railsense.core.contact import MAX_MU
from railsense.core.samples import LONG_AGO_NS, NS, AxleState

HOLD_NS = NS // 4  # a signal older than this is gone
SLOWEST_INTERVAL_S = 0.108  # 10 Hz, with jitter
SLOW_STEPS = 3  # in a row; fewer are lost samples
MAX_TORQUE_NM = 1e7
TORQUE_JUMP = 0.05  # of the axle load, in one sample
FORCE_JUMP, WHEEL_NOISE_RAD_S = 0.1, 1.0
LONG_STEP_S = 0.03
MISMATCH_S = 0.35
REGRIP_SLIP_M_S = 0.4
REGRIP_MU = 0.02  # over the torque's: the wheel grips again, which it seldom does with no cut in torque
SMALL_STEPS = 30  # in a row
SMALL_TORQUE = "coasting, or the torque is in kN m"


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


class _Signal:
    """The last true sample of one sensor."""

    __slots__ = ("_doubted", "_heard_ns", "leapt", "repeats", "stamp_ns", "unused", "value")

    def __init__(self, *, is_speed: bool) -> None:
        self.repeats = Repeats(is_speed=is_speed)
        self.stamp_ns = self._heard_ns = LONG_AGO_NS
        self.value = math.nan
        self._doubted: float | None = None
        self.unused = self.leapt = False

    def take(self, stamp_ns: int, value: float, jump: bool) -> None:
        """A jump is believed only when the next sample bears it out, and a sensor stuck at its limit does not."""
        is_new, doubted = self.repeats.is_new(stamp_ns, value), self._doubted
        if value == doubted and self.repeats.is_restless:
            return
        self._heard_ns = stamp_ns
        if doubted is not None:
            self._doubted, is_new = None, True
            self.leapt = abs(value - doubted) < abs(value - self.value)
        elif jump:
            self._doubted = value
            return
        if is_new or math.isnan(self.value):
            self.stamp_ns, self.value, self.unused = stamp_ns, value, True

    def is_alive(self, stamp_ns: int) -> bool:
        return stamp_ns - self._heard_ns <= HOLD_NS and not self.repeats.frozen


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
        self._has_pulled = False  # harder than any torque in kN m would read
        self._small_steps = 0
        self.restart()

    def restart(self) -> None:
        self._wheel, self._torque = _Signal(is_speed=True), _Signal(is_speed=False)
        self._stepped = (LONG_AGO_NS, math.nan, math.nan)  # the wheel's stamp, its speed and the torque
        self._settled_ns = LONG_AGO_NS
        self._load: DoublePole | None = None
        self._creep: DoublePole | None = None
        self._dt_s = self._mismatch_s = 0.0
        self._slow_steps = SLOW_STEPS - 1
        self._readings, self._mismatch = 0, ""
        self._sampled = False
        self.mu = self.rim_m_s = math.nan

    def measure(self, stamp_ns: int, wheel_rad_s: float, torque_nm: float) -> None:
        """Update `mu` and `rim_m_s`. A signal that this sample lacks is NaN.

        The observer steps at the rate of the slower signal: a stale torque would read a torque cut as more grip.
        """
        wheel, torque, radius_m = self._wheel, self._torque, self.radius.radius_m
        weight_nm = self._load_n * radius_m
        self._dt_s, self._sampled = 0.0, False
        if abs(torque_nm) < MAX_TORQUE_NM:
            self._sampled = True
            torque.take(stamp_ns, torque_nm, abs(torque_nm) - abs(torque.value) > TORQUE_JUMP * weight_nm)
        if abs(wheel_rad_s) * radius_m < MAX_SPEED_M_S:
            self._sampled = True
            wheel.take(stamp_ns, wheel_rad_s, self._is_wheel_jump(stamp_ns, wheel_rad_s, weight_nm))
            if wheel.leapt:  # the rail hardly did that, so it is no force; and a mismatch after it is no passing one
                wheel.leapt, self._load, self._creep, self._mismatch_s = False, None, None, MISMATCH_S
        self.rim_m_s = wheel.value * radius_m if wheel.is_alive(stamp_ns) else math.nan
        if math.isnan(self.rim_m_s) or not torque.is_alive(stamp_ns):
            self.mu = math.nan
        elif wheel.unused and torque.unused and not (torque.repeats.suspect and self._is_held_back()):
            wheel.unused = torque.unused = False
            if not self._has_pulled:
                self._suspect_unit(1000 * torque.value / weight_nm, torque.value * self._stepped[2] > 0)
            self.mu = self._step(stamp_ns) / weight_nm
            if abs(self.mu) - abs(torque.value) / weight_nm > REGRIP_MU and self._has_slipped():
                torque.repeats.doubt(stamp_ns)

    def _is_held_back(self) -> bool:
        """Whether the wheel's speed moves against the torque. If that has stuck, its cut would read as more grip."""
        return (self._wheel.value - self._stepped[1]) * self._torque.value < 0

    def _has_slipped(self) -> bool:
        return self._creep is not None and abs(self._creep.value) > REGRIP_SLIP_M_S

    def _is_wheel_jump(self, stamp_ns: int, wheel_rad_s: float, weight_nm: float) -> bool:
        """Whether this speed needs a rail force well above both the torque and what the rail has just carried."""
        change_rad_s = wheel_rad_s - self._wheel.value
        if not abs(change_rad_s) > WHEEL_NOISE_RAD_S:
            return False
        torque_nm, rad_s_per_nm = self._torque.value, (stamp_ns - self._wheel.stamp_ns) / NS / self._inertia
        if math.isnan(self.mu):
            torque_nm, most_nm = 0.0, 2 * MAX_MU * weight_nm
        else:
            most_nm = max(abs(torque_nm), abs(self.mu) * weight_nm) + FORCE_JUMP * weight_nm
        return abs(torque_nm * rad_s_per_nm - change_rad_s) > WHEEL_NOISE_RAD_S + most_nm * rad_s_per_nm

    @property
    def suspects_kilo(self) -> bool:
        return self._small_steps >= SMALL_STEPS

    def _suspect_unit(self, mu_if_kilo: float, same_sign: bool) -> None:
        """Noise changes its sign. A torque that keeps it, and would be a usual one in kN m, may well be in kN m."""
        self._has_pulled = abs(mu_if_kilo) > 1.5 * MAX_MU
        steady = same_sign and abs(mu_if_kilo) > 0.02 and not self._has_pulled
        self._small_steps = self._small_steps + 1 if steady else 0

    def _step(self, stamp_ns: int) -> float:
        wheel, torque_nm = self._wheel, self._torque.value
        earlier_ns, earlier_rad_s, earlier_nm = self._stepped
        self._stepped = (wheel.stamp_ns, wheel.value, torque_nm)
        dt_s = (wheel.stamp_ns - earlier_ns) / NS
        if self._load and 0 < dt_s < 60:
            # The earlier the torque was cut in a long step, the less of it there was: assume an early cut.
            mean_nm = (torque_nm + earlier_nm) / 2
            if dt_s > LONG_STEP_S and abs(torque_nm) < abs(earlier_nm):
                mean_nm = (3 * torque_nm + earlier_nm) / 4
            self._load.step(mean_nm - self._inertia * (wheel.value - earlier_rad_s) / dt_s, self._pole * dt_s)
            self._dt_s = dt_s
            self._slow_steps = self._slow_steps + 1 if dt_s > SLOWEST_INTERVAL_S else 0
            if dt_s > HOLD_NS / NS:
                self._slow_steps += SLOW_STEPS
        else:
            self._load = DoublePole(torque_nm)
        if not 0 < self._dt_s <= HOLD_NS / NS:
            # The filters start from a guess, in which torque that spins the wheel up would count as grip.
            self._settled_ns = stamp_ns + round(4 / self._pole * NS)
        return self._load.value

    def state(self, stamp_ns: int, ground: GroundSpeed, speed_fault: str, braked: bool) -> AxleState:
        radius, speed_m_s = self.radius, ground.speed_m_s
        self._readings += ground.measurements
        if speed_fault or math.isnan(self.rim_m_s):
            self._creep = None
        elif not self._creep:
            self._creep = DoublePole(self.rim_m_s - speed_m_s)
        elif self._dt_s:
            self._compare_speeds(ground, self._creep.step(self.rim_m_s - speed_m_s, self._pole * self._dt_s), braked)
        return AxleState(
            self.mu,
            self._creep.value if self._creep else math.nan,
            math.hypot(ground.sigma_m_s, radius.sigma * speed_m_s),
            radius.radius_m,
            self._fault(stamp_ns, speed_fault),
            self._sampled,
        )

    def _compare_speeds(self, ground: GroundSpeed, creep_m_s: float, braked: bool) -> None:
        speed_m_s, readings, self._readings = ground.speed_m_s, self._readings, 0
        if not abs(self.mu) < COASTING_MU or braked:
            self.radius.loaded()
        elif ground.source == "ground":
            self.radius.roll(self._dt_s, speed_m_s, self._wheel.value, self.mu, readings, ground.noise_variance)
        # No real slip lasts like this, or runs against the force: a sensor has stuck, or has another sign or unit.
        apart = abs(self.rim_m_s - speed_m_s) > 2 + 0.3 * abs(speed_m_s)
        allowance_m_s = 0.15 + 5 * (ground.sigma_m_s + self.radius.sigma * abs(speed_m_s))
        against = not braked and abs(self.mu) > 0.03 and math.copysign(1, self.mu) * creep_m_s < -allowance_m_s
        self._mismatch_s = self._mismatch_s + self._dt_s if apart or against else 0.0
        self._mismatch = "wheel and ground speed disagree" if apart else "slip runs against the torque"

    def _fault(self, stamp_ns: int, speed_fault: str) -> str:
        if math.isnan(self.mu):
            name, signal = ("wheel speed", self._wheel) if math.isnan(self.rim_m_s) else ("torque", self._torque)
            return f"{name} frozen" if signal.repeats.frozen else f"no {name}"
        if self._slow_steps >= SLOW_STEPS or stamp_ns - self._stepped[0] > HOLD_NS:
            return "axle signals slower than 10 Hz"
        if speed_fault:
            return speed_fault
        if abs(self.mu) > MAX_MU:
            return "torque too large for the axle load"
        if self._mismatch_s > MISMATCH_S:
            return self._mismatch
        if self.suspects_kilo:
            return SMALL_TORQUE
        return "settling" if stamp_ns < self._settled_ns else ""
