"""Trains of made-up vehicles before made-up cameras, as varied as possible: what the shipped detector learns from."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from railsense.core.samples import Pixels
from railsense.sim.carriage.camera import stretched
from railsense.sim.carriage.canvas import AIR, VEHICLE
from railsense.sim.carriage.designs import COMPONENTS, FREIGHT, random_design
from railsense.sim.carriage.vehicle import Optics, Sprite, Style, draw_vehicle


class Scene(NamedTuple):
    pixels: Pixels
    boxes: NDArray[np.float64]
    structure: Pixels  # 255 where a pixel shows a vehicle, and not its load
    joints: NDArray[np.float64]  # the columns of the train's front, its couplings and its rear


def random_scene(rng: np.random.Generator, height_px: int) -> Scene:
    close = rng.random() < 0.42  # a line-scan camera beside the track; else a video from further off
    if close:
        field_m = (rng.uniform(-0.5, 0.05), rng.uniform(2.0, 5.2))
        stretch = np.exp(rng.uniform(-0.2, 0.2 + 0.17 * field_m[1]))
    else:
        spare_m = rng.uniform(0.3, 3) if rng.random() < 0.5 else rng.uniform(2, 7.5)
        below_m = spare_m * rng.uniform(0.05, 0.7)
        field_m, stretch = (-below_m, 4.2 + spare_m - below_m), np.exp(rng.uniform(-0.25, 0.15))
    optics = Optics(2 * height_px, field_m, stretch)
    plain = rng.random() < (0.3 if close else 0.08)
    dark = rng.uniform(15, 60) if rng.random() < (0.25 if close else 0.7) else rng.uniform(50, 110)
    couplers, shadow = not plain or rng.random() < 0.7, not plain and rng.random() < 0.5
    style = Style(rng.uniform(0, 0.1 if plain else 0.3), (dark, dark * 1.4), plain, couplers, shadow)
    sprites = _train(optics, style, close, rng)
    lead, tail = (round(optics.height_px * rng.uniform(0.1, 2.0)) for _ in range(2))
    joints = lead + np.cumsum([0, *(sprite.grey.shape[1] for sprite in sprites)])
    grey, layers = (np.pad(np.hstack([sprite[n] for sprite in sprites]), ((0, 0), (lead, tail))) for n in (0, 1))
    boxes = np.vstack([sprite.boxes + np.array([x, 0, x, 0, 0]) for sprite, x in zip(sprites, joints, strict=False)])
    behind = _background(grey.shape, optics, 0 if close or rng.random() < 0.2 else rng.uniform(0.1, 1.4), plain, rng)
    pixels = np.where((layers == AIR) & (grey == 0), behind, grey)
    if not close and rng.random() < 0.3:  # a rail, a platform or weeds hide the foot of the wheels
        row = round((field_m[1] - rng.uniform(0.05, 0.35)) * optics.lines_per_m / stretch)
        pixels[row:] = behind[row:]
    places, shown = stretched(grey.shape[1], rng.uniform(0, 0.5 if close else 0.1), rng, 4 * len(sprites))
    columns = np.interp(np.arange(int(shown[-1]) // 2 * 2), shown, places).astype(int)
    pixels, structure = (
        cv2.resize(plane.take(columns, axis=1), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        for plane in (pixels, (layers == VEHICLE) * np.uint8(255))
    )
    boxes[:, [0, 2]] = np.interp(boxes[:, [0, 2]], places, shown)
    boxes[:, :4] /= 2
    windows = boxes[boxes[:, 4] == COMPONENTS.index("window")]
    if not close and len(windows) > 60 and rng.random() < 0.25:
        pixels = _by_night(pixels, windows, rng)
    return Scene(_weathered(pixels, close, rng), boxes, structure, np.interp(joints, places, shown) / 2)


def _train(optics: Optics, style: Style, close: bool, rng: np.random.Generator) -> list[Sprite]:
    count, parts = 3 if close else 5, (10, 30) if close else (2, 12)
    designs = [random_design(rng, family=str(rng.choice(FREIGHT)) if close and rng.random() < 0.8 else "", parts=parts)]
    while len(designs) < count:
        family = designs[-1].family
        alike = "coach" if family == "coach" else family if rng.random() < 0.5 and family in FREIGHT else ""
        designs.append(designs[-1] if rng.random() < 0.3 else random_design(rng, family=alike, parts=parts))
    sprites = []
    for number, design in enumerate(designs):
        if design.family not in FREIGHT:
            design = design._replace(sides=(design.sides[0][:3], ()))
        size = np.exp(rng.uniform(-0.3, 0.6 if style.plain else 0.3))
        left = tuple(
            part._replace(width_m=size * part.width_m, height_m=size * part.height_m) for part in design.sides[0]
        )
        design = design._replace(sides=(left, ()))
        noses = (number == 0 and rng.random() < 0.7, number == count - 1 and rng.random() < 0.7)
        sprites.append(draw_vehicle(design, "LRAB", optics, rng, style, noses))
    return sprites


def _background(shape: tuple[int, ...], optics: Optics, step_m: float, plain: bool, rng: np.random.Generator) -> Pixels:
    """A line-scan camera repeats one column of the scenery; a video repeats a slice as wide as the train's step."""
    height, width = shape
    period = max(1, round(step_m * optics.lines_per_m))
    up_m = np.linspace(*optics.field_m[::-1], height)
    bands = 1 if plain and rng.random() < 0.7 else int(rng.integers(2, 25))
    column: NDArray = rng.uniform(15, 250, bands)[
        np.searchsorted(np.sort(rng.uniform(0, height, bands - 1)), np.arange(height))
    ]
    if rng.random() < 0.6:
        column *= np.interp(up_m, (-0.3, 0, 0.9, 1.4), (0.7, *[rng.uniform(0.05, 0.5)] * 2, 1))
    column = cv2.GaussianBlur(column[:, None], (1, 0), 1, sigmaY=np.exp(rng.uniform(-1, 2)))
    column = np.repeat(column, period, axis=1)
    for _ in range(rng.integers(25) if period > 1 and not plain else 0):  # roofs, sleepers, parked cars
        corners = rng.uniform(0, height) + rng.normal(0, height * rng.uniform(0.01, 0.08), (4, 2))
        corners[:, 0] = rng.uniform(-0.3, 1.3, 4) * period
        cv2.fillPoly(column, [corners.astype(np.int32)], rng.uniform(5, 250))
    texture = sum(cv2.resize(rng.standard_normal((rows, 3)), (period, height)) for rows in (10, 40, height // 2))
    tile = (column * np.exp(rng.uniform(0, 0.02 if plain else 0.25) * texture)).clip(0, 255).astype(np.uint8)
    return np.tile(tile, (1, width // period + 1))[:, :width]


def _by_night(pixels: NDArray, windows: NDArray, rng: np.random.Generator) -> NDArray:
    """Lit windows on a dark train, smeared by a long exposure."""
    gain = np.full(pixels.shape, rng.uniform(0.05, 0.2), np.float32)
    for left, top, right, bottom, _ in windows.clip(0).astype(int):
        if (pane := pixels[top:bottom, left:right]).size:
            gain[top:bottom, left:right] = rng.uniform(100, 330) / (pane.mean() + 5)
    return cv2.blur(pixels * gain, (int(rng.integers(2, 20)), 2)).clip(0, 255).astype(np.uint8)


def _weathered(pixels: NDArray, close: bool, rng: np.random.Generator) -> Pixels:
    height, width = pixels.shape
    light = cv2.resize(rng.standard_normal((3, 2 + width // height), np.float32), (width, height))
    seen = 255 * (pixels / np.float32(255)) ** rng.uniform(0.7, 1.6) * np.exp(rng.uniform(0, 0.2) * light)
    if not close and rng.random() < 0.2:  # snow or rain
        flakes = (rng.random((height, width)) < rng.uniform(0, 0.03)).astype(np.float32)
        seen = 0.7 * seen + 30 + cv2.GaussianBlur(flakes, (0, 0), 0.7) * rng.uniform(100, 400)
    if rng.random() < 0.5:  # reflections, rust and clutter that no drawing has
        grain = cv2.resize(rng.standard_normal((height // 3, width // 3), np.float32), (width, height))
        patches = cv2.resize(rng.random((8, width // 20), np.float32) ** 3, (width, height))
        seen = seen * np.exp(rng.uniform(0, 0.25 if close else 0.6) * grain * patches)
    if rng.random() < 0.4:
        seen = cv2.blur(seen, (int(rng.choice((2, 3, 3, 5))), int(rng.choice((1, 1, 3)))))
    return seen.clip(0, 255).astype(np.uint8)
