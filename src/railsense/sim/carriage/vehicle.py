"""One vehicle's side, with its own paint, load and dirt."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from railsense.core.samples import Pixels
from railsense.sim.carriage.bodies import draw_coach_body, draw_freight_body, draw_load
from railsense.sim.carriage.canvas import AIR, VEHICLE, Canvas
from railsense.sim.carriage.designs import COMPONENTS, FREIGHT, Design, running_gear
from railsense.sim.carriage.gear import draw_part, draw_running_gear


class Optics(NamedTuple):
    """The default is the paper's camera: 2048 pixels a line, and a line a millimetre."""

    height_px: int = 2048
    field_m: tuple[float, float] = (-0.1, 2.97)  # what a line covers, above the rail
    stretch: float = 1.5  # lines a metre along the track, over pixels a metre up the line

    @property
    def lines_per_m(self) -> float:
        return self.stretch * self.height_px / (self.field_m[1] - self.field_m[0])


class Style(NamedTuple):
    dirt: float = 0.14
    gear_grey: tuple[float, float] = (55.0, 100.0)
    plain: bool = False  # a diagram of a bogie
    couplers: bool = True
    shadow: bool = False  # nothing shows through under the floor


class Sprite(NamedTuple):
    grey: Pixels
    layers: Pixels
    boxes: NDArray[np.float64]  # a row a component: left, top, right, bottom, and its index in COMPONENTS

    def mirrored(self) -> "Sprite":
        boxes = self.boxes.copy()
        boxes[:, [0, 2]] = self.grey.shape[1] - boxes[:, [2, 0]]
        return Sprite(self.grey[:, ::-1], self.layers[:, ::-1], boxes)


def draw_vehicle(
    design: Design,
    view: str,
    optics: Optics,
    rng: np.random.Generator,
    style: Style = Style(),  # noqa: B008 - a tuple
    noses: tuple[bool, bool] = (False, False),
) -> Sprite:
    """A view's first two letters name the side that faces the camera, the others the end that comes first."""
    canvas = Canvas(design.length_m, optics.field_m, optics.height_px, optics.lines_per_m)
    gear, body = rng.uniform(*style.gear_grey), rng.uniform(60, 190)
    length_m, gap_m, floor_m = design.length_m, design.gap_m, design.floor_m
    if style.shadow:
        canvas.layer = AIR
        canvas.bar(0, length_m, rng.uniform(-0.1, 0.3), floor_m - 0.1, 1 + gear * 0.2)
        canvas.layer = VEHICLE
    if not style.plain:
        canvas.line([(gap_m, floor_m - 0.4), (length_m - gap_m, floor_m - 0.4)], gear * 0.7, 0.035)  # the brake pipe
    draw_running_gear(canvas, design, gear, rng, style.plain)
    for end_m, inward in ((0.0, 1), (length_m, -1)) if style.couplers else ():
        canvas.bar(end_m, end_m + inward * (gap_m + 0.1), floor_m - 0.26, floor_m - 0.12, gear * 0.8)
        if not style.plain:
            canvas.bar(end_m + inward * 0.02, end_m + inward * 0.12, floor_m - 0.38, floor_m, gear)
            canvas.line([(end_m + inward * gap_m, floor_m - 0.3), (end_m, floor_m - 0.7)], gear * 0.6, 0.04)
    sill = body * 0.8 if design.family != "flat" else gear * rng.uniform(0.8, 1.4)
    canvas.bar(gap_m, length_m - gap_m, floor_m - 0.33, floor_m, sill)
    canvas.bar(gap_m, length_m - gap_m, floor_m - 0.03, floor_m, sill * 1.25)
    parts = list(design.sides[view.startswith("RL")])
    if design.family in FREIGHT:
        draw_load(canvas, design, rng)
        draw_freight_body(canvas, design, body, rng)
        windows = []
    else:
        windows = draw_coach_body(canvas, design, body, noses, rng)
    for part in parts:
        behind = gear * 0.6 if part.component == "brake" else sill if part.y_m < floor_m else body
        pale = behind < 70 or (behind < 150 and part.shape % 2 == 0)
        grey = behind + rng.uniform(45, 90) if pale else behind * rng.uniform(0.25, 0.5)
        if part.component == "brake":
            grey = gear * rng.uniform(1.0, 1.9)
            canvas.bar(part.x_m - 0.02, part.x_m + 0.02, part.y_m, floor_m - 0.33, gear * 0.7)
        draw_part(canvas, part, grey, grey * 0.4 if pale else behind * 1.2, rng.uniform(0, 6.3))
    boxes = np.array(
        [
            (
                *canvas.at(x - width / 2, y + height / 2),
                *canvas.at(x + width / 2, y - height / 2),
                COMPONENTS.index(name),
            )
            for name, x, y, width, height, _ in [*running_gear(design), *parts, *windows]
        ],
        float,
    )
    middle = (boxes[:, 1] + boxes[:, 3]) / 2
    grey_px, layers = cv2.split(canvas.pixels)
    sprite = Sprite(
        _soiled(grey_px, style.dirt, rng),
        np.asarray(layers, np.uint8),
        boxes[(middle > 0) & (middle < optics.height_px)],
    )
    return sprite.mirrored() if view.endswith("BA") else sprite


def _soiled(grey: NDArray, dirt: float, rng: np.random.Generator) -> Pixels:
    """Blotches at several sizes, and streaks that run down."""
    height, width = grey.shape
    rows = min(height, 256)
    size = (max(1, width * rows // height), rows)
    stain = np.zeros(size[::-1], np.float32)
    for down, along, share in ((4, 4, 0.7), (14, 14, 0.5), (5, 60, 0.45), (60, 60, 0.4), (128, 128, 0.35)):
        coarse = rng.standard_normal((down, max(2, along * width // height)), np.float32)
        stain += share * cv2.resize(coarse, size)
    factor = cv2.convertScaleAbs(cv2.exp(dirt * rng.uniform(0.5, 1.3) * stain), alpha=128)
    return np.asarray(cv2.multiply(grey, cv2.resize(factor, (width, height)), scale=1 / 128), np.uint8)
