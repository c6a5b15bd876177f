"""The two small tables of a grease survey: the lab's calibration points, and the line's applicators."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.core.errors import InputError
from railsense.core.samples.grease import RAILS
from railsense.recordings.grease_log import grease_columns, values
from railsense.recordings.tables.columns import LENGTH, Columns, Found
from railsense.recordings.tables.reader import Block, normal

MAX_ROWS = 10_000
MAX_CHAINAGE_M = 1e7
_PRINTED = {  # the headings of the paper's Table 1
    "standoff_m": dict.fromkeys(("Lateral Distance \u2018d\u2019 (in)", "Lateral Distance 'd' (in)"), LENGTH["in"]),
    "intensity_v": {"Intensity Voltage (V)": 1.0},
    "thickness_um": {"Thickness (um)": 1.0, "Thickness (\N{MICRO SIGN}m)": 1.0},
}
_CHAINAGES = {"chainage_m": 1.0, "distance_m": 1.0, "position_m": 1.0, "chainage_km": 1e3, "km": 1e3}
_CHAINAGES |= dict.fromkeys(("chainage_mi", "milepost", "mp"), LENGTH["mi"])
_POSITION = {"latitude": "lat", "longitude": "lon"}
_NAMES = ("name", "applicator", "id")


class LabTable(NamedTuple):
    standoff_m: NDArray[np.float64]
    intensity_v: NDArray[np.float64]
    thickness_um: NDArray[np.float64]

    def rows(self, which: NDArray[np.bool_]) -> "LabTable":
        return LabTable(*(column[which] for column in self))


class Listed(NamedTuple):
    name: str
    chainage_m: float  # NaN where only its position is given
    latitude: float = np.nan
    longitude: float = np.nan
    rails: tuple[int, ...] = (0, 1)
    rails_known: bool = False  # false: it may serve either, or both


def parse_chainage(text: str, units: str) -> float:
    """12.5km, 12500m, 12+500, 7.25mi or MP7.25 as metres. A bare number is in `units`."""
    spelt = text.strip().lower()
    if match := re.fullmatch(r"(?:km\s*)?(\d+)\+(\d{3}(?:\.\d*)?)", spelt):
        metres = 1000 * float(match[1]) + float(match[2])
    elif match := re.fullmatch(r"(mp|km)?\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*(km|mi|m|ft)?", spelt):
        metres = float(match[2]) * LENGTH[match[3] or {"mp": "mi", "km": "km", None: units}[match[1]]]
    else:
        raise InputError(f"{text[:40]!r} is not a chainage such as 12.5km, 12500m, 12+500 or MP7.25")
    if abs(metres) >= MAX_CHAINAGE_M:
        raise InputError(f"{text[:40]!r} is beyond any railway; a bare number is in {units}, and metres end in m")
    return metres


def place_name(chainage_m: float, units: str) -> str:
    return f"{'km' if units == 'km' else 'MP'} {chainage_m / LENGTH[units]:.3f}" if np.isfinite(chainage_m) else ""


def read_lab(path: Path, mapping: Mapping[str, str], notes: list[str]) -> LabTable:
    names = {ours: {ours: 1.0} | {normal(name): f for name, f in printed.items()} for ours, printed in _PRINTED.items()}
    names["standoff_m"]["standoff_in"] = LENGTH["in"]
    columns = grease_columns(path, mapping, [name for each in names.values() for name in each])
    found = [columns.required(**each) for each in names.values()]
    parts = [np.array([block.lines, *(values(block, each) for each in found)]) for block in _blocks(columns)]
    lines, *read = np.concatenate(parts, axis=1)
    lab = LabTable(*read)
    sound = np.isfinite(read).all(axis=0) & (lab.standoff_m > 0) & (lab.thickness_um >= 0)
    if not sound.any():
        raise InputError(f"{path}: no row has a positive standoff, an intensity and a thickness")
    if not sound.all():
        listed = ", ".join(f"{line:.0f}" for line in lines[~sound][:10])
        notes.append(
            f"left out for a missing or impossible value: line {listed}{' and more' * int((~sound).sum() > 10)}"
        )
    lab = lab.rows(sound)
    for name, column, low, high in (
        ("standoff_m", lab.standoff_m, 1e-3, 2),
        ("intensity_v", np.abs(lab.intensity_v), 0, 1e4),
        ("thickness_um", lab.thickness_um[lab.thickness_um > 0], 0.1, 1e5),
    ):
        for value in column[(column < low) | (column > high)][:1]:
            raise InputError(f"{path}: {name} cannot be {value:g}; give its unit with --column {name}=THEIRS:UNIT")
    return lab


def read_applicators(path: Path, mapping: Mapping[str, str], units: str) -> list[Listed]:
    columns = grease_columns(path, mapping, [*_CHAINAGES, *_NAMES, "chainage", "side"])
    position = [_coordinate(columns, ours, mapping.get(ours, ours), short) for ours, short in _POSITION.items()]
    chainage, written = columns.first(**_CHAINAGES), columns.find("chainage")
    if not (chainage or written or all(position)):
        raise columns.missing("chainage_m")
    text_columns = (columns.first(**dict.fromkeys(_NAMES, 1)), columns.first(rail=1, side=1), written)
    listed: list[Listed] = []
    for block in _blocks(columns):
        texts = (block.texts(each.columns[0]) if each else [""] * len(block.lines) for each in text_columns)
        numbers = (values(block, each).tolist() for each in (chainage, *position))
        for line, name, rail, place, chainage_m, latitude, longitude in zip(block.lines, *texts, *numbers, strict=True):
            if name.lower() in ("total", "sum"):  # a spreadsheet's last row
                continue
            try:
                if np.isnan(chainage_m) and written and place:
                    mark = block.decimal_mark(written.columns[0])
                    metres = place.removesuffix("m")
                    grouped = metres != place and columns.table.is_ambiguous(metres)
                    if grouped and mark == ",":
                        place = place.replace(".", "")
                    elif grouped and mark is None:
                        raise InputError(f"{place!r} could have a decimal or a thousands mark; write it without one")
                    chainage_m = parse_chainage(place.replace(",", ".") if mark == "," else place, units)
                if not (abs(chainage_m) < MAX_CHAINAGE_M or (abs(latitude) <= 90 and abs(longitude) <= 360)):
                    raise InputError("neither a chainage nor a position")
                label = name or f"#{len(listed) + 1}"
                listed.append(Listed(label, chainage_m, latitude, longitude, _rails(rail), bool(rail)))
            except InputError as error:
                raise InputError(f"{path}: line {line}: {error}") from None
    return listed


def _coordinate(columns: Columns, *names: str) -> Found | None:
    """A mapping may be meant for the log, so this table need not have the column that it names."""
    found = (columns.table.column(name) for name in names)
    return next((Found([column], 1.0) for column in found if column is not None), None)


def _rails(text: str) -> tuple[int, ...]:
    for rail, name in enumerate(RAILS):
        if text.lower() in (name, name[0]):
            return (rail,)
    if text.lower() in ("", "both", "b"):
        return (0, 1)
    raise InputError(f"rail {text[:40]!r} is none of left, right and both")


def _blocks(columns: Columns) -> Iterator[Block]:
    count = 0
    for block in columns.table.blocks():
        if (count := count + len(block.lines)) > MAX_ROWS:
            raise InputError(f"{columns.table.path}: more than the limit of {MAX_ROWS:,} rows")
        yield block
    if not count:
        raise InputError(f"{columns.table.path}: no rows under the header")
