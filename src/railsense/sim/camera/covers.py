"""What lies on the rail head. Each function gives the covered head and its outline, as a picture and an alpha."""

from collections.abc import Callable

import cv2
import numpy as np

from railsense.sim.camera.paint import (
    Dice,
    Field,
    Shape,
    blob,
    blur,
    clouds,
    fill,
    noise,
    over,
    shade,
    slope,
    step,
    tint,
)
from railsense.sim.camera.steel import ACROSS, HEAD, HEAD_PX, SHAPE, Steel, bump

OILS = ((0.05, 0.11, 0.17), (0.04, 0.04, 0.045), (0.04, 0.17, 0.28), (0.07, 0.12, 0.13), (0.11, 0.07, 0.08))
SNOWS = ((1.0, 0.98, 0.96), (1.0, 1.0, 1.0), (1.0, 0.93, 0.87), (0.96, 0.98, 1.0))
LEAVES = (
    (0.10, 0.42, 0.78),
    (0.16, 0.66, 0.82),
    (0.10, 0.26, 0.46),
    (0.10, 0.18, 0.62),
    (0.16, 0.48, 0.40),
    (0.26, 0.46, 0.62),
    (0.08, 0.16, 0.26),
    (0.14, 0.42, 0.20),
)


def patches(dice: Dice, share: float) -> Field:
    """A mask over about `share` of the head. The share holds along the rail, so that every view shows some."""
    rng = dice.rng
    softness = dice.size(0.15, 0.04, 1.2)
    if dice.chance(0.3):  # separate spots
        mask = np.zeros(SHAPE, np.float32)
        radius_px, stretch, ragged = dice.size(15, 8, 40), dice.size(1, 1, 3), dice(0, -0.3, 0.5)
        count = int(-np.log(1 - min(share, 0.95)) * SHAPE[0] * HEAD_PX / (np.pi * radius_px**2 * stretch)) + 8
        for row in (np.arange(count) + rng.random(count)) * SHAPE[0] / count:
            radii_px = rng.uniform(0.6, 1.3, 2) * (radius_px, radius_px * stretch)
            fill(mask, blob(rng, (SHAPE[1] / 2 + rng.uniform(-0.4, 0.4) * HEAD_PX, row), radii_px, max(ragged, 0)), 1)
        return blur(mask, 0.5 + 4 * softness)
    across_px = dice.size(28, 8, 70)
    field = clouds(rng, SHAPE, min(across_px * dice.size(2.5, 1, 8), 140), across_px, dice(0.4, 0.1, 0.7))
    on_head = np.abs(ACROSS) < 0.85
    field -= cv2.blur(field[:, on_head].mean(axis=1, keepdims=True), (1, 161))
    field += max(dice(1, -1, 4), 0) * bump(dice(0, -0.3, 0.3), 0.6)
    return step(field, float(np.quantile(field[::8, on_head], 1 - share)), softness)


def dry(dice: Dice, steel: Steel) -> tuple[Field, Field]:
    return steel.picture, HEAD


def wet(dice: Dice, steel: Steel) -> tuple[Field, Field]:
    """Beads and pools: each has a dark rim and a glint, and the steel under it is darker."""
    if dice.chance(0.25):
        return _film(dice, steel), HEAD
    rng = dice.rng
    water = np.zeros(SHAPE, np.uint8)
    pooled = dice.chance(0.6, usual=True)
    radius_px, stretch = dice(3.6, 2.2, 6), dice(1.2, 1, 2)
    count = int(
        dice.size(0.16, 0.02 if pooled else 0.07, 0.35) * SHAPE[0] * SHAPE[1] / (np.pi * radius_px**2 * stretch)
    )
    centres = rng.uniform((0, 0), SHAPE[::-1], (count, 2)).astype(int).tolist()
    for centre, size_px in zip(centres, radius_px * rng.lognormal(-0.1, 0.35, count), strict=True):
        cv2.ellipse(water, centre, (round(size_px), round(size_px * stretch)), 0, 0, 360, 1, -1)
    mask = water.astype(np.float32)
    if pooled:
        pools = clouds(rng, SHAPE, dice(70, 30, 120), dice(22, 12, 36), 0.3)
        mask = np.maximum(mask, step(pools, dice(0.4, -0.2, 0.9), 0.1))
    mask = blur(mask, 0.7)
    height = blur(mask, dice(1.5, 1.2, 2.2))
    facing = slope(height, rng.uniform(0, 2 * np.pi))
    facing /= facing.max()
    rim = 4 * height * (1 - height)
    picture = shade(steel.picture, dice(0.8, 0.62, 0.95) * (1 - dice(0.2, 0.05, 0.3) * mask))
    mirrored = height * step(noise(rng, SHAPE, 90, 25), 0, 2.5) * dice(0.45, 0.1, 0.6)
    picture = over(picture, steel.sky * np.float32(0.85), mirrored)
    picture = shade(picture, 1 - dice(0.3, 0.2, 0.45) * rim * (1 - 0.8 * facing))
    return over(picture, np.ones(3, np.float32), step(facing, dice(0.7, 0.55, 0.75), 0.4) * dice(0.9, 0.6, 1)), HEAD


def _film(dice: Dice, steel: Steel) -> Field:
    """An unbroken film of water hides the steel's grain, and mirrors the sky in rippling streaks."""
    rng = dice.rng
    ripples = clouds(rng, SHAPE, dice(20, 10, 45), dice(8, 5, 16), 0.3)
    crown = bump(dice(0, -0.5, 0.5), dice(0.5, 0.25, 0.9))
    picture = shade(blur(steel.picture, 1.5), dice(0.6, 0.5, 0.8) * (1 + 0.08 * ripples))
    glints = step(ripples + dice(1.5, 0.5, 2) * crown, dice(2, 1.7, 2.3), dice(0.4, 0.15, 0.9))
    return over(picture, steel.sky / steel.sky.max(), glints * dice(0.8, 0.55, 0.95))


def _perhaps_wet(dice: Dice, steel: Steel) -> Field:
    """Covers mix: leaves and snow often lie on wet steel."""
    return wet(dice, steel)[0] if dice.chance(0.12) else steel.picture


def oil(dice: Dice, steel: Steel) -> tuple[Field, Field]:
    """From an amber film to black grease, with or without gloss and interference colours."""
    rng = dice.rng
    whole = dice.chance(0.25)
    mask = np.ones(SHAPE, np.float32) if whole else patches(dice, dice(0.68, 0.22, 0.9))
    if whole and dice.chance(0.6):  # a band that the wheels have spread
        edge = np.abs(ACROSS - dice(0, -0.2, 0.2)) + dice(0, 0, 0.08) * noise(rng, SHAPE, 60, 40)
        mask = step(-edge, -dice(0.7, 0.5, 1), dice.size(0.1, 0.03, 0.4))
    smear = clouds(rng, SHAPE, dice.size(120, 25, 300), dice.size(12, 5, 40))
    depth = np.clip(dice(0.85, 0.66 if whole else 0.52, 1) + dice(0.08, 0.03 if whole else -0.04, 0.12) * smear, 0.3, 1)
    colour = dice.colour(OILS, 0.12) * np.float32(dice(1, 0.6, 1.3))
    picture = over(steel.picture, colour, mask * depth)
    if dice.chance(0.35):  # a clear film filters the light instead of hiding the steel
        passed = np.clip(colour / colour.max(), 0.35, 1) * np.float32(dice(0.4, 0.2, 0.42 if whole else 0.55))
        picture = over(steel.picture, steel.picture * passed, mask)
    if dice.chance(0.45, usual=True):
        phase = dice(3, 1.5, 5) * noise(rng, SHAPE, dice(90, 40, 200), dice(30, 20, 90)) + 4 * blur(mask, 3)
        fringes = cv2.merge([np.sin(phase + np.float32(shift)) for shift in (0, 2.1, 4.2)])
        picture = picture + shade(fringes + 0.5, mask * dice.size(0.012, 0.01, 0.1))
    if dice.chance(0.55, usual=True) or whole:  # with no edge in view, only its gloss tells a film from shade
        shine = clouds(rng, SHAPE, dice.size(60, 10, 300), dice(7, 4, 16), 0.3) + slope(blur(mask, 2), 0.5) * 5
        picture = over(picture, steel.sky * np.float32(0.9), mask * step(shine, 1.9, 1.2) * dice(0.5, 0.25, 0.8))
    return picture, HEAD


def snow(dice: Dice, steel: Steel) -> tuple[Field, Field]:
    """From a dusting to a full cap, powdery or packed smooth."""
    rng = dice.rng
    whole = dice.chance(0.3)
    mask = np.ones(SHAPE, np.float32) if whole else patches(dice, dice(0.82, 0.3, 0.95))
    grain = noise(rng, SHAPE, dice.size(2, 1.2, 5))
    if dice.chance(0.5, usual=True):
        mask = step(blur(mask, 2.5) + dice(0.2, 0.1, 0.35) * grain, 0.45, 0.5)
    outline = HEAD
    if dice.chance(0.5, usual=True):
        edge = np.abs(ACROSS) + dice(0.04, 0, 0.07) * clouds(rng, SHAPE, 30, 30)
        outline = np.maximum(HEAD, mask * step(-edge, -dice(1.02, 0.95, 1.15), 0.05))
    lump_px = dice.size(16, 6, 50)
    lumps = clouds(rng, SHAPE, lump_px, lump_px, 0.6)
    light = dice(0.92, 0.82, 0.98) + dice.size(0.03, 0.004, 0.06) * lumps + dice.size(0.025, 0.004, 0.08) * grain
    # Beside snow, bare steel is damp and dull.
    below = _perhaps_wet(dice, steel) * np.float32(min(dice(0.7, 0.6, 1.3), 1, 0.7 / float(steel.picture.mean())))
    below = shade(below, 1 - dice(0.3, 0, 0.35) * blur(mask, 3))
    opacity = min(dice(1, 0.78 if whole else 0.7, 1.25), 1)
    return over(below, tint(light, dice.colour(SNOWS, 0.01)), mask * opacity), outline


def leaves(dice: Dice, steel: Steel) -> tuple[Field, Field]:
    """Whole leaves and shreds, on the dark pulp that wheels make of them."""
    rng = dice.rng
    picture = _perhaps_wet(dice, steel)
    if dice.chance(0.5, usual=True):
        pulp = dice.colour(((0.10, 0.20, 0.30), *LEAVES)) * np.float32(dice(0.8, 0.5, 1))
        fibres = 1 + dice(0.2, 0.05, 0.3) * clouds(rng, SHAPE, 9, 5, 0.8)
        picture = over(picture, tint(fibres, pulp), patches(dice, dice(0.45, 0.2, 0.95)) * dice(0.8, 0.5, 1))
    length_px = dice.size(62, 18, 110)
    count = int(dice.size(0.65, 0.3, 2) * SHAPE[0] * HEAD_PX / (0.4 * length_px**2))
    columns = (SHAPE[1] / 2 - 0.42 * HEAD_PX, SHAPE[1] / 2 + 0.42 * HEAD_PX)
    colours, mask = scatter_leaves(dice, SHAPE, columns, count, length_px)
    mask *= step(-np.abs(ACROSS) + 0.04 * noise(rng, SHAPE, 12), -dice(1.2, 0.95, 1.25), 0.03)
    picture = shade(picture, 1 - dice(0.5, 0, 0.6) * blur(np.roll(mask, 2, axis=0), 2))
    return over(picture, colours, np.maximum(mask * min(dice(1, 0.75, 1.5), 1), 1 - HEAD)), np.maximum(HEAD, mask)


def scatter_leaves(
    dice: Dice, shape: Shape, columns: tuple[float, float], count: int, length_px: float
) -> tuple[Field, Field]:
    """Leaves of a few species, spread evenly along the rows: their colours and their mask."""
    rng = dice.rng
    canvas = np.zeros((*shape, 4), np.float32)
    palette = [dice.colour(LEAVES, 0.15) for _ in range(rng.integers(1, 6))] if dice.varied else LEAVES[:6]
    veined, pointed = dice.chance(0.6, usual=True), dice(1, 0.4, 1.2)
    lobed = dice(0.15, 0.05, 0.3) * dice.chance(0.5, usual=True)
    spine = np.linspace(0, 1, 18)
    for row in rng.permutation((np.arange(count) + rng.random(count)) * shape[0] / count):
        half = rng.uniform(0.2, 0.36) * np.abs(np.sin(np.pi * spine**0.85)) ** pointed
        half *= 1 + lobed * rng.random() * np.sin(spine * rng.uniform(18, 30))
        turn = length_px * rng.uniform(0.6, 1.3) * np.exp(1j * rng.uniform(0, 2 * np.pi))
        centre = rng.uniform(*columns) + 1j * row
        colour = np.array(palette[rng.integers(len(palette))]) * rng.uniform(0.75, 1.15)
        for width, gain in ((half, 1), (-half, 0.85 if veined else 1), (0 * half + 0.01, 0.6))[: 2 + veined]:
            points = centre + turn * np.concatenate([spine - 0.5 + 1j * width, [0.5, -0.5]])
            fill(canvas, np.stack([points.real, points.imag], axis=1), (*(colour * gain).tolist(), 1))
    canvas = blur(canvas, dice(0.6, 0.5, 1.2))
    mask = np.ascontiguousarray(canvas[..., 3])
    mottle = 1 + dice(0.1, 0, 0.16) * clouds(rng, shape, length_px / 5, length_px / 5, 0.7)
    return shade(canvas[..., :3], mottle / np.maximum(mask, 1e-3)), mask


COVERS: dict[str, Callable[[Dice, Steel], tuple[Field, Field]]] = {
    cover.__name__: cover for cover in (dry, wet, oil, snow, leaves)
}
