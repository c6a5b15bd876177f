"""Reads the tables that hold twist: windows, a log of the two encoders, and labels by time."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from railsense.core.arrays import Floats, Ints
from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.recordings.tables import columns as unit
from railsense.recordings.tables.columns import Columns, Found
from railsense.recordings.tables.reader import MISSING, Block, normal
from railsense.wheelset.classes import CLASSES, UNLABELLED
from railsense.wheelset.cutter import MAX_PERIOD_S, MIN_PERIOD_S, TIME, Cutter
from railsense.wheelset.windows import LENGTH, PERIOD_S, Windows, wrapped

ANGLE: unit.Units = {"rad": 1, "mrad": 1e-3, "urad": 1e-6, "deg": math.pi / 180, "rev": math.tau}
_INDEX = {name.lower(): index for index, name in enumerate(CLASSES)} | dict.fromkeys((*MISSING, "nan", "unknown"), -1)


class TwistTable:
    """A table of windows, or a log that is cut into windows. Iterate for some at a time."""

    def __init__(self, path: Path, config: Config, *, with_labels: bool) -> None:
        self._path, self._zero_rad = path, config.wheelset.twist_zero_rad
        angle = {**ANGLE, "counts": math.tau / config.wheelset.encoder_counts}
        units = dict.fromkeys(("run", "label"), unit.PLAIN) | {"twist_0": angle, "time_s": unit.TIME}
        units |= dict.fromkeys(("twist", "twist_rad", "left_angle_rad", "right_angle_rad"), angle)
        units |= {"speed_m_s": unit.SPEED, "torque_nm": unit.TORQUE}
        columns = Columns(path, units, config.columns)
        columns.refuse_unknown()
        if "twist" in config.columns:
            expanded = _expand(config.columns["twist"], columns.table.header)
            columns = Columns(path, units, config.columns | {"twist": expanded})
        self.table = columns.table
        self._run, self._label = columns.find("run"), columns.find("label") if with_labels else None
        self._speed, self._torque = columns.find("speed_m_s"), columns.find("torque_nm")
        self._time, self._window = columns.find("time_s"), columns.find("twist")
        self._angles: list[Found] = []
        if self._window and (len(self._window.columns) > 1 or not self._time):
            self._check_window(self._window)
        elif twist := self._window or columns.find("twist_rad"):
            self._angles = [twist]
        elif columns.find("left_angle_rad") or columns.find("right_angle_rad"):
            self._angles = [columns.required(right_angle_rad=1), columns.required(left_angle_rad=1)]
        else:
            raise InputError(
                f"{path}: no columns twist_0 to twist_{LENGTH - 1}, nor a log's time_s with left_angle_rad and "
                f"right_angle_rad, among {', '.join(self.table.header)[:200]}; name them with --column OURS=THEIRS"
            )
        if self._angles:
            self._time = columns.required(time_s=1)

    def _check_window(self, window: Found) -> None:
        if len(window.columns) != LENGTH:
            raise InputError(
                f"{self._path}: a window must have {LENGTH} readings, {PERIOD_S * 1e3:g} ms apart, "
                f"but this table has {len(window.columns)} twist columns"
            )
        if window.axles and window.axles[-1] - window.axles[0] != LENGTH - 1:
            raise InputError(f"{self._path}: the twist columns are not numbered one after another")

    def __iter__(self) -> Iterator[Windows]:
        wanted = (*self._angles, self._window, self._speed, self._torque, self._time if self._angles else None)
        blocks = self.table.number_blocks([column for found in wanted if found for column in found.columns])
        return self._cut(blocks) if self._angles else map(self._windows, blocks)

    def _windows(self, block: Block) -> Windows:
        assert self._window
        twist_rad = np.column_stack([block.numbers(column) for column in self._window.columns]) * self._window.factor
        speed_m_s, torque_nm = _numbers(block, self._speed), _numbers(block, self._torque)
        twist_rad = wrapped(twist_rad - self._zero_rad)
        return Windows.of(twist_rad, self._runs(block), self._labels(block), speed_m_s=speed_m_s, torque_nm=torque_nm)

    def _cut(self, blocks: Iterator[Block]) -> Iterator[Windows]:
        assert self._time
        cutter, last_s, last_run = Cutter("", 0.0), math.nan, None
        for block in blocks:
            time_s, runs = block.seconds(self._time.columns[0], self._time.factor), self._runs(block)
            right, *left = (_numbers(block, found) for found in self._angles)
            others = _numbers(block, self._speed), _numbers(block, self._torque), self._labels(block)
            with np.errstate(invalid="ignore"):
                readings = np.stack([time_s, right - sum(left), *others])
            steps_s = np.diff(time_s, prepend=last_s)
            if last_run is None and len(time_s) > 1:
                self._check_rate(float(np.median(steps_s[1:])))
            goes_on = (steps_s > 0) & (steps_s < 2 * MAX_PERIOD_S) & (runs == np.append([last_run], runs[:-1]))
            windows = []
            for start, end in pairwise(np.unique([0, *np.flatnonzero(~goes_on), len(time_s)])):
                cutter = cutter if goes_on[start] else Cutter(runs[start], self._zero_rad)
                windows += cutter.add(readings[:, start:end])
            last_s, last_run = readings[TIME, -1], runs[-1]
            yield Windows.join(windows)

    def _check_rate(self, period_s: float) -> None:
        if not MIN_PERIOD_S <= period_s <= MAX_PERIOD_S:
            raise InputError(
                f"{self._path}: readings are {period_s * 1e3:g} ms apart, and must be {MIN_PERIOD_S * 1e3:g} to "
                f"{MAX_PERIOD_S * 1e3:g}; if the time is not in seconds, give --column time_s=THEIRS:ms"
            )

    def _runs(self, block: Block) -> np.ndarray:
        return np.array(
            block.texts(self._run.columns[0]) if self._run else [str(self._path)] * len(block.lines), object
        )

    def _labels(self, block: Block) -> Ints:
        return _labels(self._path, block, self._label) if self._label else np.full(len(block.lines), UNLABELLED)


def read_intervals(path: Path) -> Floats:
    """Rows of start, end and class, from a table of `start_s, end_s, label`."""
    columns = Columns(path, {"start_s": unit.TIME, "end_s": unit.TIME, "label": unit.PLAIN}, {})
    start, end, label = columns.required(start_s=1), columns.required(end_s=1), columns.required(label=1)
    rows = [np.empty((0, 3))]
    for block in columns.table.blocks():
        times_s = block.seconds(start.columns[0]), block.seconds(end.columns[0])
        for row in np.flatnonzero(times_s[1] <= times_s[0])[:1]:
            raise InputError(f"{path}: line {block.lines[row]}: end_s must be after start_s")
        rows.append(np.column_stack([*times_s, _labels(path, block, label)]))
    intervals = np.concatenate(rows)
    intervals = intervals[np.argsort(intervals[:, 0])]
    for row in np.flatnonzero(intervals[1:, 0] < intervals[:-1, 1])[:1]:
        raise InputError(f"{path}: two intervals overlap at {intervals[row + 1, 0]} s")
    return intervals


def _expand(spec: str, header: list[str]) -> str:
    """`theta:deg` stands for theta_0, theta_1 and so on."""
    stem, colon, unit_name = spec.partition(":")
    matches = filter(None, (re.fullmatch(rf"{re.escape(normal(stem))}_?(\d+)", name) for name in header))
    names = [match[0] for match in sorted(matches, key=lambda match: int(match[1]))]
    return (",".join(names) or stem) + colon + unit_name


def _numbers(block: Block, found: Found | None) -> Floats:
    return block.numbers(found.columns[0]) * found.factor if found else np.full(len(block.lines), np.nan)


def _labels(path: Path, block: Block, found: Found) -> Ints:
    texts = block.texts(found.columns[0])
    for line, text in zip(block.lines, texts, strict=True):
        if text.lower() not in _INDEX:
            raise InputError(f"{path}: line {line}: the label {text[:40]!r} is not C1 to C7, nor empty")
    return np.array([_INDEX[text.lower()] for text in texts])
