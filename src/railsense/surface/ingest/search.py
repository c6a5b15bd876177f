"""Find the rail head in a whole picture."""

import cv2
import numpy as np

from railsense.recordings.encodings import FrameView
from railsense.surface.ingest.geometry import Head


def find_head(view: FrameView) -> Head | None:
    """The band between two strong upright edges that changes least along its length."""
    grey = cv2.resize(view.whole(), (160, 90), interpolation=cv2.INTER_AREA).mean(axis=2)
    edge = np.abs(np.diff(np.median(grey, axis=0)))
    rough = np.cumsum(np.abs(np.diff(grey, axis=0)).mean(axis=0))
    left, right = np.triu_indices(len(edge), 6)
    score = np.minimum(edge[left], edge[right]) / (2 + (rough[right] - rough[left]) / (right - left))
    best = int(score.argmax())
    if score[best] < 0.3:
        return None
    x0, x1 = (np.array([left[best], right[best]]) + 1) * view.width / 160
    return Head(np.array([[x0, 0], [x1, 0], [x1, view.height], [x0, view.height]]))
