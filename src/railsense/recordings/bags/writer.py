"""Writes an MCAP bag that survives a kill, a power cut or a full disk."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from railsense.core.errors import InputError
from railsense.core.files import atomic, sync
from railsense.core.samples import NS
from railsense.messages.codec import encode, typestore
from railsense.messages.topics import BY_SAMPLE, Topic

FLUSH_NS = NS // 2


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path}: already exists, and a recording is never overwritten")


class BagWriter:
    """The bag carries its message definitions. After an OSError from any method, only `close` is of use."""

    def __init__(
        self,
        path: Path,
        namespace: str = "/",
        *,
        compress: bool = False,
        durable: bool = True,
    ) -> None:
        """`compress` packs each chunk with zstd. `durable` flushes every FLUSH_NS of log time, right to the disk."""
        refuse_existing(path)
        self._path, self._namespace, self._durable = path, namespace.rstrip("/"), durable
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        if compress:
            self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()
        self._storage: Any = self._writer.storage
        self._connections: dict[Topic, Connection] = {}
        self._unflushed_ns: int | None = None
        self._sound = True
        if durable:
            sync(path, path.parent)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, topic: Topic, logged_ns: int, data: bytes) -> None:
        sound, self._sound = self._sound, False
        self._writer.write(self._connections.get(topic) or self._connect(topic), logged_ns, data)
        self._sound = sound
        if self._unflushed_ns is None:
            self._unflushed_ns = logged_ns
        elif self._durable and abs(logged_ns - self._unflushed_ns) >= FLUSH_NS:
            self.flush()

    def note(self, notes: Mapping[str, str]) -> None:
        """They go into the metadata's custom_data when the bag is closed."""
        for key, value in notes.items():
            self._writer.set_custom_data(key, value)

    def flush(self) -> None:
        """All that was written is now on the disk. Call this when messages stop coming."""
        if self._unflushed_ns is None:
            return
        sound, self._sound = self._sound, False
        if self._storage.chunk.msgs:
            self._storage.close_chunk()
        self._storage.bio.flush()
        os.fsync(self._storage.bio.fileno())
        self._sound, self._unflushed_ns = sound, None

    def close(self) -> None:
        """After a failed write the file is left as a power cut leaves it: an index would point into the damage."""
        try:
            if self._sound and self._writer.storage:
                self._writer.close()
                if self._durable:
                    sync(*self._path.iterdir(), self._path)
        finally:
            with suppress(OSError):
                self._writer.abort()

    def _connect(self, topic: Topic) -> Connection:
        name = topic.name if topic.name.startswith("/") else f"{self._namespace}/{topic.name}"
        self._connections[topic] = self._writer.add_connection(name, topic.message, typestore=typestore())
        return self._connections[topic]


def write_samples(path: Path, samples: Iterable[Any], namespace: str = "/", *, compress: bool = False) -> None:
    """A new bag, whole or not at all, in which each sample arrives at its stamp."""
    refuse_existing(path)
    with atomic(path) as scratch, BagWriter(scratch, namespace, compress=compress, durable=False) as bag:
        for sample in samples:
            bag.write(BY_SAMPLE[type(sample)], sample.stamp_ns, encode(sample))
