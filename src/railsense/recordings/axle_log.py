"""An axle log as the samples that the vehicle would have published."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from railsense.core.config import Config
from railsense.core.config.vehicle import MAX_AXLES
from railsense.core.errors import InputError
from railsense.core.names import natural
from railsense.core.samples import (
    NS,
    UNDER_WHEEL,
    AxleSample,
    GnssFix,
    SimTruth,
    SpeedSample,
    SurfaceCondition,
    VehicleStatus,
)
from railsense.recordings.log_units import UnitCheck
from railsense.recordings.tables import columns as unit
from railsense.recordings.tables.columns import Columns, Found, scaled
from railsense.recordings.tables.reader import Block

OPTIONAL = ("axle", "latitude", "longitude", "friction_brake", "sanding", "surface", "true_mu", "true_mu_max")


class Row(NamedTuple):
    """Where no axles need joining, rows stay plain tuples in this order, which is quicker."""

    stamp_ns: int
    axle: int
    wheels: list[float] | None  # None in a row for other signals
    torques: list[float]
    speed_m_s: float
    braked: bool | None
    sanding: bool | None
    latitude: float
    longitude: float
    surface: str
    truth: tuple[list[float], list[float]] | None  # mu and mu_max


def _first_number(values: Iterable[float]) -> float:
    return next((value for value in values if not math.isnan(value)), math.nan)


def _row_lists(matrix: Any) -> Iterator[list[float]]:
    """Made as they are used, so that they are gone before the garbage collector looks at them."""
    return map(list, zip(*matrix.T.tolist(), strict=True))


def _any_on(flags: Sequence[bool | None]) -> bool | None:
    return True if True in flags else False if False in flags else None


class AxleLog:
    def __init__(self, path: Path, config: Config, *, with_truth: bool = False) -> None:
        """`with_truth` also yields the `true_*` columns, which are for reports and scores alone."""
        self.path, self._vehicle = path, config.vehicle
        radius_m, gear = config.vehicle.wheel_radius_m, config.vehicle.gear_ratio
        units = {
            "time_s": unit.TIME,
            "wheel_speed_rad_s": {**unit.ROTATION, **scaled(unit.SPEED, 1 / radius_m)},
            "vehicle_speed_m_s": unit.SPEED,
            "axle_torque_nm": {**unit.TORQUE, **scaled(unit.FORCE, radius_m)},
            "motor_speed_rad_s": unit.ROTATION,
            "motor_torque_nm": unit.TORQUE,
            "tractive_effort_n": unit.FORCE,
        } | dict.fromkeys(OPTIONAL, unit.PLAIN)
        self._columns = Columns(path, units, config.columns)
        self._columns.refuse_unknown()
        self._table = self._columns.table
        self._time = self._columns.required(time_s=1)
        self._wheels = self._columns.required(wheel_speed_rad_s=1, motor_speed_rad_s=1 / gear)
        self._torques = self._columns.required(axle_torque_nm=1, motor_torque_nm=gear, tractive_effort_n=radius_m)
        self._optional = {name: self._columns.find(name) for name in ("vehicle_speed_m_s", *OPTIONAL)}
        if not with_truth:
            self._optional |= {"true_mu": None, "true_mu_max": None}
        wheels, torques = len(self._wheels.columns), len(self._torques.columns)
        if wheels != torques:
            raise InputError(f"{path}: {wheels} columns of wheel speed, but {torques} of torque; each axle needs both")
        if self._wheels.axles and self._torques.axles and self._wheels.axles != self._torques.axles:
            raise InputError(f"{path}: wheel speeds of axles {self._wheels.axles}, torques of {self._torques.axles}")
        self._by_row = wheels == 1 and self._optional["axle"] is not None
        self._interleaved = True
        self.axle_names = self._survey_axles() if self._by_row else [str(index) for index in range(wheels)]
        if len(self.axle_names) > MAX_AXLES:
            raise InputError(f"{path}: more than the limit of {MAX_AXLES} axles")
        has_gnss = self._optional["latitude"] and self._optional["longitude"]
        if not (self._optional["vehicle_speed_m_s"] or has_gnss or len(self.axle_names) > 1):
            raise self._columns.missing("vehicle_speed_m_s")

    @property
    def progress(self) -> float:
        return self._table.progress

    def __iter__(self) -> Iterator[Any]:
        """Samples in stamp order; at one stamp, the axle sample is last."""
        if self._interleaved:
            rows = self._rows(None)
        else:
            rows = heapq.merge(*(self._rows(axle) for axle in range(len(self.axle_names))), key=itemgetter(0))
        status, fix, label, label_ns, empty = (False, False), (math.nan, math.nan), "", 0, True
        for stamp_ns, _, wheels, torques, speed_m_s, braked, sanding, latitude, longitude, surface, truth in (
            self._join_axles(rows) if self._by_row else rows
        ):
            now = (status[0] if braked is None else braked, status[1] if sanding is None else sanding)
            if now != status:
                status = now
                yield VehicleStatus(stamp_ns, *status)
            # A logger repeats the last fix until the next one comes.
            if not math.isnan(latitude + longitude) and ((latitude, longitude) != fix or abs(speed_m_s) < 0.1):
                fix = (latitude, longitude)
                yield GnssFix(stamp_ns, *fix)
            if not math.isnan(speed_m_s):
                yield SpeedSample(stamp_ns, speed_m_s)
            if surface and (surface != label or abs(stamp_ns - label_ns) >= NS // 10):
                label, label_ns = surface, stamp_ns
                yield SurfaceCondition(stamp_ns, UNDER_WHEEL, surface, 1.0)
            if truth:
                yield SimTruth(stamp_ns, math.nan, math.nan, truth[0], truth[1], ())
            if wheels:
                empty = False
                yield AxleSample(stamp_ns, wheels, torques)
        if empty:
            raise InputError(f"{self.path}: no row has a wheel speed or a torque")

    def _survey_axles(self) -> list[str]:
        """The names in the `axle` column, and whether the log gives all of one axle before the next."""
        names: dict[str, str] = {}  # the commonest spelling of each
        spellings: Counter[str] = Counter()
        changes = 0
        last: list[str] = []
        for block in self._table.blocks():
            spellings.update(written := [*filter(None, self._texts(block, "axle"))])
            names = {name.casefold(): name for name, _ in reversed(spellings.most_common())}
            cells = [name.casefold() for name in written]
            changes += sum(one != other for one, other in pairwise(last + cells))
            last = cells[-1:] or last
            if len(names) > MAX_AXLES:
                break
        self._interleaved = len(names) < 2 or changes >= len(names)
        return sorted(names.values(), key=natural) or ["0"]

    def _rows(self, only_axle: int | None) -> Iterator[tuple[Any, ...]]:
        check = UnitCheck(self.path, self._vehicle)
        rows = chain.from_iterable(self._block_rows(block, check) for block in self._table.blocks())
        yield from rows if only_axle is None else (row for row in rows if row[1] == only_axle)
        check.finish()

    def _block_rows(self, block: Block, check: UnitCheck) -> Iterator[tuple[Any, ...]]:
        count = len(block.lines)
        stamps = block.stamps(self._time.columns[0], self._time.factor)
        wheels, torques = self._matrix(block, self._wheels), self._matrix(block, self._torques)
        speeds, latitudes, longitudes, true_mu, true_mu_max = (
            self._matrix(block, self._optional[name])
            for name in ("vehicle_speed_m_s", "latitude", "longitude", "true_mu", "true_mu_max")
        )
        check.add(stamps, wheels, torques, speeds[:, 0])
        has_axles, names = [True] * count, self._texts(block, "axle")
        for row in np.flatnonzero(np.isnan(wheels).all(axis=1) & np.isnan(torques).all(axis=1)):
            unnamed = self._by_row and len(self.axle_names) > 1 and not names[row]
            if unnamed or block.blank(int(row), self._wheels.columns):  # a row for other signals, not a failed reading
                has_axles[row] = False
        return zip(
            stamps,
            self._axles(block, names, has_axles) if self._by_row else [0] * count,
            (row if given else None for row, given in zip(_row_lists(wheels), has_axles, strict=True)),
            _row_lists(torques),
            speeds[:, 0].tolist(),
            self._flags(block, "friction_brake"),
            self._flags(block, "sanding"),
            latitudes[:, 0].tolist(),
            longitudes[:, 0].tolist(),
            map(str.lower, self._texts(block, "surface")),
            zip(_row_lists(true_mu), _row_lists(true_mu_max), strict=True)
            if self._optional["true_mu_max"]
            else [None] * count,
            strict=True,
        )

    def _axles(self, block: Block, names: Sequence[str], has_axles: Sequence[bool]) -> list[int]:
        """A row for other signals needs no name, and goes with the first axle's."""
        index = {name.casefold(): axle for axle, name in enumerate(self.axle_names)}
        for line, name, needed in zip(block.lines, names, has_axles, strict=True):
            if needed and not name and len(index) > 1:
                raise InputError(f"{self.path}: line {line} has a wheel speed or a torque, but names no axle")
        return [index.get(name.casefold(), 0) for name in names]

    def _join_axles(self, rows: Iterator[tuple[Any, ...]]) -> Iterator[Row]:
        """Rows of one axle each, as rows of all axles. An axle with no row at a stamp is NaN there."""
        group: list[Row] = []
        axles: set[int] = set()
        for row in map(Row._make, rows):
            if group and (row.stamp_ns != group[0].stamp_ns or (row.wheels and row.axle in axles)):
                yield self._join(group)
                group, axles = [], set()
            group.append(row)
            if row.wheels:
                axles.add(row.axle)
        if group:
            yield self._join(group)

    def _join(self, group: list[Row]) -> Row:
        """What the axles share is taken from the first row that has it; a brake or sand from any."""
        rows = sorted(group, key=attrgetter("axle"))
        wheels, torques, true_mu, true_mu_max = ([math.nan] * len(self.axle_names) for _ in range(4))
        for row in rows:
            if row.wheels:
                (wheels[row.axle],), (torques[row.axle],) = row.wheels, row.torques
                if row.truth:
                    true_mu[row.axle], true_mu_max[row.axle] = (values[0] for values in row.truth)
        return Row(
            rows[0].stamp_ns,
            0,
            wheels if any(row.wheels for row in rows) else None,
            torques,
            _first_number(row.speed_m_s for row in rows),
            _any_on([row.braked for row in rows]),
            _any_on([row.sanding for row in rows]),
            _first_number(row.latitude for row in rows),
            _first_number(row.longitude for row in rows),
            next((row.surface for row in rows if row.surface), ""),
            rows[0].truth and (true_mu, true_mu_max),
        )

    def _texts(self, block: Block, name: str) -> list[str]:
        found = self._optional[name]
        return block.texts(found.columns[0]) if found else [""] * len(block.lines)

    def _flags(self, block: Block, name: str) -> list[bool | None]:
        """With a column an axle, on when any is."""
        found = self._optional[name]
        if not found:
            return [None] * len(block.lines)
        return list(map(_any_on, zip(*(block.flags(column) for column in found.columns), strict=True)))

    @staticmethod
    def _matrix(block: Block, found: Found | None) -> Any:
        if not found:
            return np.full((len(block.lines), 1), np.nan)
        return np.column_stack([block.numbers(column) for column in found.columns]) * found.factor
