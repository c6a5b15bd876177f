"""The messages in the leaf pages of a damaged SQLite bag. The format: https://sqlite.org/fileformat2.html

SQL reaches a row through pages that were written after it, so a cut takes megabytes of whole rows with it.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from railsense.recordings.bags.storage import Message, written_size

MAGIC = b"SQLite format 3\0"
TABLE_LEAF = 13
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}  # by serial type; 8 is a zero and 9 a one


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    """The value, and the offset after it."""
    value = 0
    for at in range(offset, offset + 8):
        value = value << 7 | data[at] & 0x7F
        if data[at] < 0x80:
            return value, at + 1
    return value << 8 | data[offset + 8], offset + 9


def _message(record: bytes) -> Message:
    """A row of (id, topic_id, timestamp, data). Raises LookupError for a row of another table."""
    header_bytes, offset = _varint(record, 0)
    kinds = []
    for _ in range(4):
        kind, offset = _varint(record, offset)
        kinds.append(kind)
    numbers = []
    for kind in kinds[1:3]:
        start, offset = offset, offset + _INTEGER_BYTES[kind]
        numbers.append(1 if kind == 9 else int.from_bytes(record[start:offset], "big", signed=True))
    if kinds[0] or kinds[3] != 12 + 2 * (len(record) - offset) or header_bytes > offset:
        raise LookupError
    return numbers[1], numbers[0], record[offset:]


class Pages:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            header = file.read(100)
        if len(header) < 100 or not header.startswith(MAGIC):
            raise ValueError("no SQLite file")
        size, reserved, promised = struct.unpack_from(">H2xB7xI", header, 16)
        self.size = 2**16 if size == 1 else max(size, 512)
        self._usable = self.size - reserved
        self.count = min(path.stat().st_size // self.size, -(-written_size(path) // self.size))
        self.cut_off = path.stat().st_size // self.size < promised

    def messages(self, first: int, end: int) -> Iterator[Message]:
        with self._path.open("rb") as file:
            for number in range(first, min(end, self.count + 1)):
                page = self._page(file, number)
                cells = min(int.from_bytes(page[3:5], "big"), self.size // 4) if page[0] == TABLE_LEAF else 0
                for offset in struct.unpack_from(f">{cells}H", page, 8):
                    with suppress(LookupError):
                        yield _message(self._payload(file, page, offset))

    def _page(self, file: BinaryIO, number: int) -> bytes:
        if not 0 < number <= self.count:
            raise LookupError
        file.seek((number - 1) * self.size)
        return file.read(self.size)

    def _payload(self, file: BinaryIO, page: bytes, offset: int) -> bytes:
        size, offset = _varint(page, offset)
        _, offset = _varint(page, offset)
        most, least = self._usable - 35, (self._usable - 12) * 32 // 255 - 23
        if size <= most:
            return page[offset : offset + size]
        if size > self.count * self.size:
            raise LookupError
        local = least + (size - least) % (self._usable - 4)
        local = local if local <= most else least
        payload, link = bytearray(page[offset : offset + local]), page[offset + local : offset + local + 4]
        while len(payload) < size:
            page = self._page(file, int.from_bytes(link, "big"))
            link = page[:4]
            payload += page[4 : self._usable]
        return bytes(payload[:size])
