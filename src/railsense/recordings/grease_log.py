"""A grease survey's readings, from a table or from messages, as blocks of arrays."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.core.errors import InputError
from railsense.core.samples import NS, GnssFix
from railsense.core.samples.grease import RAILS, GreaseReadings
from railsense.recordings.tables import columns as unit
from railsense.recordings.tables.cells import MAX_TIME_S, Block
from railsense.recordings.tables.columns import Columns, Found, Units

BLOCK_READINGS = 20_000
MAX_BATCH = 100_000
MAX_FIX_AGE_S = 1.0
RECENT_BATCHES = 16  # few, so that a bag played in a loop is no repeat

# One table for the log, the lab table and the applicator list, so that one config can name the columns of all three.
UNITS: Mapping[str, Units] = {
    "time_s": unit.TIME,
    **dict.fromkeys(("left_intensity_v", "right_intensity_v", "intensity_v"), unit.VOLTAGE),
    **dict.fromkeys(("left_standoff_m", "right_standoff_m", "standoff_m", "chainage_m"), unit.LENGTH),
    "standoff_in": unit.scaled(unit.LENGTH, 1 / unit.LENGTH["in"]),
    "thickness_um": unit.scaled(unit.LENGTH, 1e6),
    **dict.fromkeys(("tach_pulses", "latitude", "longitude", "name", "rail"), unit.PLAIN),
}


class Rows(NamedTuple):
    time_s: NDArray[np.float64]
    pulses: NDArray[np.float64]
    intensity_v: NDArray[np.float64]  # a row a unit, the cart's left first
    standoff_m: NDArray[np.float64]
    fixes: NDArray[np.float64]  # latitudes, then longitudes; NaN in rows with none


def grease_columns(path: Path, mapping: Mapping[str, str], others: Iterable[str] = ()) -> Columns:
    """`others` are further names that the table's columns may have."""
    columns = Columns(path, {**dict.fromkeys(others, unit.PLAIN), **UNITS}, mapping)
    columns.refuse_unknown()
    return columns


def values(block: Block, found: Found | None) -> NDArray[np.float64]:
    if not found:
        return np.full(len(block.lines), np.nan)
    numbers = block.numbers(found.columns[0])
    return numbers if found.factor == 1 else numbers * found.factor


class GreaseLog:
    sensor = ""  # a table does not say, so it never gets the simulated sensor's calibration
    faults: Sequence[str] = ()

    def __init__(self, path: Path, mapping: Mapping[str, str]) -> None:
        columns = grease_columns(path, mapping)
        self.path, self._table = path, columns.table
        self._time, self._pulses = columns.required(time_s=1), columns.required(tach_pulses=1)
        self._pairs = [[columns.find(f"{rail}_{name}") for rail in RAILS] for name in ("intensity_v", "standoff_m")]
        if not any(self._pairs[0]):
            raise columns.missing("left_intensity_v")
        self._pairs.append([columns.find("latitude"), columns.find("longitude")])

    @property
    def progress(self) -> float:
        return self._table.progress

    def __iter__(self) -> Iterator[Rows]:
        return _in_even_blocks(self._rows())

    def _rows(self) -> Iterator[Rows]:
        found = [self._time, self._pulses, *(each for pair in self._pairs for each in pair if each)]
        for block in self._table.number_blocks({each.columns[0] for each in found}):
            time_s = block.seconds(self._time.columns[0], self._time.factor)
            steps = np.diff(time_s[:1000])
            if (steps < 0).sum() > 5 + (steps > 0).sum():
                raise InputError(f"{self.path}: time runs backwards; sort the rows by time, oldest first")
            intensity_v, standoff_m, fixes = (np.array([values(block, each) for each in pair]) for pair in self._pairs)
            yield Rows(time_s, values(block, self._pulses), intensity_v, standoff_m, fixes)


def _in_even_blocks(blocks: Iterable[Rows]) -> Iterator[Rows]:
    """A survey's averages end with each block, so where blocks end must not depend on how the file is written."""
    parts: list[Rows] = []
    room = BLOCK_READINGS
    for rows in blocks:
        while len(rows.time_s) >= room:
            yield _joined([*parts, Rows(*(each[..., :room] for each in rows))])
            rows, parts, room = Rows(*(each[..., room:] for each in rows)), [], BLOCK_READINGS
        if len(rows.time_s):
            parts.append(rows)
            room -= len(rows.time_s)
    if parts:
        yield _joined(parts)


def _joined(parts: Sequence[Rows]) -> Rows:
    return parts[0] if len(parts) == 1 else Rows(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))


class RecentBatches:
    """A batch that comes twice, as through two bridges, would take the count back and forth."""

    def __init__(self) -> None:
        self._seen: deque[tuple[int, int, int]] = deque(maxlen=RECENT_BATCHES)

    def is_new(self, batch: GreaseReadings) -> bool:
        if new := (key := (batch.stamp_ns, batch.tach_pulses[0], batch.tach_pulses[-1])) not in self._seen:
            self._seen.append(key)
        return new


def is_whole(batch: GreaseReadings) -> bool:
    lengths = {len(channel) for channel in batch[2:7]}
    return len(lengths) == 1 and 0 < lengths.pop() <= MAX_BATCH and 0 <= batch.period_s <= 60


def rows_of(batches: Sequence[GreaseReadings], fixes: Sequence[GnssFix]) -> Rows:
    """Whole batches. A fix goes to the first reading that is not older, if that is near enough in time."""
    counts = np.array([len(batch.tach_pulses) for batch in batches])
    ends_s, periods_s = np.repeat([(batch.stamp_ns / NS, batch.period_s) for batch in batches], counts, axis=0).T
    time_s = ends_s - periods_s * (np.repeat(counts.cumsum(), counts) - np.arange(1, len(ends_s) + 1))
    channels = np.concatenate([np.array(batch[2:7], float) for batch in batches], axis=1)
    places = np.full((2, len(time_s)), math.nan)
    if fixes:
        stamps_ns, latitude, longitude = np.array(fixes, float).T
        rows = np.minimum(np.searchsorted(time_s, stamps_ns / NS - 1e-6), len(time_s) - 1)
        near = np.abs(time_s[rows] - stamps_ns / NS) <= MAX_FIX_AGE_S
        places[:, rows[near]] = latitude[near], longitude[near]
    return Rows(time_s.clip(-MAX_TIME_S, MAX_TIME_S), channels[0], channels[1::2], channels[2::2], places)


class GreaseBag:
    def __init__(self, path: Path, names: Mapping[str, str]) -> None:
        from railsense.messages.topics import GNSS, READINGS
        from railsense.recordings.bags import BagReader  # a log needs none of rosbags' start-up time

        self.path, self.progress = path, 0.0
        self.faults: list[str] = []
        self._open = lambda: BagReader(path, names, lambda _: None)
        with self._open() as bag:
            self._topics = {topic: name for topic in (READINGS, GNSS) if (name := bag.find(topic))}
            if READINGS not in self._topics:
                raise InputError(f"{path}: no {READINGS.name} ({READINGS.message}); the bag has {bag.contents()}")
            self.sensor = next((batch.sensor for _, batch in bag.read({READINGS: self._topics[READINGS]})), "")

    def __iter__(self) -> Iterator[Rows]:
        batches: list[GreaseReadings] = []
        fixes: list[GnssFix] = []
        count = malformed = 0
        recent = RecentBatches()
        with self._open() as bag:
            for _, sample in bag.read(self._topics):
                if type(sample) is GnssFix:
                    fixes.append(sample)
                    del fixes[:-BLOCK_READINGS]
                elif sample.sensor != self.sensor:
                    raise InputError(f"{self.path}: holds readings of two sensors, and no calibration fits both")
                elif not is_whole(sample):
                    malformed += 1
                elif recent.is_new(sample):
                    batches.append(sample)
                    if (count := count + len(sample.tach_pulses)) >= BLOCK_READINGS:
                        self.progress = bag.progress
                        yield rows_of(batches, fixes)
                        batches, fixes, count = [], [], 0
            ragged = f"{malformed:,} messages are left out: their arrays are empty or differ in length"
            self.faults = list(filter(None, (bag.loss(), ragged * bool(malformed))))
        if batches:
            yield rows_of(batches, fixes)
