"""The direction of the track. Every edge of a rail is a long straight line, and all of them meet in one point."""

from typing import NamedTuple

import cv2
import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import Pixels

_DEGREES = 180
_SEGMENTS = 12
_SLOPES = np.linspace(-0.3, 0.3, 61)
_NOISE = 0.012  # in log brightness a pixel: a gradient below this is no edge
# Offset so that noise in the blacks stays small.
_LOG = np.log(np.arange(256, dtype=np.float32) + 24)


class Fan(NamedTuple):
    """Lines through one vanishing point. On axes turned by `angle_rad`, line u is x = u + (lean + spread u) y."""

    angle_rad: float
    lean: float = 0.0
    spread: float = 0.0

    def points(self, u: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Picture coordinates, from its centre."""
        x = u + (self.lean + self.spread * u) * y
        cos, sin = float(np.cos(self.angle_rad)), float(np.sin(self.angle_rad))
        return cos * x - sin * y, sin * x + cos * y


def tones(bgr: Pixels) -> Floats:
    """Log brightness, and rust as log red over blue. Exposure and shadow only add a constant to the first."""
    mix = np.array([[1 / 3, 1 / 3, 1 / 3], [-1, 0, 1]], np.float32)
    return np.asarray(cv2.transform(cv2.LUT(bgr, _LOG), mix), np.float32)


def directions(tone: Floats, count: int) -> list[float]:
    """The angles that have the longest straight edges: a Hough transform in which a pixel votes only near its own."""
    height, width = tone.shape[:2]
    gx, gy = cv2.Scharr(tone, -1, 1, 0, scale=1 / 32), cv2.Scharr(tone, -1, 0, 1, scale=1 / 32)

    def pooled(product: Floats) -> Floats:
        return np.asarray(cv2.blur(product[..., 0] + product[..., 1], (5, 5))[::2, ::2])

    xx, yy, xy = pooled(gx * gx), pooled(gy * gy), pooled(gx * gy)
    strength, double_angle = cv2.cartToPolar(xx - yy, 2 * xy)
    coherence = strength / (xx + yy + _NOISE**2 / 4)
    rows, columns = np.nonzero(coherence > 0.5)
    own = np.rint(double_angle[rows, columns] * (90 / np.pi)).astype(np.intp)
    degrees = (own + np.arange(-3, 4)[:, None]) % _DEGREES
    angles = np.radians(np.arange(_DEGREES, dtype=np.float32))
    x, y = (columns - width / 4).astype(np.float32), (rows - height / 4).astype(np.float32)
    bins = int(np.hypot(height, width) / 2) + 4
    offsets = (x * np.cos(angles)[degrees] + y * np.sin(angles)[degrees] + bins / 2).astype(np.intp)
    weights = np.broadcast_to(coherence[rows, columns] ** 2, degrees.shape)
    votes = np.bincount((degrees * bins + offsets).ravel(), weights.ravel(), _DEGREES * bins).reshape(_DEGREES, bins)
    chord = np.minimum(height / (np.abs(np.cos(angles)) + 1e-6), width / (np.abs(np.sin(angles)) + 1e-6))
    share = cv2.blur(votes.astype(np.float32), (2, 1)) / chord[:, None]
    score = (np.square(np.square(share))).sum(axis=1)
    found: list[float] = []
    floor = 0.02 * score.max()
    while len(found) < count and score.max() > floor:
        best = int(score.argmax())
        found.append(float(angles[best]))
        score[np.arange(best - 15, best + 16) % _DEGREES] = 0
    return found


def straighten(tone: Floats, fan: Fan) -> tuple[Floats, Floats]:
    """The picture with the fan's lines upright and its centre in the middle, and 1 wherever that has pixels."""
    height, width = tone.shape[:2]
    cos, sin = abs(np.cos(fan.angle_rad)), abs(np.sin(fan.angle_rad))
    columns = int(cos * width + sin * height)
    rows = int(min(height / max(cos, 1e-6), width / max(sin, 1e-6))) // _SEGMENTS * _SEGMENTS
    u = np.arange(columns, dtype=np.float32) - (columns - 1) / 2
    y = np.arange(rows, dtype=np.float32)[:, None] - (rows - 1) / 2
    xs, ys = fan.points(u, y)
    inside = (np.abs(xs) < width / 2) & (np.abs(ys) < height / 2)
    upright = cv2.remap(tone, xs + (width - 1) / 2, ys + (height - 1) / 2, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return np.asarray(upright), inside.astype(np.float32)


def by_segment(values: Floats) -> Floats:
    """Means over equal lengths of the rail."""
    return np.asarray(values.reshape(_SEGMENTS, -1, *values.shape[1:]).mean(axis=1))


def edges(upright: Floats) -> tuple[Floats, Floats, Floats]:
    """By segment and column: how far it is an upright edge, 0 to 1; the change across; the change along."""
    gradients = cv2.Sobel(upright, -1, 1, 0, scale=1 / 8), cv2.Sobel(upright, -1, 0, 1, scale=1 / 8)
    across, along = (by_segment(np.abs(gradient)).sum(axis=2) for gradient in gradients)
    return np.maximum(across - along, 0) / (across + along + _NOISE), across, along


def converge(tone: Floats, angle_rad: float) -> Fan:
    """The vanishing point, near this direction, whose lines have the most edge along them."""
    upright, inside = straighten(tone, Fan(angle_rad))
    rows, columns = inside.shape
    edge = edges(upright)[0] * (by_segment(inside) > 0.9)
    y = (np.arange(_SEGMENTS) + 0.5 - _SEGMENTS / 2) * rows / _SEGMENTS
    pad = int(_SLOPES[-1] * rows / 2) + 2
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(edge, ((0, 0), (pad, pad))), columns, axis=1)
    support = shifted[np.arange(_SEGMENTS), np.rint(_SLOPES[:, None] * y).astype(int) + pad].mean(axis=1)
    support = np.square(np.square(support))
    slope, anchor = np.unravel_index(support.argmax(), support.shape)
    # The vanishing point stays outside the picture.
    spreads = np.linspace(-1.5, 1.5, 41) / rows
    offsets = np.arange(columns) - anchor
    step = _SLOPES[1] - _SLOPES[0]
    slopes = slope + np.arange(-1, 2)[:, None, None] + np.rint(spreads[:, None] * offsets / step).astype(int)
    totals = np.pad(support, ((1, 1), (0, 0)))[np.clip(slopes + 1, 0, len(_SLOPES) + 1), np.arange(columns)].sum(axis=2)
    nudge, best = np.unravel_index((totals * (1 - 0.05 * np.abs(spreads) * rows)).argmax(), totals.shape)
    lean = _SLOPES[slope] + (nudge - 1) * step - spreads[best] * (anchor - (columns - 1) / 2)
    return Fan(angle_rad, float(lean), float(spreads[best]))
