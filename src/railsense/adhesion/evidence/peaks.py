"""Follows a wheel as its slip grows, and notices when it goes over the top of the creep curve."""

import math

from railsense.core.samples import LONG_AGO_NS

LOW_ADHESION = 0.06
GROWING, RUNAWAY = 0.15, 0.3  # rates of slip, in m/s^2
# The curve is at its top where, over the last moment, 1 % more slip brought under 0.2 % more force.
FLAT, EARLIER_S, MIN_GROWTH_M_S = 0.2, 0.1, 0.025
RESTING_S = 0.8
FIRST_SCATTER = 0.03  # until it has been measured
SCATTER_PEAKS = 8  # over which it is averaged


class Peaks:
    def __init__(self) -> None:
        self.scatter = FIRST_SCATTER  # of one peak's height against the last's, in logs
        self._count = 1
        self.forget()

    def forget(self) -> None:
        self.top = self.top_slip_m_s = self.top_rate = 0.0  # the most force since the slip began to grow
        self.height = self._last_height = 0.0  # of the latest peak, and of the last whose pass has ended
        self.stamp_ns = LONG_AGO_NS  # when the wheel was last on a peak
        self.passing = False
        self._climbed = False  # a top counts only if the wheel was seen climbing to it
        self._earlier = self._earlier_slip_m_s = self._resting_s = 0.0

    def follow(self, dt_s: float, force: float, slip_m_s: float, rate: float) -> bool:
        """Move the top along. Returns whether a pass over a peak of under LOW_ADHESION has just ended."""
        too_low = False
        if rate < GROWING:
            if self.passing:
                self._learn_scatter()
                too_low = self.height < LOW_ADHESION
            self.passing, self._climbed = False, True
        if force >= self.top or rate < GROWING:
            self.top, self.top_slip_m_s, self.top_rate = force, slip_m_s, rate
        # It was no peak if the force goes higher, or if the wheel comes to rest there with no cut in torque.
        self._resting_s = self._resting_s + dt_s if force > 0.96 * self.height and abs(rate) < RUNAWAY else 0.0
        if force > 1.05 * self.height or self._resting_s > RESTING_S:
            self.stamp_ns = LONG_AGO_NS
        return too_low

    def levels_off(self, dt_s: float, force: float, slip_m_s: float, noise: float) -> bool:
        """Whether more slip has lately brought hardly more force. It must be given every sample."""
        gain, growth_m_s = force - self._earlier, slip_m_s - self._earlier_slip_m_s
        share = min(dt_s / EARLIER_S, 1.0)
        self._earlier += share * gain
        self._earlier_slip_m_s += share * growth_m_s
        return (
            growth_m_s > MIN_GROWTH_M_S and (gain + 4 * noise) * max(slip_m_s, growth_m_s) < FLAT * force * growth_m_s
        )

    def pass_over(self, stamp_ns: int) -> bool:
        """The wheel runs away on a level curve. Returns whether that makes the top a peak."""
        if self._climbed:
            self.passing, self.height, self.stamp_ns = True, self.top, stamp_ns
        return self._climbed

    def _learn_scatter(self) -> None:
        if self._last_height:
            self._count = min(self._count + 1, SCATTER_PEAKS)
            change = math.log(self.height / self._last_height)
            self.scatter = math.sqrt(self.scatter**2 + (change**2 - self.scatter**2) / self._count)
        self._last_height = self.height
