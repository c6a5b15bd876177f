"""From time to distance: readings become visits, each the mean over one short pass of one short piece of track."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import NS
from railsense.core.track import is_fix
from railsense.grease.calibration.model import Calibration
from railsense.grease.readings.counter import PulseCounter
from railsense.grease.readings.dropouts import DropoutWatch
from railsense.grease.readings.frozen import FrozenWatch
from railsense.recordings.grease_log import Rows

VISIT_M, VISIT_S = 0.5, 0.5
FIX_M, FIX_S = 4.0, 2.0  # fixes are thinned to one in each of these
INTENSITY_RANGE_V = (-5.0, 50.0)  # beyond it is a logger's mark for "no value", or another unit
LONGEST_GAP_S = 2  # between two counts, for the readings between them to be placed
LASER_RANGE_M = (0.025, 0.3)  # of the paper's standoff laser

# A unit's `intensity_v` and `standoff_m` are of the readings with a usable standoff, and `any_v` of all its readings.
VISIT = np.dtype(
    [("clock_s", "f8"), ("pulses", "f8"), ("any_v", "f4", 2), ("intensity_v", "f4", 2), ("standoff_m", "f4", 2)]
)
FIELDS = ("any_v", "intensity_v", "standoff_m")

Spans = list[tuple[float, float]]  # starts and ends, on the reducer's clock


class Fixes(NamedTuple):
    clock_s: Floats
    pulses: Floats
    latitude: Floats
    longitude: Floats


class Reducer:
    """Its clock counts seconds from the first reading, and runs on when the stamps jump back."""

    def __init__(self, metres_per_pulse: float, calibration: Calibration | None, dead_v: Sequence[float] = ()) -> None:
        """`dead_v` is for each unit, from `learn_dropouts`."""
        self.metres_per_pulse = metres_per_pulse
        self.standoff_range_m = calibration.standoff_m if calibration else LASER_RANGE_M
        self.dead_v = list(dead_v) or [calibration.dead_v if calibration else 0.0] * 2
        self._dropouts = () if calibration and calibration.offset_measured else (DropoutWatch(), DropoutWatch())
        self.counter, self._watches = PulseCounter(metres_per_pulse), (FrozenWatch(), FrozenWatch())
        self.start_ns = self.readings = self.uncounted = 0
        self.clock_s = self.pulses = self.travel_pulses = 0.0
        self.opening: Rows | None = None  # the first readings, to show in a message
        self._time_s = 0.0
        self._fix, self._fix_cell = np.full((2, 1), np.nan), np.nan

    def reduce(self, rows: Rows) -> tuple[Any, Floats]:
        """The visits, and the fresh fixes as the four rows of `Fixes`."""
        counted = np.abs(rows.pulses) < 2.0**64
        if not counted.all():
            self.uncounted += int((~counted).sum())
            rows = _between_counts(rows, counted)
        if not len(rows.time_s):
            return np.empty(0, VISIT), np.empty((4, 0))
        if not self.readings:
            self._time_s, self.start_ns = rows.time_s[0], round(rows.time_s[0] * NS)
            self.opening = Rows(*(each[..., :1000].copy() for each in rows))
        self.readings += len(rows.time_s)
        steps_s = np.maximum(np.diff(rows.time_s, prepend=self._time_s), 0)
        clock_s, pulses = self.clock_s + np.cumsum(steps_s), self.counter.travelled(rows.pulses, steps_s)
        cells = self._cells(clock_s, pulses, VISIT_S, VISIT_M)
        starts = np.flatnonzero(np.r_[True, cells[1:] != cells[:-1]])
        sizes = np.diff(starts, append=len(cells))
        visits = np.empty(len(starts), VISIT)
        visits["clock_s"], visits["pulses"] = clock_s[starts], np.add.reduceat(pulses, starts) / sizes
        travel_pulses = self.travel_pulses + np.abs(np.diff(visits["pulses"], prepend=self.pulses)).cumsum()
        travel_m = travel_pulses * self.metres_per_pulse
        for unit, (intensity_v, standoff_m) in enumerate(zip(rows.intensity_v, rows.standoff_m, strict=True)):
            read = (intensity_v > INTENSITY_RANGE_V[0]) & (intensity_v < INTENSITY_RANGE_V[1])
            read &= np.abs(intensity_v) > self.dead_v[unit]
            ranged = read & (standoff_m >= self.standoff_range_m[0]) & (standoff_m <= self.standoff_range_m[1])
            (visits["any_v"][:, unit],) = _means(read, starts, sizes, intensity_v)
            visits["intensity_v"][:, unit], visits["standoff_m"][:, unit] = _means(
                ranged, starts, sizes, intensity_v, standoff_m
            )
            self._watches[unit].add(visits["clock_s"], travel_m, visits["any_v"][:, unit])
            if self._dropouts:
                self._dropouts[unit].add(travel_m, visits["any_v"][:, unit])
        self._time_s, self.clock_s = rows.time_s[-1], clock_s[-1]
        self.pulses, self.travel_pulses = pulses[-1], travel_pulses[-1]
        return visits, self._fresh_fixes(rows.fixes, clock_s, pulses)

    def learn_dropouts(self) -> list[int]:
        """The units that are now seen to drop out. From here on, their readings near zero are left out."""
        found = {unit: watch.dead_v() for unit, watch in enumerate(self._dropouts) if not self.dead_v[unit]}
        self.dead_v = [found.get(unit, dead_v) for unit, dead_v in enumerate(self.dead_v)]
        return [unit for unit, dead_v in found.items() if dead_v]

    def frozen(self) -> list[Spans]:
        """For each unit, when it was stuck."""
        pairs = zip(self._watches, self._watches[::-1], strict=True)
        return [[(flat.start_s, flat.end_s) for flat in watch.frozen(other)] for watch, other in pairs]

    def _cells(self, clock_s: Floats, pulses: Floats, cell_s: float, cell_m: float) -> Floats:
        """A number that changes with each new cell of track or of time. With an irrational weight, no two cancel."""
        return np.floor(pulses * (self.metres_per_pulse / cell_m)) + 0.5**0.5 * np.floor(clock_s / cell_s)

    def _fresh_fixes(self, fixes: Floats, clock_s: Floats, pulses: Floats) -> Floats:
        """A logger repeats a fix until the next one comes, and only the first is where the cart was."""
        latitude, longitude = fixes
        fresh = (latitude != np.r_[self._fix[0], latitude[:-1]]) | (longitude != np.r_[self._fix[1], longitude[:-1]])
        self._fix = fixes[:, -1:].copy()
        rows = np.flatnonzero(fresh & (latitude == latitude))
        rows = rows[is_fix(latitude[rows], longitude[rows])]
        cells = self._cells(clock_s[rows], pulses[rows], FIX_S, FIX_M)
        rows = rows[np.diff(cells, prepend=self._fix_cell) != 0]
        self._fix_cell = cells[-1] if len(cells) else self._fix_cell
        return np.array([clock_s[rows], pulses[rows], latitude[rows], longitude[rows]])


def leave_out(visits: Any, by_unit: list[Spans]) -> None:
    for unit, spans in enumerate(by_unit):
        for start_s, end_s in spans:
            first = np.searchsorted(visits["clock_s"], start_s)
            last = np.searchsorted(visits["clock_s"], end_s, "right")
            for name in FIELDS:
                visits[name][first:last, unit] = np.nan


def _means(used: Any, starts: Any, sizes: Any, *channels: Floats) -> list[Floats]:
    """NaN for a visit in which most readings are not used."""
    if used.all():
        return [np.add.reduceat(channel, starts) / sizes for channel in channels]
    counts = np.add.reduceat(used, starts, dtype=np.int32)
    counts = np.where(3 * counts >= sizes, counts, np.nan)
    return [np.add.reduceat(np.where(used, channel, 0), starts) / counts for channel in channels]


def _between_counts(rows: Rows, counted: Any) -> Rows:
    """A reading between two counts a moment apart is placed by time. Others without a count are dropped."""
    known = np.flatnonzero(counted)
    if len(known) > 1:
        after = np.searchsorted(known, np.arange(len(counted))).clip(1, len(known) - 1)
        first, last = known[after - 1], known[after]
        span_s, step = rows.time_s[last] - rows.time_s[first], rows.pulses[last] - rows.pulses[first]
        share = (rows.time_s - rows.time_s[first]) / np.maximum(span_s, 1e-9)
        usual = np.median(np.abs(step))
        near = ~counted & (share >= 0) & (share <= 1) & (span_s <= LONGEST_GAP_S) & (np.abs(step) <= 10 * usual + 100)
        rows = rows._replace(pulses=np.where(near, rows.pulses[first] + share * step, rows.pulses))
        counted = counted | near
    return Rows(*(each[..., counted] for each in rows))
