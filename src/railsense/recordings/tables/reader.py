"""CSV tables as people save them, read a block at a time."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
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
_NUMERIC = re.compile(r"[-+]?[\d.,]*[.,]\d+([eE][-+]?\d+)?")


def normal(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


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
                    best, self.header, self.separator, self.header_line = score, cells, separator, number + 1
        if best == (0, 0):
            raise InputError(f"{path}: no header row; expected columns such as {', '.join(list(expected)[:4])}")
        while self.header and not self.header[-1]:
            self.header.pop()

    def column(self, name: str) -> int | None:
        if self.header.count(normal(name)) > 1:
            raise InputError(f"{self.path}: two columns are named {name}")
        return self.header.index(normal(name)) if normal(name) in self.header else None

    def blocks(self) -> Iterator[Block]:
        with self._open() as file:
            for _ in range(self.header_line):
                file.readline()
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
                if (
                    whole
                    and not (last and self._ends_within_cell())
                    and (block := self._plain_block(chunk, line, columns))
                ):
                    yield block
                    line += len(block.lines)
                elif whole and b'"' not in chunk:
                    yield from self._blocks(as_text(chunk), line, last=last)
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
                if _NUMERIC.fullmatch(cell) and not THOUSANDS.fullmatch(cell):
                    mark = max(".,", key=cell.rfind)
                    if cell.count(mark) == 1:
                        self._decimal = mark
                        break
        return self._decimal

    def _open(self) -> TextIO:
        return self.path.open(encoding="utf-8-sig", errors="replace", newline="")

    def _plain_block(self, chunk: bytes, line: int, columns: Collection[int]) -> Block | None:
        if self._decimal is None:
            opening = csv.reader(as_text(chunk[: chunk.rfind(b"\n", 0, 20_000) + 1]), delimiter=self.separator)
            self.decimal_mark([[cell for row in opening if row and not row[0].startswith("#") for cell in row]])
        plain = self._decimal and plain_numbers(chunk, self.separator, self._decimal, len(self.header), columns)
        return PlainBlock(self, range(line + 1, line + 1 + plain.rows), plain, chunk) if plain else None

    def _blocks_to_end(self, file: TextIO, line: int) -> Iterator[Block]:
        size = max(self.path.stat().st_size, 1)
        for block in self._blocks(file, line):
            self.progress = file.buffer.tell() / size
            yield block

    def _blocks(self, file: TextIO, line: int, *, last: bool = True) -> Iterator[Block]:
        rows = self._rows(file, line, last)
        while block := list(islice(rows, BLOCK_ROWS)):
            lines, cells = zip(*block, strict=True)
            yield Block(self, lines, list(zip(*cells, strict=False)))

    def _rows(self, file: TextIO, before: int, last: bool) -> Iterator[tuple[int, list[str]]]:
        """`before` lines precede `file`, which is the table's end if `last`."""
        reader = csv.reader(file, delimiter=self.separator, skipinitialspace=True, strict=True)
        width, held, short = len(self.header), None, False
        try:
            for row in reader:
                if not "".join(row).strip() or (row[0].startswith("#") and _is_comment(row)):
                    continue
                if row[0][:1].isalpha() and [normal(cell) for cell in row[:width]] == self.header:
                    continue
                if held:  # held back, because the last line may be cut off
                    yield held
                line, short = before + reader.line_num, len(row) < width
                if len(row) > width and "".join(row[width:]).strip():
                    raise InputError(f"{self.path}: line {line} has {len(row)} cells, but the header has {width}")
                held = (line, row + [""] * (width - len(row)) if short else row)
        except csv.Error as error:
            raise InputError(f"{self.path}: line {before + reader.line_num}: {error}") from None
        if held and not (last and (short or self._ends_within_cell())):
            yield held

    def _ends_within_cell(self) -> bool:
        """Whether the file stops partway through a number, a flag or a date, going by the cell above."""
        with self.path.open("rb") as file:
            file.seek(max(self.path.stat().st_size - 4096, 0))
            lines = ["", *re.split(r"\r\n?|\n", file.read().decode(errors="replace").lower())]
        above, cell = (line.rpartition(self.separator)[2].strip() for line in lines[-2:])
        if above in FLAGS:
            return cell not in FLAGS and bool(cell) and any(flag.startswith(cell) for flag in FLAGS)
        if re.match(r"\d{4}-\d\d-\d\d.\d\d:", above):
            return 0 < len(cell) < min(len(above), len("2000-01-01t00:00:00"))
        return above[-1:].isdigit() and bool(re.fullmatch(r"[-+]?[\d.,]+e[-+]?|\+", cell))


def _is_comment(row: Sequence[str]) -> bool:
    return not (_SPREADSHEET_ERROR.fullmatch(row[0].strip()) and "".join(row[1:]).strip())
