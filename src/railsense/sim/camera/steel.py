"""The dry rail head: a polished band that mirrors the sky, rusty shoulders, wear marks and defects."""

from typing import NamedTuple

import cv2
import numpy as np

from railsense.sim.camera.paint import Dice, Field, blob, blur, clouds, fill, noise, over, shade, step, tint

HEAD_PX = 104  # texels across the head; leaves and snow may hang over into the columns beside it
SHAPE = (1920, 136)
ACROSS = ((np.arange(SHAPE[1]) - (SHAPE[1] - 1) / 2) / (HEAD_PX / 2)).astype(np.float32)  # -1 to 1 over the head
HEAD = np.tile(step(-np.abs(ACROSS), -1, 0.03), (SHAPE[0], 1))

SKIES = (
    (1.10, 1.0, 0.93),
    (1.0, 1.0, 1.0),
    (1.30, 1.0, 0.82),
    (1.18, 1.0, 0.86),
    (1.18, 0.98, 0.93),
    (0.94, 1.0, 1.03),
    (0.95, 0.98, 1.07),
)
RUSTS = ((0.31, 0.39, 0.50), (0.24, 0.40, 0.58), (0.44, 0.48, 0.58), (0.24, 0.26, 0.30), (0.48, 0.58, 0.70))


class Steel(NamedTuple):
    picture: Field
    sky: Field  # the colour that the band, or a liquid on it, reflects
    rust: Field


def bump(centre: float, width: float) -> Field:
    """A profile across the head."""
    return np.exp(-(((ACROSS - np.float32(centre)) / np.float32(width)) ** 2))


def dry_head(dice: Dice, lamp: bool) -> Steel:
    rng = dice.rng
    sky, rust = dice.colour(SKIES, 0.02), dice.colour(RUSTS) * np.float32(dice(1, 0.75, 1.15))
    band = _band(dice, lamp)
    picture = tint(band, sky)
    # The crown is curved, so each strip of it mirrors another part of the sky.
    for _ in range(2):
        strip = bump(rng.uniform(-1, 1), rng.uniform(0.15, 0.7)) * np.float32(dice(0.3, 0, 1))
        picture = over(picture, tint(band, dice.colour(SKIES, 0.02)), strip * step(noise(rng, SHAPE, 500, 90), -1, 3))

    grain = 1 + dice(0.06, 0.02, 0.13) * noise(rng, SHAPE, dice(1.6, 1.2, 3)) + 0.06 * noise(rng, SHAPE, 40, 9)
    rusty = tint(grain, rust)
    edge = ACROSS + dice.size(0.015, 0.004, 0.05) * clouds(rng, SHAPE, dice.size(60, 12, 200), 20, 0.7)
    shoulders = (dice(0.68, 0.45, 1.0), dice(0.88, 0.75, 1.1))
    left, right = shoulders[:: -1 if dice.chance(0.5) else 1]
    unworn = np.maximum(step(-edge, left, dice.size(0.15, 0.03, 0.6)), step(edge, right, dice.size(0.1, 0.03, 0.4)))
    if dice.chance(0.3):  # a film of rust, where trains are few
        unworn = np.maximum(unworn, dice(0, 0.1, 0.6) * step(clouds(rng, SHAPE, 300, 40), -1, 4))
    if dice.chance(0.2):  # freckles of it
        region = 1.2 * bump(rng.uniform(-1, 1), 0.5) + 0.4 * noise(rng, SHAPE, 200, 50)
        unworn = np.maximum(unworn, 0.8 * step(clouds(rng, SHAPE, 7, 5, 0.8) + region, dice(3, 2, 3), 0.8))
    picture = over(picture, rusty, unworn)

    for _ in range(2):  # the corners catch the light or fall into shade
        corner = bump(rng.choice([-1, 1]) * rng.uniform(0.75, 0.98), rng.uniform(0.03, 0.16))
        picture = shade(picture, 1 + dice(0.1, -0.35, 0.5) * corner * (1 + 0.3 * noise(rng, SHAPE, 90, 30)))
    picture = _defects(dice, picture, rust)
    rounding = 1 - dice(0.35, 0, 0.6) * step(np.abs(ACROSS), 0.96, 0.16)
    return Steel(shade(picture, np.tile(rounding, (SHAPE[0], 1))), sky, rust)


def _band(dice: Dice, lamp: bool) -> Field:
    """The brightness of the polished steel."""
    rng = dice.rng
    log = np.zeros(SHAPE, np.float32)
    for _ in range(3):
        log += dice(0.08, -0.3, 0.3) * bump(rng.uniform(-0.9, 0.9), rng.uniform(0.12, 0.7))
    if lamp:  # one source, mirrored in a few bright lines
        for _ in range(4):
            log += rng.uniform(-0.45, 0.4) * bump(rng.uniform(-0.9, 0.9), rng.uniform(0.04, 0.25))
        log += rng.uniform(0, 0.025) * noise(rng, SHAPE, rng.uniform(1, 4), 200)  # a line-scan camera's flicker
    log += dice.size(0.04, 0.015, 0.09) * noise(rng, SHAPE, 900, dice(6, 4, 14))
    log += dice.size(0.025, 0.008, 0.05) * noise(rng, SHAPE, dice.size(150, 30, 600), dice(1.5, 1, 3))
    log += dice.size(0.03, 0.01, 0.16) * clouds(rng, SHAPE, dice(300, 120, 500), dice(60, 30, 120), 0.35)
    log += dice.size(0.02, 0.006, 0.05) * noise(rng, SHAPE, dice(2, 1, 4), 1.2)
    for _ in range(2):  # scuffed tracks, where the wheels bear hardest
        track = bump(rng.uniform(-0.6, 0.6), rng.uniform(0.1, 0.5)) * step(noise(rng, SHAPE, 260, 60), -0.3, 2)
        marks = np.tanh(2 * clouds(rng, SHAPE, dice.size(10, 2.5, 24), dice(2, 1.2, 4), 0.7))
        log += dice.size(0.05, 0.015, 0.24) * track * (marks - dice(0.3, -0.5, 1.5))
    if dice.chance(0.1):  # corrugation
        log += 0.05 * np.sin(np.linspace(0, 2 * np.pi * rng.integers(15, 40), SHAPE[0]))[:, None] * bump(0, 0.6)
    level = dice(0.6, 0.4, 0.88)
    return level * np.exp(log - log[:, np.abs(ACROSS) < 0.7].mean())


def _defects(dice: Dice, picture: Field, rust: Field) -> Field:
    rng = dice.rng
    pits, flecks = np.zeros(SHAPE, np.float32), np.zeros(SHAPE, np.float32)
    for canvas, count in ((pits, dice.size(25, 2, 200)), (flecks, dice.size(6, 1, 40))):
        for _ in range(int(count)):
            radius_px = min(0.4 + rng.exponential(0.7), 4)
            centre = rng.uniform((0, 0), SHAPE[::-1])
            fill(canvas, blob(rng, centre, (radius_px, radius_px * rng.uniform(1, 2)), 0.4), rng.uniform(0.2, 0.9))
    if dice.chance(0.5):  # squats and spalling: a dull spot with pieces broken out
        for _ in range(rng.integers(1, 5)):
            centre, spread_px = rng.uniform((40, 0), (96, SHAPE[0])), rng.uniform((4, 6), (18, 70))
            along = np.exp(-(((np.arange(SHAPE[0], dtype=np.float32) - centre[1]) / (2 * spread_px[1])) ** 2))
            spot = np.outer(along, bump(ACROSS[int(centre[0])], spread_px[0] / 26)).astype(np.float32)
            picture = shade(
                picture, 1 - rng.uniform(0.1, 0.5) * spot * (1 + 0.6 * noise(rng, SHAPE, *rng.uniform(1.3, 3.5, 2)))
            )
            count = int(rng.choice([1, 3, 10, 25]))
            for _ in range(count):
                radii_px = rng.uniform(0.8, 3 + 11 / count, 2)
                fill(pits, blob(rng, rng.normal(centre, spread_px * 0.7), radii_px, 0.6), rng.uniform(0.5, 1))
    if dice.chance(0.1):  # head checks at the gauge corner
        phase = np.arange(SHAPE[0], dtype=np.float32)[:, None] + rng.uniform(-60, 60) * ACROSS
        cracks = step(np.sin(phase * rng.uniform(0.5, 1.2) + 1.5 * noise(rng, SHAPE, 12)), 0.8, 0.4)
        pits = np.maximum(pits, 0.4 * cracks * bump(rng.choice([-0.6, 0.6]), 0.22))
    if dice.chance(0.25):  # cracks and scratches
        for _ in range(rng.integers(2, 12)):
            steps = rng.normal(0, rng.uniform(0.3, 3), (12, 2)) + rng.normal(0, (5, 7))
            path = (rng.uniform((16, 0), (120, SHAPE[0])) + steps.cumsum(axis=0)).astype(np.int32)
            canvas = pits if rng.random() < 0.6 else flecks
            cv2.polylines(canvas, [path], False, rng.uniform(0.3, 0.9), int(rng.choice([1, 1, 2, 3])))
    if dice.chance(0.3):  # a joint
        row, gap_px, skew = rng.integers(60, SHAPE[0] - 60), rng.uniform(2, 16), rng.uniform(-6, 6)
        away = np.abs(np.arange(SHAPE[0], dtype=np.float32)[:, None] - row + skew * ACROSS) + noise(rng, SHAPE, 14) / 2
        picture = shade(picture, 1 + rng.uniform(-0.35, 0.3) * np.exp(-away / rng.uniform(8, 35)))
        pits = np.maximum(pits, 1.2 * step(-away, -gap_px / 2, 1.5))
    picture = over(picture, rust * np.float32(dice(1.3, 0.9, 1.8)), blur(flecks, 0.7))
    return shade(picture, 1 - 0.75 * blur(pits, 0.6))
