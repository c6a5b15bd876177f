"""Pictures of no rail at all, from which a model learns to decline."""

from functools import partial

import cv2
import numpy as np

from railsense.core.samples import Pixels
from railsense.sim.camera.ground import TIMBERS
from railsense.sim.camera.paint import (
    Field,
    Shape,
    blur,
    clouds,
    log_uniform,
    noise,
    over,
    shade,
    step,
    tint,
    to_pixels,
)

# Asphalt, sky, haze, foliage, road paint, snow, shadow, brick.
_STREET = np.array(
    [
        (0.4, 0.4, 0.41),
        (0.9, 0.68, 0.45),
        (0.8, 0.76, 0.72),
        (0.16, 0.32, 0.22),
        (0.9, 0.9, 0.9),
        (0.88, 0.82, 0.78),
        (0.1, 0.1, 0.1),
        (0.3, 0.38, 0.52),
    ]
)


def clutter(rng: np.random.Generator, shape: Shape) -> Pixels:
    """Gradients, a skyline, boxes, slanting lines and noise: what a strip cut from a street scene is made of."""

    def colour() -> Field:
        base = rng.random(3) if rng.random() < 0.1 else _STREET[rng.integers(len(_STREET))]
        return (base * rng.uniform(0.6, 1.15) * rng.uniform(0.95, 1.05, 3)).astype(np.float32)

    size_px = partial(log_uniform, rng)
    across = np.tile(np.linspace(-1, 1, shape[1], dtype=np.float32), (shape[0], 1))
    picture = over(tint(np.ones(shape, np.float32), colour()), colour(), step(across, 0, 3) * rng.random())
    for _ in range(rng.integers(0, 3)):
        edge = rng.uniform(-2, 2) * across + clouds(
            rng, shape, size_px(20, 300), size_px(20, 200), rng.uniform(0.2, 0.8)
        )
        texture = 1 + size_px(0.01, 0.4) * noise(rng, shape, size_px(2, 12))
        picture = over(picture, tint(texture, colour()), step(edge, rng.uniform(0, 1), size_px(0.05, 3)))
    for _ in range(int(size_px(1, 40)) - 1):
        start = rng.uniform((0, 0), shape[::-1])
        ends = [point.astype(int).tolist() for point in (start, start + rng.normal(0, size_px(5, 90), 2))]
        if rng.random() < 0.5:
            cv2.rectangle(picture, ends[0], ends[1], colour().tolist(), -1)
        else:
            cv2.line(picture, ends[0], ends[1], colour().tolist(), int(size_px(1, 14)))
    picture = blur(picture, size_px(0.5, 4))
    if rng.random() < 0.1:
        grain = rng.normal(0, size_px(0.08, 0.4), picture.shape).astype(np.float32)
        picture = picture + (grain if rng.random() < 0.5 else grain[..., :1])
    return to_pixels(shade(picture, 1 + size_px(0.003, 0.05) * noise(rng, shape, size_px(1.5, 8))))


def timber(rng: np.random.Generator, shape: Shape, plank_px: float) -> Pixels:
    """A weathered sleeper from close by, its grain upright. Cracks that wander and taper part it into planks."""
    size = partial(log_uniform, rng)
    light = 1 + size(0.02, 0.1) * clouds(rng, shape, plank_px * size(0.5, 6), plank_px * size(0.05, 0.4), 0.7)
    light += size(0.01, 0.05) * noise(rng, shape, size(2, 10), size(1.5, 4))
    columns = np.arange(shape[1], dtype=np.float32)
    for spacing_px, half_px, open_share in ((plank_px, size(0.012, 0.06) * plank_px, 1), (plank_px / 5, 0.6, 0)):
        for place in np.arange(0, shape[1], spacing_px):
            wander, gape = (clouds(rng, (shape[0], 1), plank_px * size(0.7, 4), 1, 0.5) for _ in range(2))
            middle = place + rng.uniform(0, spacing_px) + size(0.008, 0.04) * plank_px * wander
            width_px = half_px * size(0.5, 2) * (open_share + 0.6 * gape)
            crack = step(width_px - np.abs(columns - middle), 0, 1.5) * np.clip(2 * width_px, 0, 1)
            light *= 1 - rng.uniform(0.25, 0.6 + 0.3 * open_share) * crack
    colour = rng.dirichlet(np.full(len(TIMBERS), 0.5)) @ np.array(TIMBERS)
    picture = tint(light, size(0.7, 1.3) * (colour + rng.uniform(-0.3, 0.75) * (colour.mean() - colour)))
    if rng.random() < 0.3:  # part of it in the sun
        sunlit = step(noise(rng, shape, shape[0] / 2, shape[1]), 0, size(0.05, 0.5))
        picture = over(picture * np.float32(0.7), picture * np.array([1, 1.15, 1.3], np.float32), sunlit)
    return to_pixels(blur(picture, size(0.4, 2)))
