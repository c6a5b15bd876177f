"""An MCAP file, by its index or, where it has none, record by record. The format: https://mcap.dev/spec"""

import struct
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

from lz4.frame import LZ4FrameDecompressor

from railsense.recordings.bags.storage import (
    BLOCK_BYTES,
    MAX_RECORD_BYTES,
    Channel,
    Message,
    Storage,
    in_time_order,
    written_size,
    zstd,
)

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, CHUNK_INDEX, STATISTICS, DATA_END = 2, 3, 4, 5, 6, 8, 11, 15
_HEAD = struct.Struct("<BQ")  # of every record: its opcode and length
_MESSAGE = struct.Struct("<H4xQ8x")  # channel and log time
_CHUNK = struct.Struct("<16xQI")  # size and CRC of its records
_STATISTICS = struct.Struct("<26xQQI")  # first and last log time, and the bytes of counts that follow
_TAIL = struct.Struct("<B8xQ12x8s")  # the footer, with the summary's offset, and the magic
_DECOMPRESSORS = {"zstd": zstd.ZstdDecompressor, "lz4": LZ4FrameDecompressor}
_DAMAGE = (ValueError, struct.error, RuntimeError, zstd.ZstdError)  # lz4 raises RuntimeError


def _texts(body: memoryview, offset: int, count: int) -> list[str]:
    texts = []
    for _ in range(count):
        (size,) = struct.unpack_from("<I", body, offset)
        offset += 4 + size
        texts.append(str(body[offset - size : offset], "utf-8", "replace"))
    return texts


def _records(data: memoryview, *, in_chunk: bool = False) -> Iterator[tuple[int, memoryview]]:
    """Each whole record, those in chunks included. Of a chunk that was cut off, the records before the cut."""
    offset = 0
    while offset + _HEAD.size <= len(data):
        opcode, size = _HEAD.unpack_from(data, offset)
        offset += _HEAD.size + size
        body = data[offset - size : offset]
        if opcode == CHUNK and not in_chunk:
            yield from _chunk_records(body, is_whole=len(body) == size)
        elif not opcode or len(body) < size:
            raise ValueError("broken record")
        else:
            yield opcode, body


def _chunk_records(body: memoryview, *, is_whole: bool) -> Iterator[tuple[int, memoryview]]:
    size, crc = _CHUNK.unpack_from(body)
    (compression,) = _texts(body, _CHUNK.size, 1)
    content = body[_CHUNK.size + 12 + len(compression) :]
    if size > MAX_RECORD_BYTES or (compression and compression not in _DECOMPRESSORS):
        raise ValueError("broken chunk")
    if compression:
        content = memoryview(_DECOMPRESSORS[compression]().decompress(content, size))
    if is_whole and (len(content) < size or (crc and zlib.crc32(content[:size]) != crc)):
        raise ValueError("wrong checksum")
    return _records(content[:size], in_chunk=True)


class McapFile(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._size = written_size(path)
        self._schemas: dict[int, list[str]] = {}
        self._blocks: list[tuple[int, int, int]] = []
        if self._read(0, len(MAGIC)) != MAGIC:
            raise ValueError("no MCAP file")
        summary_end = self._size - _TAIL.size
        opcode, summary_start, magic = _TAIL.unpack(self._read(max(summary_end, 0), self._size).ljust(_TAIL.size))
        self.cut_off = (opcode, magic) != (FOOTER, MAGIC)
        if self.cut_off or not self._read_summary(summary_start, summary_end):
            self._survey()

    def messages(self, channels: Collection[int]) -> Iterator[Message]:
        return in_time_order(self._blocks, self._load, channels)

    def _read(self, start: int, end: int) -> bytes:
        end = min(end, self._size, start + MAX_RECORD_BYTES)
        if end <= start:
            return b""
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(end - start)

    def _read_summary(self, start: int, end: int) -> bool:
        """Whether the summary tells all: the channels, their counts, and where the chunks are."""
        try:
            for opcode, body in _records(memoryview(self._read(start, end) if start else b"")):
                if opcode == CHUNK_INDEX:
                    earliest_ns, _, offset, size = struct.unpack_from("<4Q", body)
                    self._blocks.append((earliest_ns, offset, offset + size))
                elif opcode == STATISTICS:
                    self.start_ns, self.end_ns, size = _STATISTICS.unpack_from(body)
                    self.counts.update(dict(struct.iter_unpack("<HQ", body[_STATISTICS.size :][:size])))
                else:
                    self._define(opcode, body)
        except _DAMAGE:
            return False
        return bool(self._blocks and self.counts and self._schemas and self.counts.keys() <= self.channels.keys())

    def _survey(self) -> None:
        """Go through the whole file, to learn what its summary would have told."""
        self._blocks.clear()
        self.counts.clear()
        self.channels.clear()
        for start, end in self._spans():
            if (earliest_ns := self._count(self._load(start, end))) is not None:
                self._blocks.append((earliest_ns, start, end))

    def _spans(self) -> Iterator[tuple[int, int]]:
        """The data section in pieces that end with a record, and hold at most one chunk."""
        start = end = len(MAGIC)
        with self.path.open("rb") as file:
            while end + _HEAD.size <= self._size:
                file.seek(end)
                opcode, size = _HEAD.unpack(file.read(_HEAD.size))
                if opcode in (DATA_END, FOOTER):
                    break
                if not opcode or size > MAX_RECORD_BYTES:
                    self.cut_off = True
                    break
                end += _HEAD.size + size
                if opcode == CHUNK or end - start >= BLOCK_BYTES:
                    yield start, end
                    start = end
        yield start, end

    def _load(self, start: int, end: int) -> Iterator[Message]:
        try:
            for opcode, body in _records(memoryview(self._read(start, end))):
                if opcode == MESSAGE:
                    channel, logged_ns = _MESSAGE.unpack_from(body)
                    yield logged_ns, channel, body[_MESSAGE.size :]
                else:
                    self._define(opcode, body)
        except _DAMAGE:
            if end <= self._size or not self.cut_off:  # else this is the cut itself
                self.damaged_parts.add(start)

    def _define(self, opcode: int, body: memoryview) -> None:
        if opcode == SCHEMA:
            self._schemas[struct.unpack_from("<H", body)[0]] = _texts(body, 2, 3)
        elif opcode == CHANNEL:
            channel, schema = struct.unpack_from("<HH", body)
            topic, encoding = _texts(body, 4, 2)
            message, language, definition = self._schemas.get(schema, ("no type", "", ""))
            message = message if encoding == "cdr" else f"{message} in {encoding}"
            self.channels.setdefault(channel, Channel(topic, message, definition, language.endswith("idl")))
