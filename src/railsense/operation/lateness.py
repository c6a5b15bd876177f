"""Withdraws an estimate that comes too late to act on, as after a stall or when a backlog is worked off."""

from math import nan

from railsense.adhesion.observer.stage import STRAY_STAMP
from railsense.core.samples import LONG_AGO_NS, NS, AdhesionEstimate, AxleAdhesion, WheelsetState

REASON = "nothing (answer is late)"
DRIFT = 0.1  # seconds a second, by which a delay may grow and still become the usual one
LONGEST_STEP_NS = NS // 4  # a gap in the signals is no drift
RECORDING_NS = 24 * 3600 * NS  # from the time of day; a live sensor on TAI or local time is nearer
SHOWN_NS = 2 * NS
STARTING_NS = 2 * NS  # the first samples may be a backlog, so for this long an old stamp is taken at its word


class Lateness:
    """Delay counts from the least that was lately seen, so a sensor whose clock is merely off is not late.

    Nor is a recording, whose stamps were never within a day of now: it may be paused, or played slowly.
    """

    def __init__(self, limit_s: float) -> None:
        self._limit_ns = limit_s * NS
        self._last: tuple[int, int] | None = None
        self._usual_ns = 0  # the steady clock's lead on the stamps
        self._is_live = self._starts_late = False
        self._first_ns = 0
        self._count, self._late_ns = 0, LONG_AGO_NS

    def status(self, steady_ns: int) -> dict[str, str]:
        unchecked = self._last is not None and not self._is_live
        facts = {"late estimates": "not checked: the stamps are a recording's" if unchecked else str(self._count)}
        if steady_ns - self._late_ns < SHOWN_NS:
            facts["error"] = "estimates are late, and so not valid"
        return facts

    def taken(self, state: WheelsetState, steady_ns: int, time_of_day_ns: int) -> None:
        if state.axles and state.axles[0].fault == STRAY_STAMP:
            return
        stamp_ns, lead_ns = state.stamp_ns, steady_ns - state.stamp_ns
        if self._last is None:
            self._first_ns = steady_ns
        self._starts_late = steady_ns - self._first_ns < STARTING_NS and time_of_day_ns - stamp_ns > self._limit_ns
        if self._last is None or stamp_ns < self._last[0] - self._limit_ns:  # the sensors' clock was set back
            self._usual_ns, self._is_live = lead_ns, False
        else:
            step_ns = min(stamp_ns - self._last[0], steady_ns - self._last[1], LONGEST_STEP_NS)
            self._usual_ns = min(lead_ns, self._usual_ns + round(DRIFT * max(step_ns, 0)))
        self._is_live |= abs(time_of_day_ns - stamp_ns) < RECORDING_NS
        self._last = (stamp_ns, steady_ns)

    def checked(self, estimate: AdhesionEstimate, steady_ns: int) -> AdhesionEstimate:
        late = self._starts_late or steady_ns - estimate.stamp_ns - self._usual_ns > self._limit_ns
        if not (late and self._is_live and estimate.axles) or STRAY_STAMP in estimate.reason:
            return estimate
        self._count, self._late_ns = self._count + 1, steady_ns
        nothing = 0 * estimate.mu_max_low  # stays NaN for a method that has no bounds
        axles = [
            AxleAdhesion(each.mu, each.creep_m_s, False, REASON)._replace(
                mu_max_low=nothing, max_effort_n=nothing, surface=each.surface, sampled=each.sampled
            )
            for each in estimate.axles
        ]
        return estimate._replace(
            mu_max=nan,
            mu_max_low=nothing,
            mu_max_high=nan,
            valid=False,
            reason=REASON,
            axles=axles,
            max_tractive_effort_n=nothing,
            max_braking_effort_n=nothing,
        )
