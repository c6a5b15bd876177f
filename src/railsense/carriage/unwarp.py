"""A scan laid onto its reference, as fault inspection wants it."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from railsense.carriage.detection.tiles import shrunk
from railsense.carriage.landmarks import Warp
from railsense.carriage.library import Entry
from railsense.recordings.images.scans import as_8_bits

FINE_PX = 256  # the height at which the pictures themselves correct the landmarks' warp
WINDOW_PX, SEARCH_PX = 96, 8
SHOWN_PX = 400  # each picture's height, side by side


def unwarp(scan: NDArray, warp: Warp, entry: Entry, reference: NDArray | None) -> NDArray:
    """In the reference's own size. What the scan lacks is black."""
    height_px, width_px = entry.height_px, round(entry.width * entry.height_px)
    places = (np.arange(width_px) + 0.5) / height_px
    theirs, first = np.unique(warp.reference, return_index=True)
    shift = gaussian_filter1d(np.interp(places, theirs, warp.scan[first] - theirs), 0.06 * height_px, mode="nearest")
    sources, drop = places + shift, warp.drop
    if reference is not None:
        small, wanted = (as_8_bits(shrunk(pixels, FINE_PX)) for pixels in (scan, reference))
        small_places = (np.arange(wanted.shape[1]) + 0.5) / FINE_PX
        for _ in range(2):
            laid = _resampled(small, np.interp(small_places, places, sources), drop, FINE_PX)
            along, down = _residual(laid, wanted)
            sources, drop = np.interp(places + np.interp(places, small_places, along), places, sources), drop + down
    return _resampled(scan, sources, drop, height_px)


def _resampled(scan: NDArray, sources: NDArray, drop: float, height_px: int) -> NDArray:
    if len(scan) != height_px:
        scan = cv2.resize(scan, None, fx=height_px / len(scan), fy=height_px / len(scan), interpolation=cv2.INTER_AREA)
    columns, rows = (sources * height_px).astype(int), np.arange(height_px) + round(drop * height_px)
    laid = scan.take(columns, axis=1, mode="clip").take(rows, axis=0, mode="clip")
    laid[:, (columns < 0) | (columns >= scan.shape[1])] = 0
    return laid


def _residual(laid: NDArray, wanted: NDArray) -> tuple[NDArray, float]:
    """By how much each column is still off, and the whole picture's height, in picture heights."""
    ours, theirs = (
        cv2.Laplacian(cv2.GaussianBlur(np.log1p(a.astype(np.float32)), (0, 0), 1.5), -1) for a in (laid, wanted)
    )
    padded = np.pad(ours, SEARCH_PX)
    found = []
    for left in range(0, theirs.shape[1] - WINDOW_PX + 1, WINDOW_PX // 3):
        near = padded[:, left : left + WINDOW_PX + 2 * SEARCH_PX]
        _, best, _, at = cv2.minMaxLoc(cv2.matchTemplate(near, theirs[:, left : left + WINDOW_PX], cv2.TM_CCORR_NORMED))
        if best > 0.3:
            found.append((left + WINDOW_PX / 2, at[0] - SEARCH_PX, at[1] - SEARCH_PX))
    if not found:
        return np.zeros(theirs.shape[1]), 0.0
    middles, along, down = np.array(found).T
    smooth = gaussian_filter1d(np.interp(np.arange(theirs.shape[1]), middles, along), WINDOW_PX / 4, mode="nearest")
    return smooth / FINE_PX, float(np.median(down)) / FINE_PX


def side_by_side(unwarped: NDArray, reference: NDArray) -> NDArray:
    """The reference above the scan, so that the same part of the wagon is in the same column."""
    height_px = min(SHOWN_PX, len(reference))
    size = (round(reference.shape[1] * height_px / len(reference)), height_px)
    shown = [as_8_bits(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)) for pixels in (reference, unwarped)]
    above, below = (cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels for pixels in shown)
    return np.vstack([above, np.full((6, size[0], 3), 255, np.uint8), below])
