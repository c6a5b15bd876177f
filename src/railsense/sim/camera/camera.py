"""What a camera 1 m above the rail sees. Textures are painted once; a frame only scrolls and projects them."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from railsense.core.errors import InputError
from railsense.core.samples import SURFACES, Pixels
from railsense.sim.camera.covers import COVERS
from railsense.sim.camera.ground import GROUND_Z_M, PERIOD_M, Ground
from railsense.sim.camera.paint import Dice, Field, clouds, shade, tint, to_pixels
from railsense.sim.camera.sensor import Sensor
from railsense.sim.camera.steel import HEAD_PX, SHAPE, dry_head
from railsense.sim.camera.view import HEAD_WIDTH_M, View, draw

SurfaceAt = Callable[[NDArray[np.float64]], NDArray[Any]]

MIN_SIDE_PX, MAX_SIDE_PX = 16, 8192
FADE_M = 0.03  # over which one surface gives way to the next
FINEST_GROUND_M = 0.001


class Belt:
    """A flat texture for each surface, which repeats along the track."""

    def __init__(self, tiles: list[Pixels], period_m: float, left_m: Field, right_m: Field, view: View) -> None:
        """`left_m` and `right_m` are the (x, z) of the tiles' two long edges."""
        self._tiles = np.stack(tiles)
        self._row_m = period_m / self._tiles.shape[1]
        self._column_m = (right_m - left_m) / self._tiles.shape[2]
        self._first_m = left_m + self._column_m / 2
        self._view = view
        ends_m = [corner[1] for z_m in (left_m[1], right_m[1]) for corner in view.footprint(z_m)]
        self._near_m = min(ends_m) - FADE_M
        self._rows = np.arange(int((max(ends_m) + FADE_M - self._near_m) / self._row_m) + 2)

    def window(self, position_m: float, surface_at: SurfaceAt, smear_m: float) -> tuple[Pixels, Field]:
        """The part in view, and its homography."""
        rows = self._rows + int(np.floor((position_m + self._near_m) / self._row_m))
        surfaces = np.asarray(surface_at(rows * self._row_m), int) % len(self._tiles)
        wrapped = rows % self._tiles.shape[1]
        texture = self._tiles[surfaces, wrapped]
        fade = np.linspace(0, 1, max(round(FADE_M / self._row_m), 2))
        for change in (np.flatnonzero(np.diff(surfaces)) + 1).tolist():
            start = change - len(fade) // 2
            for row in range(max(start, 0), min(start + len(fade), len(rows))):
                before, after = self._tiles[surfaces[change - 1 : change + 1], wrapped[row]]
                texture[row] = cv2.addWeighted(before, 1 - fade[row - start], after, fade[row - start], 0)
        if (smear_px := min(round(smear_m / self._row_m), len(rows))) > 1:
            texture = cv2.blur(texture, (1, smear_px))
        origin_m = (self._first_m[0], rows[0] * self._row_m - position_m, self._first_m[1])
        return texture, self._view.homography(origin_m, (self._column_m[0], 0, self._column_m[1]), (0, self._row_m, 0))


class RailCamera:
    """Looks down and a little forward. `varied` draws the mounting, light, steel and cover from wide ranges."""

    def __init__(self, width: int, height: int, seed: int, *, varied: bool = False) -> None:
        if not (min(width, height) >= MIN_SIDE_PX and max(width, height) <= MAX_SIDE_PX):
            raise InputError(f"camera size {width}x{height}: each side must be {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels")
        self.width, self.height = width, height
        parts = iter(range(100))

        def dice() -> Dice:
            return Dice(seed, next(parts), varied)

        self._view = view = View(width, height, dice())
        lamp = dice().chance(0.18)
        self._sensor = Sensor(dice(), view, lamp)
        steel = dry_head(dice(), lamp)

        half_m = float(np.abs(np.array(view.footprint(GROUND_Z_M))[:, 0]).max()) + 0.01
        ground = Ground(dice(), half_m, float(np.clip(1.3 * view.metres_per_px, FINEST_GROUND_M, 0.01)), steel.rust)
        # A lamp's light comes back from the polished head, but is scattered by everything else.
        dim = dice()(0.5, 0.3, 0.8) if lamp else 1.0
        tiles = [np.asarray(cv2.convertScaleAbs(ground.under(name, dice()), alpha=dim), np.uint8) for name in SURFACES]
        self._ground = Belt(tiles, PERIOD_M, np.array([-half_m, GROUND_Z_M]), np.array([half_m, GROUND_Z_M]), view)

        texel_m = HEAD_WIDTH_M / HEAD_PX
        shrink = min(texel_m / view.metres_per_px, 1.0)  # finer texels than pixels would flicker
        size = (max(round(SHAPE[1] * shrink), 2), round(SHAPE[0] * shrink))
        tiles = [_layer(*COVERS[name](dice(), steel), size) for name in SURFACES]
        edge_m = np.array([SHAPE[1] * texel_m / 2, 0])
        self._layers = [Belt(tiles, SHAPE[0] * texel_m, -edge_m, edge_m, view)]
        if abs(view.eye[0]) > HEAD_WIDTH_M:
            self._layers.insert(0, self._flank(dice(), steel.rust * np.float32(dim)))

    def render(self, position_m: float, surface_at: SurfaceAt, speed_m_s: float = 0.0) -> Pixels:
        """A BGR frame centred on `position_m`. `surface_at` maps track positions to indices into SURFACES."""
        smear_m = abs(speed_m_s) * self._sensor.exposure_s
        texture, homography = self._ground.window(position_m, surface_at, smear_m)
        frame = cv2.warpPerspective(texture, homography, (self.width, self.height), borderMode=cv2.BORDER_REPLICATE)
        scene = np.asarray(frame, np.uint8)
        for layer in self._layers:
            draw(scene, *layer.window(position_m, surface_at, smear_m))
        return self._sensor.expose(scene, position_m)

    def head_corners(self, length_m: float) -> Field:
        """The true (x, y) pixels of that much head in mid-view: far left, far right, near right, near left."""
        signs = np.array([[-1, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]])
        return self._view.project(signs * (HEAD_WIDTH_M / 2, length_m / 2, 0))

    def head_mask(self) -> Pixels:
        """255 where the frame shows the rail head."""
        near, far = self._view.footprint(0)
        corners = self.head_corners(2 * max(-near[1], far[1])).round().astype(np.int32)
        return np.asarray(cv2.fillConvexPoly(np.zeros((self.height, self.width), np.uint8), corners, 255), np.uint8)

    def _flank(self, dice: Dice, rust: Field) -> Belt:
        """The side of the head and the shaded web below it, which a camera beside the rail sees."""
        shape = (400, 24)
        depth = np.linspace(0, 1, shape[1], dtype=np.float32)
        light = np.where(depth < 0.25, dice(0.8, 0.5, 1.1), dice(0.4, 0.25, 0.7) * (0.5 + depth))
        picture = tint(light * (1 + 0.08 * clouds(dice.rng, shape, 30, 4, 0.7)), rust)
        tile = _layer(picture, np.ones(shape, np.float32), shape[::-1])
        x_m = np.copysign(HEAD_WIDTH_M / 2, self._view.eye[0])
        return Belt([tile], PERIOD_M, np.array([x_m, 0]), np.array([x_m * 0.7, GROUND_Z_M]), self._view)


def _layer(picture: Field, alpha: Field, size: tuple[int, int]) -> Pixels:
    layer = cv2.merge([to_pixels(shade(np.minimum(picture, 1), alpha)), to_pixels(alpha)])
    return np.asarray(cv2.resize(layer, size, interpolation=cv2.INTER_AREA), np.uint8)
