"""What one wheel has shown of the rail. Nothing here sees a camera, so nothing but the wheel can raise a bound.

Forces are over static axle load, and they and the slip are positive in the direction that the wheel pushes.
"""

import math

from railsense.adhesion.curve_points import CurvePoints
from railsense.core.samples import NS, AxleState, WheelsetState

MIN_FORCE = 0.015
MIN_SPEED_M_S = 0.5  # slower, a parking brake may be what holds the torque
CLEAR_NS = NS // 2  # after sand or a friction brake
MAX_GAP_S = 0.5

SURE_SHARE = 0.95  # of a measured force: allows for the torque's gain error
FORCE_NOISE = 0.003
INERTIA_ERROR = 0.1

MEMORY_NS = 8 * NS
MEMORY_M = 250.0
FIRST_SCATTER = 0.035  # of one peak against the last, until it has been measured
LOW_ADHESION = 0.06

# Rates of change of slip, in m/s^2.
GROWING, RUNAWAY, TOO_FAST, CUT = 0.15, 0.3, 5.0, -0.5


def least_share(extra_slip_m_s: float) -> float:
    """The share of a force that is left after this much more slip, on the creep curve that falls most steeply."""
    return math.exp(-((extra_slip_m_s / 0.62) ** 1.5))


class Evidence:
    def __init__(self, inertia_s2_m: float) -> None:
        """`inertia_s2_m` is the force that accelerates the wheel's rim by 1 m/s^2."""
        self._inertia_s2_m = inertia_s2_m
        self.points = CurvePoints()
        self.stamp_ns = self._clear_ns = -(10**30)
        self.scatter = FIRST_SCATTER
        self._peaks = 1
        self._jitter = 0.0
        self.force = self.slip_m_s = self.speed_m_s = self.distance_m = self._mu = self._creep_m_s = 0.0
        self.speed_derived = False
        self.lack = ""  # why this sample is no evidence
        self.low_now = self.low = 0.0  # the lower bound from this sample alone, and with what is remembered
        self.dropped = self.slipping = self.too_low = False
        self.force_before = 0.0
        self._forget()

    def _forget(self) -> None:
        self.points.clear()
        self._top = self._top_slip_m_s = 0.0  # the most force since the slip began to grow
        self._past_top = False
        self.held = self._held_slip_m_s = self._held_m = self._held_low = 0.0  # the best force of late
        self.held_ns = self.peak_ns = -(10**30)
        self.peak = 0.0

    def update(self, state: WheelsetState, axle: AxleState) -> None:
        stamp_ns, mu, creep_m_s = state.stamp_ns, axle.mu, axle.creep_m_s
        dt_s = (stamp_ns - self.stamp_ns) / NS
        if 0 < dt_s <= MAX_GAP_S:
            if creep_m_s == self._creep_m_s and mu == self._mu and dt_s < 0.1:
                return  # this sample was another axle's, or the signals have not moved
            rate = (creep_m_s - self._creep_m_s) / dt_s
            self._jitter += min(dt_s, 1.0) * (min(abs(mu - self._mu), 0.005 + 3 * self._jitter) - self._jitter)
        else:
            self._forget()
            self._clear_ns, rate, dt_s = min(self._clear_ns, stamp_ns + CLEAR_NS), 0.0, 0.0
        self.stamp_ns, self._mu, self._creep_m_s = stamp_ns, mu, creep_m_s
        self.speed_m_s, self.distance_m = state.speed_m_s, state.distance_m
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
        self.lack = "standstill" if abs(state.speed_m_s) < MIN_SPEED_M_S else "coasting" if force < MIN_FORCE else ""
        if self.held and (stamp_ns - self.held_ns > MEMORY_NS or abs(state.distance_m - self._held_m) > MEMORY_M):
            self.held = self._held_low = 0.0
        if self.lack:
            self._top = self.held = self._held_low = 0.0
            return

        self._watch(force, slip_m_s, rate)
        if CUT < rate < TOO_FAST and not self.slipping:
            if rate <= RUNAWAY and self.points.contradict(stamp_ns, force, slip_m_s, self.speed_m_s):
                self._forget()
            self.points.add(state, dt_s, force, slip_m_s, sign * axle.creep_sigma_m_s, rate > RUNAWAY)
        self._bound(force, slip_m_s, rate)

    def _watch(self, force: float, slip_m_s: float, rate: float) -> None:
        """Tell a pass over the top of the creep curve from a fall of the whole curve."""
        if force >= self._top or rate < GROWING:
            self._past_top = self._past_top and rate >= GROWING
            self._top, self._top_slip_m_s = force, slip_m_s
        self.force_before = self._top
        extra_m_s, beyond_held_m_s = slip_m_s - self._top_slip_m_s, slip_m_s - self._held_slip_m_s
        margin = 0.008 + 6 * self._jitter
        sudden = extra_m_s > 0.02 and force < 0.92 * self._top * least_share(extra_m_s) - margin
        lasting = beyond_held_m_s > 0.05 and force < 0.7 * self.held * least_share(beyond_held_m_s) - margin
        if sudden or lasting:
            self.force_before = self._top if sudden else self.held
            self.dropped = True
            self._forget()
            self._past_top = True  # the forces on the way down are no peak of the new rail
        elif extra_m_s > 0.08 and rate > RUNAWAY:
            self.slipping = self.slipping or extra_m_s > 0.15
            if not self._past_top:
                self._past_top = True
                self._note_peak()

    def _note_peak(self) -> None:
        if self.stamp_ns - self.peak_ns < MEMORY_NS:
            self._peaks = min(self._peaks + 1, 8)
            change = math.log(self._top / self.peak)
            self.scatter = math.sqrt(self.scatter**2 + (change**2 - self.scatter**2) / self._peaks)
        self.peak, self.peak_ns = self._top, self.stamp_ns
        self.too_low = self._top < LOW_ADHESION
        self._hold(self._top, self._top_slip_m_s, SURE_SHARE * self._top - FORCE_NOISE)

    def _hold(self, force: float, slip_m_s: float, low: float) -> None:
        self.held, self._held_slip_m_s, self._held_low = force, slip_m_s, low
        self.held_ns, self._held_m = self.stamp_ns, self.distance_m

    def _bound(self, force: float, slip_m_s: float, rate: float) -> None:
        """A force that the rail carries now is a sure bound. One that it carried lately is nearly so, while the
        wheel still pushes hard enough to notice a change."""
        doubt = FORCE_NOISE + INERTIA_ERROR * self._inertia_s2_m * abs(rate)
        self.low_now = max(SURE_SHARE * force - doubt, 0.0)
        drift = 1.5 * self.scatter * min((self.stamp_ns - self.held_ns) / NS * 2, 1.0)
        remembered = self._held_low * (1 - drift)
        if self.low_now >= remembered and (force >= self.held or self.held_ns != self.peak_ns or drift >= self.scatter):
            self._hold(force, slip_m_s, self.low_now)
        trusted = force >= 0.55 * self.held and not self.speed_derived
        self.low = max(self.low_now, remembered) if trusted else self.low_now
