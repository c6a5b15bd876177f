"""CSV tables as people save them, read a block at a time."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from railsense.core.errors import InputError
from railsense.core.samples import NS
from railsense.recordings.plain_rows import plain_numbers

BLOCK_ROWS = 4096
CHUNK_BYTES = 2_000_000
MAX_TITLE_LINES = 100
MAX_LINE_CHARS = 1_000_000
MAX_TIME_S = 9e9
MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}
FLAGS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 reads either way
# #DIV/0!, #NAME?, #N/A and their translations; a row of hashes is a number too wide for its column.
_SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[A-ZÀ-Ý][\w/]*[!?]|#(N/[ABDV]|NV|###+)")
_NUMERIC = re.compile(r"[-+]?[\d.,]*[.,]\d+([eE][-+]?\d+)?")


def normal(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def parse_time(text: str) -> int:
    """Seconds, or an ISO date and time (UTC unless it says otherwise), as nanoseconds."""
    if ":" not in text:
        return int(Decimal(text) * NS)
    moment = datetime.fromisoformat(text.strip())
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return int(moment.replace(microsecond=0).timestamp()) * NS + moment.microsecond * 1000


class Table:
    def __init__(self, path: Path, expected: Collection[str]) -> None:
        """The header is the line, and the separator the one, that show most of the `expected` column names."""
        self.path = path
        self.progress = 0.0
        self._decimal: str | None = None
        with self._open() as file:
            lines = [file.readline(MAX_LINE_CHARS) for _ in range(MAX_TITLE_LINES)]
        if "\0" in lines[0]:
            raise InputError(f"{path}: not a UTF-8 text table; save it as CSV (UTF-8)")
        names, best = {normal(name) for name in expected}, (0, 0)
        for number, line in enumerate(lines):
            for separator in ",;\t|":
                cells = [normal(cell) for cell in next(csv.reader([line[:100_000]], delimiter=separator), [])]
                score = (len(names.intersection(cells)), len(cells) if number == 0 else 0)
                if score > best:
                    best, self.header, self._separator, self._header_line = score, cells, separator, number + 1
        if best == (0, 0):
            raise InputError(f"{path}: no header row; expected columns such as {', '.join(list(expected)[:4])}")
        while self.header and not self.header[-1]:
            self.header.pop()

    def column(self, name: str) -> int | None:
        if self.header.count(normal(name)) > 1:
            raise InputError(f"{self.path}: two columns are named {name}")
        return self.header.index(normal(name)) if normal(name) in self.header else None

    def blocks(self) -> Iterator["Block"]:
        with self._open() as file:
            for _ in range(self._header_line):
                file.readline()
            yield from self._blocks_to_end(file, self._header_line)

    def number_blocks(self, columns: Collection[int]) -> Iterator["Block"]:
        """The same rows as `blocks`, in larger blocks, and ten times as fast where these columns hold plain numbers."""
        with self.path.open(encoding="latin-1", newline="") as title:  # a character a byte
            start = sum(len(title.readline()) for _ in range(self._header_line))
        line, size = self._header_line, self.path.stat().st_size
        with self.path.open("rb") as file:
            file.seek(start)
            while chunk := file.read(CHUNK_BYTES) + file.readline(MAX_LINE_CHARS):
                last, self.progress = file.tell() >= size, file.tell() / size
                whole = last or chunk.endswith(b"\n")
                if whole and (block := self._plain_block(chunk, line, columns)):
                    yield block
                    line += len(block.lines)
                elif whole and b'"' not in chunk:
                    yield from self._blocks(_text(chunk), line, last=last)
                    line += len(chunk.splitlines())
                else:  # the chunk may end within a row
                    file.seek(-len(chunk), io.SEEK_CUR)
                    yield from self._blocks_to_end(io.TextIOWrapper(file, "utf-8", "replace", newline=""), line)
                    return

    def decimal_mark(self, columns: Sequence[Sequence[str]]) -> str | None:
        """Settled once, by the first number in the file that can be read only one way."""
        if self._decimal is None:
            cells = (cell.strip() for row in zip(*columns, strict=True) for cell in row)
            for cell in cells:
                if _NUMERIC.fullmatch(cell) and not _THOUSANDS.fullmatch(cell):
                    mark = max(".,", key=cell.rfind)
                    if cell.count(mark) == 1:
                        self._decimal = mark
                        break
        return self._decimal

    def _open(self) -> TextIO:
        return self.path.open(encoding="utf-8-sig", errors="replace", newline="")

    def _plain_block(self, chunk: bytes, line: int, columns: Collection[int]) -> "Block | None":
        if self._decimal is None:
            opening = csv.reader(_text(chunk[: chunk.rfind(b"\n", 0, 20_000) + 1]), delimiter=self._separator)
            self.decimal_mark([[cell for row in opening if row and not row[0].startswith("#") for cell in row]])
        numbers = self._decimal and plain_numbers(chunk, self._separator, self._decimal, len(self.header), columns)
        if not numbers:
            return None
        return _PlainBlock(self, range(line + 1, line + 1 + len(next(iter(numbers.values())))), numbers, chunk)

    def _blocks_to_end(self, file: TextIO, line: int) -> Iterator["Block"]:
        size = max(self.path.stat().st_size, 1)
        for block in self._blocks(file, line):
            self.progress = file.buffer.tell() / size
            yield block

    def _blocks(self, file: TextIO, line: int, *, last: bool = True) -> Iterator["Block"]:
        rows = self._rows(file, line, last)
        while block := list(islice(rows, BLOCK_ROWS)):
            lines, cells = zip(*block, strict=True)
            yield Block(self, lines, list(zip(*cells, strict=False)))

    def _rows(self, file: TextIO, before: int, last: bool) -> Iterator[tuple[int, list[str]]]:
        """`before` lines precede `file`, which is the table's end if `last`."""
        reader = csv.reader(file, delimiter=self._separator, skipinitialspace=True, strict=True)
        width, short = len(self.header), None
        try:
            for row in reader:
                if not "".join(row).strip() or (row[0].startswith("#") and _is_comment(row)):
                    continue
                if row[0][:1].isalpha() and [normal(cell) for cell in row[:width]] == self.header:
                    continue
                if short:  # held back, because a short last line was cut off
                    yield short
                line, short = before + reader.line_num, None
                if len(row) < width:
                    short = (line, row + [""] * (width - len(row)))
                elif len(row) > width and "".join(row[width:]).strip():
                    raise InputError(f"{self.path}: line {line} has {len(row)} cells, but the header has {width}")
                else:
                    yield line, row
        except csv.Error as error:
            raise InputError(f"{self.path}: line {before + reader.line_num}: {error}") from None
        if short and not last:
            yield short


def _text(chunk: bytes) -> TextIO:
    return io.StringIO(chunk.decode(errors="replace"), newline="")


def _is_comment(row: Sequence[str]) -> bool:
    return not (_SPREADSHEET_ERROR.fullmatch(row[0].strip()) and "".join(row[1:]).strip())


class Block:
    """Some rows of a table, by column."""

    def __init__(self, table: Table, lines: Sequence[int], columns: Sequence[Sequence[str]]) -> None:
        self._table, self.lines, self._cells = table, lines, columns

    @cached_property
    def _columns(self) -> Sequence[Sequence[str]]:
        return self._cells

    def texts(self, column: int) -> list[str]:
        return [cell.strip() for cell in self._columns[column]]

    def decimal_mark(self) -> str | None:
        return self._table.decimal_mark(self._columns)

    def blank(self, row: int, columns: Sequence[int]) -> bool:
        return not any(self._columns[column][row].strip() for column in columns)

    def numbers(self, column: int) -> NDArray[np.float64]:
        """An empty cell is NaN."""
        cells, mark = self._columns[column], self.decimal_mark()
        if mark != ",":
            try:
                return np.array(cells, np.float64)
            except ValueError:
                pass
        return np.array([self._number(column, row, mark) for row in range(len(cells))])

    def flags(self, column: int) -> list[bool | None]:
        """True, yes, on or any number but zero. An empty cell is None."""
        cells = [cell.lower() for cell in self.texts(column)]
        known: dict[str, bool | None] = dict(FLAGS)
        for row, cell in enumerate(cells):
            if cell not in known:
                value = self._number(column, row, self.decimal_mark())
                known[cell] = None if np.isnan(value) else value != 0
        return [known[cell] for cell in cells]

    def seconds(self, column: int, unit_s: float = 1.0) -> NDArray[np.float64]:
        if self._holds_dates(column):
            return np.array(self.stamps(column), np.float64) / NS
        seconds = self.numbers(column) * unit_s
        for row in np.flatnonzero(~(np.abs(seconds) < MAX_TIME_S))[:1]:
            raise self._error(column, row, "is not a time in seconds")
        return seconds

    def stamps(self, column: int, unit_s: float = 1.0) -> list[int]:
        if self._holds_dates(column):
            return [self._date(column, row) for row in range(len(self.lines))]
        seconds = self.seconds(column, unit_s)
        whole = np.floor(seconds)
        # A float holds a Unix time only to the microsecond.
        fraction_ns = np.where(whole > 1e6, np.rint((seconds - whole) * 1e6) * 1e3, np.rint((seconds - whole) * NS))
        return (whole.astype(np.int64) * NS + fraction_ns.astype(np.int64)).tolist()

    def _holds_dates(self, column: int) -> bool:
        return ":" in self._columns[column][0]

    def _date(self, column: int, row: int) -> int:
        try:
            return parse_time(self._columns[column][row])
        except (ValueError, ArithmeticError):
            raise self._error(column, row, "is neither seconds nor an ISO date and time") from None

    def _number(self, column: int, row: int, mark: str | None) -> float:
        cell = self._columns[column][row].strip().replace("\N{MINUS SIGN}", "-")
        if cell.lower() in MISSING:
            return np.nan
        if mark is None and _THOUSANDS.fullmatch(cell) and "," in cell:
            raise self._error(column, row, "could have a decimal or a thousands comma; save it with decimal points")
        grouping = "." if mark == "," else ","
        if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{grouping}\s']\d{{3}})+([{mark or '.'}]\d*)?", cell):
            cell = re.sub(rf"[{grouping}\s']", "", cell)
        try:
            if grouping not in cell:
                return float(cell.replace(",", "."))
        except ValueError:
            pass
        raise self._error(column, row, f"is not a number with a decimal {'comma' if mark == ',' else 'point'}")

    def _error(self, column: int, row: int, cause: str) -> InputError:
        table, cell = self._table, self._columns[column][row][:40]
        return InputError(f"{table.path}: line {self.lines[row]}, column {table.header[column]}: {cell!r} {cause}")


class _PlainBlock(Block):
    """Its numbers are parsed already. Its cells are split only for text or for a message."""

    def __init__(self, table: Table, lines: range, numbers: Mapping[int, NDArray[np.float64]], chunk: bytes) -> None:
        super().__init__(table, lines, ())
        self._numbers, self._chunk = numbers, chunk

    @cached_property
    def _columns(self) -> Sequence[Sequence[str]]:
        rows = csv.reader(_text(self._chunk), delimiter=self._table._separator, skipinitialspace=True)
        return list(zip(*rows, strict=False))

    def numbers(self, column: int) -> NDArray[np.float64]:
        return self._numbers[column] if column in self._numbers else super().numbers(column)

    def _holds_dates(self, column: int) -> bool:
        return column not in self._numbers and super()._holds_dates(column)
