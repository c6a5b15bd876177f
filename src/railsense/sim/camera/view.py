"""Where the camera is, and where a flat piece of the track falls in its picture.

Track axes: x to the right of the head's centre line, y forward from the middle of the view, z up from the head.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from railsense.core.samples import Pixels
from railsense.sim.camera.paint import Dice, Field

HEAD_WIDTH_M = 0.072  # 60E1 rail
MAX_REACH_M = 3.0  # nothing further than this from the middle of the view is drawn


class View:
    def __init__(self, width: int, height: int, dice: Dice) -> None:
        self.width, self.height = width, height
        pitch_rad, aside_m = np.radians(dice(18, 0, 30)), dice(0, -0.3, 0.3)
        roll_rad = np.radians(dice(0, -12, 12) + 90 * dice.chance(0.3))
        head_px = dice.size(0.17, 0.085, 0.28) * min(width, height)
        self.metres_per_px = HEAD_WIDTH_M / head_px
        self.eye = np.array([aside_m, -np.tan(pitch_rad), 1.0])
        distance_m = np.linalg.norm(self.eye)
        forward = -self.eye / distance_m
        right = np.cross(forward, [0, 1, 0])
        right /= np.linalg.norm(right)
        rotation = np.stack([right, np.cross(forward, right), forward])
        cos, sin = np.array([np.cos(roll_rad), np.sin(roll_rad)]) * distance_m / self.metres_per_px
        off_centre_px = dice(0, -0.15, 0.15) * min(width, height) * np.array([np.cos(roll_rad), np.sin(roll_rad)])
        centre = np.array([width, height]) / 2 + off_centre_px
        self._projection = np.array([[cos, -sin, centre[0]], [sin, cos, centre[1]], [0, 0, 1]]) @ rotation

    def homography(self, origin_m: Sequence[float], column_m: Sequence[float], row_m: Sequence[float]) -> Field:
        """From a flat texture to the picture, given its first texel and the steps to the next column and row."""
        return self._projection @ np.stack([column_m, row_m, origin_m - self.eye], axis=1)

    def project(self, points_m: Field) -> Field:
        rays = (points_m - self.eye) @ self._projection.T
        return rays[:, :2] / rays[:, 2:]

    def footprint(self, z_m: float) -> tuple[Field, Field]:
        """The least and the greatest (x, y) in view on a level plane."""
        corners = np.array([[x, y, 1] for x in (0, self.width) for y in (0, self.height)])
        rays = corners @ np.linalg.inv(self._projection).T
        reach = (z_m - self.eye[2]) / np.minimum(rays[:, 2:], -1e-6)
        points = np.clip(self.eye[:2] + rays[:, :2] * reach, -MAX_REACH_M, MAX_REACH_M)
        return points.min(axis=0), points.max(axis=0)


def draw(frame: Pixels, texture: Pixels, homography: Field) -> None:
    """Lay a texture with premultiplied alpha over the frame, touching only the box that it covers."""
    rows, columns = texture.shape[:2]
    corners = np.array([[[-1, -1], [columns, -1], [columns, rows], [-1, rows]]], np.float64)
    placed = cv2.perspectiveTransform(corners, homography)[0]
    size = frame.shape[1::-1]
    left, top = np.clip(np.floor(placed.min(axis=0)), 0, size).astype(int)
    right, bottom = np.clip(np.ceil(placed.max(axis=0)) + 1, 0, size).astype(int)
    if right > left and bottom > top:
        shift = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])
        layer = cv2.warpPerspective(texture, shift @ homography, (right - left, bottom - top))
        box = frame[top:bottom, left:right]
        clear = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(layer, 3)), cv2.COLOR_GRAY2BGR)
        box[:] = cv2.add(cv2.multiply(box, clear, scale=1 / 255), cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR))
