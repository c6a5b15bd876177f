"""Recognises one run in two files that differ: a bag and its export as a log, or a copy that was cut short."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from railsense.core.samples import AxleSample, GnssFix

FIXES = 5
GROWTH = 1.3  # of the count of samples, from one mark to the next
# What rounding in an export may change: degrees, then rad/s and N m.
FIX_TOLERANCE, MARK_TOLERANCE = 6e-6, np.array([0.006, 0.6])


class Signature:
    """The first fixes, and the axles' mean speed and torque so far, at ever wider marks."""

    def __init__(self) -> None:
        self.start_ns = self.samples = 0
        self._fixes: list[tuple[float, float]] = []
        self._marks: list[tuple[float, float]] = []
        self._speeds = self._torques = 0.0
        self._due = 1

    def add(self, sample: Any) -> None:
        if type(sample) is AxleSample and len(sample.wheel_speed_rad_s) and len(sample.torque_nm):
            speed, torque = sample.wheel_speed_rad_s[0], sample.torque_nm[0]
            if math.isfinite(speed + torque):
                self.start_ns = self.start_ns if self.samples else sample.stamp_ns
                self.samples += 1
                self._speeds += speed
                self._torques += torque
                if self.samples == self._due:
                    self._marks.append(self._means())
                    self._due = math.ceil(GROWTH * self._due)
        elif type(sample) is GnssFix and len(self._fixes) < FIXES:
            fix = (sample.latitude, sample.longitude)
            if math.isfinite(sum(fix)) and fix not in self._fixes:
                self._fixes.append(fix)

    def rows(self) -> list[tuple[float, float]]:
        """The fixes, the marks, and the means of the whole run."""
        return [*self._fixes, *[(0.0, 0.0)] * (FIXES - len(self._fixes)), *self._marks, self._means()]

    def _means(self) -> tuple[float, float]:
        return self._speeds / max(self.samples, 1), self._torques / max(self.samples, 1)


def repeats(signatures: Sequence[Any], samples: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The index of each run that repeats an earlier one, and that one's. All start at one moment; longest first."""
    firsts, kept = np.array([rows[FIXES] for rows in signatures]), np.ones(len(signatures), bool)
    for index, rows in enumerate(signatures):
        # Logs without a date all start at zero, so there may be thousands to sift.
        alike = (abs(firsts[:index] - firsts[index]) <= MARK_TOLERANCE).all(axis=1)
        for other in np.flatnonzero(kept[:index] & alike).tolist():
            if _is_part_of(rows, signatures[other], equally_long=samples[index] == samples[other]):
                kept[index] = False
                yield index, other
                break


def _is_part_of(short: Any, long: Any, *, equally_long: bool) -> bool:
    end = len(short) if equally_long else len(short) - 1
    apart = np.abs(short[:end] - long[:end])
    return bool((apart[:FIXES] <= FIX_TOLERANCE).all() and (apart[FIXES:] <= MARK_TOLERANCE).all())
