"""What changed between two folders of result tables, by field and tolerance."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from railsense.core.errors import InputError, suggest
from railsense.pipeline.outputs import every_table
from railsense.recordings.tables.reader import Table

# Above what another processor or library version changes, and under what would matter to a user.
TOLERANCES = {
    **dict.fromkeys(("mu", "mu_before", "mu_max", "mu_max_low", "mu_max_high", "creep_m_s"), 0.002),
    **dict.fromkeys(("confidence", "score", "utilisation", "peak_creep_m_s", "speed_m_s"), 0.02),
    **dict.fromkeys(("latitude", "longitude"), 2e-6),
    "time_s": 1e-6,
    "distance_m": 0.1,
    "max_effort_n": 500.0,
    "thickness_um": 0.5,
}
OTHER_NUMBERS = 0.001  # relative
MAX_UNPAIRED = 20_000  # a row whose partner is further away than this counts as missing

Row = dict[str, Any]


class Change(NamedTuple):
    rows: int
    size: float  # of the largest
    example: str


def _rows(table: Table, columns: Sequence[str]) -> Iterator[Row]:
    for block in table.blocks():
        cells: list[Sequence[Any]] = []
        for column in map(table.header.index, columns):
            try:
                cells.append(block.numbers(column).tolist())
            except InputError:  # a column of text
                cells.append([_value(text) for text in block.texts(column)])
        yield from (dict(zip(columns, values, strict=True)) for values in zip(*cells, strict=True))


def _value(text: str) -> Any:
    """As `Block.numbers` would give it, had the whole block been numbers. A spreadsheet writes TRUE."""
    try:
        return float(text or "nan")
    except ValueError:
        return text.lower() if text.lower() in ("true", "false") else text


def _show(value: Any) -> str:
    return value if isinstance(value, str) else "empty" if math.isnan(value) else f"{value:.15g}"


def _pairs(old: Iterator[Row], new: Iterator[Row], keys: Sequence[str]) -> Iterator[tuple[Any, Any]]:
    """Rows with the same key, in bounded memory. A row that has no partner comes with None."""
    waiting: tuple[dict[Any, Row], dict[Any, Row]] = ({}, {})
    for rows in zip_longest(old, new):
        for side, row in enumerate(rows):
            if row is None:
                continue
            key = tuple(_show(row[name]) for name in keys)
            mine, done = waiting[side], []
            if key in waiting[1 - side]:
                done = [row, waiting[1 - side].pop(key)]
            else:
                if key in mine or len(mine) >= MAX_UNPAIRED:
                    done = [mine.pop(key if key in mine else next(iter(mine))), None]
                mine[key] = row
            if done:
                yield done[side], done[1 - side]
    yield from ((row, None) for row in waiting[0].values())
    yield from ((None, row) for row in waiting[1].values())


def _excess(old: Any, new: Any, tolerance: float | None) -> float:
    """How far two cells are apart; 0 within the tolerance."""
    if old == new or (old != old and new != new):
        return 0.0
    if isinstance(old, str) or isinstance(new, str) or not math.isfinite(old - new):
        return math.inf
    allowed = OTHER_NUMBERS * abs(old) if tolerance is None else tolerance
    return abs(old - new) if abs(old - new) > allowed * (1 + 1e-9) else 0.0


def compare_table(expected: Path, actual: Path, keys: Sequence[str], tolerances: Mapping[str, float]) -> Iterator[str]:
    """A line for each field that changed. Columns that `expected` lacks are not compared."""
    new = Table(actual, keys)
    old = Table(expected, new.header)
    yield from (f"{name}: the column is gone" for name in old.header if name not in new.header)
    keys = [name for name in keys if name in old.header]
    columns = [name for name in new.header if name in old.header]
    changes: dict[str, Change] = {}

    def note(field: str, size: float, row: Row, detail: str = "") -> None:
        count, largest, example = changes.get(field, (0, 0.0, ""))
        if size > largest:
            example = ", ".join(f"{name} {_show(row[name])}" for name in keys) + detail
        changes[field] = Change(count + 1, max(size, largest), example)

    for was, now in _pairs(_rows(old, columns), _rows(new, columns), keys):
        if was is None or now is None:
            note("new rows" if was is None else "missing rows", math.inf, was or now)
            continue
        for name in columns:
            if size := _excess(was[name], now[name], tolerances.get(name)):
                note(name, size, was, f": {_show(was[name])} -> {_show(now[name])}")
    for field, (count, size, example) in changes.items():
        allowed = f"{tolerances[field]:g}" if field in tolerances else f"{OTHER_NUMBERS:.1%}"
        by = f", by up to {size:.4g} (tolerance {allowed})" if math.isfinite(size) else ""
        yield f"{field}: {count:,} {'changed' if field in columns else 'in all'}{by}; at {example}"


class Comparison:
    """Made before the replay, so that a wrong folder or tolerance is refused at once."""

    def __init__(self, expected: Path, output: Path, tolerances: Sequence[str]) -> None:
        """`tolerances` are FIELD=SIZE."""
        self._expected, self._output, self._tolerances = expected, output, dict(TOLERANCES)
        self._keys = keys = {table.file_name: table.keys for table in every_table()}
        self.tables = [name for name in keys if (expected / name).is_file()]
        if not self.tables:
            raise InputError(f"{expected}: nothing to compare with; it has none of {', '.join(keys)}")
        if output.exists() and output.samefile(expected):
            raise InputError(f"{expected}: the results would overwrite the tables to compare with; choose another -o")
        headers = {name: Table(expected / name, keys[name]).header for name in self.tables}
        fields = {*TOLERANCES, *(field for header in headers.values() for field in header)}
        for field, _, text in (each.partition("=") for each in tolerances):
            if field not in fields:
                raise InputError(f"--tolerance {field}: no such field; {suggest(field, fields)}")
            if {field in keys[name] for name, header in headers.items() if field in header} == {True}:
                raise InputError(f"--tolerance {field}: rows are paired by this field, so it must match exactly")
            if isinstance(size := _value(text), str) or not size >= 0:
                raise InputError(f"--tolerance {field}={text}: expected a number, 0 or more")
            self._tolerances[field] = size

    def differences(self, written: Collection[str]) -> Iterator[str]:
        """`written` names the tables of this replay: the output folder may hold others."""
        for name in self.tables:
            if name in written:
                lines = compare_table(self._expected / name, self._output / name, self._keys[name], self._tolerances)
                yield from (f"{name}: {line}" for line in lines)
            else:
                yield f"{name}: the replay gave no such table"
