"""What the cells of a table mean: numbers, flags and times, a block of rows at a time."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, TextIO

import numpy as np
from numpy.typing import NDArray

from railsense.core.errors import InputError
from railsense.core.samples import NS
from railsense.recordings.tables.plain_rows import Plain

if TYPE_CHECKING:
    from railsense.recordings.tables.reader import Table

MAX_TIME_S = 9e9
MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}
FLAGS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 reads either way


def parse_time(text: str) -> int:
    """Seconds, or an ISO date and time (UTC unless it says otherwise), as nanoseconds."""
    if ":" not in text:
        return int(Decimal(text) * NS)
    moment = datetime.fromisoformat(text.strip())
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return int(moment.replace(microsecond=0).timestamp()) * NS + moment.microsecond * 1000


def as_text(chunk: bytes) -> TextIO:
    return io.StringIO(chunk.decode(errors="replace"), newline="")


class Block:
    """Some rows of a table, by column."""

    def __init__(self, table: "Table", lines: Sequence[int], columns: Sequence[Sequence[str]]) -> None:
        self._table, self.lines, self._cells = table, lines, columns

    @cached_property
    def _columns(self) -> Sequence[Sequence[str]]:
        return self._cells

    def texts(self, column: int) -> list[str]:
        self._table.numeric.discard(column)  # a name such as 1.2 says nothing of the decimal mark
        return [cell.strip() for cell in self._columns[column]]

    def decimal_mark(self, column: int) -> str | None:
        return self._table.decimal_mark(self._columns[column])

    def blank(self, row: int, columns: Sequence[int]) -> bool:
        return not any(self._columns[column][row].strip() for column in columns)

    def numbers(self, column: int) -> NDArray[np.float64]:
        """An empty cell is NaN."""
        cells, mark = self._columns[column], self.decimal_mark(column)
        if mark == "." or not (mark or any(map(self._table.is_ambiguous, cells))):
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
                value = self._number(column, row, self.decimal_mark(column))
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
        if mark is None and self._table.is_ambiguous(cell):
            sign = "comma" if "," in cell else "point"
            fix = "save it without thousands marks, or give a decimal one more digit"
            raise self._error(column, row, f"could have a decimal or a thousands {sign}; {fix}")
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
        if (
            self.lines[row] == table.header_line + 1
            and cell.lower() not in MISSING
            and not re.search(r"\d|nan|inf", cell.lower())
        ):
            cause += "; if this is a row of units, delete it and give them with --column"
        return InputError(f"{table.path}: line {self.lines[row]}, column {table.header[column]}: {cell!r} {cause}")


class PlainBlock(Block):
    """Its numbers are parsed already. Its cells are split only for text or for a message."""

    def __init__(self, table: "Table", lines: range, plain: Plain, chunk: bytes) -> None:
        super().__init__(table, lines, ())
        self._numbers, self._seconds, self._chunk = plain.numbers, plain.seconds, chunk

    @cached_property
    def _columns(self) -> Sequence[Sequence[str]]:
        rows = csv.reader(as_text(self._chunk), delimiter=self._table.separator, skipinitialspace=True)
        return list(zip(*rows, strict=False))

    def numbers(self, column: int) -> NDArray[np.float64]:
        return self._numbers[column] if column in self._numbers else super().numbers(column)

    def seconds(self, column: int, unit_s: float = 1.0) -> NDArray[np.float64]:
        return self._seconds[column] if column in self._seconds else super().seconds(column, unit_s)

    def _holds_dates(self, column: int) -> bool:
        return column not in self._numbers and super()._holds_dates(column)
