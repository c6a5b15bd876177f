"""The line-scan camera: uneven speed, lighting and noise."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator

from railsense.core.samples import Pixels
from railsense.sim.carriage.canvas import AIR
from railsense.sim.carriage.designs import Design
from railsense.sim.carriage.vehicle import Optics, Sprite, draw_vehicle


class Scan(NamedTuple):
    pixels: Pixels
    boxes: NDArray[np.float64]  # as a Sprite's


def stretched(length: float, distortion: float, rng: np.random.Generator, knots: int = 0) -> tuple[NDArray, NDArray]:
    """Places along a wagon, and where a scan shows them. The local scale swings, and reaches 1 +- `distortion`."""
    swings = rng.uniform(-1, 1, knots or int(rng.integers(4, 10)))
    places = np.linspace(0, length, 513)
    swing = PchipInterpolator(np.linspace(0, length, len(swings)), swings / np.abs(swings).max())
    scale = 1 + distortion * swing((places[1:] + places[:-1]) / 2)
    return places, np.r_[0, np.cumsum(scale * np.diff(places))]


class LineCamera:
    """What stands still behind the train is the same in every line."""

    def __init__(self, optics: Optics, rng: np.random.Generator, noise: float = 2.5) -> None:
        self._rng, height = rng, optics.height_px
        up_m = np.linspace(*optics.field_m[::-1], height)
        scenery = np.interp(up_m, np.linspace(*optics.field_m, 12), rng.uniform(0.7, 1.3, 12))
        behind = rng.uniform(120, 215) * np.interp(up_m, (0.9, 1.5), (rng.uniform(0.08, 0.25), 1)) * scenery
        self.background = np.where(up_m < 0, rng.uniform(60, 120), behind).clip(0, 255).astype(np.uint8)
        lamps = np.interp(np.arange(height), np.linspace(0, height, 4), rng.uniform(0.8, 1.2, 4))
        self._gain = (128 * rng.uniform(0.65, 1.2) * lamps).astype(np.uint8)[:, None]
        self._noise = np.rint(noise * rng.standard_normal((height, 1531), np.float32)).astype(np.int8)

    def against_background(self, sprite: Sprite) -> Pixels:
        return np.where(sprite.layers == AIR, self.background[:, None], sprite.grey)

    def expose(self, lines: Pixels) -> Pixels:
        count = lines.shape[1]
        lit = cv2.multiply(np.ascontiguousarray(lines), cv2.repeat(self._gain, 1, count), scale=1 / 128)
        noise = self._noise.take(self._rng.integers(self._noise.shape[1], size=count), axis=1)
        return np.asarray(cv2.add(lit, noise, dtype=cv2.CV_8U), np.uint8)


def scan_vehicle(
    design: Design,
    view: str,
    rng: np.random.Generator,
    distortion: float = 0.0,
    optics: Optics = Optics(),  # noqa: B008 - a tuple
) -> Scan:
    """One wagon from coupling to coupling, in a light of its own, with a box on every component."""
    sprite, camera = draw_vehicle(design, view, optics, rng), LineCamera(optics, rng)
    places, shown = stretched(sprite.grey.shape[1], distortion, rng)
    columns = np.interp(np.arange(int(shown[-1])), shown, places).astype(int)
    boxes = sprite.boxes.copy()
    boxes[:, [0, 2]] = np.interp(boxes[:, [0, 2]], places, shown)
    return Scan(camera.expose(camera.against_background(sprite).take(columns, axis=1)), boxes)
