"""ROS 2 bags (MCAP and SQLite), read and written without ROS."""

import re
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.rosbag2 import Reader, ReaderError, StoragePlugin, Writer
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from railsense.core.errors import InputError, suggest
from railsense.messages.codec import decode, typestore
from railsense.messages.topics import ALL, Topic

_UNREADABLE = (ReaderError, SerdeError, TypesysError, EOFError, ValueError, struct.error)


def _definitions(connection: Connection) -> Typestore:
    """A topic's own stored definition, or else ours. Those of other topics are never parsed: some cannot be."""
    text = connection.msgdef.data
    if connection.msgdef.format == MessageDefinitionFormat.NONE or not text:
        return typestore()
    store = get_typestore(Stores.EMPTY)
    if connection.msgdef.format == MessageDefinitionFormat.MSG:
        store.register(get_types_from_msg(text, connection.msgtype))
    else:
        parts = filter(str.strip, re.split(r"={80}\nIDL: .*\n", text))
        store.register({name: fields for part in parts for name, fields in get_types_from_idl(part).items()})
    return store


class BagReader:
    def __init__(self, path: Path, names: Mapping[str, str]) -> None:
        """`names` maps our topic names to the bag's."""
        self.path = path
        self._names = {ours.strip("/"): theirs.strip("/") for ours, theirs in names.items()}
        for ours in self._names.keys() - {topic.name for topic in ALL}:
            raise InputError(f"topic {ours} is none of ours; {suggest(ours, (topic.name for topic in ALL))}")
        path.stat()
        if path.is_dir() and not (path / "metadata.yaml").exists():
            raise InputError(f"{path}: no metadata.yaml in this folder; if it holds an .mcap or .db3 file, name that")
        try:
            self._reader = Reader(path)
            self._reader.open()
        except _UNREADABLE as error:
            raise InputError(f"{path}: not a readable ROS 2 bag: {error}") from None
        self._filled = [connection for connection in self._reader.connections if connection.msgcount]
        self.progress = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()

    def contents(self) -> str:
        topics = sorted({(each.topic, each.msgtype, not each.msgcount) for each in self._reader.connections})
        return ", ".join(f"{name} ({kind}{', empty' * empty})" for name, kind, empty in topics) or "no topics"

    def is_mapped(self, topic: Topic) -> bool:
        return topic.name in self._names

    def find(self, topic: Topic, *, by_type: bool = True) -> str | None:
        """The bag's name for a topic: the one asked for, ours in any namespace, or the only one of its type."""
        fitting = sorted({each.topic for each in self._filled if each.msgtype == topic.message})
        if asked := self._names.get(topic.name):
            candidates = [name for name in fitting if name.strip("/") == asked]
            if not candidates:
                raise InputError(f"{self.path}: no {topic.message} on {asked}; the bag has {self.contents()}")
        else:
            candidates = [name for name in fitting if f"/{name}".endswith(f"/{topic.name}")]
            candidates = candidates or (fitting if by_type else [])
        if len(candidates) > 1:
            raise InputError(
                f"{self.path}: {topic.name} could be {' or '.join(candidates)}; "
                f"pick one with --topic {topic.name}={candidates[0]}"
            )
        return candidates[0] if candidates else None

    def read(self, topics: Mapping[Topic, str]) -> Iterator[tuple[int, Any]]:
        """Each message's sample, with the time at which it was recorded, in that order."""
        by_name = {(name, topic.message): topic for topic, name in topics.items()}
        connections = [each for each in self._filled if (each.topic, each.msgtype) in by_name]
        start_ns, duration_ns = self._reader.start_time, max(self._reader.duration, 1)
        try:
            stores = {connection.id: _definitions(connection) for connection in connections}
            for connection, logged_ns, data in self._reader.messages(connections):
                self.progress = (logged_ns - start_ns) / duration_ns
                yield logged_ns, decode(by_name[connection.topic, connection.msgtype], data, stores[connection.id])
        except _UNREADABLE as error:
            raise InputError(f"{self.path}: damaged at {self.progress:.0%}: {error}") from None


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path}: already exists, and a recording is never overwritten")


class BagWriter:
    """An MCAP bag that carries its message definitions."""

    def __init__(self, path: Path, namespace: str = "/") -> None:
        refuse_existing(path)
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._namespace = namespace.rstrip("/")
        self._connections: dict[Topic, Connection] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, topic: Topic, logged_ns: int, data: bytes) -> None:
        self._writer.write(self._connections.get(topic) or self._connect(topic), logged_ns, data)

    def close(self) -> None:
        self._writer.close()

    def _connect(self, topic: Topic) -> Connection:
        name = f"{self._namespace}/{topic.name}"
        self._connections[topic] = self._writer.add_connection(name, topic.message, typestore=typestore())
        return self._connections[topic]
