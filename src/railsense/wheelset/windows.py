"""Windows of twist: what every method learns from and answers on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.core.arrays import Floats, Ints
from railsense.wheelset.classes import UNLABELLED

PERIOD_S = 0.0063
LENGTH = 100
WINDOW_S = PERIOD_S * LENGTH
ROUNDING_RAD = 2e-6  # of two angles saved with six decimals
MAX_TWIST_RAD = 0.2  # an axle would have broken


class Windows(NamedTuple):
    """Every field has an entry a window. What was not measured is NaN."""

    twist_rad: Floats  # windows x LENGTH
    run: NDArray[Any]  # names
    label: Ints  # index into CLASSES, or UNLABELLED
    speed_m_s: Floats
    torque_nm: Floats
    step_rad: Floats  # the encoders' resolution, as seen before any resampling
    time_s: Floats  # of the window's end

    @classmethod
    def of(cls, twist_rad: Any, run: Any = "", label: Any = UNLABELLED, **measured: Any) -> "Windows":
        """From a value a window, or one for all."""
        twist_rad = np.asarray(twist_rad, float).reshape(-1, LENGTH)
        if "step_rad" not in measured:
            measured["step_rad"] = resolution_rad(twist_rad)
        count = len(twist_rad)
        rest = (np.full(count, measured.get(name, np.nan), float) for name in cls._fields[3:])
        return cls(twist_rad, np.full(count, run, object), np.full(count, label, np.int64), *rest)

    @classmethod
    def join(cls, parts: Sequence["Windows"]) -> "Windows":
        return cls(*map(np.concatenate, zip(*parts, strict=True))) if parts else cls.of([])

    @property
    def size(self) -> int:
        return len(self.label)

    @property
    def readable(self) -> NDArray[np.bool_]:
        return np.abs(self.twist_rad).max(axis=1) <= MAX_TWIST_RAD

    @property
    def has_drive(self) -> NDArray[np.bool_]:
        """Whether speed and torque are both known."""
        return np.isfinite(self.speed_m_s) & np.isfinite(self.torque_nm)

    def follows(self) -> NDArray[np.bool_]:
        """Whether each window goes on from the one before. Without times, the rows of a run are taken to."""
        joined = (self.run[1:] == self.run[:-1]) & ~(np.abs(np.diff(self.time_s) - WINDOW_S) > WINDOW_S / 2)
        return np.concatenate([[False], joined])[: self.size]

    def take(self, which: Any) -> "Windows":
        return Windows(*(field[which] for field in self))


def resolution_rad(twist_rad: Floats) -> Floats:
    """For each row, the least step between its levels: 0 if too fine to tell, infinite if it never changes."""
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.diff(np.sort(twist_rad, axis=1), axis=1)
        step_rad = np.where(gaps < ROUNDING_RAD, np.inf, gaps).min(axis=1)
    varies = (gaps > 1e-10).sum(axis=1) > 2  # rounding alone makes three levels at most
    return np.where(varies & np.isinf(step_rad), 0.0, step_rad)


def wrapped(angle_rad: Floats) -> Floats:
    """Each encoder starts again at every turn, and not at the same moment as the other."""
    with np.errstate(invalid="ignore"):
        return angle_rad - 2 * np.pi * np.rint(angle_rad / (2 * np.pi))
