"""One axle's maximum adhesion and its bounds."""

import math
from typing import NamedTuple

import numpy as np

from railsense.adhesion.bayes import camera
from railsense.adhesion.bayes.bank import bank
from railsense.adhesion.bayes.posterior import Posterior, prior_heights, quantile
from railsense.adhesion.evidence.wheel import Evidence
from railsense.adhesion.lookout import typical
from railsense.adhesion.verdict import Verdict
from railsense.core.contact import MAX_MU
from railsense.core.samples import LONG_AGO_NS, NS, UNKNOWN, SurfaceCondition

PEAK_SEEN = "peak seen"

REFRESH_NS = NS // 3
HURRIED_NS = NS // 10  # after a peak, a drop or a new label
DISTRUST_NS = 30 * NS
CONTRADICTED = 0.12  # the label's likelihood, where the wheel puts the peak
LEAN = 0.35  # the quantile that is given as the estimate: too high is worse than too low
UPPER = 0.95

# The upper bound's margins, as shares of the estimate.
GAIN_MARGIN = 0.045
SCATTER_MARGIN = 1.7  # times the scatter between peaks
UNSEEN_MARGIN = 0.1
EXTRAPOLATION_MARGIN = 0.2  # times the share of the estimate that the wheel has not reached
# Where Polach's kS is well under his kA, the curve bends as if at its top, and then climbs by half as much again.
CLIMB_AFTER_KNEE, LATEST_PEAK_M_S = 0.5, 2.0


class _Fit(NamedTuple):
    mu_max: float
    high: float
    peak_creep_m_s: float
    may_climb: float  # the factor by which the curve may yet rise above the wheel's best force


class BayesEstimator:
    def __init__(self) -> None:
        self._posterior = Posterior()
        self._label = UNKNOWN
        self._typical = math.nan
        self._camera: camera.Opinion | None = None
        self._camera_only: tuple[float, float] | None = None
        self._label_ns = self._worse_ns = self._distrusted_ns = self._fitted_ns = LONG_AGO_NS
        self._fit = _Fit(0.0, 0.0, 0.0, 0.0)

    def refuse(self, reason: str) -> Verdict:
        return Verdict(False, f"nothing ({reason})", mu_max_low=0.0)

    def estimate(self, wheel: Evidence, seen: SurfaceCondition | None) -> Verdict:
        now_ns = wheel.stamp_ns
        if now_ns < self._fitted_ns or now_ns < self._label_ns:  # the clock was reset
            self._label_ns = self._worse_ns = self._distrusted_ns = self._fitted_ns = LONG_AGO_NS
        if (seen.label if seen else UNKNOWN) != self._label:
            self._relabel(now_ns, seen)
        if wheel.dropped and now_ns - self._worse_ns > NS:  # the camera did not see this coming
            self._distrusted_ns = now_ns
        trusted = self._camera is not None and now_ns - self._distrusted_ns > DISTRUST_NS
        if wheel.lack or not wheel.points.cells:
            self._fitted_ns = LONG_AGO_NS
            return self._without_wheel(wheel.lack or "slipping", trusted)

        news_ns = max(wheel.peaks.stamp_ns, wheel.points.since_ns, self._label_ns)
        if now_ns - self._fitted_ns >= (HURRIED_NS if news_ns > self._fitted_ns else REFRESH_NS):
            self._refit(wheel, trusted)
        mu_max, high, peak_creep_m_s, may_climb = self._fit
        # What the wheel remembers is of other rail, once the camera has seen a worse surface begin.
        low = wheel.low_now if wheel.held.stamp_ns < self._worse_ns else wheel.low
        mu_max = max(mu_max, low, 0.99 * wheel.force)
        reason = PEAK_SEEN
        if not self._has_peak(wheel):
            reason, high = "extrapolated", max(high, min(may_climb * max(wheel.held.force, wheel.force), MAX_MU))
        return Verdict(True, reason, mu_max, low, max(high, (1 + GAIN_MARGIN) * mu_max), peak_creep_m_s)

    def _has_peak(self, wheel: Evidence) -> bool:
        """One from before the camera saw the surface change is of other rail."""
        return wheel.peak_seen and wheel.peaks.stamp_ns >= self._label_ns

    def _relabel(self, now_ns: int, seen: SurfaceCondition | None) -> None:
        self._label = seen.label if seen else UNKNOWN
        self._camera, self._camera_only = camera.opinion(seen) if seen else None, None
        usual = typical(seen)
        if math.isnan(usual) or usual == self._typical:  # a gap in the pictures is no change of surface
            return
        if not math.isnan(self._typical):
            self._label_ns, self._distrusted_ns = now_ns, LONG_AGO_NS
            if usual < self._typical:
                self._worse_ns = now_ns
        self._typical = usual

    def _without_wheel(self, lack: str, trusted: bool) -> Verdict:
        if not (trusted and self._camera):
            return self.refuse(lack)
        if self._camera_only is None:
            high = quantile(prior_heights() * self._camera.by_height, UPPER)
            self._camera_only = (self._typical, max(self._typical, high))
        return Verdict(False, f"camera only ({lack})", self._camera_only[0], 0.0, self._camera_only[1])

    def _refit(self, wheel: Evidence, trusted: bool) -> None:
        self._fitted_ns, has_peak = wheel.stamp_ns, self._has_peak(wheel)
        weights, levels = self._posterior.update(wheel, self._label_ns, has_peak)
        # The points share the errors of one speed filter, so a fit to them alone is surer than it should be.
        cautious = weights if has_peak else np.sqrt(weights)
        if self._camera:
            by_camera = self._camera.on(levels)
            if has_peak and (weights * by_camera).sum() < CONTRADICTED * weights.sum():
                self._distrusted_ns = wheel.stamp_ns
            elif trusted:
                weights, cautious = weights * by_camera, cautious * by_camera
        mu_max, upper = quantile(np.bincount(levels, weights), LEAN), quantile(np.bincount(levels, cautious), UPPER)
        peak_creep_m_s = float(weights @ bank().peak_slip_m_s / weights.sum())
        if has_peak:
            mu_max = max(mu_max, wheel.peaks.height)
        extrapolated = max(mu_max - max(wheel.held.force, wheel.force), 0.0) / mu_max
        doubts = [max(upper / mu_max - 1, 0.0), GAIN_MARGIN, SCATTER_MARGIN * wheel.peaks.scatter]
        if not has_peak:
            doubts.append(UNSEEN_MARGIN + EXTRAPOLATION_MARGIN * extrapolated)
        if wheel.speed_derived:  # the slip is then too uncertain to extrapolate by
            mu_max = max(mu_max, wheel.held.force)
            doubts.append(2 * UNSEEN_MARGIN if has_peak else MAX_MU / mu_max)
        high = min(mu_max * (1 + math.hypot(*doubts)), MAX_MU)
        slip_to_go = min(max(1 - wheel.points.highest().slip_m_s / LATEST_PEAK_M_S, 0.0), 1.0)
        self._fit = _Fit(mu_max, high, peak_creep_m_s, 1 + CLIMB_AFTER_KNEE * slip_to_go)
