"""A bag's topics, and their messages as samples."""

import re
import struct
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from railsense.core.errors import InputError, suggest
from railsense.core.notice import Warn, say
from railsense.core.samples import NS
from railsense.messages.codec import decode, typestore
from railsense.messages.topics import ALL, Topic
from railsense.recordings.bags.folder import BagFiles
from railsense.recordings.bags.storage import MAX_RECORD_BYTES, Channel, zstd
from railsense.recordings.layout import BAG_INDEX

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # CDR starts with a zero
MAX_FAULTS = 4  # that a warning names
# A damaged message can fail anywhere in its generated decoder, and a foreign definition can lack any field.
_UNREADABLE = (
    SerdeError,
    TypesysError,
    zstd.ZstdError,
    struct.error,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
)


@lru_cache(maxsize=64)
def _definitions(channel: Channel) -> Typestore:
    """A topic's own stored definition, or else ours. Those of other topics are never parsed: some cannot be."""
    store, text = get_typestore(Stores.EMPTY), channel.definition
    if not text or text == typestore().generate_msgdef(channel.message, ros_version=2)[0]:
        return typestore()
    try:
        if channel.is_idl:
            parts = filter(str.strip, re.split(r"={80}\nIDL: .*\n", text))
            store.register({name: fields for part in parts for name, fields in get_types_from_idl(part).items()})
        else:
            store.register(get_types_from_msg(text, channel.message))
    except TypesysError:
        return typestore()
    return store


class BagReader:
    """Reads all that is readable. If anything was not, closing gives one warning that says what."""

    def __init__(self, path: Path, names: Mapping[str, str], warn: Warn = say) -> None:
        """`names` maps our topic names to the bag's."""
        self.path, self._warn = path, warn
        self._names = {ours.strip("/"): theirs.strip("/") for ours, theirs in names.items()}
        for ours in self._names.keys() - {topic.name for topic in ALL}:
            raise InputError(f"topic {ours} is none of ours; {suggest(ours, (topic.name for topic in ALL))}")
        self._scratch = TemporaryDirectory(prefix="railsense-")
        try:
            self._files = BagFiles(path, Path(self._scratch.name))
        except BaseException:
            self._scratch.cleanup()
            raise
        self.notes = self._files.notes
        self.counts: Counter[tuple[str, str]] = Counter()  # by topic and type
        for storage in self._files.storages:
            for number, channel in storage.channels.items():
                self.counts[channel.topic, channel.message] += storage.counts[number]
        filled = [storage for storage in self._files.storages if storage.counts.total()]
        self.start_ns = min((storage.start_ns for storage in filled), default=0)
        self.end_ns = max((storage.end_ns for storage in filled), default=0)
        self._logged_ns = self.start_ns  # of the message last read
        self._undecoded: Counter[str] = Counter()
        self._skipped = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._scratch.cleanup()
        if not failure and (loss := self.loss()):
            self._warn(f"{self.path}: {loss}")

    @property
    def progress(self) -> float:
        return min(max((self._logged_ns - self.start_ns) / max(self.end_ns - self.start_ns, 1), 0.0), 1.0)

    def contents(self) -> str:
        topics = [f"{name} ({kind}{', empty' * (not count)})" for (name, kind), count in sorted(self.counts.items())]
        faults = self._files.faults()[:MAX_FAULTS]
        return (", ".join(topics) or "no topics") + (f" ({'; '.join(faults)})" if faults else "")

    def loss(self) -> str:
        """What is wrong with the bag and what that costs, as far as it has been read. Empty for a sound bag."""
        faults = self._files.faults()
        faults += [f"{count:,} on {topic} could not be decoded" for topic, count in self._undecoded.items()]
        readable = self.counts.total() - self._skipped - self._undecoded.total()
        lost = max(self._files.promised or 0, self.counts.total()) - readable
        if not faults:
            return ""
        if len(faults) > MAX_FAULTS:
            faults[MAX_FAULTS:] = [f"{len(faults) - MAX_FAULTS} more faults"]
        if all(BAG_INDEX in fault for fault in faults):
            cost = "nothing is lost from the files that are there"
        elif lost > 0:
            cost = f"{lost:,} messages are lost"
        else:
            cost = "whatever else was recorded is lost"
        end = f"{self.end_ns / NS:.2f} s"
        if 10**18 < self.end_ns < 2**63:
            end = f"{datetime.fromtimestamp(self.end_ns / NS, UTC):%Y-%m-%d %H:%M:%S} UTC"
        span = f"{(self.end_ns - self.start_ns) / NS:.1f} s up to {end}"
        return f"{'; '.join(faults)}: {readable:,} messages are readable, over {span}; {cost}"

    def is_mapped(self, topic: Topic) -> bool:
        return topic.name in self._names

    def has(self, topic: Topic) -> bool:
        """Whether there are messages of its type, under whatever name."""
        return any(count and kind == topic.message for (_, kind), count in self.counts.items())

    def find(self, topic: Topic, *, by_type: bool = True) -> str | None:
        """The bag's name for a topic: the one asked for, ours in any namespace, or the only other of its type."""
        fitting = sorted(name for (name, kind), count in self.counts.items() if count and kind == topic.message)
        candidates = [name for name in fitting if self._is_named(name, topic)]
        if self.is_mapped(topic) and not candidates:
            asked = self._names[topic.name]
            raise InputError(f"{self.path}: no {topic.message} on {asked}; the bag has {self.contents()}")
        if by_type and not candidates:
            rivals = [other for other in ALL if other.message == topic.message and other != topic]
            candidates = [name for name in fitting if not any(self._is_named(name, other) for other in rivals)]
        if len(candidates) > 1:
            raise InputError(
                f"{self.path}: {topic.name} could be {' or '.join(candidates)}; "
                f"pick one with --topic {topic.name}={candidates[0]}"
            )
        return candidates[0] if candidates else None

    def _is_named(self, name: str, topic: Topic) -> bool:
        if self.is_mapped(topic):
            return name.strip("/") == self._names[topic.name]
        return f"/{name}".endswith(f"/{topic.name}") and name.strip("/") not in self._names.values()

    def read(self, topics: Mapping[Topic, str]) -> Iterator[tuple[int, Any]]:
        """Each message's sample, with the time at which it was recorded, in that order."""
        by_name = {(name, topic.message): topic for topic, name in topics.items()}
        self._undecoded.clear()
        self._skipped, decoded, cause = 0, 0, ""
        for storage in self._files.storages:
            wanted = {
                number: (by_name[channel[:2]], _definitions(channel), channel.topic)
                for number, channel in storage.channels.items()
                if channel[:2] in by_name
            }
            unread = sum(storage.counts[number] for number in wanted)
            for self._logged_ns, number, data in storage.messages(wanted) if unread else ():
                topic, store, name = wanted[number]
                unread -= 1
                try:
                    if data[:4] == ZSTD_MAGIC:
                        data = zstd.ZstdDecompressor().decompress(data, MAX_RECORD_BYTES)
                    sample = decode(topic, data, store)
                except _UNREADABLE as error:
                    self._undecoded[name] += 1
                    cause = f"{name}: {error}"
                    continue
                decoded += 1
                yield self._logged_ns, sample
            self._skipped += max(unread, 0)
        if not decoded and (cause or self._skipped):
            raise InputError(f"{self.path}: no message can be read: {cause or '; '.join(self._files.faults())}")
