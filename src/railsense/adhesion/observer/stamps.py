"""Tells a stray stamp from a clock that has jumped."""

from railsense.core.samples import NS

JUMP_BACK_NS = NS // 2  # further back than this, the clock has been reset; less, and the samples are late
JUMP_AHEAD_NS = NS // 4


class Stamps:
    """A jump is believed only when the next stamp bears it out: one stray must not move the odometer or a filter."""

    def __init__(self) -> None:
        self.last_ns: int | None = None
        self.now_ns: int | None = None  # the driver's own clock, if it has one
        self._believed_ns: int | None = None  # when, by that clock, the last stamp came
        self._jumped_ns: int | None = None
        self._usual_ns = 30 * NS  # the longest step that needs no bearing out

    def advance(self, stamp_ns: int) -> int | None:
        """The time since the last stamp that was believed, negative if the clock was set. None if this one is not."""
        step_ns = interval_ns = 0 if self.last_ns is None else stamp_ns - self.last_ns
        jumped_ns, self._jumped_ns = self._jumped_ns, None
        if self.last_ns is not None:
            if -JUMP_BACK_NS <= step_ns <= 0:
                return None
            if not 0 < step_ns <= self._usual_ns:
                interval_ns = 0 if jumped_ns is None else stamp_ns - jumped_ns
                if not 0 < interval_ns < abs(step_ns):
                    self._jumped_ns = stamp_ns
                    return None
            self._usual_ns = max(JUMP_AHEAD_NS, 3 * interval_ns)
        waited_ns = step_ns if self.now_ns is None or self._believed_ns is None else self.now_ns - self._believed_ns
        self.last_ns, self._believed_ns = stamp_ns, self.now_ns
        # The stamps have leapt, but no such time has passed here.
        return -step_ns if jumped_ns is not None and step_ns > NS + 2 * abs(waited_ns) else step_ns
