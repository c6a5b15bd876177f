"""Grease or none, from the readings alone: bare rail is the floor that they fall to."""

from typing import Any, NamedTuple

import numpy as np

from railsense.grease.readings.dropouts import MAX_OFFSET_V

FAINTEST = 0.02  # of the brightest signal
MAX_SAMPLES = 20_000


class Floor(NamedTuple):
    offset_v: float
    present_above_v: float
    bare: bool  # false: the lowest readings may be grease too

    def present(self, intensity_v: Any) -> Any:
        """1, 0, or -1 for unknown."""
        below = np.where(np.isfinite(intensity_v) & self.bare, 0, -1)
        return np.where(intensity_v > self.present_above_v, 1, below).astype(np.int8)


def find_floor(intensity_v: Any, *, so_far: bool = False) -> Floor:
    """From one unit's means over consecutive, separate windows. `so_far`: the rest of the run is still to come."""
    means_v = intensity_v[np.isfinite(intensity_v)]
    if len(means_v) < 3:
        return Floor(0.0, np.inf, False)
    stride = max(len(means_v) // MAX_SAMPLES, 1)
    means_v, steps_v = means_v[1::stride], np.abs(np.diff(means_v))[::stride]
    lowest_v, low_v, top_v = np.quantile(means_v, (0.02, 0.15, 0.995)).tolist()
    noise_v = 1.05 * float(np.median(steps_v[means_v <= low_v]))
    floor_v = means_v[means_v <= lowest_v + 4 * noise_v]
    offset_v = float(np.median(floor_v))
    if offset_v > MAX_OFFSET_V and (so_far or top_v < 3 * offset_v):
        return Floor(0.0, offset_v + max(5 * noise_v, 0.5 * offset_v), False)
    margin_v = max(5 * noise_v, FAINTEST * (top_v - offset_v), 0.25 * abs(offset_v), 1e-3)
    return Floor(offset_v, offset_v + margin_v, not so_far or (len(floor_v) >= 10 and np.ptp(floor_v) < margin_v))


def standoff_gain(signal_v: Any, standoff_m: Any, window: int) -> Any:
    """The signal's dependence on standoff, where no calibration gives it: the cart sways faster than grease changes."""
    level_v, apart_m = signal_v[::window].astype(float), standoff_m[::window].astype(float)
    bright = np.isfinite(apart_m) & (level_v > max(0.1 * np.nanmax(level_v, initial=0), 1e-6))
    rises, moves_m = np.diff(np.log(np.where(bright, level_v, np.nan))), np.diff(apart_m)
    rises, moves_m = rises[np.isfinite(rises)], moves_m[np.isfinite(rises)]
    swayed, shared = moves_m @ moves_m, rises @ moves_m
    if len(rises) < 30 or shared >= 0 or shared**2 * len(rises) <= 25 * swayed * (rises @ rises):  # five sigma
        return 1.0
    return np.exp(np.nan_to_num(shared / swayed * (standoff_m - np.median(apart_m[bright]))).clip(-0.7, 0.7))
