"""Random crops of labelled pictures, and the maps that the network should give for them."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from railsense.carriage.detection.tiles import CELL_PX, normalised


class Example(NamedTuple):
    """At the network's height. The last two are for a general detector only."""

    pixels: NDArray
    boxes: NDArray[np.float64]  # left, top, right, bottom, class
    structure: NDArray | None = None
    joints: NDArray[np.float64] | None = None


def random_crop(example: Example, width_px: int, classes: int, rng: np.random.Generator) -> dict[str, NDArray]:
    """Stretched along the scan, mirrored, shifted and lit anew."""
    height_px, full_px = example.pixels.shape
    along, up = np.exp(rng.uniform(-0.2, 0.2)) * rng.choice((-1, 1)), np.exp(rng.uniform(-0.06, 0.06))
    inset_px = min(full_px / 2, 0.35 * width_px)
    middle_px = rng.uniform(inset_px, full_px - inset_px)
    if example.joints is not None and rng.random() < 0.5:
        middle_px = rng.choice(example.joints) + rng.uniform(-0.4, 0.4) * width_px
    shift = np.array([width_px / 2 - along * middle_px, height_px * ((1 - up) / 2 + rng.uniform(-0.03, 0.03))])
    # Boxes are measured from pixels' edges, OpenCV's maps from their centres.
    matrix = np.array([[along, 0, shift[0] + (along - 1) / 2], [0, up, shift[1] + (up - 1) / 2]])
    border = cv2.BORDER_REPLICATE
    grey = cv2.warpAffine(example.pixels, matrix, (width_px, height_px), borderMode=border).astype(np.float32)
    grey = 255 * (grey / max(float(example.pixels.max()), 1.0)) ** np.float32(rng.uniform(0.75, 1.3))
    grey = np.maximum(grey + rng.uniform(0, 2) ** 2 * rng.standard_normal(grey.shape, np.float32), 0)
    boxes = example.boxes
    centres = ((boxes[:, :2] + boxes[:, 2:4]) / 2 * (along, up) + shift) / CELL_PX
    sizes = np.maximum((boxes[:, 2:4] - boxes[:, :2]) * (abs(along), up) / CELL_PX, 0.1)
    cells = (height_px // CELL_PX, width_px // CELL_PX)
    crop = {"tile": normalised(grey)[None], "boxes": _box_maps(centres, sizes, boxes[:, 4], classes, cells)}
    if example.structure is not None and example.joints is not None:
        structure = cv2.warpAffine(example.structure, matrix, (width_px, height_px))
        crop["structure"] = cv2.resize(structure, cells[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
        joints, places = (example.joints * along + shift[0]) / CELL_PX, np.arange(cells[1]) + 0.5
        joint = np.exp(-0.5 * (places[:, None] - joints[1:-1]) ** 2 / 1.3**2).max(axis=1)
        crop["columns"] = np.stack([joint, (places > joints.min()) & (places < joints.max())]).astype(np.float32)
    return crop


def _box_maps(centres: NDArray, sizes: NDArray, labels: NDArray, classes: int, cells: tuple[int, int]) -> NDArray:
    maps = np.zeros((classes, 5, *cells), np.float32)
    rows, columns = np.mgrid[: cells[0], : cells[1]] + 0.5
    inside = ((centres >= 0) & (centres < cells[::-1])).all(axis=1)
    for (x, y), size, label in zip(centres[inside], sizes[inside], labels[inside].astype(int), strict=True):
        spread = np.maximum(size / 8, 0.5)
        heat = np.exp(-0.5 * (((columns - x) / spread[0]) ** 2 + ((rows - y) / spread[1]) ** 2))
        heat /= heat.max()
        ours = heat > np.maximum(maps[label, 0], 0.02)
        maps[label, :3, ours] = np.column_stack([heat[ours], x - columns[ours], y - rows[ours]])
        maps[label, 3:, ours] = np.log(size)
    return maps
