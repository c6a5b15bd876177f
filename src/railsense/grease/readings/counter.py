"""The tachometer's count, with its wraps and jumps taken out."""

from collections import Counter

import numpy as np

from railsense.core.arrays import Floats

MAX_SPEED_M_S = 100.0
SHORTEST_STEP_S = 0.05  # a logger's stamps jitter, and may repeat
MODULI = np.array([2.0**bits for bits in (8, 10, 12, 14, 15, 16, 20, 24, 31, 32)] + [10.0**n for n in range(3, 10)])


class PulseCounter:
    def __init__(self, metres_per_pulse: float) -> None:
        self._fastest_hz = MAX_SPEED_M_S / metres_per_pulse
        self._last: float | None = None
        self._total = self._rate_hz = 0.0
        self.wraps: Counter[int] = Counter()  # by modulus
        self.jumps = 0

    def travelled(self, counts: Floats, steps_s: Floats) -> Floats:
        """Signed pulses since the first count. `steps_s` is the time from the count before."""
        steps = np.diff(counts, prepend=counts[0] if self._last is None else self._last)
        self._last = counts[-1]
        sizes = np.abs(steps)
        # Four times the usual step is allowed too, in case the pulse is far shorter than is assumed.
        limits = 2 + self._fastest_hz * np.maximum(steps_s, SHORTEST_STEP_S)
        if self.wraps:
            limits = np.minimum(limits, 0.75 * min(self.wraps))
        odd = np.flatnonzero(sizes > limits)
        if len(odd) > 20:
            limits = np.maximum(limits, min(4 * np.quantile(sizes, 0.9), 1e3 * self._fastest_hz * SHORTEST_STEP_S))
            odd = np.flatnonzero(sizes > limits)
        for row in odd:
            before = slice(max(row - 10, 0), row)
            self._learn_rate(steps[before], steps_s[before])
            steps[row] = self._mended(steps[row], self._rate_hz * min(steps_s[row], 1.0), limits[row], counts[row])
        totals = self._total + np.cumsum(steps)
        self._learn_rate(steps[-10:], steps_s[-10:])
        self._total = totals[-1]
        return totals

    def _learn_rate(self, steps: Floats, steps_s: Floats) -> None:
        if (span_s := steps_s.sum()) > 1e-6:
            self._rate_hz = float(np.clip(steps.sum() / span_s, -self._fastest_hz, self._fastest_hz))

    def _mended(self, step: float, expected: float, limit: float, count: float) -> float:
        unwrapped = step - np.sign(step) * MODULI
        best = int(np.abs(unwrapped - expected).argmin())
        fits = max(abs(count), abs(count - step)) <= MODULI[best]
        if fits and abs(unwrapped[best]) <= min(limit, MODULI[best] / 2):
            self.wraps[int(MODULI[best])] += 1
            return unwrapped[best]
        self.jumps += 1
        return expected

    def notes(self) -> list[str]:
        notes = [f"tach_pulses wraps at {modulus:,} ({count}x): unwrapped" for modulus, count in self.wraps.items()]
        if self.jumps:
            notes.append(f"tach_pulses jumps or is reset ({self.jumps}x): each step is bridged at the speed before it")
        return notes
