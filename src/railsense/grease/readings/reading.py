"""One pass through a recording. Its visits wait in a scratch file, so that memory does not grow with the rows."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from railsense.core.config.grease import GreaseConfig
from railsense.core.errors import InputError
from railsense.core.notice import Progress
from railsense.core.samples import NS
from railsense.core.samples.grease import PAPER_PULSE_M, RAILS
from railsense.core.track.line import CentreLine
from railsense.core.track.plane import Plane
from railsense.grease.calibration.model import Calibration
from railsense.grease.readings import pulse_length
from railsense.grease.readings.course import Course
from railsense.grease.readings.visits import LONGEST_GAP_S, VISIT, Fixes, Reducer, Spans, leave_out
from railsense.recordings.grease_log import GreaseBag, GreaseLog

CHUNK_VISITS = 32_768
SHORTEST_M, LONGEST_M = 1.0, 2_000_000
SOUND_SHARE = 0.98  # a channel with fewer readings is named
SHARE_OF_WORK = 0.8  # that reading is, for the progress bar


class Reading:
    """Gives the `visits`, the `course` that places them, the track's `line`, and `notes` on what was faulty."""

    def __init__(
        self,
        source: GreaseLog | GreaseBag,
        scratch: IO[bytes],
        calibration: Calibration | None,
        config: GreaseConfig,
        turned_at_s: Sequence[float],
        progress: Progress,
    ) -> None:
        self._source, self._scratch, self._progress = source, scratch, progress
        self._calibration = calibration
        self._read(config.metres_per_pulse or PAPER_PULSE_M)
        self.measured = pulse_length.measure(self._fixes.pulses, self._points)
        metres_per_pulse, remark = pulse_length.choose(config.metres_per_pulse, self.measured)
        visits_fit = 1 / 3 < metres_per_pulse / self._reducer.metres_per_pulse < 2  # or they are far off their length
        if not visits_fit:
            self._read(metres_per_pulse)
        if self._reducer.learn_dropouts():
            self._read(self._reducer.metres_per_pulse, self._reducer.dead_v)
        self.course = Course(metres_per_pulse, config)
        self.course.bridge_stalls(self._fixes.clock_s, self._fixes.pulses, self._points)
        self.start_ns, self.readings = self._reducer.start_ns, self._reducer.readings
        self.travel_m = self._reducer.travel_pulses * metres_per_pulse + self.course.stalled_m
        if self.travel_m < SHORTEST_M:
            raise InputError(f"{source.path}: tach_pulses shows no movement, and GNSS none to go by instead")
        self._left_out = self._reducer.frozen()
        self.notes = [remark] * bool(remark) + self._reducer.counter.notes() + list(self._faults())
        self._find_turns(turned_at_s)
        self.length_m = float(np.ptp(self.course.extent_m(self.visits())))
        if self.length_m > LONGEST_M:
            limit = f"longer than the limit of {LONGEST_M // 1000:,} km"
            raise InputError(f"{source.path}: {limit}; check tach_pulses and its pulse length")

    def leave_out(self, unit: int, spans: Spans, why: str) -> None:
        self._left_out[unit] += spans
        self.notes.append(f"{RAILS[unit]}_intensity_v {why}")

    def _find_turns(self, turned_at_s: Sequence[float]) -> None:
        """At the times given, on the recording's own clock, or else wherever GNSS shows one."""
        for time_s in sorted(turned_at_s):
            clock_s = time_s - self.start_ns / NS
            if not 0 < clock_s < self._reducer.clock_s:
                span = f"{self.start_ns / NS:.1f} to {self.start_ns / NS + self._reducer.clock_s:.1f} s"
                raise InputError(f"{self._source.path}: --turned-at {time_s:g} is outside the recording, {span}")
            before = (each["pulses"][each["clock_s"] <= clock_s][-1:].copy() for each in self.visits())
            self.course.turn_at(clock_s, np.concatenate(list(before))[-1])
        if not turned_at_s:
            self.course.find_turns(self.plane, self._fixes.clock_s, self._fixes.pulses, self._points)

    def line(self) -> CentreLine:
        return CentreLine.from_odometer(
            self.plane, self.course.place(*self._fixes[:2])[0], self._points
        ).without_drift()

    def visits(self) -> Iterator[Any]:
        self._scratch.seek(0)
        while data := self._scratch.read(CHUNK_VISITS * VISIT.itemsize):
            visits = np.frombuffer(bytearray(data), VISIT)
            leave_out(visits, self._left_out)
            yield visits

    def _read(self, metres_per_pulse: float, dead_v: Sequence[float] = ()) -> None:
        self._reducer, fixes = Reducer(metres_per_pulse, self._calibration, dead_v), [np.empty((4, 0))]
        self._counts = np.zeros((3, 2), int)  # for each unit: visits, those with a reading, and with a standoff too
        self._scratch.seek(0)
        self._scratch.truncate()
        for rows in self._source:
            visits, fresh = self._reducer.reduce(rows)
            self._scratch.write(visits.tobytes())
            for unit in range(2):
                known = (np.count_nonzero(np.isfinite(visits[name][:, unit])) for name in ("any_v", "standoff_m"))
                self._counts[:, unit] += (len(visits), *known)
            fixes.append(fresh)
            self._progress(SHARE_OF_WORK * self._source.progress)
        if not self._reducer.readings:
            raise InputError(f"{self._source.path}: no reading has a value in tach_pulses")
        self._fixes = Fixes(*np.hstack(fixes))
        self.plane = Plane.around(*self._fixes[2:])
        self._points = self.plane.metres(*self._fixes[2:])
        placed = np.isfinite(self._points[:, 0])
        self._fixes, self._points = Fixes(*(each[placed] for each in self._fixes)), self._points[placed]

    def _faults(self) -> Iterator[str]:
        reducer = self._reducer
        if reducer.uncounted > 0.01 * reducer.readings:
            left_out = f"those in gaps of over {LONGEST_GAP_S} s are left out"
            yield f"tach_pulses is empty in {reducer.uncounted:,} rows: {left_out}"
        if self.course.stalled_m:
            yield f"tach_pulses stands still over {self.course.stalled_m:,.0f} m of travel: GNSS is used there"
        yield from self._source.faults
        assert reducer.opening
        for unit, name in enumerate(RAILS):
            visits, read, ranged = self._counts[:, unit]
            if read < SOUND_SHARE * visits:
                shown = _typical(reducer.opening.intensity_v[unit]) if not read else ""
                yield f"{name}_intensity_v is dead for {1 - read / visits:.0%} of the log{shown}: no result there"
            if frozen_s := sum(end_s - start_s for start_s, end_s in self._left_out[unit]):
                yield f"{name}_intensity_v is stuck at one value for {frozen_s:,.0f} s of the log: no result there"
            if self._calibration and ranged < SOUND_SHARE * read:
                low_m, high_m = self._calibration.standoff_m
                shown = _typical(reducer.opening.standoff_m[unit]) if not ranged else ""
                yield (
                    f"{name}_standoff_m is dead or outside the calibrated {low_m:.3f} to "
                    f"{high_m:.3f} m for {1 - ranged / read:.0%} of the log{shown}: no index there"
                )


def _typical(values: Any) -> str:
    known = values[np.isfinite(values)]
    return f" (it reads {np.median(known):g})" if known.size else " (it is empty)"
