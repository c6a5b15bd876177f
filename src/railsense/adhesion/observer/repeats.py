"""What it means when a signal repeats its value: it may be steady, held by a logger between samples, or stuck."""

from railsense.core.samples import NS

FROZEN_NS = 350_000_000
MAX_HOLD_NS = NS + NS // 5
SURE_VALUES = 50  # before the share of repeats is known
RARE_SHARE, COARSE_SHARE = 0.08, 0.3  # of repeated samples
NOISY_SHARE = 0.35


class Repeats:
    """Only a signal that has shown noise can be known to be stuck: a clean one may truly be constant."""

    def __init__(self, *, is_speed: bool) -> None:
        self._is_speed = is_speed
        self._value = self._step = self._bend = self._repeat_share = 0.0
        self._turns = self._wobbles = 0.0  # shares of the changes at which the step, and the bend, turned back
        self._changed_ns = self._run = self._last_run = self._regular = 0
        self.frozen = self._noisy = self._was_fine = False
        self.suspect = False  # it has just repeated, which it seldom does
        self._values = 0
        self._dwell = 0.0  # samples for which a coarse speed has lately rested on one code

    @property
    def is_restless(self) -> bool:
        """Whether it seldom reads the same twice."""
        return (self._noisy or self._wobbles > NOISY_SHARE) and self._repeat_share < COARSE_SHARE

    def doubt(self, stamp_ns: int) -> None:
        """The signal should have changed. If it has had one value from the start, it is frozen until it does."""
        self.frozen |= self._values == 1 and self._value != 0 and stamp_ns - self._changed_ns > FROZEN_NS

    def is_new(self, stamp_ns: int, value: float) -> bool:
        step = value - self._value
        if step:
            if self._run >= 2 or self._regular:
                self._judge_hold(stamp_ns, step)
            if not self._was_fine:  # a ramp hides filtered noise, so that of a fine signal is remembered
                self._judge_noise(step)
            if (
                self._run
                and self._is_speed
                and self._repeat_share >= COARSE_SHARE
                and abs(step) < 1.5 * abs(self._step)
            ):
                self._dwell = max(self._run, 0.99 * self._dwell)
            self._repeat_share += 0.05 * (self._run / (self._run + 1) - self._repeat_share)
            self._value, self._step, self._changed_ns, self._last_run = value, step, stamp_ns, self._run
            self._run, self.frozen, self.suspect = 0, False, False
            return True
        self._run, self._values = self._run + 1, self._values or 1
        if value and self._noisy and stamp_ns - self._changed_ns > FROZEN_NS:  # zero is off, or a standstill
            too_long = self._run >= 3 + 3 * self._dwell
            self.frozen = too_long and (0.05 + 0.95 * self._repeat_share) ** self._run < 1e-5
        held = self._regular >= 3 and self._run <= 2 * self._last_run + 1
        self.suspect = value != 0 and self._noisy and self._repeat_share < RARE_SHARE
        return not (held or self.frozen)

    def _judge_noise(self, step: float) -> None:
        """Noise turns back on half of the changes or more; a real signal seldom does.

        On a steep ramp only the bends show it. That is weaker evidence, as a clean ramp bends too: by equal amounts if
        it is rounded, and slightly if it is sampled unevenly.
        """
        bend = step - self._step
        wobble = bend * self._bend < 0 and abs(bend + self._bend) > 0.01 * abs(bend) and abs(bend) > 0.05 * abs(step)
        self._wobbles += 0.05 * (wobble - self._wobbles)
        self._turns += 0.05 * ((step * self._step < 0) - self._turns)
        self._bend, self._values = bend, self._values + 1
        self._noisy = self._turns > NOISY_SHARE
        self._was_fine = self._noisy and self.is_restless and self._values > SURE_VALUES

    def _judge_hold(self, stamp_ns: int, step: float) -> None:
        """A held signal changes at even times by uneven steps. A coarse one that creeps does so by even steps."""
        even = self._run >= 2 and abs(self._run - self._last_run) <= 1 and stamp_ns - self._changed_ns < MAX_HOLD_NS
        if not even:
            self._regular = max(self._regular - 1, 0)
        elif abs(abs(step) - abs(self._step)) > 0.01 * abs(step):
            self._regular = min(self._regular + 1, 6)
