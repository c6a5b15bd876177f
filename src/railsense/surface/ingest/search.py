"""Find the rail head in a whole picture."""

from typing import NamedTuple

import cv2
import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import Pixels
from railsense.recordings.images.encodings import FrameView
from railsense.surface.ingest.geometry import Head
from railsense.surface.ingest.lines import Fan, tones
from railsense.surface.ingest.network import head_odds
from railsense.surface.ingest.patch import LENGTH_WIDTHS
from railsense.surface.ingest.profile import LINE, ROUGH, candidates, profile, thumbnail

MIN_ODDS = 1.5
_SHORT_WIDTHS, _MIN_ODDS_IF_SHORT = 4, 2.5  # over so few of its own widths, a road is as straight as a rail
SURE_ODDS = 6.0
_CLEAR_LINE, _BOLD_LINE = 1.7, 2.0
_STRIP_ASPECT = 2.2
_STRIP_MIN_LINE, _STRIP_MAX_ROUGH = 0.45, -0.35


class Sighting(NamedTuple):
    head: Head
    odds: float  # log odds that it is a rail head


class _Band(NamedTuple):
    left: float  # in columns of the profile
    right: float
    odds: float


def find_strip(view: FrameView) -> Head | None:
    """The whole picture, if it is already a strip of rail head: long, streaked along its length, and nowhere rough."""
    if max(view.width, view.height) < _STRIP_ASPECT * min(view.width, view.height):
        return None
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (view.width, view.height) - 0.5
    head = Head(corners if view.height > view.width else np.roll(corners, 1, axis=0))
    small = cv2.resize(head.middle(LENGTH_WIDTHS).sample(view, 144, 432), (48, 144), interpolation=cv2.INTER_AREA)
    features = profile(tones(np.asarray(small)), np.ones((144, 48), np.float32))
    streaked = features[LINE].mean() > _STRIP_MIN_LINE
    return head if streaked and np.percentile(features[ROUGH], 90) < _STRIP_MAX_ROUGH else None


def find_head(view: FrameView, small: Pixels) -> Sighting | None:
    """The likeliest rail head in a picture, given its thumbnail. Of two rails, the clearer."""
    best = None
    for fan, features, inside in candidates(small):
        band = _band(features)
        if band is None or (best and band.odds <= best.odds):
            continue
        corners = _corners(fan, inside, band.left, band.right)
        if corners is None:
            continue
        head = Head((corners / small.shape[1::-1] + 0.5) * (view.width, view.height) - 0.5)
        if band.odds > _MIN_ODDS_IF_SHORT or head.length_px > _SHORT_WIDTHS * head.width_px:
            best = Sighting(head, band.odds)
            if best.odds > SURE_ODDS:
                break
    return best


def locate_head(bgr: Pixels) -> Head | None:
    """The rail head of a still picture, over all of its length in view, whatever the picture's quality."""
    view = FrameView(bgr)
    if strip := find_strip(view):
        return strip
    found = find_head(view, thumbnail(bgr))
    return found.head if found else None


def _band(features: Floats) -> _Band | None:
    """The likeliest run of head columns."""
    # The mirror image is a second opinion.
    odds = (head_odds(features) + head_odds(features[:, ::-1])[::-1]) / 2
    odds = np.pad(odds, 1, constant_values=-10)
    changes = np.flatnonzero(np.diff(odds > 0))
    best: _Band | None = None
    for before, last in changes.reshape(-1, 2).tolist():
        width, middle = last - before, (before + last) // 2
        if width < 4:
            continue
        # A rail has a straight edge on each side. Cover can hide those of the head, but then the foot's lie near.
        line = features[LINE]
        weak, strong = sorted([line[max(before - width, 0) : middle + 1].max(), line[middle : last + width].max()])
        # From aside, the head hides the foot's far edge. A bold near one makes up for that.
        straight = min(weak + max(strong - _BOLD_LINE, 0), _CLEAR_LINE)
        score = float(np.percentile(odds[before + 1 : last + 1], 75) - 3 * (_CLEAR_LINE - straight))
        if score > (best.odds if best else MIN_ODDS):
            best = _Band(*_edges(odds, before, last), score)
    return best


def _edges(odds: Floats, before: int, last: int) -> tuple[float, float]:
    """Where a run of padded odds passes a tenth of its height. Cover that hides an edge leaves a low skirt."""
    above = odds - odds[before + 1 : last + 1].max() / 10
    inner = before + np.flatnonzero(above[before : last + 1] > 0)
    left, right = (float(k - 1 + above[k] / (above[k] - above[k + 1])) for k in (inner[0] - 1, inner[-1]))
    return left, right


def _corners(fan: Fan, inside: Floats, left: float, right: float) -> Floats | None:
    """The band's corners, from the picture's centre, as far as both of its edges are in view."""
    rows, columns = inside.shape
    seen = np.flatnonzero(inside[:, int(left + 1)] * inside[:, int(right)])
    if len(seen) < max(right - left, rows / 3):
        return None
    across = np.array([left, right, right, left]) - (columns - 1) / 2
    return np.stack(fan.points(across, seen[[0, 0, -1, -1]] - (rows - 1) / 2), axis=1)
