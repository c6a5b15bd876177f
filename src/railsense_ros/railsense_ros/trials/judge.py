"""Holds a stack's answers against what was sent to it."""

import time
from collections import Counter, OrderedDict
from typing import NamedTuple

from railsense.core.samples import NS, AdhesionEstimate

GRACE_S = 0.5  # within which a failed sensor must make the estimate invalid
LATE_S = 1.0
REMEMBERED = 6000


class Sent(NamedTuple):
    at_s: float
    stale: bool  # no valid estimate may rest on it


class Judge:
    def __init__(self) -> None:
        self._sent: OrderedDict[int, Sent] = OrderedDict()
        self.counts: Counter[str] = Counter()
        self.slowest_s, self.late = 0.0, 0
        self.last_valid_s = 0.0
        self._last_stamp_ns = 0
        self.axles_silent = self._in_silence = False
        self.slowest_silence_s = 0.0

    def sent(self, stamp_ns: int, *, stale: bool) -> None:
        self.counts["axle samples"] += 1
        self._sent[stamp_ns] = Sent(time.monotonic(), stale)
        self._sent.move_to_end(stamp_ns)
        if len(self._sent) > REMEMBERED:
            self._sent.popitem(last=False)

    def heard(self, estimate: AdhesionEstimate) -> None:
        if not estimate.axles:  # fusion reports silence, and stamps it with how long that has lasted
            if self.axles_silent and not self._in_silence:
                self.counts["silences reported"] += 1
                self.slowest_silence_s = max(self.slowest_silence_s, (estimate.stamp_ns - self._last_stamp_ns) / NS)
        else:
            self.counts["estimates"] += 1
            self._last_stamp_ns = estimate.stamp_ns
        self._in_silence = not estimate.axles
        if not estimate.valid:
            return
        self.counts["valid"] += 1
        self.last_valid_s = time.monotonic()
        sent = self._sent.get(estimate.stamp_ns)
        if sent is None or sent.stale:
            self.counts["valid from stale input"] += 1
        else:
            self.slowest_s = max(self.slowest_s, delay_s := time.monotonic() - sent.at_s)
            self.late += delay_s > LATE_S
        if not estimate.mu_max_low <= estimate.mu_max <= estimate.mu_max_high:
            self.counts["valid with bounds out of order"] += 1
