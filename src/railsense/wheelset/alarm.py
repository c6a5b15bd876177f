"""What the alarm for C6 and C7 looks at: ten windows in a row.

Short of the limit one window cannot tell the classes apart, but over 6.3 s a poor rail shows: it clips the twist
that the track drives, and lets the wheelset wander at other wavelengths.
"""

import numpy as np
from numpy.typing import NDArray

from railsense.core.arrays import Floats, Ints
from railsense.wheelset.features import AMPLITUDE_FLOOR_RAD, LEVEL
from railsense.wheelset.windows import LENGTH

SPAN = 10
_TAPER = np.hanning(SPAN * LENGTH) / (SPAN * LENGTH)
_BAND_EDGES = [0, 3, 5, 8, 12, 18, 28, 45, 90]  # in steps of 1 / 6.3 s, up to 14 Hz
_SMOOTHING = 20  # readings; leaves what is under 4 Hz


def span_ends(follows: NDArray[np.bool_]) -> Ints:
    """The windows that end SPAN in a row."""
    index = np.arange(len(follows))
    return index[index - np.maximum.accumulate(np.where(follows, 0, index)) >= SPAN - 1]


def spans(ends: Ints) -> Ints:
    return ends[:, None] + np.arange(1 - SPAN, 1)


def span_features(twist_rad: Floats, features: Floats) -> Floats:
    """From spans x SPAN x LENGTH readings, and the features of each of those windows."""
    twist_rad = twist_rad.reshape(len(twist_rad), SPAN * LENGTH)
    mean = twist_rad.mean(axis=1, keepdims=True)
    varying = np.where(mean < 0, -1, 1) * (twist_rad - mean) / AMPLITUDE_FLOOR_RAD
    power = np.abs(np.fft.rfft(varying * _TAPER)[:, : _BAND_EDGES[-1]]) ** 2
    bands = np.log(np.add.reduceat(power, _BAND_EDGES[:-1], axis=1) + 0.01)
    slow = varying.reshape(len(varying), SPAN * LENGTH // _SMOOTHING, _SMOOTHING).mean(axis=2)
    variance = (slow**2).mean(axis=1) + 0.01
    skew, kurtosis = (slow**3).mean(axis=1) / variance**1.5, (slow**4).mean(axis=1) / variance**2
    pooled = features.mean(axis=1), features[:, :, :2].std(axis=1), features[:, :, LEVEL].max(axis=1)
    return np.column_stack([*pooled, bands, np.log(variance), skew, np.log(kurtosis + 1)])
