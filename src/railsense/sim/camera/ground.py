"""The track bed under the rail head: ballast, sleepers, clips and the rail's foot, in each weather."""

import cv2
import numpy as np

from railsense.core.samples import Pixels
from railsense.sim.camera.covers import scatter_leaves
from railsense.sim.camera.paint import Dice, Field, blur, clouds, noise, over, shade, step, tint, to_pixels

GROUND_Z_M = -0.17  # a rail's height
SLEEPER_PITCH_M = 0.6
PERIOD_M = 2 * SLEEPER_PITCH_M
FOOT_WIDTH_M = 0.15
STONES = ((0.53, 0.55, 0.57), (0.56, 0.55, 0.52), (0.48, 0.60, 0.70), (0.58, 0.62, 0.70), (0.30, 0.34, 0.40))
CONCRETES = ((0.60, 0.65, 0.68), (0.55, 0.56, 0.56), (0.45, 0.53, 0.62))
TIMBERS = ((0.45, 0.50, 0.56), (0.18, 0.22, 0.28), (0.55, 0.62, 0.70))
CLIPS = ((0.15, 0.19, 0.27), (0.12, 0.12, 0.13), (0.68, 0.58, 0.20), (0.15, 0.18, 0.58), (0.3, 0.42, 0.56))


class Ground:
    """A texture `PERIOD_M` long, with the rail down its middle."""

    def __init__(self, dice: Dice, half_width_m: float, texel_m: float, rust: Field) -> None:
        self._dice, self._rng = dice, dice.rng
        self._shape = (round(PERIOD_M / texel_m), 2 * round(max(half_width_m, 0.2) / texel_m))
        self._px = self._shape[0] / PERIOD_M  # texels a metre
        self._x_m = ((np.arange(self._shape[1]) - (self._shape[1] - 1) / 2) / self._px).astype(np.float32)
        self._sun = np.exp(1j * self._rng.uniform(0, 2 * np.pi))
        # Colour, and in the last channel the height in metres, from which the shadows follow.
        self._canvas = np.zeros((*self._shape, 4), np.float32)
        self._ballast()
        self._sleepers()
        self._foot(rust)
        self._clips()
        self._picture = self._lit(rust)

    def under(self, surface: str, dice: Dice) -> Pixels:
        """The bed beside that surface. In a varied scene it often gives no hint, so that a model must read the head."""
        picture, rng, px = self._picture, dice.rng, self._px
        if surface == "dry" or not dice.chance(0.5, usual=True):
            return to_pixels(picture)
        if surface == "wet":
            picture = picture * (0.35 + 0.5 * picture)
        elif surface == "oil":
            stain = np.exp(-((self._x_m / 0.12) ** 2)) * step(noise(rng, self._shape, 0.08 * px), -0.5, 2)
            picture = shade(picture, 1 - 0.4 * stain)
        elif surface == "snow":
            drift = clouds(rng, self._shape, 0.06 * px, 0.06 * px, 0.6) + 25 * (self._height - 0.04)
            drift -= 5 * step(-np.abs(self._x_m), -0.075, 0.03)  # the head shelters the foot
            white = tint(0.74 + 0.3 * blur(np.ascontiguousarray(picture[..., 1]), 0.003 * px), (1, 0.97, 0.94))
            picture = over(picture, white, step(drift, dice(-0.2, -1, 1), 0.8))
        else:
            count = int(dice(50, 10, 120) * self._shape[0] * self._shape[1] / px**2) + 1
            colours, mask = scatter_leaves(dice, self._shape, (0, self._shape[1]), count, 0.055 * px)
            picture = over(picture, colours, mask)
        return to_pixels(picture)

    def _ballast(self) -> None:
        dice, rng = self._dice, self._rng
        radius_px = dice(0.026, 0.017, 0.034) * self._px
        count = int(1.1 * self._shape[0] * self._shape[1] / radius_px**2)
        base = dice.colour(STONES)
        self._canvas[:] = (*(base * 0.5).tolist(), 0)
        turns = (np.arange(7) + rng.uniform(-0.4, 0.4, (count, 7))) * 2 * np.pi / 7
        outline = rng.uniform(0.75, 1.1, (count, 7)) * (
            np.cos(turns) + 1j * rng.uniform(0.55, 1, (count, 1)) * np.sin(turns)
        )
        outline *= radius_px * rng.uniform(0.5, 1.35, (count, 1)) * np.exp(1j * rng.uniform(0, 7, (count, 1)))
        ridge = outline[:, :1] * rng.uniform(-0.4, 0.4, (count, 1)) + outline[:, 2:3] * rng.uniform(
            -0.4, 0.4, (count, 1)
        )
        centres = rng.uniform(0, self._shape[1], (count, 1)) + 1j * rng.uniform(0, self._shape[0], (count, 1))
        # Each stone is three flat faces that meet at a point.
        faces = np.concatenate([outline, ridge], axis=1)[:, [[0, 1, 2, 3, 7], [3, 4, 5, 7, 7], [5, 6, 0, 7, 7]]]
        facing = (np.exp(1j * np.angle(faces[..., 1])) / self._sun).real * rng.uniform(0.05, 0.3, (count, 3))
        warmth = rng.normal(0, dice(0.04, 0.01, 0.08), (count, 1, 1)) * np.array([-1, 0, 1])
        colours = base * (1 + warmth) * rng.lognormal(0, 0.15, (count, 1, 1)) * (1 + facing[..., None])
        heights_m = np.broadcast_to(np.linspace(0, 0.05, count)[:, None, None], (count, 3, 1))
        values = np.concatenate([colours, heights_m], axis=2).tolist()
        placed = faces + centres[..., None]
        corners = np.stack([placed.real, placed.imag], axis=-1).astype(np.int32, order="C")
        seams = np.where(
            centres.imag[:, 0] < 2 * radius_px, 1, -1 * (centres.imag[:, 0] > self._shape[0] - 2 * radius_px)
        )
        for stone, stone_values, seam in zip(corners, values, seams.tolist(), strict=True):
            for face, value in zip(stone, stone_values, strict=True):
                for shift in {0, seam * self._shape[0]}:
                    cv2.fillPoly(self._canvas, [face], value, offset=(0, shift))

    def _sleepers(self) -> None:
        dice, rng, px = self._dice, self._rng, self._px
        timber, half_m = dice.chance(0.4), dice(0.125, 0.1, 0.14)
        colour, top_m = dice.colour(TIMBERS if timber else CONCRETES), dice(0.047, 0.04, 0.052)
        for middle_m in self._middles_m():
            band = self._canvas[round((middle_m - half_m) * px) : round((middle_m + half_m) * px)]
            shape = (band.shape[0], band.shape[1])
            light = 1 + 0.05 * clouds(rng, shape, 0.08 * px, 0.08 * px, 0.7)
            if timber:
                fibres = clouds(rng, shape, 0.012 * px, 0.3 * px, 0.7)
                light *= 1 + 0.08 * fibres - 0.6 * step(fibres, 1.4, 0.5)
            else:
                light *= 1 - 0.15 * step(np.abs(np.linspace(-1, 1, shape[0])), 0.8, 0.05)[:, None]
            bare = band[..., 3] < top_m
            band[bare] = cv2.merge([*cv2.split(tint(light, colour)), np.full(shape, top_m, np.float32)])[bare]

    def _foot(self, rust: Field) -> None:
        columns = np.abs(self._x_m) < FOOT_WIDTH_M / 2
        shape = (self._shape[0], int(columns.sum()))
        light = self._dice(0.85, 0.55, 1.2) * (1 + 0.08 * clouds(self._rng, shape, 0.15 * self._px, 0.012 * self._px))
        self._canvas[:, columns, :3] = tint(light, rust)
        self._canvas[:, columns, 3] = 0.06

    def _clips(self) -> None:
        colour, looped = self._dice.colour(CLIPS), self._dice.chance(0.7, usual=True)
        turn = np.linspace(0.4, 5.6, 20)
        wire = np.stack([0.095 + 0.035 * np.sin(turn), 0.045 * np.cos(turn) + 0.003 * turn], axis=1)
        block = np.array([[0.08, -0.032], [0.14, -0.032], [0.14, 0.032], [0.08, 0.032]])
        for middle_m in self._middles_m():
            for side in (-1, 1):
                origin = np.array([self._shape[1] / 2, middle_m * self._px])
                plate, path = ((origin + side * self._px * points).astype(np.int32) for points in (block, wire))
                cv2.fillPoly(self._canvas, [plate], (0.22, 0.27, 0.34, 0.068))
                for width_m, gain in ((0.017, 0.7), (0.011, 1.0), (0.004, 1.5)):
                    value, thickness = (*(colour * gain).tolist(), 0.09), max(1, round(width_m * self._px))
                    if looped:
                        cv2.polylines(self._canvas, [path], False, value, thickness)
                    else:
                        cv2.circle(self._canvas, plate.mean(axis=0).astype(int).tolist(), thickness, value, -1)

    def _middles_m(self) -> Field:
        return np.arange(SLEEPER_PITCH_M / 2, PERIOD_M, SLEEPER_PITCH_M)

    def _lit(self, rust: Field) -> Field:
        dice, rng, px = self._dice, self._rng, self._px
        self._height = height = np.ascontiguousarray(self._canvas[..., 3])
        around = cv2.blur(height, (round(0.02 * px) | 1,) * 2)
        light = np.exp(-dice(55, 30, 80) * np.maximum(around - height + 0.002, 0)) * (
            0.95 + 6 * np.minimum(height, 0.05)
        )
        reach = self._sun * dice(0.008, 0.003, 0.014) * px
        shadow = step(np.roll(height, (-round(reach.imag), -round(reach.real)), axis=(0, 1)) - height, 0.008, 0.008)
        rail_shadow = step(-np.abs(self._x_m - dice(0.03, -0.1, 0.1)), -0.06, dice.size(0.04, 0.005, 0.08))
        light *= 1 - dice(0.3, 0, 0.5) * np.maximum(shadow, rail_shadow)
        light *= 1 + 0.05 * noise(rng, self._shape, 0.002 * px) + 0.035 * noise(rng, self._shape, 0.009 * px)
        # Brake dust and rust stain what lies near the rail.
        beside = np.abs(self._x_m[:, None]) > FOOT_WIDTH_M / 2
        stain = beside * dice(0.2, 0, 0.45) * np.exp(-((self._x_m[:, None] / 0.2) ** 2)) * (rust / rust.max() - 1)
        return blur(shade(self._canvas[..., :3], light) * (1 + stain).astype(np.float32), 0.6)
