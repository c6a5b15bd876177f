"""Notices a fluorescence channel that sticks at one value while the cart moves on."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from railsense.core.arrays import Floats, runs

FROZEN_M = 20.0
MAX_KEPT = 1000


@dataclass
class Flat:
    start_s: float
    end_s: float
    length_m: float
    value_v: float
    before_v: float


class FrozenWatch:
    """Of one unit. It is fed the mean reading of each visit."""

    def __init__(self) -> None:
        self._flats: deque[Flat] = deque(maxlen=MAX_KEPT)
        self._open: Flat | None = None
        self._last = np.full((3, 1), np.nan)
        self._lowest_v, self._highest_v = np.inf, -np.inf
        self._wavers = 0  # noise turns up and down all the time; made-up data does not

    def add(self, clock_s: Floats, travel_m: Floats, intensity_v: Floats) -> None:
        read = np.isfinite(intensity_v)
        if not read.any():
            return
        recent = np.hstack([self._last, [clock_s[read], travel_m[read], intensity_v[read]]])
        self._last = recent[:, -3:]
        seen = recent.shape[1] - np.count_nonzero(read)
        changes = np.diff(recent[2])
        changes[np.abs(changes) < 1e-9] = 0
        self._wavers += int((changes[1:] * changes[:-1] < 0)[max(seen - 2, 0) :].sum())
        (clock_s, travel_m, intensity_v), same = recent[:, seen - 1 :], changes[seen - 1 :] == 0
        self._lowest_v = min(self._lowest_v, intensity_v[1:].min())
        self._highest_v = max(self._highest_v, intensity_v[1:].max())
        going_on, self._open = self._open, None
        for start, end in runs(same):
            length_m = travel_m[end] - travel_m[start]
            if start == 0 and going_on:
                flat = going_on
            elif length_m >= FROZEN_M or end == len(same):
                flat = Flat(clock_s[start], 0, 0, intensity_v[start], recent[2, max(seen + start - 2, 0)])
            else:
                continue
            if flat.length_m < FROZEN_M <= flat.length_m + length_m:
                self._flats.append(flat)
            flat.end_s, flat.length_m = clock_s[end], flat.length_m + length_m
            self._open = flat if end == len(same) else None

    def frozen(self, other: "FrozenWatch") -> list[Flat]:
        """A steady reading is sound in data without noise, at the top of the range, and on a floor that recurs."""
        if self._highest_v - self._lowest_v < 1e-9:
            return [] if other._has_quiet_floor(self._lowest_v) else list(self._flats)
        if self._wavers + other._wavers < 100:
            return []
        floors = sum(abs(flat.value_v - self._lowest_v) < 1e-9 for flat in self._flats)
        quiet = floors > 1 or other._has_quiet_floor(self._lowest_v)
        return [
            flat
            for flat in self._flats
            if not (quiet and flat.value_v < self._lowest_v + 1e-9)
            and not (flat.value_v > self._highest_v - 1e-9 and flat.before_v > 0.8 * flat.value_v)
        ]

    def _has_quiet_floor(self, value_v: float) -> bool:
        at_floor = (abs(flat.value_v - self._lowest_v) < 1e-9 for flat in self._flats)
        return self._highest_v > 2 * value_v and abs(self._lowest_v - value_v) < 0.2 * value_v and any(at_floor)
