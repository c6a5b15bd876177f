"""CSV tables as people save them, read a block at a time."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TextIO

from railsense.core.errors import InputError
from railsense.recordings.tables.cells import FLAGS, MISSING, THOUSANDS, Block, PlainBlock, as_text, parse_time
from railsense.recordings.tables.plain_rows import plain_numbers

__all__ = ["MISSING", "Block", "Table", "normal", "parse_time"]

BLOCK_ROWS = 4096
CHUNK_BYTES = 2_000_000
MAX_TITLE_LINES = 100
MAX_LINE_CHARS = 1_000_000
# #DIV/0!, #NAME?, #N/A and their translations; a row of hashes is a number too wide for its column.
_SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[A-ZÀ-Ý][\w/]*[!?]|#(N/[ABDV]|NV|###+)")
_NUMERIC = re.compile(r"[-+]?[\d.,\s']*[.,]\d+([eE][-+]?\d+)?")
_NUMBER_OR_TIME = re.compile(r"\s*[-+]?[.,]?\d[-+\d.,:eETZ ]*")


def normal(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


class Table:
    def __init__(self, path: Path, expected: Collection[str]) -> None:
        """The header is the line, and the separator the one, that show most of the `expected` column names."""
        self.path = path
        self.progress = 0.0
        self._decimal: str | None = None
        with self._open() as file:
            lines = [file.readline(MAX_LINE_CHARS) for _ in range(MAX_TITLE_LINES + 1)]
        if "\0" in lines[0]:
            raise InputError(f"{path}: not a UTF-8 text table; save it as CSV (UTF-8)")
        names, best = {normal(name) for name in expected}, (0, 0)
        for number, line in enumerate(lines):
            for separator in ",;\t|":
                cells = [normal(cell) for cell in next(csv.reader([line[:100_000]], delimiter=separator), [])]
                score = (len(names.intersection(cells)), len(cells) if number == 0 else 0)
                if score > best:
                    best, self.header, self.separator, self.header_line = score, cells, separator, number + 1
        if best == (0, 0):
            raise InputError(f"{path}: no header row; expected columns such as {', '.join(list(expected)[:4])}")
        while self.header and not self.header[-1]:
            self.header.pop()
        # Only these may settle the decimal mark: another column can hold anything, such as a version 2.1.
        self.numeric = {column for column, name in enumerate(self.header) if name in names}

    def column(self, name: str) -> int | None:
        if self.header.count(normal(name)) > 1:
            raise InputError(f"{self.path}: two columns are named {name}")
        if normal(name) not in self.header:
            return None
        self.numeric.add(column := self.header.index(normal(name)))
        return column

    def blocks(self) -> Iterator[Block]:
        with self._body() as file:
            yield from self._blocks_to_end(file, self.header_line)

    def number_blocks(self, columns: Collection[int]) -> Iterator[Block]:
        """The same rows as `blocks`, in larger blocks, and ten times as fast where these columns hold plain numbers."""
        with self.path.open(encoding="latin-1", newline="") as title:  # a character a byte
            start = sum(len(title.readline()) for _ in range(self.header_line))
        line, size = self.header_line, self.path.stat().st_size
        with self.path.open("rb") as file:
            file.seek(start)
            while chunk := file.read(CHUNK_BYTES) + file.readline(MAX_LINE_CHARS):
                last, self.progress = file.tell() >= size, file.tell() / size
                whole = last or chunk.endswith(b"\n")
                if whole and not (last and self._is_cut_off()) and (block := self._plain_block(chunk, line, columns)):
                    yield block
                    line += len(block.lines)
                elif whole and b'"' not in chunk:
                    yield from self._blocks(as_text(chunk), line, last=last)
                    line += len(chunk.splitlines())
                else:  # the chunk may end within a row
                    file.seek(-len(chunk), io.SEEK_CUR)
                    yield from self._blocks_to_end(io.TextIOWrapper(file, "utf-8", "replace", newline=""), line)
                    return

    def decimal_mark(self, cells: Sequence[str]) -> str | None:
        """Settled once, by the first number that reads only one way: among these cells, or if need be in the file."""
        if self._decimal is None:
            self._decimal = _mark(cells) or (self._mark_in_file if any(map(self.is_ambiguous, cells)) else None)
        return self._decimal

    def is_ambiguous(self, cell: str) -> bool:
        return ("," in cell or self.separator == ";") and bool(THOUSANDS.fullmatch(cell.strip()))

    @cached_property
    def _mark_in_file(self) -> str | None:
        with self._body() as file:
            return _mark(row[column] for _, row in self._rows(file, self.header_line, True) for column in self.numeric)

    @cached_property
    def _starts_with_numbers(self) -> bool:
        """Whether the first column mostly holds numbers or times, rather than names."""
        with self._body() as file:
            cells = (line.partition(self.separator)[0].strip('" \r\n\0') for line in file)
            sample = list(islice((cell for cell in cells if cell.lower() not in MISSING and cell[0] != "#"), 100))
        return bool(sample) and 2 * sum(bool(_NUMBER_OR_TIME.fullmatch(cell)) for cell in sample) >= len(sample)

    def _is_no_data(self, row: Sequence[str]) -> bool:
        """An empty row, a comment, or the header again."""
        if not "".join(row).strip() or (row[0].startswith("#") and self._is_comment(row)):
            return True
        return row[0][:1].isalpha() and [normal(cell) for cell in row[: len(self.header)]] == self.header

    def _is_comment(self, row: Sequence[str]) -> bool:
        """Of a row that starts with #, as a name such as #1 does too."""
        if _SPREADSHEET_ERROR.fullmatch(row[0].strip()):
            return not "".join(row[1:]).strip()
        has_number = any(re.match(r"\S{0,2} ?\d", cell) for cell in row[1:])  # also -0.5 and MP 7.25
        return not (row[0][1:].isdigit() and has_number) or self._starts_with_numbers

    def _body(self) -> TextIO:
        file = self._open()
        for _ in range(self.header_line):
            file.readline()
        return file

    def _open(self) -> TextIO:
        return self.path.open(encoding="utf-8-sig", errors="replace", newline="")

    def _plain_block(self, chunk: bytes, line: int, columns: Collection[int]) -> Block | None:
        if self._decimal is None:
            opening = csv.reader(as_text(chunk[: chunk.rfind(b"\n", 0, 20_000) + 1]), delimiter=self.separator)
            rows = (row for row in opening if len(row) >= len(self.header) and not row[0].startswith("#"))
            self._decimal = _mark(row[column] for row in rows for column in columns)
        mark = self._decimal or ("." if self.separator == "," else None)
        plain = mark and plain_numbers(chunk, self.separator, mark, len(self.header), columns)
        return PlainBlock(self, range(line + 1, line + 1 + plain.rows), plain, chunk) if plain else None

    def _blocks_to_end(self, file: TextIO, line: int) -> Iterator[Block]:
        size = max(self.path.stat().st_size, 1)
        for block in self._blocks(file, line):
            self.progress = file.buffer.tell() / size
            yield block

    def _blocks(self, file: TextIO, line: int, *, last: bool = True) -> Iterator[Block]:
        rows, width = self._rows(file, line, last), len(self.header)
        while True:
            lines, cells = [], []  # flat, as a list for each row would keep the garbage collector busy
            for number, row in islice(rows, BLOCK_ROWS):
                lines.append(number)
                cells += row
            if not lines:
                return
            yield Block(self, lines, [cells[column::width] for column in range(width)])

    def _rows(self, file: TextIO, before: int, last: bool) -> Iterator[tuple[int, list[str]]]:
        """Rows as wide as the header. `before` lines precede `file`, which is the table's end if `last`."""
        reader = csv.reader(file, delimiter=self.separator, skipinitialspace=True, strict=True)
        width, held, cells, line = len(self.header), None, 0, before
        try:
            for row in reader:
                line = before + reader.line_num
                if not (row and row[0][:1].isdigit()) and self._is_no_data(row):
                    continue
                if held:  # held back, because the last line may be cut off
                    yield held
                cells = len(row)
                if cells > width and "".join(row[width:]).strip():
                    raise InputError(f"{self.path}: line {line} has {cells} cells, but the header has {width}")
                held = (line, row if cells == width else row[:width] + [""] * (width - cells))
        except csv.Error as error:
            # A quote that opens on an earlier line than the last is a mistake, and has swallowed whole rows.
            only_last_line = last and before + reader.line_num == line + 1 and not file.read(1)
            if not (only_last_line and self._is_cut_off(unfinished="end of data" in str(error))):
                raise InputError(f"{self.path}: line {before + reader.line_num}: {error}") from None
            last = False  # the row that is held lies before the cut
        if held and last:
            words = cells < width and not _NUMBER_OR_TIME.fullmatch(held[1][0])
            footer = words and (self._starts_with_numbers or (cells == 1 and " " in held[1][0]))
            if footer or (held[0] == line and self._is_cut_off(unfinished=cells < width)):
                return
        if held:
            yield held

    def _is_cut_off(self, *, unfinished: bool = False) -> bool:
        """Whether the file stops within a line: one that is `unfinished`, or ends in the zeros that a power cut leaves,
        or ends partway through a number, a flag or a date, going by the cell above.
        """
        with self.path.open("rb") as file:
            file.seek(max(self.path.stat().st_size - 4096, 0))
            lines = ["", *re.split(r"\r\n?|\n", file.read().decode(errors="replace").lower())]
        if lines[-1] and (unfinished or lines[-1].endswith("\0")):
            return True
        above, cell = (line.rpartition(self.separator)[2].strip() for line in lines[-2:])
        if above in FLAGS:
            return cell not in FLAGS and bool(cell) and any(flag.startswith(cell) for flag in FLAGS)
        if re.match(r"\d{4}-\d\d-\d\d.\d\d:", above):
            return 0 < len(cell) < min(len(above), len("2000-01-01t00:00:00"))
        return above[-1:].isdigit() and bool(re.fullmatch(r"[-+]?[\d.,]+e[-+]?|\+", cell))


def _mark(cells: Iterable[str]) -> str | None:
    for cell in map(str.strip, cells):
        if _NUMERIC.fullmatch(cell) and not THOUSANDS.fullmatch(cell):
            mark = max(".,", key=cell.rfind)
            if cell.count(mark) == 1:
                return mark
    return None
