"""What one wheel has shown of the rail. Nothing here sees a camera, so nothing but the wheel can raise a bound.

Forces are over static axle load, and they and the slip are positive in the direction that the wheel pushes.
"""

import math

from railsense.adhesion.curve_points import CurvePoints
from railsense.adhesion.speed import MAX_SPEED_M_S
from railsense.core.config import VehicleConfig
from railsense.core.contact import MAX_MU
from railsense.core.samples import LONG_AGO_NS, NS, AxleState, WheelsetState

MIN_FORCE, MIN_FIRST_FORCE = 0.012, 0.018
MIN_SPEED_M_S = 0.5  # slower, a parking brake may be what holds the torque
CLEAR_NS = NS // 2  # after sand or a friction brake
DROP_NS = NS // 4
MAX_GAP_S = 0.5
MAX_DISTANCE_M = 1e11

SURE_SHARE = 0.96  # of a measured force: allows for the torque's gain error
INERTIA_ERROR = 0.1

MEMORY_NS = 8 * NS
MEMORY_M = 250.0
FADED_S, RESTING_S = 0.3, 0.8
FIRST_SCATTER = 0.03  # of one peak against the last, until it has been measured
LOW_ADHESION = 0.06
# The curve is at its top where, over the last moment, 1 % more slip brought under 0.2 % more force.
FLAT, EARLIER_S = 0.2, 0.1

# Rates of change of slip, in m/s^2.
CUT, GROWING, RUNAWAY, SLIPPING, TOO_FAST = -0.5, 0.15, 0.3, 0.8, 5.0


def is_plausible(state: WheelsetState, axle: AxleState) -> bool:
    """False also for NaN. The observer gives no other state without a fault, but the topic is open to any node."""
    speeds_m_s = abs(axle.creep_m_s) + abs(axle.creep_sigma_m_s) + abs(state.speed_m_s)
    return abs(axle.mu) <= MAX_MU and speeds_m_s < 4 * MAX_SPEED_M_S and abs(state.distance_m) < MAX_DISTANCE_M


def least_share(extra_slip_m_s: float) -> float:
    """The share of a force that is left after this much more slip, on the creep curve that falls most steeply."""
    return max(1 - 9 * extra_slip_m_s**2, 0.9 * math.exp(-((extra_slip_m_s / 0.62) ** 1.5)))


class Evidence:
    def __init__(self, vehicle: VehicleConfig) -> None:
        # The force that accelerates the wheel's rim by 1 m/s^2.
        self._inertia_s2_m = vehicle.axle_inertia_kg_m2 / vehicle.wheel_radius_m**2 / vehicle.axle_load_n
        self.points = CurvePoints()
        self.stamp_ns = self._clear_ns = LONG_AGO_NS
        self.scatter = FIRST_SCATTER
        self._peaks = 1
        self._jitter = self._mu_step = 0.0
        self.force = self.slip_m_s = self.distance_m = self._mu = self._creep_m_s = 0.0
        self.speed_derived = False
        self.lack = "coasting"  # why this sample is no evidence
        self.low_now = self.low = 0.0  # the lower bound from this sample alone, and with what is remembered
        self.dropped = self.slipping = self.too_low = False
        self.force_before = 0.0
        self._forget()

    @property
    def peak_seen(self) -> bool:
        return self.stamp_ns - self.peak_ns < MEMORY_NS

    def _surely(self, force: float, rate: float) -> float:
        """What is left of a measured force after gain error, noise, and error in the wheel's inertia."""
        doubt = 0.0005 + 3 * self._jitter + INERTIA_ERROR * self._inertia_s2_m * abs(rate)
        return max(SURE_SHARE * force - doubt, 0.0)

    def _slip_share(self, slip_m_s: float) -> float:
        """The slip, over the slip at which the held force was carried; at most 1."""
        held_m_s = self._held_slip_m_s if self._held_slip_m_s > 0.02 else 0.02
        return 1.0 if slip_m_s >= held_m_s else slip_m_s / held_m_s if slip_m_s > 0 else 0.0

    def _forget(self) -> None:
        self._faded_s = self._resting_s = 0.0
        self.points.clear()
        self._top = self._top_slip_m_s = self._top_rate = 0.0  # the most force since the slip began to grow
        self._earlier = self._earlier_slip_m_s = 0.0
        self._climbed = self.passing = False  # a top counts only if the wheel was seen climbing to it
        self.held = self._held_slip_m_s = self._held_m = self._held_low = 0.0  # the best force of late
        self.held_ns = self.peak_ns = LONG_AGO_NS
        self.peak = self._last_peak = 0.0

    def update(self, state: WheelsetState, axle: AxleState) -> None:
        stamp_ns, mu, creep_m_s = state.stamp_ns, axle.mu, axle.creep_m_s
        dt_s = (stamp_ns - self.stamp_ns) / NS
        if 0 < dt_s <= MAX_GAP_S:
            if creep_m_s == self._creep_m_s and mu == self._mu and dt_s < 0.1:
                return  # this sample was another axle's, or the signals have not moved
            rate = (creep_m_s - self._creep_m_s) / dt_s
            bend, self._mu_step = abs(mu - self._mu - self._mu_step), mu - self._mu
            self._jitter += dt_s * (min(bend, 0.0005 + 2 * self._jitter) - self._jitter)  # deaf to real changes
        else:
            self._forget()
            self._clear_ns, rate, dt_s = min(self._clear_ns, stamp_ns + CLEAR_NS), 0.0, 0.0
        self.stamp_ns, self._mu, self._creep_m_s = stamp_ns, mu, creep_m_s
        self.distance_m = state.distance_m
        self.speed_derived = state.speed_source != "ground"
        sign = 1.0 if mu >= 0 else -1.0
        force, slip_m_s, rate = sign * mu, sign * creep_m_s, sign * rate
        self.force, self.slip_m_s = force, slip_m_s
        self.dropped = self.too_low = False
        self.slipping = abs(creep_m_s) > 2 + 3 * axle.creep_sigma_m_s
        self.low_now = self.low = 0.0

        if state.friction_brake or state.sanding:
            self.lack, self._clear_ns = "friction brake on" if state.friction_brake else "sanding", stamp_ns + CLEAR_NS
        if stamp_ns < self._clear_ns:
            self._forget()
            return
        coasting = force < (MIN_FIRST_FORCE if self.lack else MIN_FORCE)
        self.lack = "standstill" if abs(state.speed_m_s) < MIN_SPEED_M_S else "coasting" if coasting else ""
        if self.held and (stamp_ns - self.held_ns > MEMORY_NS or abs(state.distance_m - self._held_m) > MEMORY_M):
            self.held = self._held_low = 0.0
        if self.lack:
            self._forget()
            return

        self._watch(dt_s, force, slip_m_s, rate, axle.creep_sigma_m_s)
        if self.dropped:  # until the observer has caught up, its force is partly the old rail's
            self.lack, self._clear_ns = "adhesion has just dropped", stamp_ns + DROP_NS
            self._forget()
            return
        # A creep curve is concave, so it lies above the straight line to the best point. Under it, grip has faded.
        faded = abs(rate) < SLIPPING and force < 0.9 * self.held * self._slip_share(slip_m_s) - 6 * self._jitter
        self._faded_s = self._faded_s + dt_s if faded else 0.0
        if self._faded_s > FADED_S:
            self._forget()
        if CUT < rate < TOO_FAST and not self.slipping:
            on_top = self.peak_seen and force > 0.85 * self.peak  # where one force has many slips
            if rate <= RUNAWAY and not on_top and self.points.contradict(stamp_ns, force, slip_m_s):
                self._forget()
            if self.points.outgrown(stamp_ns, force, slip_m_s, axle.creep_sigma_m_s):
                self._forget()
            self.points.add(state, dt_s, force, slip_m_s, sign * axle.creep_sigma_m_s, rate > RUNAWAY)
        self._bound(force, slip_m_s, rate)

    def _watch(self, dt_s: float, force: float, slip_m_s: float, rate: float, zero_m_s: float) -> None:
        """Tell a pass over the top of the creep curve from a fall of the whole curve.

        `zero_m_s` is the doubt in the slip's zero: while that is large, only more slip shows a fall.
        """
        if rate < GROWING:
            self._end_pass()
        if force >= self._top or rate < GROWING:
            self._top, self._top_slip_m_s, self._top_rate = force, slip_m_s, rate
        # It was not the top if the force goes higher, or if the wheel comes to rest there with no cut in torque.
        self._resting_s = self._resting_s + dt_s if force > 0.96 * self.peak and abs(rate) < RUNAWAY else 0.0
        if force > 1.05 * self.peak or self._resting_s > RESTING_S:
            self.peak_ns = LONG_AGO_NS
        extra_m_s, beyond_held_m_s = slip_m_s - self._top_slip_m_s, slip_m_s - self._held_slip_m_s
        margin = 0.003 + 10 * self._jitter
        kept = 0.75 if self.speed_derived else 0.97  # a derived reference follows the wheel, and hides slip
        sudden = extra_m_s > 0.01 and force < kept * self._top * least_share(extra_m_s) - margin
        # When a wheel grips again, its slip collapses faster than the filter, which leaves the point off the curve.
        lasting = rate > -6 * slip_m_s and beyond_held_m_s > min(zero_m_s - 0.1 * self._held_slip_m_s, 0.05)
        lasting = lasting and force < 0.76 * self.held * least_share(max(beyond_held_m_s, 0.0)) - margin
        self.dropped = sudden or (lasting and not self.speed_derived)
        self.force_before = self.held if self.dropped and not sudden else self._top
        gain, growth_m_s = force - self._earlier + 4 * self._jitter, slip_m_s - self._earlier_slip_m_s
        flat = growth_m_s > 0.025 and gain * max(slip_m_s, growth_m_s) < FLAT * force * growth_m_s
        share = min(dt_s / EARLIER_S, 1.0)
        self._earlier += share * (force - self._earlier)
        self._earlier_slip_m_s += share * growth_m_s
        self.slipping = self.slipping or (rate > SLIPPING and (flat or self.dropped))
        if flat and rate > RUNAWAY and self._climbed and not self.dropped:
            self.passing, self.peak, self.peak_ns = True, self._top, self.stamp_ns
            self._hold(self._top, self._top_slip_m_s, self._surely(self._top, self._top_rate))

    def _end_pass(self) -> None:
        """The slip has stopped growing. If it went over the top, learn how much the peak differs from the last."""
        if self.passing:
            if self._last_peak:
                self._peaks = min(self._peaks + 1, 8)
                change = math.log(self.peak / self._last_peak)
                self.scatter = math.sqrt(self.scatter**2 + (change**2 - self.scatter**2) / self._peaks)
            self._last_peak, self.too_low = self.peak, self.peak < LOW_ADHESION
        self.passing, self._climbed = False, True

    def _hold(self, force: float, slip_m_s: float, low: float) -> None:
        self.held, self._held_slip_m_s, self._held_low = force, slip_m_s, low
        self.held_ns, self._held_m = self.stamp_ns, self.distance_m

    def _bound(self, force: float, slip_m_s: float, rate: float) -> None:
        """A force that the rail carries now is a sure bound. One that it carried lately is nearly so, while the
        wheel still pushes hard enough to notice a change."""
        self.low_now = self._surely(force, rate)
        drift = 1.4 * self.scatter * min((self.stamp_ns - self.held_ns) / NS * 2, 1.0)
        remembered = self._held_low * (1 - drift)
        if self.low_now >= remembered and (force >= self.held or self.held_ns != self.peak_ns or drift >= self.scatter):
            self._hold(force, slip_m_s, self.low_now)
        self.low = self.low_now
        if force >= 0.55 * self.held and not self.speed_derived:
            # Only less slip explains less force: no more is remembered than a parabola through this point allows.
            share = self._slip_share(1.1 * slip_m_s)
            self.low = max(self.low_now, min(remembered, self.low_now / max(share * (2 - share), 0.1)))
