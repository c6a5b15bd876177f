"""Why a picture cannot be judged, by plain measures of light and sharpness. Each function gives a reason, or ""."""

from functools import cache

import cv2
import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import Pixels
from railsense.surface.ingest.tracking import SAMPLES_PER_WIDTH

DARK = "too dark"
GLARE = "glare"
BLUR = "blurred"
DIRT = "dirty lens"
NO_RAIL = "no rail"
NARROW = "rail too narrow"

_DARK_LEVEL = 24
_CLIPPED_LEVEL = 250
_SOFT = 0.27  # the share of an edge's height that it climbs in one step, when blurred with a sigma of 1.5 steps
_FAINT = 0.11  # the least step, as a share of the brightness, that counts as an edge
_CLOSE_UP_PX = 240
_MARGIN = 16  # samples beside the head, so that both of its edges are in view
_STRETCH = np.ones((4, 1), np.uint8)  # sections in a row: an eighth of the rail's length
_DULL_OF_REST, _DULL_OF_LEVEL = 0.3, 0.1  # both must hold: beside a sharp cover, bare rail is dull too


def _steps(grey: Pixels, lag: int) -> Floats:
    """The largest change over `lag` columns in each row."""
    return np.asarray(cv2.absdiff(grey[:, lag:], grey[:, :-lag]).max(axis=1), float)


def _share(grey: Pixels, above: int) -> float:
    return int(np.count_nonzero(grey > above)) / grey.size


@cache
def _corner_kernel(span: int) -> Floats:
    """A second difference of means over `span` columns: high at a sharp edge, and zero on a smeared one's ramp."""
    return np.repeat(np.array([[1, -2, 1]], np.float32) / span, span, axis=1)


def _has_dull_stretch(head: Pixels, lag: int) -> bool:
    """Whether a stretch of the head, edges included, is far less sharp than the rest."""
    span = lag + 1
    corners = cv2.convertScaleAbs(cv2.filter2D(head, cv2.CV_32F, _corner_kernel(span)))
    sharpness = corners[:, 3 * span // 2 : -3 * span // 2].max(axis=1, keepdims=True)
    stretches = cv2.dilate(sharpness, _STRETCH)[2:-1, 0]
    first = int(stretches.argmin())
    dullest, rest = int(stretches[first]), sorted(sharpness[:, 0].tolist())[len(head) * 4 // 5]
    return dullest < _DULL_OF_REST * rest and dullest < _DULL_OF_LEVEL * (head[first : first + 4].mean() + 10)


def scene_fault(small: Pixels) -> str:
    """The likeliest cause when no rail is found in this thumbnail."""
    grey = np.asarray(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), np.uint8)
    if _share(grey, _DARK_LEVEL) < 0.05:
        return DARK
    if _share(grey, _CLIPPED_LEVEL) > 0.5:
        return GLARE
    fine, coarse = (_steps(grey, lag).mean() + _steps(grey.T, lag).mean() for lag in (1, 6))
    return BLUR if fine < _SOFT * coarse else NO_RAIL


def rail_fault(sections: Pixels, head_width_px: float) -> str:
    """Judge the cross-sections of a rail. Only sharpness across counts: motion blurs along it, and that is normal."""
    grey = np.asarray(cv2.cvtColor(sections, cv2.COLOR_BGR2GRAY), np.uint8)
    # A head may be black with oil or white with snow, so the ground beside it has a say in both.
    if _share(grey, _DARK_LEVEL) < 0.05:
        return DARK
    start = (grey.shape[1] - SAMPLES_PER_WIDTH) // 2
    clipped = _share(grey[:, start : start + SAMPLES_PER_WIDTH], _CLIPPED_LEVEL)
    if clipped > 0.5 and _share(grey, _CLIPPED_LEVEL) > 0.45:
        return GLARE
    # A step is 1.5 mm of rail, or a pixel where that is larger.
    lag = min(max(round(SAMPLES_PER_WIDTH / head_width_px), 2), 8)
    fine = _steps(grey, lag)
    soft = fine < _SOFT * _steps(grey, 6 * lag)
    if head_width_px > _CLOSE_UP_PX:  # there, half a step is already several pixels
        soft |= _steps(grey, 1) < 0.96 * _SOFT * _steps(grey, 6)
    if np.count_nonzero(soft) > 0.85 * len(grey):
        return BLUR
    # Every section crosses the rail's edges. Where one shows none, a film, a splash or a flare lies over it.
    level = grey.mean(axis=1)
    faint = fine < _FAINT * (level + 10)
    if np.count_nonzero(faint) > len(grey) / 6:
        return GLARE if level[faint].mean() > 235 else DIRT
    # A smaller drop leaves the ground beside the head in view.
    return DIRT if _has_dull_stretch(grey[:, start - _MARGIN : start + SAMPLES_PER_WIDTH + _MARGIN], lag) else ""
