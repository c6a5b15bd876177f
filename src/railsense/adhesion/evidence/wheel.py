"""One wheel's samples to points on its creep curve, its peaks, drops in adhesion, and the lower bound."""

import math
from typing import NamedTuple

from railsense.adhesion.evidence.curve_points import CurvePoints
from railsense.adhesion.evidence.peaks import RUNAWAY, Peaks
from railsense.adhesion.observer.speed import MAX_SPEED_M_S
from railsense.core.config import VehicleConfig
from railsense.core.contact import MAX_MU
from railsense.core.samples import LONG_AGO_NS, NS, AxleState, WheelsetState

MIN_FORCE, MIN_FIRST_FORCE = 0.012, 0.018
MIN_SPEED_M_S = 0.5  # slower, a parking brake may be what holds the torque
CLEAR_NS = NS // 2  # after sand or a friction brake
DROP_NS = NS // 4
DROPPED = "adhesion has just dropped"
MAX_GAP_S = 0.5
MAX_DISTANCE_M = 1e11

SURE_SHARE = 0.96  # of a measured force: allows for the torque's gain error
INERTIA_ERROR = 0.1
MEMORY_NS = 8 * NS
MEMORY_M = 250.0
WATCHFUL_SHARE = 0.55  # of the held force: a wheel that pushes less would not notice the rail change
FADED_S = 0.3
REGRIP_GROWTH = 0.3  # a second
LEAST_SLIP_M_S = 0.02  # less cannot be told from none
RUNNING_M_S, SLIPPING_M_S = 0.8, 2.0  # a slip, if it is growing fast, and in any case
CUT, SLIPPING, TOO_FAST = -0.5, 0.8, 5.0  # rates of slip, in m/s^2


def is_plausible(state: WheelsetState, axle: AxleState) -> bool:
    """False also for NaN. The observer gives no other state without a fault, but the topic is open to any node."""
    speeds_m_s = abs(axle.creep_m_s) + abs(axle.creep_sigma_m_s) + abs(state.speed_m_s)
    return abs(axle.mu) <= MAX_MU and speeds_m_s < 4 * MAX_SPEED_M_S and abs(state.distance_m) < MAX_DISTANCE_M


def least_share(extra_slip_m_s: float) -> float:
    """The share of a force that is left after this much more slip, on the creep curve that falls most steeply."""
    return max(1 - 9 * extra_slip_m_s**2, 0.9 * math.exp(-((extra_slip_m_s / 0.62) ** 1.5)))


class Held(NamedTuple):
    """The best force that the rail has lately carried."""

    force: float = 0.0
    slip_m_s: float = 0.0
    low: float = 0.0  # what is sure of it
    stamp_ns: int = LONG_AGO_NS
    distance_m: float = 0.0

    def slip_share(self, slip_m_s: float) -> float:
        """A slip over this one's, from 0 to 1."""
        held_m_s = self.slip_m_s if self.slip_m_s > LEAST_SLIP_M_S else LEAST_SLIP_M_S
        return 1.0 if slip_m_s >= held_m_s else slip_m_s / held_m_s if slip_m_s > 0 else 0.0


NOTHING_HELD = Held()


class Evidence:
    """After each `update`, the attributes tell of that sample."""

    def __init__(self, vehicle: VehicleConfig) -> None:
        # The force that accelerates the wheel's rim by 1 m/s^2.
        self._inertia_s2_m = vehicle.axle_inertia_kg_m2 / vehicle.wheel_radius_m**2 / vehicle.axle_load_n
        self.points, self.peaks, self.held = CurvePoints(), Peaks(), NOTHING_HELD
        self.stamp_ns = self._clear_ns = LONG_AGO_NS  # until the latter, no sample is evidence
        self.force = self.slip_m_s = self.distance_m = 0.0
        self.speed_derived = False
        self.lack = "coasting"  # why this sample is no evidence
        self.low_now = self.low = 0.0  # the lower bound from this sample alone, and with what is held
        self.dropped = self.slipping = self.too_low = False
        self.force_before = 0.0  # the drop or the slip
        self._rate = self._noise = 0.0  # of the slip, and of the force
        self._mu = self._mu_step = self._creep_m_s = self._faded_s = 0.0

    @property
    def peak_seen(self) -> bool:
        return self.stamp_ns - self.peaks.stamp_ns < MEMORY_NS

    def update(self, state: WheelsetState, axle: AxleState) -> None:
        dt_s = (state.stamp_ns - self.stamp_ns) / NS
        if not 0 < dt_s <= MAX_GAP_S:
            self._forget()
            self._clear_ns, dt_s = min(self._clear_ns, state.stamp_ns + CLEAR_NS), 0.0
        elif axle.creep_m_s == self._creep_m_s and axle.mu == self._mu and dt_s < 0.1:
            return  # this sample was another axle's, or the signals have not moved
        self._read(state, axle, dt_s)
        self.lack = self._lack(state)
        if not self.lack:
            self._watch(dt_s, axle.creep_sigma_m_s)
        elif self.lack != DROPPED:  # the force shows no curve, but the slip alone still shows a wheel that runs away
            running = self._rate * self.slip_m_s > SLIPPING * abs(self.slip_m_s)
            self.slipping |= running and abs(self.slip_m_s) > RUNNING_M_S + 3 * axle.creep_sigma_m_s
            self.force_before = self.force
        if self.dropped:  # until the observer has caught up, its force is partly the old rail's
            self.lack, self._clear_ns = DROPPED, state.stamp_ns + DROP_NS
        if self.lack:
            self._forget()
        else:
            self._learn_curve(state, axle, dt_s)
            self._bound()

    def _forget(self) -> None:
        self.points.clear()
        self.peaks.forget()
        self.held, self._faded_s = NOTHING_HELD, 0.0

    def _read(self, state: WheelsetState, axle: AxleState, dt_s: float) -> None:
        mu, creep_m_s, rate = axle.mu, axle.creep_m_s, 0.0
        if dt_s:
            rate = (creep_m_s - self._creep_m_s) / dt_s
            bend, self._mu_step = abs(mu - self._mu - self._mu_step), mu - self._mu
            self._noise += dt_s * (min(bend, 0.0005 + 2 * self._noise) - self._noise)  # deaf to real changes
        self.stamp_ns, self.distance_m, self._mu, self._creep_m_s = state.stamp_ns, state.distance_m, mu, creep_m_s
        self.force, self.slip_m_s, self._rate = (mu, creep_m_s, rate) if mu >= 0 else (-mu, -creep_m_s, -rate)
        if self._rate < CUT:
            # Part of this force is the wheel's inertia, and a false step in its speed looks just the same. So it counts
            # only as far as the torque accounts for it, or as it grows gently from what the rail has carried.
            by_torque = self.force + self._inertia_s2_m * self._rate
            self.force = min(self.force, max(by_torque, self.held.force * (1 + REGRIP_GROWTH * dt_s)))
        self.speed_derived = state.speed_source != "ground"
        self.slipping = abs(creep_m_s) > SLIPPING_M_S + 3 * axle.creep_sigma_m_s
        self.dropped = self.too_low = False
        self.low_now = self.low = 0.0

    def _lack(self, state: WheelsetState) -> str:
        if state.friction_brake or state.sanding:
            self._clear_ns = state.stamp_ns + CLEAR_NS
            return "friction brake on" if state.friction_brake else "sanding"
        if state.stamp_ns < self._clear_ns:
            return self.lack
        if abs(state.speed_m_s) < MIN_SPEED_M_S:
            return "standstill"
        return "coasting" if self.force < (MIN_FIRST_FORCE if self.lack else MIN_FORCE) else ""

    def _watch(self, dt_s: float, zero_m_s: float) -> None:
        """Tell a pass over the top of the creep curve from a fall of the whole curve."""
        peaks, held, force, slip_m_s, rate = self.peaks, self.held, self.force, self.slip_m_s, self._rate
        if held.force and (
            self.stamp_ns - held.stamp_ns > MEMORY_NS or abs(self.distance_m - held.distance_m) > MEMORY_M
        ):
            self.held = held._replace(force=0.0, low=0.0)
        self.too_low = peaks.follow(dt_s, force, slip_m_s, rate)
        self.force_before, margin = peaks.top, 0.003 + 10 * self._noise
        if self._fell_from_top(margin):
            self.dropped = True
        elif self._fell_from_held(margin, zero_m_s):
            self.dropped, self.force_before = True, self.held.force
        flat = peaks.levels_off(dt_s, force, slip_m_s, self._noise)
        if rate > SLIPPING and (flat or self.dropped):
            self.slipping = True
        if flat and rate > RUNAWAY and not self.dropped and peaks.pass_over(self.stamp_ns):
            sure = self._surely(peaks.top, peaks.top_rate)
            self.held = Held(peaks.top, peaks.top_slip_m_s, sure, self.stamp_ns, self.distance_m)

    def _fell_from_top(self, margin: float) -> bool:
        """Within one growth of the slip, and faster than any creep curve falls."""
        extra_m_s = self.slip_m_s - self.peaks.top_slip_m_s
        kept = 0.75 if self.speed_derived else 0.97  # a derived reference follows the wheel, and hides slip
        return extra_m_s > 0.01 and self.force < kept * self.peaks.top * least_share(extra_m_s) - margin

    def _fell_from_held(self, margin: float, zero_m_s: float) -> bool:
        """`zero_m_s` is the doubt in the slip's zero: while that is large, only more slip shows a fall."""
        held = self.held
        extra_m_s = self.slip_m_s - held.slip_m_s
        return (
            self.force < 0.76 * held.force  # the quick test first
            and not self.speed_derived
            and self._rate > -6 * self.slip_m_s  # a wheel that grips again outruns the filter, and leaves the curve
            and extra_m_s > min(zero_m_s - 0.1 * held.slip_m_s, 0.05)
            and self.force < 0.76 * held.force * least_share(max(extra_m_s, 0.0)) - margin
        )

    def _learn_curve(self, state: WheelsetState, axle: AxleState, dt_s: float) -> None:
        """Add this point, after forgetting the others if it shows that they are of other rail."""
        points, held, force, slip_m_s, rate = self.points, self.held, self.force, self.slip_m_s, self._rate
        # A creep curve is concave, so it lies above the straight line to the best point. Under it, grip has faded.
        faded = abs(rate) < SLIPPING and force < 0.9 * held.force * held.slip_share(slip_m_s) - 6 * self._noise
        self._faded_s = self._faded_s + dt_s if faded else 0.0
        if self._faded_s > FADED_S:
            self._forget()
        if self.slipping or not CUT < rate < TOO_FAST:
            return
        on_top = self.peak_seen and force > 0.85 * self.peaks.height  # where one force has many slips
        if rate <= RUNAWAY and not on_top and points.contradict(self.stamp_ns, force, slip_m_s):
            self._forget()
        if points.outgrown(self.stamp_ns, force, slip_m_s, axle.creep_sigma_m_s):
            self._forget()
        offset_m_s = axle.creep_sigma_m_s if axle.mu >= 0 else -axle.creep_sigma_m_s
        points.add(state, dt_s, force, slip_m_s, offset_m_s, rate > RUNAWAY)

    def _bound(self) -> None:
        """A force that the rail carries now is a sure bound. One that it carried lately is nearly so, while the
        wheel still pushes hard enough to notice a change."""
        held, force, scatter = self.held, self.force, self.peaks.scatter
        self.low = self.low_now = self._surely(force, self._rate)
        drift = 1.4 * scatter * min((self.stamp_ns - held.stamp_ns) / NS * 2, 1.0)
        remembered = held.low * (1 - drift)
        fresh_peak = held.stamp_ns == self.peaks.stamp_ns and drift < scatter
        if self.low_now >= remembered and (force >= held.force or not fresh_peak):
            self.held = Held(force, self.slip_m_s, self.low_now, self.stamp_ns, self.distance_m)
        elif force >= WATCHFUL_SHARE * held.force and not self.speed_derived:
            # Only less slip explains less force: no more is remembered than a parabola through this point allows.
            share = held.slip_share(1.1 * self.slip_m_s)
            self.low = max(self.low_now, min(remembered, self.low_now / max(share * (2 - share), 0.1)))

    def _surely(self, force: float, rate: float) -> float:
        """What is left of a measured force after gain error, noise, and error in the wheel's inertia."""
        doubt = 0.0005 + 3 * self._noise + INERTIA_ERROR * self._inertia_s2_m * abs(rate)
        return max(SURE_SHARE * force - doubt, 0.0)
