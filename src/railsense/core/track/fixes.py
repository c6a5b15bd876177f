"""Tells sound GNSS fixes from wild ones."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from railsense.core.arrays import Floats

MIN_JUMP_M = 6.0
NEIGHBOURS = 9
FEWEST_FIXES = 8
MAX_BRIDGE_M = 150.0  # a chord this long strays 9 m from a curve of 300 m radius


def noise_m(along: Floats, points: Floats) -> float:
    """The scatter from fix to fix, as a standard deviation on one axis. Slow drift does not show in it."""
    if len(along) < 3:
        return 0.0
    share = ((along[1:-1] - along[:-2]) / np.maximum(along[2:] - along[:-2], 1e-9))[:, None]
    misses = points[1:-1] - (1 - share) * points[:-2] - share * points[2:]
    # For evenly spaced fixes a miss has a variance of 1.5 sigma^2 an axis, and its median length is 1.177 of that root.
    return float(np.median(np.hypot(*misses.T))) / 1.44


def pieces(along: Floats, points: Floats) -> NDArray[np.intp]:
    """For each fix, the number of the unbroken piece of track that it is on, or -1 for a fix to leave out.

    `along` does not decrease, and is time or an odometer's distance. A piece ends at a jump or a long gap. Its shape
    is sound, but it may lie off the track as a whole: a receiver that reckons its way through a tunnel drifts smoothly.
    """
    labels = np.full(len(along), -1)
    kept = np.flatnonzero(np.isfinite(along) & np.isfinite(points).all(axis=1))
    kept = kept[np.diff(along[kept], prepend=-np.inf) > 0]
    # A wild fix cuts the sound ones round it short as well, so the shortest pieces go first.
    for fewest in (2, 4, FEWEST_FIXES):
        if len(kept) < 2:
            return labels
        numbers = _numbered(along[kept], points[kept])
        kept = kept[np.bincount(numbers)[numbers] >= min(fewest, len(kept))]
    if len(kept) >= 2:
        labels[kept] = _numbered(along[kept], points[kept])
    return labels


def _numbered(along: Floats, points: Floats) -> NDArray[np.intp]:
    spans, steps = np.diff(along)[:, None], np.diff(points, axis=0)
    padded = np.pad(steps / spans, ((NEIGHBOURS // 2,) * 2, (0, 0)), mode="reflect")
    expected = np.sort(sliding_window_view(padded, NEIGHBOURS, axis=0))[..., NEIGHBOURS // 2] * spans  # the median
    allowed_m = max(MIN_JUMP_M, 7 * noise_m(along, points)) + 0.3 * np.hypot(*expected.T)
    longest_m = max(MAX_BRIDGE_M, 3 * float(np.median(np.hypot(*steps.T))))
    broken = (np.hypot(*(steps - expected).T) > allowed_m) | (np.hypot(*steps.T) > longest_m)
    return np.concatenate([[0], np.cumsum(broken)])
