"""Puts a stage's inputs in stamp order, since DDS orders each topic only by itself."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from railsense.core.samples import NS

MAX_WAIT_NS = NS // 10
MAX_HELD = 2000
OVERDUE_NS = NS // 2  # an input this late has gone silent, or has another clock


class _Input:
    __slots__ = ("due_ns", "held", "last_ns")

    def __init__(self) -> None:
        self.held: deque[tuple[int, Any]] = deque()  # arrival time and sample
        self.last_ns: int | None = None
        self.due_ns: int | None = None  # the earliest stamp that its next sample is likely to have


class StampOrder:
    """Holds a sample only while another input is due to bring an earlier one, and never beyond MAX_WAIT_NS.

    Nothing is dropped: a sample that comes too late goes straight through, and the stage judges it by its stamp.
    """

    def __init__(self, kinds: Sequence[type]) -> None:
        """Of samples with one stamp, an earlier kind goes first."""
        self._inputs = {kind: _Input() for kind in kinds}

    def add(self, sample: Any, now_ns: int) -> list[Any]:
        source, stamp_ns = self._inputs[type(sample)], sample.stamp_ns
        period_ns = 0 if source.last_ns is None else min(max(stamp_ns - source.last_ns, 0), NS)
        source.last_ns, source.due_ns = stamp_ns, stamp_ns + max(1, period_ns // 2)
        source.held.append((now_ns, sample))
        return self.release(now_ns)

    def release(self, now_ns: int) -> list[Any]:
        ready = []
        while holding := [source for source in self._inputs.values() if source.held]:
            first = min(holding, key=lambda source: source.held[0][1].stamp_ns)
            if self._awaited(first.held[0][1].stamp_ns) and all(
                0 <= now_ns - source.held[0][0] < MAX_WAIT_NS and len(source.held) <= MAX_HELD for source in holding
            ):
                break
            ready.append(first.held.popleft()[1])
        return ready

    def _awaited(self, stamp_ns: int) -> bool:
        return any(
            not source.held and source.due_ns is not None and 0 <= stamp_ns - source.due_ns < OVERDUE_NS
            for source in self._inputs.values()
        )
