"""Seeded noise and blending for textures. Rows run along the track and repeat; colours are BGR, 0 to 1."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from railsense.core.samples import Pixels

Field = NDArray[Any]  # float32: rows x columns, with a last axis of 3 for a colour
Shape = tuple[int, int]


class Dice:
    """Draws a scene's parameters: near the usual value, or from the whole range when `varied`."""

    def __init__(self, seed: int, part: int, varied: bool) -> None:
        self.rng = np.random.default_rng([seed % 2**64, part])
        self.varied = varied

    def __call__(self, usual: float, low: float, high: float) -> float:
        value = self.rng.uniform(low, high)
        return value if self.varied else usual + 0.15 * (value - usual)

    def size(self, usual: float, low: float, high: float) -> float:
        """As a call, but uniform in the logarithm."""
        return float(np.exp(self(np.log(usual), np.log(low), np.log(high))))

    def chance(self, share: float, usual: bool = False) -> bool:
        return self.rng.random() < share if self.varied else usual

    def colour(self, palette: Sequence[Sequence[float]], spread: float = 0.04) -> Field:
        """The palette's first colour, or a mix of any two."""
        first, second = np.array(palette)[self.rng.integers(len(palette), size=2)]
        mixed = first + self.rng.uniform(0, 0.5) * (second - first) if self.varied else np.array(palette[0])
        return (mixed * [1 + self(0, -spread, spread) for _ in range(3)]).astype(np.float32)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def noise(rng: np.random.Generator, shape: Shape, along_px: float, across_px: float | None = None) -> Field:
    """Smooth noise of about unit variance, whose features have the given size."""
    rows = max(1, round(shape[0] / max(along_px, 1)))
    columns = max(1, round(shape[1] / max(across_px or along_px, 1)))
    grid = rng.standard_normal((rows, columns), dtype=np.float32)
    pad_px = round(2 * shape[0] / rows)
    wrapped = np.pad(grid, ((2, 2), (0, 0)), mode="wrap")
    return cv2.resize(wrapped, (shape[1], shape[0] + 2 * pad_px), interpolation=cv2.INTER_CUBIC)[pad_px:-pad_px]


def clouds(rng: np.random.Generator, shape: Shape, along_px: float, across_px: float, rough: float = 0.5) -> Field:
    """Three octaves of `noise`; each is `rough` times as strong as the one before."""
    octaves = (rough**k * noise(rng, shape, along_px / 2.7**k, across_px / 2.7**k) for k in range(3))
    return np.asarray(sum(octaves)) / np.float32(np.sqrt(1 + rough**2 + rough**4))


def step(field: Field, level: float, softness: float) -> Field:
    """0 below `level` and 1 above, over a ramp `softness` wide."""
    return np.clip((field - np.float32(level)) / np.float32(softness) + 0.5, 0, 1).astype(np.float32, copy=False)


def blur(field: Field, sigma_px: float) -> Field:
    return cv2.GaussianBlur(field, (0, 0), sigma_px)


def tint(field: Field, colour: Field | Sequence[float]) -> Field:
    """A grey field in a colour. NumPy broadcasts slowly over a last axis of 3."""
    return cv2.merge([field * np.float32(value) for value in colour])


def shade(picture: Field, gain: Field) -> Field:
    return picture * cv2.merge([gain] * 3)


def over(below: Field, above: Field, alpha: Field) -> Field:
    """Blend a picture, or one colour, over another."""
    if above.ndim == 1:
        return shade(below, 1 - alpha) + tint(alpha, above)
    return below + shade(above - below, alpha)


def slope(height: Field, azimuth_rad: float) -> Field:
    """How much each texel faces a light in that direction."""
    across, along = np.cos(azimuth_rad), np.sin(azimuth_rad)
    return cv2.filter2D(height, -1, np.array([[0, along, 0], [across, 0, -across], [0, -along, 0]], np.float32) / 2)


def to_pixels(picture: Field) -> Pixels:
    return np.asarray(cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255), np.uint8)


def fill(canvas: Field, points: Field, colour: Any) -> None:
    """Draw a polygon, and once more where it crosses the seam at which the rows repeat."""
    corners = points.astype(np.int32)
    cv2.fillPoly(canvas, [corners], colour)
    rows = len(canvas)
    if (shift := rows if corners[:, 1].min() < 0 else -rows if corners[:, 1].max() >= rows else 0) != 0:
        cv2.fillPoly(canvas, [corners], colour, offset=(0, shift))


def blob(rng: np.random.Generator, centre: ArrayLike, radii_px: ArrayLike, ragged: float = 0.0) -> Field:
    """The outline of an ellipse, given as (across, along), made irregular by `ragged`."""
    turn = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    waves = np.arange(2, 6)[:, None]
    radius = 1 + ragged * (np.sin(waves * turn + rng.uniform(0, 7, (4, 1))) / waves).sum(axis=0)
    return np.asarray(centre) + np.stack([np.cos(turn), np.sin(turn)], axis=1) * radius[:, None] * np.asarray(radii_px)
