"""What the two storage formats have in common. Both are read here, since no library reads one that was cut off."""

import heapq
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["BLOCK_BYTES", "MAX_RECORD_BYTES", "Channel", "Message", "Storage", "in_time_order", "written_size", "zstd"]

BLOCK_BYTES = 2**20
MAX_RECORD_BYTES = 2**30

Message = tuple[int, int, bytes | memoryview]  # log time, channel, CDR


class Channel(NamedTuple):
    topic: str
    message: str
    definition: str = ""
    is_idl: bool = False


class Storage:
    """One file of a bag. Opening it raises ValueError if it is of another format."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.channels: dict[int, Channel] = {}
        self.counts: Counter[int] = Counter()
        self.start_ns, self.end_ns = 2**64, 0
        self.cut_off = False
        self.damaged_parts: set[int] = set()

    def messages(self, channels: Collection[int]) -> Iterator[Message]:
        """In the order of their log times."""
        raise NotImplementedError

    def _count(self, messages: Iterable[Message]) -> int | None:
        """Add some messages to the totals, and return their earliest log time."""
        times_ns = []
        for logged_ns, channel, _ in messages:
            self.counts[channel] += 1
            times_ns.append(logged_ns)
        if times_ns:
            self.start_ns, self.end_ns = min(self.start_ns, *times_ns), max(self.end_ns, *times_ns)
        return min(times_ns, default=None)


def in_time_order(
    blocks: Iterable[tuple[int, int, int]], load: Callable[[int, int], Iterable[Message]], channels: Collection[int]
) -> Iterator[Message]:
    """Merge blocks, given as (earliest log time, start, end). Only those that overlap in time are in memory at once."""
    waiting: list[tuple[int, int, int, Message]] = []
    for earliest_ns, start, end in sorted(blocks):
        while waiting and waiting[0][:2] <= (earliest_ns, start):
            yield heapq.heappop(waiting)[3]
        for place, message in enumerate(load(start, end)):
            if message[1] in channels:
                heapq.heappush(waiting, (message[0], start, place, message))
    while waiting:
        yield heapq.heappop(waiting)[3]


def written_size(path: Path) -> int:
    """A file's size without the zeros that a power cut leaves where data never reached the disk."""
    size = path.stat().st_size
    with path.open("rb") as file:
        while size:
            start = file.seek(max(size - BLOCK_BYTES, 0))
            size = start + len(file.read(size - start).rstrip(b"\0"))
            if size > start:
                break
    return size
