"""Scan lines: which way they lie in a strip, and a small running copy of them."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from railsense.carriage.detection.tiles import shrunk

MIN_LINE_PX = 32


def lines_are_rows(strips: list[NDArray]) -> bool:
    """One strip's last line is much like the next one's first. Failing that, a line is a strip's longer side."""
    heights, widths = ({strip.shape[axis] for strip in strips} for axis in (0, 1))
    if (len(heights) > 1) != (len(widths) > 1):
        return len(heights) > 1
    height, width = strips[0].shape[:2]
    if len(strips) > 1 and len(heights) == len(widths) == 1 and min(height, width) > 1:
        pairs = list(pairwise(strips))
        rows = sum(_seam(a[-1], b[0]) for a, b in pairs)
        columns = sum(_seam(a[:, -1], b[:, 0]) for a, b in pairs)
        if max(rows, columns) > 1.5 * min(rows, columns):
            return bool(rows < columns)
    return width > height


def _seam(one: NDArray, other: NDArray) -> float:
    """How two lines differ, against their own contrast: plain sky and plain ground may be alike by chance."""
    contrast = one.std() + other.std()
    return float(np.abs(one.astype(float) - other).mean() / contrast) if contrast else 1.0


class Reducer:
    """Turns blocks of lines x pixels into columns of a grey picture of the detector's height."""

    def __init__(self, line_px: int, height_px: int) -> None:
        self.line_px, self._height_px = line_px, height_px
        self.lines_per_column = max(1, line_px // height_px)
        self.columns_per_height = line_px / self.lines_per_column
        self._left: NDArray = np.zeros((0, height_px), np.float32)

    def add(self, block: NDArray) -> NDArray[np.float32]:
        grey = cv2.cvtColor(np.ascontiguousarray(block), cv2.COLOR_BGR2GRAY) if block.ndim == 3 else block
        how = cv2.INTER_AREA if self.line_px >= self._height_px else cv2.INTER_LINEAR
        lines = cv2.resize(grey.astype(np.float32), (self._height_px, len(grey)), interpolation=how)
        lines = np.vstack([self._left, lines])
        whole = len(lines) - len(lines) % self.lines_per_column
        self._left = lines[whole:]
        return lines[:whole].reshape(-1, self.lines_per_column, self._height_px).mean(axis=1).T

    @property
    def scale(self) -> float:
        """Pixels of `in_proportion` for each column."""
        return self._height_px / self.columns_per_height

    def in_proportion(self, columns: NDArray) -> NDArray:
        if columns.shape[1] * self.scale < 2:
            return shrunk(columns, self._height_px, 1)
        return cv2.resize(np.ascontiguousarray(columns), None, fx=self.scale, fy=1, interpolation=cv2.INTER_LINEAR)
