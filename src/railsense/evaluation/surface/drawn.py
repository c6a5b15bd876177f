"""Snow, leaves and oil drawn over the rail head in a photo, and dirt on its lens. No code is shared with the renderer.

A style takes the photo as floats, the head's mask and its width, and gives a paint and how opaque it is.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import Pixels

AUTUMN = np.array([(20, 90, 170), (30, 140, 200), (25, 60, 110), (40, 110, 70), (30, 50, 150), (35, 75, 95)], float)


class Canvas(NamedTuple):
    photo: Floats
    head: Floats  # 1 on the head
    width_px: float
    rng: np.random.Generator

    def speckle(self, widths: float) -> Floats:
        """Unit noise, smooth over so many head widths."""
        rows, columns = self.head.shape
        cell_px = max(widths * self.width_px, 1.0)
        coarse = self.rng.normal(size=(int(rows / cell_px) + 2, int(columns / cell_px) + 2)).astype(np.float32)
        field = cv2.GaussianBlur(cv2.resize(coarse, (columns, rows)), (0, 0), cell_px / 4)
        return (field - field.mean()) / field.std()

    def shapes(self, cover: float, widths: float, colours: Floats, corners: int = 0) -> tuple[Floats, Floats]:
        """Ellipses or polygons centred on the head, until they cover that share of it."""
        paint, mask = np.zeros_like(self.photo), np.zeros_like(self.head)
        rows, columns = np.nonzero(self.head)
        while mask[rows[::17], columns[::17]].mean() < cover:
            at, radius_px = self.rng.integers(len(rows)), widths * self.width_px * self.rng.uniform(0.6, 1.4)
            axes = (int(radius_px) + 1, int(radius_px * self.rng.uniform(0.4, 0.8)) + 1)
            centre, turn = (int(columns[at]), int(rows[at])), int(self.rng.integers(180))
            outline = np.array(cv2.ellipse2Poly(centre, axes, turn, 0, 360, 360 // (corners or 36)))
            cv2.fillPoly(paint, [outline], colours[self.rng.integers(len(colours))].tolist())
            cv2.fillPoly(mask, [outline], 1)
        return paint, mask


def _colour(*bgr: float) -> Floats:
    return np.array([bgr], np.float32)


def _grain(c: Canvas, bgr: Floats, depth: float, widths: float = 0.0) -> Floats:
    return bgr + depth * c.speckle(widths)[..., None]


def _sheen(c: Canvas) -> Floats:
    return 0.35 * c.photo + 18 * np.sin(2.5 * c.speckle(0.8)[..., None] + np.array([0, 2, 4]))


def _middle(c: Canvas) -> Floats:
    inside_px = cv2.distanceTransform(np.pad(c.head, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return np.clip((inside_px / c.width_px - 0.2 + 0.04 * c.speckle(0.4)) * 12, 0, 1)


STYLES: dict[str, Callable[[Canvas], tuple[Floats, Floats]]] = {
    "snow, flat": lambda c: (_colour(245, 245, 245), c.head),
    "snow, grainy": lambda c: (_grain(c, _colour(238, 234, 230), 12), 0.9 * c.head),
    "snow, drifts": lambda c: (_grain(c, _colour(244, 240, 236), 7, 0.05), np.clip(c.speckle(0.35) + 1, 0, 1) * c.head),
    "snow, blobs": lambda c: c.shapes(0.6, 0.25, _colour(250, 250, 250)),
    "snow, flakes": lambda c: (_colour(250, 250, 250), (c.speckle(0.03) > 0) * c.head),
    "snow, translucent": lambda c: (_colour(250, 248, 245), np.clip(0.65 + 0.15 * c.speckle(0.1), 0, 1) * c.head),
    "leaves, dense": lambda c: c.shapes(0.85, 0.3, AUTUMN),
    "leaves, sparse": lambda c: c.shapes(0.3, 0.35, AUTUMN),
    "leaves, shreds": lambda c: c.shapes(0.5, 0.12, AUTUMN, corners=5),
    "leaves, flat": lambda c: (_colour(35, 90, 130), c.head),
    "leaves, pulp": lambda c: (_grain(c, _colour(30, 55, 65), 14, 0.08), 0.8 * c.head),
    "oil, flat": lambda c: (_colour(18, 22, 28), 0.85 * c.head),
    "oil, blobs": lambda c: c.shapes(0.45, 0.35, _colour(15, 20, 25)),
    "oil, streak": lambda c: (_colour(12, 25, 38), 0.8 * _middle(c)),
    "oil, smears": lambda c: (_colour(15, 25, 35), np.clip(0.5 + 0.35 * c.speckle(0.5), 0, 0.85) * c.head),
    "oil, amber film": lambda c: (c.photo * (0.3, 0.42, 0.52), c.head),
    "oil, dark film": lambda c: (c.photo * 0.35, c.head),
    "oil, sheen": lambda c: (_sheen(c), c.head),
}


def draw_over(photo: Pixels, head_mask: Pixels, width_px: float, style: str, rng: np.random.Generator) -> Pixels:
    canvas = Canvas(photo.astype(np.float32), (head_mask > 0).astype(np.float32), width_px, rng)
    paint, alpha = STYLES[style](canvas)
    alpha = cv2.GaussianBlur(alpha.astype(np.float32), (0, 0), 1)[..., None]
    return np.clip(canvas.photo * (1 - alpha) + paint * alpha, 0, 255).astype(np.uint8)
