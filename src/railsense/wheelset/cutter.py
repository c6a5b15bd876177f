"""Cuts streams of twist readings into windows, resampled to the paper's 6.3 ms."""

import math

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import NS
from railsense.core.samples.wheelset import TwistBatch
from railsense.wheelset.classes import UNLABELLED
from railsense.wheelset.windows import LENGTH, PERIOD_S, WINDOW_S, Windows, resolution_rad, wrapped

MIN_PERIOD_S, MAX_PERIOD_S = 1e-5, 0.011
MAX_BATCH = 100_000
STAMP_JITTER_S = 0.03
FROZEN_READINGS = 20  # in batches that each repeat the one before; a constant twist is left to the judge
_ROUNDING_S = 1e-6
_OFFSETS_S = PERIOD_S * np.arange(LENGTH)
TIME, TWIST, SPEED, TORQUE, LABEL = range(5)


class Cutter:
    """For one unbroken stream."""

    def __init__(self, run: str, zero_rad: float) -> None:
        self._run, self._zero_rad = run, zero_rad
        self._held, self._origin_s, self._cut = np.empty((5, 0)), math.nan, 0

    def add(self, readings: Floats) -> list[Windows]:
        """`readings` has the rows TIME to LABEL, with time rising. Returns the windows that they complete."""
        held = np.hstack([self._held, readings])
        if math.isnan(self._origin_s):
            self._origin_s = held[TIME, 0]
        windows = []
        while (times_s := self._origin_s + self._cut * WINDOW_S + _OFFSETS_S)[-1] <= held[TIME, -1] + _ROUNDING_S:
            first = max(np.searchsorted(held[TIME], times_s[0] + _ROUNDING_S) - 1, 0)
            last = np.searchsorted(held[TIME], times_s[-1] - _ROUNDING_S)
            windows.append(self._window(times_s, held[:, first : last + 1]))
            held = held[:, max(last - 1, 0) :]
            self._cut += 1
        self._held = held
        return windows

    def _window(self, times_s: Floats, readings: Floats) -> Windows:
        twist_rad, labels = wrapped(readings[TWIST] - self._zero_rad), readings[LABEL]
        with np.errstate(invalid="ignore", over="ignore"):
            known = np.isfinite(readings[SPEED:LABEL])  # speed and torque may be logged more slowly
            speed_m_s, torque_nm = np.where(known, readings[SPEED:LABEL], 0).sum(axis=1) / known.sum(axis=1)
        return Windows.of(
            np.interp(times_s, readings[TIME], twist_rad),
            self._run,
            labels[0] if (labels == labels[0]).all() else UNLABELLED,
            speed_m_s=speed_m_s,
            torque_nm=torque_nm,
            step_rad=resolution_rad(twist_rad[None]),
            time_s=times_s[-1],
        )


class BatchCutter:
    """For batches, whose stamps jitter: time is counted in readings, and the stamps only show what was lost."""

    def __init__(self, run: str, zero_rad: float) -> None:
        self._run, self._zero_rad = run, zero_rad
        self._cutter, self._clock_s = Cutter(run, zero_rad), 0.0
        self._last_ns, self._last_rad, self._repeated = 0, np.empty(0), 0
        self.fault = ""  # what was wrong with the latest batch

    def add(self, batch: TwistBatch) -> list[Windows]:
        count, since_s = len(batch.twist_rad), (batch.stamp_ns - self._last_ns) / NS
        first, self._last_ns = self._last_ns <= 0, batch.stamp_ns
        if not 0 < count <= MAX_BATCH:
            return self._drop(f"a batch must hold 1 to {MAX_BATCH} readings")
        if not MIN_PERIOD_S <= batch.period_s <= MAX_PERIOD_S:
            return self._drop(f"readings must be {MIN_PERIOD_S * 1e3:g} to {MAX_PERIOD_S * 1e3:g} ms apart")
        if batch.stamp_ns <= 0 or since_s <= 0:
            return self._drop("stamps are zero, repeat or go back")
        twist_rad = np.asarray(batch.twist_rad, float)
        again = np.array_equal(twist_rad, self._last_rad) and twist_rad.min() < twist_rad.max()
        self._last_rad, self._repeated = twist_rad, (self._repeated + count) * again
        if self._repeated >= FROZEN_READINGS:
            return self._drop("the same readings come again and again")
        self.fault, lasts_s = "", count * batch.period_s
        if not first and abs(since_s - lasts_s) > max(STAMP_JITTER_S, lasts_s / 4):
            self._drop("readings were lost, or the stamps do not match period_s")
        readings = np.empty((5, count))
        readings[TIME] = self._clock_s + batch.period_s * np.arange(1, count + 1)
        readings[TWIST] = twist_rad
        readings[SPEED], readings[TORQUE], readings[LABEL] = batch.speed_m_s, batch.torque_nm, UNLABELLED
        self._clock_s += lasts_s
        shift_s = batch.stamp_ns / NS - self._clock_s
        return [window._replace(time_s=window.time_s + shift_s) for window in self._cutter.add(readings)]

    def _drop(self, fault: str) -> list[Windows]:
        self.fault, self._cutter, self._clock_s = fault, Cutter(self._run, self._zero_rad), 0.0
        return []
