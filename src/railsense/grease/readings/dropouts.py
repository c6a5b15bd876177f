"""Tells noise about zero, which a unit gives while it drops out, from bare rail, which reads the unit's offset."""

import numpy as np

from railsense.core.arrays import Floats, runs
from railsense.grease.calibration.model import DEAD_SHARE

MAX_OFFSET_V = 0.5  # the paper's offset is "small", and its thinnest grease reads above this
BAND = 1.29  # bare rail reads within this factor of the offset
OFFSETS_V = np.geomspace(0.015, MAX_OFFSET_V, 40)
STANDS_OUT = 3  # times as many readings as in the bands above and below
FEWEST_BARE, FEWEST_FADING = 100, 20  # visits
BRIEF_M = 30.0  # on average
MOVING_M = 0.1  # a visit; a long stop would make a level of its own
MAX_KEPT = 20_000


class DropoutWatch:
    """Of one unit whose offset no calibration gives. It keeps an even sample of the mean reading of each visit."""

    def __init__(self) -> None:
        self._sample = np.empty((2, 0))
        self._stride, self._count = 1, 0

    def add(self, travel_m: Floats, intensity_v: Floats) -> None:
        used = np.flatnonzero(np.isfinite(intensity_v) & (np.diff(travel_m, prepend=0) > MOVING_M))
        kept = used[-self._count % self._stride :: self._stride]
        self._count += len(used)
        self._sample = np.hstack([self._sample, [travel_m[kept], intensity_v[kept]]])
        while self._sample.shape[1] > MAX_KEPT:
            self._sample, self._stride = self._sample[:, ::2], 2 * self._stride

    def dead_v(self) -> float:
        """The level below which a reading is a dropout; 0 if there are none, or zero may be bare rail itself.

        Grease fades through every level, and comes to rest on bare rail. So zero is not bare rail where the readings
        rest at a small level that grease fades to, or that most of them have; nor where they only jump to it briefly.
        """
        travel_m, intensity_v = self._sample
        dead_v = DEAD_SHARE * OFFSETS_V
        edges = np.searchsorted(np.sort(intensity_v), [dead_v, *(OFFSETS_V * BAND**n for n in (-3, -1, 1, 3, 5))])
        at_zero, (far_below, below, resting, above, far_above) = edges[0], np.diff(edges, axis=0)
        rests = resting > np.maximum(STANDS_OUT * np.maximum(below, above), FEWEST_BARE)
        fades = far_above > np.maximum(STANDS_OUT * far_below, FEWEST_FADING)
        is_offset = rests & (resting > at_zero) & (fades | (2 * resting > len(intensity_v)))
        zero_is_apart = (at_zero > STANDS_OUT * (far_below + below)) & (STANDS_OUT * at_zero < len(intensity_v))
        lowest_rest = [start + resting[start:end].argmax() for start, end in runs(rests)[:1]]
        for level in (*lowest_rest, *np.flatnonzero(zero_is_apart)[:1]):
            low = intensity_v < dead_v[level]
            if low.any() and _is_noise_about_zero(intensity_v[low]):
                jumps = np.count_nonzero(low[2:] & (intensity_v[:-2] > 3 * dead_v[level])) / 2  # each shows twice
                if is_offset[level] or low.mean() * np.ptp(travel_m) < BRIEF_M * jumps:
                    return float(dead_v[level])
        return 0.0


def _is_noise_about_zero(values_v: Floats) -> bool:
    middle_v = np.median(values_v)
    return bool(abs(middle_v) <= 3 * np.median(np.abs(values_v - middle_v)) + 1e-3)
