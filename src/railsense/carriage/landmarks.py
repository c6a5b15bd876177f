"""What is kept of a wagon's picture."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_POINTS = 300
# Of a look:
LEVELS = 24  # of int8, for a feature's standard deviation
LOAD_WEIGHT = 0.03  # what is taken for load or background still counts a little, since that may be a mistake


class Landmarks(NamedTuple):
    """Lengths are in picture heights, so that a camera's resolution does not matter."""

    points: NDArray[np.float64]  # a row a component, in order of x: x, y, and a weight of 0 to 1
    width: float
    height_px: int
    look: NDArray[np.int8] | None = None  # columns x rows x features; see `matching/look.py`

    @classmethod
    def from_boxes(cls, boxes: NDArray, confidences: NDArray, width_px: float, height_px: int) -> "Landmarks":
        """`boxes` has left, top, right and bottom first. As in the paper, only their centres count."""
        points = np.column_stack([(boxes[:, :2] + boxes[:, 2:4]) / (2 * height_px), confidences])
        points = points[np.argsort(-points[:, 2], kind="stable")[:MAX_POINTS]]
        return cls(points[np.argsort(points[:, 0], kind="stable")], width_px / height_px, height_px)

    def mirrored(self) -> "Landmarks":
        """Without the look, which has to be taken from the mirrored picture."""
        return Landmarks(self.points[::-1] * (-1, 1, 1) + (self.width, 0, 0), self.width, self.height_px)


class Warp(NamedTuple):
    """Places in a scan, and the same places in a reference. Both rise."""

    scan: NDArray[np.float64]
    reference: NDArray[np.float64]
    drop: float = 0.0  # how much lower the scan shows the wagon


class PointSets:
    """Many references' points in one array, as the compiled matchers want them."""

    def __init__(self, references: list[Landmarks]) -> None:
        self.points = np.concatenate([np.zeros((0, 3)), *(reference.points for reference in references)])
        self.starts = np.cumsum([0, *(len(reference.points) for reference in references)])
        self.widths = np.array([reference.width for reference in references], float)
