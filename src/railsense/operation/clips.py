"""Cuts the seconds around each event out of a stream of serialised messages."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from railsense.core.config.events import EventsConfig
from railsense.core.samples import NS
from railsense.messages import topics
from railsense.messages.topics import Topic

MAX_BYTES = 256_000_000
QUOTA_SHARE = 0.1  # the most that one clip may take
OVERHEAD_BYTES = 200  # of holding a message, in memory or in a file


class Entry(NamedTuple):
    topic: Topic
    logged_ns: int
    data: bytes


class Clip(NamedTuple):
    kind: str  # of its first event
    entries: list[Entry]


def clip_limit_bytes(config: EventsConfig) -> int:
    return min(MAX_BYTES, round(QUOTA_SHARE * config.quota_mb * 1e6))


class _Ring:
    def __init__(self, limit_bytes: float) -> None:
        self.entries: deque[Entry] = deque()
        self.room_bytes = self.limit_bytes = limit_bytes

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.room_bytes -= len(entry.data) + OVERHEAD_BYTES

    def trim(self, earliest_ns: int) -> Iterator[Entry]:
        """Give up what is too old. Half the room is left free, for what follows an event."""
        while self.entries and (self.entries[0].logged_ns < earliest_ns or self.room_bytes < self.limit_bytes / 2):
            self.room_bytes += len(self.entries[0].data) + OVERHEAD_BYTES
            yield self.entries.popleft()


class Clipper:
    """Pictures have room of their own, so they never push the axle signals out."""

    def __init__(self, config: EventsConfig) -> None:
        self._config = config
        limit_bytes = clip_limit_bytes(config)
        self._signals, self._pictures = _Ring(0.3 * limit_bytes), _Ring(0.6 * limit_bytes)
        self._standing: dict[Topic, Entry] = {}
        self._kind = ""
        self._until_ns: int | None = None

    def add(self, entry: Entry) -> None:
        ring = self._pictures if entry.topic in topics.PICTURES else self._signals
        if ring is self._signals or ring.room_bytes > len(entry.data):
            ring.add(entry)
        if self._until_ns is None:
            self._trim(ring, entry.logged_ns)

    def mark(self, kind: str, now_ns: int) -> None:
        if self._until_ns is None:
            self._kind = kind
            self._trim(self._pictures, now_ns)
        self._until_ns = now_ns + round(self._config.after_s * NS)

    def due(self, now_ns: int) -> Clip | None:
        """The open clip, once its time is up or it is full."""
        if self._until_ns is None or (now_ns < self._until_ns and self._signals.room_bytes > 0):
            return None
        entries = sorted((*self._signals.entries, *self._pictures.entries), key=lambda entry: entry.logged_ns)
        start_ns = entries[0].logged_ns if entries else now_ns
        clip = Clip(self._kind, [*(entry._replace(logged_ns=start_ns) for entry in self._standing.values()), *entries])
        if now_ns >= self._until_ns:
            self._until_ns = None
        for ring in (self._signals, self._pictures):
            self._trim(ring, now_ns)
        return clip

    def _trim(self, ring: _Ring, now_ns: int) -> None:
        for entry in ring.trim(now_ns - round(self._config.before_s * NS)):
            if entry.topic in topics.STANDING:  # a clip starts with the last of each
                self._standing[entry.topic] = entry
