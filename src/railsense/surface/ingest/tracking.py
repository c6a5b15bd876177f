"""Follow a rail head from frame to frame by its long edges, reading only a few thousand pixels."""

import cv2
import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import Pixels
from railsense.recordings.images.encodings import FrameView
from railsense.surface.ingest.geometry import Head
from railsense.surface.ingest.lines import tones

SAMPLES_PER_WIDTH = 96
_ROWS = 32
_BESIDE = 0.75  # head widths on each side: the foot's edges stay in view when snow or leaves hide the head's
_STEPS_PER_WIDTH = 48
_REACH_STEPS = 10  # how far the rail may move between two frames


def cross_sections(view: FrameView, head: Head) -> Pixels:
    """Single lines of pixels across the rail, evenly spaced along it."""
    return head.part(-_BESIDE, 1 + _BESIDE).sample(view, round(SAMPLES_PER_WIDTH * (1 + 2 * _BESIDE)), _ROWS)


def _edges(sections: Pixels) -> Floats:
    """Edge strength across the rail, for each half of its length. It has no sign, as a head can turn dark or white."""
    columns = sections.shape[1] * _STEPS_PER_WIDTH // SAMPLES_PER_WIDTH
    tone = tones(np.asarray(cv2.resize(sections, (columns, _ROWS))))  # at half the width, the mean of each pair
    steps = (tone[:, 2:] - tone[:, :-2]).reshape(2, _ROWS // 2, -1, 2)
    # The median drops the sleepers and clips that pass by.
    steady = np.abs(np.sort(steps, axis=1)[:, _ROWS // 4])
    return np.asarray(cv2.blur(np.sqrt(steady[..., 0] + steady[..., 1] + 0.02), (3, 1)))


class Track:
    """A head and how its edges looked when it was found. That look is never updated, so the track cannot drift."""

    def __init__(self, head: Head, odds: float, sections: Pixels) -> None:
        self.head, self.odds = head, odds
        self.age_frames = 0
        self.confirmed = False
        self._template = _edges(sections)[:, _REACH_STEPS:-_REACH_STEPS]

    def follow(self, sections: Pixels) -> tuple[float, Head]:
        """The correlation with that look, and the head moved to fit, given the sections at its last place."""
        self.age_frames += 1
        edges = _edges(sections)
        fits = [cv2.matchTemplate(edges[k, None], self._template[k, None], cv2.TM_CCOEFF_NORMED)[0] for k in (0, 1)]
        first, second = ((int(fit.argmax()) - _REACH_STEPS) / _STEPS_PER_WIDTH for fit in fits)
        match = float(fits[0].max() + fits[1].max()) / 2
        if first == second == 0:
            return match, self.head
        # The halves' middles lie a quarter of the way in from the ends.
        start, end = 1.5 * first - 0.5 * second, 1.5 * second - 0.5 * first
        return match, Head(self.head.points([[start, 0], [1 + start, 0], [1 + end, 1], [end, 1]]))
