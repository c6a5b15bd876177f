"""Speed over ground: smooth, without lag, and from whatever source there is."""

import math
from collections import deque

from railsense.adhesion.observer.repeats import Repeats
from railsense.core.config import Config
from railsense.core.samples import LONG_AGO_NS, NS, GnssFix, SpeedSample
from railsense.core.track import separation_m

MAX_SPEED_M_S = 200.0


class SpeedFilter:
    """A Kalman filter on dV/dt = gain * mu + bias.

    Knowing the rail force lets it smooth hard and still follow a change of notch. The gain (axle load over train
    mass) and the bias (gradient, resistance, friction brakes) are learnt: the configured mass is only a first guess.
    """

    BIAS_DRIFT = 0.003**2  # (m/s^2)^2 a second
    GAIN_DRIFT = 0.003**2

    def __init__(self, speed_m_s: float, variance: float, gain_m_s2: float) -> None:
        self.speed_m_s, self._bias, self._gain = speed_m_s, 0.0, gain_m_s2
        self.acceleration_m_s2 = self._mu = 0.0
        self.variance, self._bb, self._gg = variance, 0.03**2, (0.4 * gain_m_s2) ** 2
        self._vb = self._vg = self._bg = 0.0
        self._mean_miss = self._long_miss = 0.0

    def predict(self, dt_s: float, mu: float) -> None:
        self.acceleration_m_s2, self._mu = self._gain * mu + self._bias, mu
        self.speed_m_s += self.acceleration_m_s2 * dt_s
        push = mu * dt_s
        vb = self._vb + dt_s * self._bb + push * self._bg
        vg = self._vg + dt_s * self._bg + push * self._gg
        self.variance += dt_s * (self._vb + vb) + push * (self._vg + vg)
        self._vb, self._vg = vb, vg
        self._bb += self.BIAS_DRIFT * dt_s
        self._gg += self.GAIN_DRIFT * dt_s

    def correct(self, speed_m_s: float, variance: float, age_s: float) -> None:
        """The reading is of the speed `age_s` ago."""
        push = self._mu * age_s
        miss = speed_m_s - (self.speed_m_s - age_s * self._bias - push * self._gain)
        # Each state's covariance with the reading.
        c_v = self.variance - age_s * self._vb - push * self._vg
        c_b = self._vb - age_s * self._bb - push * self._bg
        c_g = self._vg - age_s * self._bg - push * self._gg
        total = abs(c_v - age_s * c_b - push * c_g) + variance
        k_v, k_b, k_g = c_v / total, c_b / total, c_g / total
        self.speed_m_s += k_v * miss
        self._bias += k_b * miss
        self._gain += k_g * miss
        self.variance, self._vb, self._vg = self.variance - k_v * c_v, self._vb - k_v * c_b, self._vg - k_v * c_g
        self._bb, self._bg, self._gg = self._bb - k_b * c_b, self._bg - k_b * c_g, self._gg - k_g * c_g

        # Either mean of the misses at four sigma: a brake, a gradient or another train has changed the motion.
        self._mean_miss += 0.1 * (miss - self._mean_miss)
        self._long_miss += 0.02 * (miss - self._long_miss)
        if 6 * self._long_miss**2 > total:
            self._bb, self._long_miss = max(self._bb, 0.03**2), 0.0
        if self._mean_miss**2 > total:
            self._bb, self._gg = max(self._bb, 0.1**2), max(self._gg, 3.0**2)
            self.variance += 0.1 * self._mean_miss**2


class GroundSpeed:
    """The reference that slip is measured against. Without a speed sensor it comes from GNSS or from the axles."""

    WAIT_NS = NS  # for a speed sensor, before doing without
    SILENCE_S = 0.3  # with the wait for stamp order, a silent sensor is then known within 0.5 s
    UNKNOWN_LATENCY_S = 0.05
    DERIVED_SIGMA_M_S = 0.3  # every driven axle slips, and GNSS speed is late and coarse
    JUMP_M_S = 1.5

    def __init__(self, config: Config) -> None:
        self._latency_s = config.observer.speed_latency_s
        self._gain_m_s2 = config.vehicle.axle_load_n / config.vehicle.train_mass_per_axle_kg
        self._pending: deque[SpeedSample] = deque(maxlen=256)
        self._has_sensor = False
        self._repeats = Repeats(is_speed=True)
        self.noise_variance = 0.03**2
        self._fix: GnssFix | None = None
        self.restart()

    def restart(self) -> None:
        self._filter: SpeedFilter | None = None
        self._started_ns: int | None = None
        self._measured_ns = self._used_ns = self._gnss_ns = LONG_AGO_NS
        self._gnss_speed: tuple[float, float] | None = None
        self._interval_s = 0.1
        self._recent: deque[float] = deque(maxlen=2)
        self._jumps = 0
        self.speed_m_s = self.sigma_m_s = 0.0
        self.source = "ground"
        self.measurements = 0  # that the last step used

    def add(self, sample: SpeedSample) -> None:
        self._has_sensor = True
        if abs(sample.speed_m_s) <= MAX_SPEED_M_S and self._repeats.is_new(*sample):
            self._pending.append(sample)

    def add_fix(self, fix: GnssFix) -> None:
        dt_s = (fix.stamp_ns - self._fix.stamp_ns) / NS if self._fix else -1.0
        if 0 <= dt_s < 0.9:  # over a shorter base, position noise swamps the speed
            return
        if self._fix and 0 < dt_s < 3:
            self._gnss_speed = (separation_m(self._fix, fix) / dt_s, dt_s / 2)
        self._fix = fix

    def step(self, stamp_ns: int, dt_s: float, mu: float, wheel_m_s: float) -> str:
        """Advance to an axle sample, and return why the speed cannot be used, if it cannot.

        `mu` is the mean over the axles, and `wheel_m_s` the rim speed of the one that slips least.
        """
        if self._started_ns is None:
            self._started_ns = stamp_ns
        if self._filter:
            self._filter.predict(dt_s, mu)
        fault = self._from_sensor(stamp_ns) if self._has_sensor else self._derive(stamp_ns, wheel_m_s)
        if fault or not self._filter:
            self.speed_m_s = wheel_m_s if math.isfinite(wheel_m_s) else 0.0  # keeps the odometry going
            return fault or "no ground speed"
        self.speed_m_s = self._filter.speed_m_s
        if self._has_sensor:
            lag_m_s = self._filter.acceleration_m_s2 * self.UNKNOWN_LATENCY_S
            self.sigma_m_s = math.sqrt(abs(self._filter.variance) + lag_m_s * lag_m_s)
            return ""
        self.sigma_m_s = self.DERIVED_SIGMA_M_S
        return "" if stamp_ns - self._started_ns >= self.WAIT_NS else "no ground speed"

    def _from_sensor(self, stamp_ns: int) -> str:
        if self.source != "ground":
            self.source, self._filter = "ground", None
        self.measurements = 0
        while self._pending:
            measured_ns, speed_m_s = self._pending.popleft()
            age_s = (stamp_ns - measured_ns) / NS
            if -0.2 < age_s < 1.5 and self._accept(measured_ns, speed_m_s):
                self._filter = self._filter or SpeedFilter(speed_m_s, 1.0, self._gain_m_s2)
                self._filter.correct(speed_m_s, self.noise_variance, age_s + self._latency_s)
                self.measurements += 1
                self._used_ns = stamp_ns
        unused_s, age_s = (stamp_ns - self._used_ns) / NS, (stamp_ns - self._measured_ns) / NS
        overdue_s = 1.6 * self._interval_s
        silent = (unused_s > self.SILENCE_S and unused_s > overdue_s) or (age_s > 0.4 and age_s > overdue_s)
        if self._repeats.frozen or silent:
            self._filter = None
            return "ground speed frozen" if self._repeats.frozen else "no ground speed"
        return ""

    def _accept(self, measured_ns: int, speed_m_s: float) -> bool:
        """Reject a spike, and learn the sensor's rate and noise from the rest."""
        if self._filter and abs(speed_m_s - self._filter.speed_m_s) > self.JUMP_M_S:
            self._jumps += 1
            if self._jumps < 3:
                return False
            self._filter = None
            self._recent.clear()
        self._jumps = 0
        if 0 < (interval_s := (measured_ns - self._measured_ns) / NS) < 1.5:
            self._interval_s += 0.3 * (interval_s - self._interval_s)
        self._measured_ns = measured_ns
        if len(self._recent) == 2:
            bend = speed_m_s - 2 * self._recent[1] + self._recent[0]
            self.noise_variance += 0.02 * (min(bend * bend / 6, 1.0) + 0.002**2 - self.noise_variance)
        self._recent.append(speed_m_s)
        return True

    def _derive(self, stamp_ns: int, wheel_m_s: float) -> str:
        if not math.isfinite(wheel_m_s):
            self._filter = None
            return "no ground speed"
        self._filter = self._filter or SpeedFilter(wheel_m_s, self.DERIVED_SIGMA_M_S**2, self._gain_m_s2)
        if self._gnss_speed:
            (speed_m_s, age_s), self._gnss_speed = self._gnss_speed, None
            if abs(speed_m_s - abs(self._filter.speed_m_s)) < 5:  # else the fix has jumped
                self._filter.correct(math.copysign(speed_m_s, wheel_m_s), 0.5**2, age_s)
                self._gnss_ns = stamp_ns
        self.source = "gnss" if stamp_ns - self._gnss_ns < 3 * NS else "axles"
        if stamp_ns - self._measured_ns >= NS // 10:
            self._measured_ns = stamp_ns
            self._filter.correct(wheel_m_s, 3.0**2 if self.source == "gnss" else self.DERIVED_SIGMA_M_S**2, 0.0)
        return ""
