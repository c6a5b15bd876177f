"""A rosbag2 SQLite file: by SQL, or page by page where SQLite refuses it."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from railsense.recordings.bags.sqlite_pages import Pages
from railsense.recordings.bags.storage import BLOCK_BYTES, Channel, Message, Storage, in_time_order

_SOUND = "typeof(timestamp) = 'integer' AND typeof(topic_id) = 'integer' AND typeof(data) = 'blob'"
_DAMAGE = (sqlite3.Error, UnicodeDecodeError)  # the latter where SQLite's message quotes a damaged name


class SqliteFile(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._pages = Pages(path)
        self._blocks: list[tuple[int, int, int]] | None = None
        self.cut_off = self._pages.cut_off
        try:
            self._read_topics()
        except _DAMAGE as error:
            raise ValueError(f"no list of topics ({error})") from None
        if not self.cut_off:
            try:
                self._read_totals()
            except _DAMAGE:
                self.cut_off = True
        if self.cut_off:
            self._blocks = self._find_blocks(self._count)

    def messages(self, channels: Collection[int]) -> Iterator[Message]:
        if self._blocks is not None:
            yield from in_time_order(self._blocks, self._pages.messages, channels)
            return
        wanted = f"topic_id IN ({','.join('?' * len(channels))}) AND {_SOUND}"
        query = f"SELECT timestamp, topic_id, data FROM messages WHERE {wanted} ORDER BY timestamp, id"
        last_ns, ties = -(2**63), 0  # the latest log time given so far, and how many messages had it
        try:
            with closing(self._connect()) as database:
                for message in database.execute(query, tuple(channels)):
                    ties = ties + 1 if message[0] == last_ns else 1
                    last_ns = message[0]
                    yield message
        except _DAMAGE:
            self.cut_off = True
            self._blocks = self._find_blocks(lambda messages: min((each[0] for each in messages), default=None))
            for message in self.messages(channels):
                if message[0] == last_ns and ties:
                    ties -= 1
                elif message[0] >= last_ns:
                    yield message

    def _find_blocks(self, earliest: Callable[[Iterable[Message]], int | None]) -> list[tuple[int, int, int]]:
        step = max(BLOCK_BYTES // self._pages.size, 1)
        spans = ((first, first + step) for first in range(2, self._pages.count + 1, step))
        timed = ((earliest(self._pages.messages(*span)), *span) for span in spans)
        return [(earliest_ns, start, end) for earliest_ns, start, end in timed if earliest_ns is not None]

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)
        database.text_factory = lambda text: text.decode(errors="replace")
        database.execute("PRAGMA writable_schema = ON")  # opens a file that is shorter than its header says
        return database

    def _read_topics(self) -> None:
        definitions = {}
        with closing(self._connect()) as database:
            with suppress(*_DAMAGE):  # bags before Iron have no definitions
                query = "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions"
                for message, language, text in database.execute(query):
                    definitions[message] = (str(text), language == "ros2idl")
            for channel, topic, message in database.execute("SELECT id, name, type FROM topics"):
                self.channels[channel] = Channel(str(topic), str(message), *definitions.get(message, ("", False)))

    def _read_totals(self) -> None:
        query = f"SELECT topic_id, count(*), min(timestamp), max(timestamp) FROM messages WHERE {_SOUND} GROUP BY 1"
        with closing(self._connect()) as database:
            for channel, count, first_ns, last_ns in database.execute(query).fetchall():
                self.counts[channel] = count
                self.start_ns, self.end_ns = min(self.start_ns, first_ns), max(self.end_ns, last_ns)
