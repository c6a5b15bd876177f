"""From a located rail head to the classifier's input: perspective correction, extraction, denoising, enhancement."""

import cv2
import numpy as np

from railsense.core.samples import Pixels
from railsense.recordings.images.encodings import FrameView
from railsense.surface.ingest.geometry import Head

PATCH_ROWS, PATCH_COLUMNS = 224, 96
LENGTH_WIDTHS = 5.0  # about 0.35 m of rail
_INSET = 0.05  # of the width, on each side: a located edge is never exact, and ballast must stay out


def rectify(view: FrameView, head: Head) -> Pixels:
    """The middle of the head, upright. Each pixel is the mean of four samples or more, which halves sensor noise."""
    area = head.middle(LENGTH_WIDTHS).part(_INSET, 1 - _INSET)
    samples = min(max(2, round(area.width_px / PATCH_COLUMNS / 1.5)), 8)
    fine = area.sample(view, samples * PATCH_COLUMNS, samples * PATCH_ROWS)
    return np.asarray(cv2.resize(fine, (PATCH_COLUMNS, PATCH_ROWS), interpolation=cv2.INTER_AREA), np.uint8)


def enhance(patch: Pixels) -> Pixels:
    """Bring the exposure half-way to mid-grey, in stops.

    One gain for all channels keeps colour and relative contrast, and a darker rail stays darker: equalising the
    histogram would erase what tells wet and oily steel from dry.
    """
    level = sum(cv2.mean(patch)[:3]) / 3
    return np.asarray(cv2.convertScaleAbs(patch, alpha=min((128 / max(level, 1.0)) ** 0.5, 2.5)), np.uint8)
