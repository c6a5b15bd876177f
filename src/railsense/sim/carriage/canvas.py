"""Drawing in metres."""

from collections.abc import Sequence

import cv2
import numpy as np

from railsense.core.samples import Pixels

AIR, VEHICLE, LOAD = 0, 1, 2


class Canvas:
    """Two channels: the grey level, and whether the pixel shows air, vehicle or load."""

    def __init__(self, length_m: float, field_m: tuple[float, float], height_px: int, px_per_m: float) -> None:
        self.pixels: Pixels = np.zeros((height_px, max(1, round(length_m * px_per_m)), 2), np.uint8)
        self._top_m, self._along, self._up = field_m[1], px_per_m, height_px / (field_m[1] - field_m[0])
        self.layer = VEHICLE

    def at(self, x_m: float, y_m: float) -> tuple[int, int]:
        return round(x_m * self._along), round((self._top_m - y_m) * self._up)

    def _ink(self, grey: float) -> tuple[int, int]:
        return int(min(max(grey, 0), 255)), self.layer

    def _thickness(self, metres: float) -> int:
        return max(1, round(metres * self._up))

    def bar(self, left_m: float, right_m: float, low_m: float, high_m: float, grey: float) -> None:
        cv2.rectangle(self.pixels, self.at(left_m, high_m), self.at(right_m, low_m), self._ink(grey), -1)

    def block(self, x_m: float, y_m: float, width_m: float, height_m: float, grey: float) -> None:
        self.bar(x_m - width_m / 2, x_m + width_m / 2, y_m - height_m / 2, y_m + height_m / 2, grey)

    def oval(self, x_m: float, y_m: float, width_m: float, height_m: float, grey: float, rim_m: float = 0) -> None:
        axes = round(width_m / 2 * self._along), round(height_m / 2 * self._up)
        thickness = self._thickness(rim_m) if rim_m else -1
        cv2.ellipse(self.pixels, self.at(x_m, y_m), axes, 0, 0, 360, self._ink(grey), thickness)

    def shape(self, corners_m: Sequence[tuple[float, float]], grey: float) -> None:
        cv2.fillPoly(self.pixels, [np.array([self.at(*corner) for corner in corners_m])], self._ink(grey))

    def line(self, corners_m: Sequence[tuple[float, float]], grey: float, thick_m: float) -> None:
        corners = np.array([self.at(*corner) for corner in corners_m])
        cv2.polylines(self.pixels, [corners], False, self._ink(grey), self._thickness(thick_m))

    def tube(self, left_m: float, right_m: float, low_m: float, high_m: float, grey: float, gloss: float = 0.5) -> None:
        """A lying cylinder, lit from above."""
        edges_m = np.linspace(low_m, high_m, 13)
        for band in range(12):
            shine = 1 + gloss * (np.cos((band - 8) / 3.5) - 0.5)
            self.bar(left_m, right_m, edges_m[band], edges_m[band + 1], grey * shine)

    def lettering(self, x_m: float, y_m: float, height_m: float, grey: float, text: str) -> None:
        size = height_m * self._up / 22
        ink = np.zeros((round(30 * size) + 2, round(20 * size * len(text)) + 2), np.uint8)
        cv2.putText(ink, text, (0, round(24 * size)), cv2.FONT_HERSHEY_SIMPLEX, size, 255, max(1, round(3 * size)))
        left, top = (max(0, place) for place in self.at(x_m, y_m + height_m))
        target = self.pixels[top : top + ink.shape[0], left : left + ink.shape[1]]
        target[..., 0][(ink[: target.shape[0], : target.shape[1]] > 127) & (target[..., 1] > AIR)] = self._ink(grey)[0]
