"""The live stage: readings in, a verdict on every few metres of both rails out."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from railsense.core.config import Config
from railsense.core.samples import NS, GnssFix
from railsense.core.samples.grease import PAPER_PULSE_M, RAILS, SIMULATED_SENSOR, GreaseReadings, GreaseSegment
from railsense.core.stage import Stage
from railsense.core.track import is_fix, separation_m
from railsense.core.track.plane import Plane
from railsense.grease.calibration.model import calibration_for
from railsense.grease.grading.presence import find_floor
from railsense.grease.grading.verdict import NO_READING, OUT_OF_RANGE, REASONS, grade
from railsense.grease.readings import pulse_length
from railsense.grease.readings.course import STALLED_M, Course
from railsense.grease.readings.visits import FIELDS, Reducer, leave_out
from railsense.recordings.grease_log import RecentBatches, is_whole, rows_of

GATHER_NS = NS // 5  # array code is cheap only on many readings at once
MAX_GATHERED = 500
KEPT_FIXES, KEPT_SEGMENTS, KEPT_LEGS = 1500, 4000, 10
TURN_FIXES, TURN_EVERY_M, SCALE_EVERY_M = 200, 25.0, 500.0
FLOOR_EVERY = 20  # segments
REPLAYED_PULSES = 1000
FRESH_FIX_NS = 2 * NS


class GreaseSensor(Stage):
    """It knows only the past: a turned cart is noticed after some 80 m, and a stuck channel after 20 m."""

    def __init__(self, config: Config) -> None:
        self._config = config.grease
        self._calibrations = {each: calibration_for(self._config.model, each) for each in ("", SIMULATED_SENSOR)}
        self._fix: GnssFix | None = None
        self._new_fixes: deque[GnssFix] = deque(maxlen=MAX_GATHERED)
        self._malformed, self._recent = 0, RecentBatches()
        self._start("")

    def _start(self, sensor: str) -> None:
        config = self._config
        self._sensor, self._calibration = sensor, self._calibrations[sensor]
        metres_per_pulse = config.metres_per_pulse or PAPER_PULSE_M
        self._reducer = Reducer(metres_per_pulse, self._calibration)
        self._course = Course(metres_per_pulse, config)
        self._batches: list[GreaseReadings] = []
        self._fixes = np.empty((4, 0))
        self._turns_sought_m = self._scale_checked_m = 0.0
        self._scale_remark, self._reasons = "", [0, 0]
        self._history: deque[Any] = deque(maxlen=KEPT_SEGMENTS)
        self._floors, self._segments = [find_floor(np.empty(0))] * 2, 0
        # The segment being gathered: its number and the cart's facing; and by field and unit, its sums and counts.
        self._cell, self._sums, self._counts, self._visits = (0, 1), np.zeros((3, 2)), np.zeros((3, 2)), 0
        self._stamp_ns = self._count = 0

    def push(self, sample: Any) -> Sequence[GreaseSegment]:
        if type(sample) is GnssFix:
            if is_fix(sample.latitude, sample.longitude):
                self._fix = sample
                self._new_fixes.append(sample)
            return ()
        if not is_whole(sample):
            self._malformed += 1
            return ()
        if not self._recent.is_new(sample):
            return ()
        segments: list[GreaseSegment] = []
        sensor = sample.sensor if sample.sensor == SIMULATED_SENSOR else ""
        # A clock that is set back must not lose the chainage; a bag that starts again takes the count back too.
        replayed = sample.stamp_ns < self._stamp_ns and abs(sample.tach_pulses[0] - self._count) > REPLAYED_PULSES
        if replayed or sensor != self._sensor:
            segments += self.finish()
            self._start(sensor)
        self._batches.append(sample)
        self._stamp_ns, self._count = sample.stamp_ns, sample.tach_pulses[-1]
        gathered_ns = sample.stamp_ns - self._batches[0].stamp_ns + sample.period_s * len(sample.tach_pulses) * NS
        if not 0 <= gathered_ns < GATHER_NS or len(self._batches) >= MAX_GATHERED:
            segments += self._digest()
        return segments

    def finish(self) -> Sequence[GreaseSegment]:
        return [*self._digest(), *self._close()]

    def status(self) -> dict[str, str]:
        shipped = "the simulated sensor's" if self._calibration else "none: presence only"
        reasons = zip(RAILS, self._reasons, strict=True)
        faults = [f"{unit} unit: {REASONS[why]}" for unit, why in reasons if why in (NO_READING, OUT_OF_RANGE)]
        faults += [self._scale_remark] * bool(self._scale_remark and self._config.metres_per_pulse)
        standing = self._fixes[2:, self._fixes[1] == self._reducer.pulses][:, -TURN_FIXES:]
        if standing.size and separation_m(GnssFix(0, *standing[:, 0]), GnssFix(0, *standing[:, -1])) > STALLED_M:
            faults.append("tach_pulses stands still while GNSS moves")
        status = {
            "model": self._config.model or shipped,
            "metres per pulse": f"{self._course.metres_per_pulse:.5g}",
            "tachometer": "; ".join(self._reducer.counter.notes()) or "sound",
            "malformed messages": str(self._malformed),
        }
        return status | ({"warning": "; ".join(faults)} if faults else {})

    def _digest(self) -> list[GreaseSegment]:
        if not self._batches:
            return []
        visits, fixes = self._reducer.reduce(rows_of(self._batches, list(self._new_fixes)))
        self._batches.clear()
        self._new_fixes.clear()
        if not len(visits):
            return []
        if fixes.size:
            self._follow_gnss(fixes)
        leave_out(visits, [spans[-1:] for spans in self._reducer.frozen()])
        chainage_m, facing = self._course.place(visits["clock_s"], visits["pulses"])
        cells = np.floor(chainage_m / self._config.window_m)
        values = np.stack([visits[name] for name in FIELDS], axis=1)
        starts = np.flatnonzero(np.r_[True, (np.diff(cells) != 0) | (np.diff(facing) != 0)])
        sums = np.add.reduceat(np.nan_to_num(values), starts)
        counts = np.add.reduceat(np.isfinite(values), starts, dtype=int)
        segments = []
        for number, (start, size) in enumerate(zip(starts, np.diff(starts, append=len(cells)), strict=True)):
            cell = (int(cells[start]), int(facing[start]))
            if cell != self._cell:
                segments += self._close()
            self._cell = cell
            self._sums += sums[number]
            self._counts += counts[number]
            self._visits += size
        return segments

    def _follow_gnss(self, fixes: Any) -> None:
        self._fixes = np.hstack([self._fixes, fixes])[:, -KEPT_FIXES:]
        travel_m = self._reducer.travel_pulses * self._course.metres_per_pulse
        if travel_m - self._turns_sought_m < TURN_EVERY_M:
            return
        self._turns_sought_m, plane = travel_m, Plane(*self._fixes[2:, -1])
        points = plane.metres(*self._fixes[2:])
        placed = np.isfinite(points[:, 0])
        (clock_s, pulses), points = self._fixes[:2, placed], points[placed]
        if travel_m - self._scale_checked_m >= min(SCALE_EVERY_M, self._scale_checked_m + 150):
            self._scale_checked_m = travel_m
            if measured := pulse_length.measure(pulses, points):
                length_m, self._scale_remark = pulse_length.choose(self._config.metres_per_pulse, measured)
                # Chainage steps when the length changes, so a change must be worth it.
                if abs(length_m / self._course.metres_per_pulse - 1) > max(3 * measured.error, 0.01):
                    self._course.metres_per_pulse = length_m
        self._course.find_turns(plane, clock_s[-TURN_FIXES:], pulses[-TURN_FIXES:], points[-TURN_FIXES:])
        if len(self._course.legs) > KEPT_LEGS:
            first, *rest = self._course.legs[-KEPT_LEGS:]
            self._course.legs = [first._replace(start_s=-math.inf), *rest]

    def _close(self) -> list[GreaseSegment]:
        if not self._visits:
            return []
        means = self._sums / np.where(2 * self._counts >= self._visits, self._counts, np.nan)
        self._sums, self._counts, self._visits = np.zeros((3, 2)), np.zeros((3, 2)), 0
        self._history.append(means[0].copy())
        self._segments += 1
        if self._segments < FLOOR_EVERY or not self._segments % FLOOR_EVERY:
            for unit in self._reducer.learn_dropouts():
                for earlier_v in self._history:  # they may hold dropouts, which would pass for the floor
                    earlier_v[unit] = np.nan
            self._floors = [find_floor(unit, so_far=True) for unit in np.array(self._history).T]
        cell, facing = self._cell
        fields: dict[str, Any] = {}
        for unit, rail in enumerate(RAILS[::facing]):
            any_v, intensity_v, standoff_m = means[:, unit, None]
            found = grade(
                any_v, intensity_v, standoff_m, self._floors[unit], self._calibration, self._config.dry_below_um
            )
            self._reasons[unit] = found.reason[0]
            values = {"index": found.estimate.grade, "present": found.present, "intensity_v": any_v}
            values |= {name: getattr(found.estimate, name) for name in ("thickness_um", "at_least", "confidence")}
            fields |= {f"{rail}_{name}": value.item() for name, value in values.items()}
            fields[f"{rail}_reason"] = REASONS[self._reasons[unit]]
        if self._fix and abs(self._stamp_ns - self._fix.stamp_ns) <= FRESH_FIX_NS:
            fields |= {"latitude": self._fix.latitude, "longitude": self._fix.longitude}
        start_m = float(cell * self._config.window_m)
        return [GreaseSegment(self._stamp_ns, start_m, start_m + self._config.window_m, **fields)]
