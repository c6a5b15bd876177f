"""Withdraws an estimate that comes too late to act on, as after a stall or when a backlog is worked off."""

from math import nan

from railsense.core.samples import NS, AdhesionEstimate, AxleAdhesion

REASON = "nothing (answer is late)"
DRIFT = 0.1  # seconds a second, by which a delay may grow and still become the usual one
LONGEST_STEP_NS = NS // 4  # a gap in the signals is no drift
OTHER_CLOCK_NS = 30 * NS  # no queue holds a sample this long, so an older stamp is a recording's


class Lateness:
    """Delay counts from the least that was lately seen, so a sensor whose clock is merely off is not late."""

    def __init__(self, limit_s: float) -> None:
        self._limit_ns = limit_s * NS
        self._last: tuple[int, int] | None = None
        self._usual_ns = 0.0
        self.count = 0

    def taken(self, stamp_ns: int, now_ns: int) -> None:
        age_ns = now_ns - stamp_ns
        if self._last is None or stamp_ns < self._last[0] - self._limit_ns:  # the sensors' clock was set back
            self._usual_ns = age_ns
        else:
            step_ns = min(stamp_ns - self._last[0], now_ns - self._last[1], LONGEST_STEP_NS)
            self._usual_ns = min(age_ns, self._usual_ns + DRIFT * max(step_ns, 0))
        self._last = (stamp_ns, now_ns)

    def checked(self, estimate: AdhesionEstimate, now_ns: int) -> AdhesionEstimate:
        if not (estimate.axles and self._usual_ns + self._limit_ns < now_ns - estimate.stamp_ns < OTHER_CLOCK_NS):
            return estimate
        self.count += 1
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
