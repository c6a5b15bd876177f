"""From the scene to the pixels: the vehicle's shadow, the lamp's fall-off, exposure, focus, colour and noise."""

import cv2
import numpy as np

from railsense.core.samples import Pixels
from railsense.sim.camera.paint import Dice, blur, noise, step, tint, to_pixels
from railsense.sim.camera.view import View

GAIN_STEPS = 128  # the 8-bit gain map's value for a gain of 1
SPARE_ROWS = 61  # of stored noise, so that each frame can start somewhere else in it


class Sensor:
    def __init__(self, dice: Dice, view: View, lamp: bool) -> None:
        self.exposure_s = dice.size(80e-6, 20e-6, 200e-6)
        self._grey = dice.chance(0.8 if lamp else 0.08)
        self._defocus_px = dice(0, 0.3, 1.1) * 0.0008 / view.metres_per_px if dice.chance(0.3) else 0.0
        self._sharpen = dice(0, 0.3, 1.2) if dice.chance(0.25) else 0.0
        self._gain = self._lighting(dice, view, lamp)
        # Uniform noise, a few grey levels wide, about 128.
        half = round(dice.size(2, 0.6, 7))
        shape = (view.height + SPARE_ROWS, view.width, 3)
        self._noise = dice.rng.integers(128 - half, 129 + half, shape, np.uint8)

    def expose(self, scene: Pixels, position_m: float) -> Pixels:
        frame = cv2.multiply(scene, self._gain, dst=scene, scale=1 / GAIN_STEPS)
        if self._defocus_px:
            frame = blur(frame, self._defocus_px)
        start = int(position_m * 1000) % SPARE_ROWS
        frame = cv2.addWeighted(frame, 1, self._noise[start : start + len(frame)], 1, -128, dst=frame)
        if self._sharpen:
            frame = cv2.addWeighted(frame, 1 + self._sharpen, blur(frame, 1.2), -self._sharpen, 0)
        if self._grey:
            frame = cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        return np.asarray(frame, np.uint8)

    @staticmethod
    def _lighting(dice: Dice, view: View, lamp: bool) -> Pixels:
        """A gain for each pixel. It moves with the camera, as the vehicle's own shadow does."""
        rng, shape = dice.rng, (max(view.height // 4, 2), max(view.width // 4, 2))
        aspect = np.array(shape) / min(shape)
        y, x = np.meshgrid(
            *(np.linspace(-a, a, n, dtype=np.float32) for a, n in zip(aspect, shape, strict=True)), indexing="ij"
        )
        fall_off = dice(0.3, 0.1, 0.6) if lamp else dice(0.04, 0, 0.12)
        light = 1 / (1 + fall_off * (x**2 + y**2))
        warmth = dice(0, -0.05, 0.04)
        gain = tint(light, (1 - warmth, 1 + dice(0, -0.02, 0.02), 1 + warmth))
        if not lamp and dice.chance(0.35):  # sun and shade: the sunlit side is warm, the shade is lit by the blue sky
            turn = rng.uniform(0, 2 * np.pi)
            edge = np.cos(turn) * x + np.sin(turn) * y + dice(0, 0, 0.15) * noise(rng, shape, min(shape) / 3)
            edge -= rng.uniform(-0.5, 0.5)
            if dice.chance(0.4):  # a mast's shadow, or a person's
                edge = rng.uniform(0.2, 0.7) - np.abs(edge)
            shadow = step(edge, 0, dice.size(0.05, 0.015, 0.25))
            depth, blue = dice(0.7, 0.52, 0.85), dice(0.1, 0.02, 0.14)
            sunlit = np.array([1 - blue, 1, 1 + blue])
            gain *= tint(1 - shadow, sunlit) + tint(shadow, np.array([1 + blue, 1, 1 - blue]) * depth)
        # Exposure is metered on the rail in mid-view.
        along = view.project(np.outer(np.linspace(-0.12, 0.12, 9), (0, 1, 0))) / 4
        columns, rows = np.clip(along, 0, np.array(shape[::-1]) - 1).astype(int).T
        gain *= dice(1, 0.85, 1.08) / float(gain[rows, columns].mean())
        return np.asarray(cv2.resize(to_pixels(gain * (GAIN_STEPS / 255)), (view.width, view.height)), np.uint8)
