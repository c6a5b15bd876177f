"""What the stages make of a run, gathered into cells of track."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from railsense.core.config import VehicleConfig
from railsense.core.errors import InputError
from railsense.core.samples import NS, AdhesionEstimate, AdhesionEvent, AxleAdhesion, GnssFix
from railsense.core.track import MAX_ODOMETRY_GAP_NS
from railsense.fleet.replaying.placing import CELL_M, place

PERIOD_NS = NS // 20  # the estimates change more slowly than this
MAX_FIX_AGE_S = 2.0
FIX_STEP_M = 2.0
TURN_M = 20.0  # going back by less is no reversal
MIN_SPEED_M_S = 0.5
MAX_CELLS = 2_000_000
# The bounds span 90 % of a normal distribution. A peak also differs from wheel to wheel and from pass to pass.
BOUNDS_SIGMAS, SCATTER = 3.3, 0.1
# A wheel that spins away after a drop traces no creep curve, so the stage gives no estimate. Yet the rail carries it
# no better than it does, and sliding friction is seldom under this share of the peak.
SPINNING, MIN_SPIN_M_S, SLIDING_SHARE = ("(slipping)", "(adhesion has just dropped)"), 0.5, 0.4

SCHEMA = {
    "leg": pl.Int32,
    **dict.fromkeys(("distance_m", "time_s", "latitude", "longitude"), pl.Float64),
    **dict.fromkeys(("position_error_m", "speed_m_s", "evidence", "mu", "creep_m_s"), pl.Float32),
    **dict.fromkeys(("mu_max", "mu_max_low", "mu_max_high"), pl.Float32),
}


def certainty(low: Any, high: Any) -> Any:
    """From 0 to 1, by the width of an estimate's bounds."""
    return 1 / (1 + (np.log(high / low) / BOUNDS_SIGMAS / SCATTER) ** 2)


class _Cell:
    __slots__ = ("creep", "high", "low", "mu", "mu_max", "samples", "speed_m_s", "stamp_ns", "valid", "weight")

    def __init__(self, stamp_ns: int, speed_m_s: float) -> None:
        self.stamp_ns, self.speed_m_s = stamp_ns, speed_m_s
        self.samples = self.valid = 0
        self.weight = self.mu = self.creep = self.mu_max = self.low = self.high = 0.0

    def add(self, axle: AxleAdhesion) -> None:
        self.samples += 1
        mu, creep_m_s = abs(axle.mu), math.copysign(1.0, axle.mu) * axle.creep_m_s
        mu_max, low, high = axle.mu_max, axle.mu_max_low, axle.mu_max_high
        if not axle.valid:
            if not (axle.reason.endswith(SPINNING) and creep_m_s > MIN_SPIN_M_S):
                return
            mu_max, low, high = mu, 0.9 * mu, mu / SLIDING_SHARE
        if 0 < low <= high:
            weight = float(certainty(low, high))
            self.valid += 1
            self.weight += weight
            self.mu += weight * mu
            self.creep += weight * creep_m_s
            self.mu_max += weight * mu_max
            self.low += weight * low
            self.high += weight * high

    def row(self) -> tuple[float, ...]:
        means = (total / (self.weight or math.nan) for total in (self.mu, self.creep, self.mu_max, self.low, self.high))
        return (self.stamp_ns / NS, self.speed_m_s, self.valid / self.samples, *means)


class Gatherer:
    """A run falls into legs, each of which goes one way with unbroken odometry."""

    def __init__(self, vehicle: VehicleConfig) -> None:
        self._vehicle = vehicle
        self._tables = [pl.DataFrame(schema=SCHEMA)]
        self._last: AdhesionEstimate | None = None
        self._waiting: GnssFix | None = None
        self._cells: dict[int, _Cell] = {}
        self._fixes: list[tuple[float, float, float]] = []  # odometer, latitude, longitude
        self._sense = self._furthest_m = 0.0
        self.seconds = 0.0
        self.slips = 0
        self.lacks: defaultdict[str, float] = defaultdict(float)  # seconds in motion without evidence, by reason

    def add(self, sample: Any) -> None:
        kind = type(sample)
        if kind is AdhesionEstimate:
            if sample.axles and (not self._last or abs(sample.stamp_ns - self._last.stamp_ns) >= PERIOD_NS):
                self._advance(sample)
        elif kind is GnssFix:
            self._waiting = sample
        elif kind is AdhesionEvent and sample.kind != "low_adhesion":
            self.slips += 1

    def table(self) -> pl.DataFrame:
        self._end_leg()
        return pl.concat(self._tables)

    def _advance(self, estimate: AdhesionEstimate) -> None:
        stamp_ns, distance_m, speed_m_s = estimate.stamp_ns, estimate.distance_m, estimate.speed_m_s
        step_ns = stamp_ns - self._last.stamp_ns if self._last else 0
        if -NS // 2 <= step_ns < 0 or not math.isfinite(distance_m + speed_m_s):  # a stray, which the observer refused
            return
        unbroken = self._last is not None and 0 < step_ns <= MAX_ODOMETRY_GAP_NS
        if not unbroken or self._has_turned(distance_m):
            self._end_leg()
            self._sense, self._furthest_m = 0.0, distance_m
        self._last = estimate
        step_s = step_ns / NS if unbroken else 0.0
        self.seconds += step_s
        self._place_fix(estimate)
        if abs(speed_m_s) < MIN_SPEED_M_S:
            return
        if not estimate.valid:
            self.lacks[estimate.reason.partition("(")[2].removesuffix(")") or estimate.reason] += step_s
        for index, axle in enumerate(estimate.axles):
            number = math.floor((distance_m - self._vehicle.position_m(index)) / CELL_M)
            if number not in self._cells:
                self._cells[number] = _Cell(stamp_ns, abs(speed_m_s))
            self._cells[number].add(axle)

    def _place_fix(self, estimate: AdhesionEstimate) -> None:
        """Give the latest fix its reading of the odometer."""
        if fix := self._waiting:
            self._waiting, age_s = None, (estimate.stamp_ns - fix.stamp_ns) / NS
            at_m = estimate.distance_m - age_s * estimate.speed_m_s
            if abs(age_s) <= MAX_FIX_AGE_S and (not self._fixes or abs(at_m - self._fixes[-1][0]) >= FIX_STEP_M):
                self._fixes.append((at_m, fix.latitude, fix.longitude))

    def _has_turned(self, distance_m: float) -> bool:
        ahead_m = distance_m - self._furthest_m
        if not self._sense and abs(ahead_m) > TURN_M:
            self._sense = math.copysign(1.0, ahead_m)
        if self._sense * ahead_m > 0:
            self._furthest_m = distance_m
        return self._sense * ahead_m < -TURN_M

    def _end_leg(self) -> None:
        cells, fixes, self._cells, self._fixes = self._cells, self._fixes, {}, []
        if not cells or not self._sense:
            return
        first, count = min(cells), max(cells) - min(cells) + 1
        if count > MAX_CELLS:
            raise InputError(f"goes further one way than the limit of {MAX_CELLS * CELL_M / 1000:,.0f} km")
        rows = np.full((count, 8), np.nan)
        rows[np.array(list(cells)) - first] = [cell.row() for cell in cells.values()]
        distance_m = (first + 0.5 + np.arange(count)) * CELL_M
        if self._sense < 0:
            rows, distance_m = rows[::-1], distance_m[::-1]
        at_m, latitude, longitude = np.array(fixes).reshape(-1, 3).T
        position = place(self._sense * distance_m, self._sense * at_m, latitude, longitude)
        columns = (np.full(count, len(self._tables) - 1), distance_m, rows[:, 0], *position, *rows[:, 1:].T)
        self._tables.append(pl.DataFrame(dict(zip(SCHEMA, columns, strict=True)), SCHEMA).fill_nan(None))
