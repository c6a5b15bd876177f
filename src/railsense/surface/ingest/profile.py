"""A picture of upright rail, reduced to what changes from one side of the track to the other."""

from collections.abc import Iterator

import cv2
import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import Pixels
from railsense.surface.ingest.lines import Fan, by_segment, converge, directions, edges, straighten, tones

LINE, ROUGH, LIGHT = 0, 1, 3
FEATURES = 13
THUMBNAIL_PIXELS = 100_000


def profile(tone: Floats, inside: Floats) -> Floats:
    """FEATURES x columns, each of order 1, and free of exposure and white balance.

    Rows 0-4 are means along the column of: straight edge, change along (high on ballast, low on steel), change across,
    brightness and rust. Rows 5-9 are their spreads, 10 and 11 the roughest and the smoothest length, and 12 the share
    of the column that lies inside the picture. Terms are bounded or logarithmic, so a joint or a shadow counts little.
    """
    line, across, along = edges(tone)
    light, rust = cv2.split(by_segment(tone))
    terms = np.stack([3 * line, np.log(along + 0.003) + 3, np.log(across + 0.003) + 3, 2 * light, 4 * rust])
    whole = by_segment(inside) > 0.9
    seen = whole.mean(axis=0, dtype=np.float32)
    weights = (whole / np.maximum(whole.sum(axis=0), 1)).astype(np.float32)
    mean = (terms * weights).sum(axis=1)
    deviation = (terms - mean[:, None]) * whole
    spread = 2 * np.sqrt((deviation**2 * weights).sum(axis=1))
    mean[LIGHT:] -= (mean[LIGHT:] * seen).sum(axis=1, keepdims=True) / max(seen.sum(), 1)
    extremes = [deviation[ROUGH].max(axis=0), deviation[ROUGH].min(axis=0)]
    return np.asarray(np.vstack([mean, spread, *extremes, seen]) * (seen > 0), np.float32)


def thumbnail(bgr: Pixels) -> Pixels:
    """The picture at the one size at which it is searched."""
    height, width = bgr.shape[:2]
    scale = (THUMBNAIL_PIXELS / (width * height)) ** 0.5
    size = (max(round(width * scale), 48), max(round(height * scale), 48))
    size = (min(size[0], 900), min(size[1], 900))  # a very long picture is squeezed: its lines stay straight
    # Four samples a pixel: INTER_AREA alone would read all of a large frame.
    double = cv2.resize(bgr, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(double, size, interpolation=cv2.INTER_AREA), np.uint8)


def candidates(small: Pixels) -> Iterator[tuple[Fan, Floats, Floats]]:
    """For each direction in which the track may run, likeliest first: its lines, their profile, and their extent."""
    tone = tones(small)
    for angle_rad in directions(tone, 3):
        fan = converge(tone, angle_rad)
        upright, inside = straighten(tone, fan)
        yield fan, profile(upright, inside), inside
