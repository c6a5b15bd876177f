"""One axle's maximum adhesion and its bounds."""

import math

import numpy as np

from railsense.adhesion.bayes import camera
from railsense.adhesion.bayes.bank import bank
from railsense.adhesion.bayes.posterior import Posterior, prior_heights, quantiles
from railsense.adhesion.evidence import Evidence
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
GAIN_MARGIN = 0.045
UNSEEN_MARGIN = 0.1
EXTRAPOLATION_MARGIN = 0.4


class BayesEstimator:
    def __init__(self) -> None:
        self._posterior = Posterior()
        self._label = UNKNOWN
        self._typical = math.nan
        self._camera: camera.Opinion | None = None
        self._camera_only: tuple[float, float] | None = None
        self._label_ns = self._worse_ns = self._distrusted_ns = self._fitted_ns = LONG_AGO_NS
        self._fit = (0.0, 0.0, 0.0)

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

        news_ns = max(wheel.peak_ns, wheel.points.since_ns, self._label_ns)
        if now_ns - self._fitted_ns >= (HURRIED_NS if news_ns > self._fitted_ns else REFRESH_NS):
            self._refit(wheel, trusted)
        mu_max, high, peak_creep_m_s = self._fit
        # What the wheel remembers is of other rail, once the camera has seen a worse surface begin.
        low = wheel.low_now if wheel.held_ns < self._worse_ns else wheel.low
        mu_max = max(mu_max, low, 0.99 * wheel.force)
        reason = PEAK_SEEN if wheel.peak_seen else "extrapolated"
        return Verdict(True, reason, mu_max, low, max(high, (1 + GAIN_MARGIN) * mu_max), peak_creep_m_s)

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
            (high,) = quantiles(prior_heights() * self._camera.by_height, (0.95,))
            self._camera_only = (self._typical, max(self._typical, high))
        return Verdict(False, f"camera only ({lack})", self._camera_only[0], 0.0, self._camera_only[1])

    def _refit(self, wheel: Evidence, trusted: bool) -> None:
        self._fitted_ns = wheel.stamp_ns
        weights, levels = self._posterior.update(wheel, self._label_ns)
        if self._camera:
            with_camera = weights * self._camera.on(levels)
            if wheel.peak_seen and with_camera.sum() < CONTRADICTED * weights.sum():
                self._distrusted_ns = wheel.stamp_ns
            elif trusted:
                weights = with_camera
        mu_max, upper = quantiles(np.bincount(levels, weights), (LEAN, 0.95))
        peak_creep_m_s = float(weights @ bank().peak_slip_m_s / weights.sum())
        if wheel.peak_seen and wheel.peak_ns >= self._label_ns:
            mu_max = max(mu_max, wheel.peak)
        extrapolated = max(mu_max - max(wheel.held, wheel.force), 0.0) / mu_max
        doubts = [max(upper / mu_max - 1, 0.0), GAIN_MARGIN, 1.5 * wheel.scatter]
        if not wheel.peak_seen:
            doubts.append(UNSEEN_MARGIN + EXTRAPOLATION_MARGIN * extrapolated)
        if wheel.speed_derived:  # the slip is then too uncertain to extrapolate by
            mu_max = max(mu_max, wheel.held)
            doubts.append(2 * UNSEEN_MARGIN if wheel.peak_seen else MAX_MU / mu_max)
        margin = math.hypot(*doubts)
        self._fit = (mu_max, min(mu_max * (1 + margin), MAX_MU), peak_creep_m_s)
