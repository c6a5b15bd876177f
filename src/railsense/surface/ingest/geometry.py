"""Where the rail head lies in a picture, and how to look at it squarely."""

import cv2
import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import Pixels
from railsense.recordings.images.encodings import FrameView

_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_DENSE_SHARE = 0.2  # samples for each pixel of the window


class Head:
    """A length of rail head. `corners` are (x, y) in pixels: the two of one end, then on round the outline.

    Its own coordinates are `across`, 0 and 1 at the edges, and `along`, 0 and 1 at the ends, free of perspective.
    """

    def __init__(self, corners: Floats) -> None:
        self.corners = np.asarray(corners, np.float32)
        self._to_picture = cv2.getPerspectiveTransform(_UNIT_SQUARE, self.corners)
        first, second, third, fourth = (complex(x, y) for x, y in self.corners.tolist())
        axis = (third + fourth - first - second) / 2
        self.length_px = abs(axis)
        self.width_px = abs((axis.conjugate() * (second + third - first - fourth)).imag) / 2 / max(abs(axis), 1e-9)

    def points(self, across_along: Floats | list[list[float]]) -> Floats:
        return np.asarray(cv2.perspectiveTransform(np.array([across_along], np.float64), self._to_picture)[0], float)

    def part(self, left: float = 0.0, right: float = 1.0, start: float = 0.0, end: float = 1.0) -> "Head":
        return Head(self.points([[left, start], [right, start], [right, end], [left, end]]))

    def middle(self, widths: float) -> "Head":
        """The part at the middle of the picture's length of rail, at most so many head widths long."""
        half = min(widths * self.width_px / self.length_px, 1.0) / 2
        a, b, c, d = self.corners
        ends = 0.5 + np.array([[-half], [half]])
        left, right = a + ends * (d - a), b + ends * (c - b)
        return Head(np.array([left[0], right[0], right[1], left[1]]))

    def sample(self, view: FrameView, columns: int, rows: int) -> Pixels:
        """The area as a rectangle with the rail upright. Only the window around it is read."""
        xs, ys = zip(*self.corners.tolist(), strict=True)
        left, top = min(max(int(min(xs)) - 1, 0), view.width - 1), min(max(int(min(ys)) - 1, 0), view.height - 1)
        right = min(max(int(max(xs)) + 3, left + 1), view.width)
        bottom = min(max(int(max(ys)) + 3, top + 1), view.height)
        window = view.window(left, top, right, bottom)
        if rows * columns > _DENSE_SHARE * (right - left) * (bottom - top):
            window = np.ascontiguousarray(window)  # a copy streams from memory; the warp would wait for each row
        to_window = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1.0]]) @ self._to_picture
        from_grid = np.array([[1 / columns, 0, 0.5 / columns], [0, 1 / rows, 0.5 / rows], [0, 0, 1]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = (columns, rows)
        pixels = cv2.warpPerspective(window, to_window @ from_grid, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(pixels, np.uint8)
