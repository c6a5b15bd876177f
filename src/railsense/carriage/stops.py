"""Takes stops and roll-backs out of a line-scan picture, which has no record of the train's speed.

At a stop the camera repeats one line. A roll-back shows a stretch three times: forwards, mirrored, and forwards again.
Both are told from a plain or a ribbed side by the dirt, which never repeats on a train that keeps moving.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

BANDS = 40  # that a line is averaged to
# In picture heights along the scan:
SHORT_STOP, SURE_STOP = 0.6, 3.0  # between the two, a line that is also found nearby is a plain side
SHORT_ROLL = 0.25
KEPT_BACKGROUND = 1.5

Floats = NDArray


class Passage(NamedTuple):
    kept: NDArray[np.intp]  # the columns that show each part of the train once
    rests: list[tuple[int, int]]  # stops, and spells with no train
    background: Floats | None


def steady(picture: NDArray, height: float, background: Floats | None = None) -> Passage:
    """`height` is the number of columns that are as long as the picture is high.

    `background` is how a line looks with no train, if an earlier call found out.
    """
    lines = cv2.resize(picture.T.astype(np.float32), (BANDS, picture.shape[1]), interpolation=cv2.INTER_AREA)
    if len(lines) < 16:
        return Passage(np.arange(len(lines)), [], background)
    steps = np.abs(np.diff(lines, axis=0)).mean(axis=1)
    noise = float(np.percentile(cv2.blur(steps[:, None], (1, 5)), 3))
    tolerance = 2.2 * noise + 0.003 * float(lines.mean())
    runs = _runs(lines, tolerance)
    if background is None and runs[1] >= 0.1 * height:
        background = lines[: runs[1]].mean(axis=0)
    kept, stopped, rests = np.ones(len(lines), bool), np.zeros(len(lines), bool), []
    for run in np.flatnonzero(np.diff(runs) >= SHORT_STOP * height):
        start, end = int(runs[run]), int(runs[run + 1])
        line = lines[start:end].mean(axis=0)
        if background is not None and _same_scenery(line, background):
            spare = round(KEPT_BACKGROUND * height / 2)
        elif end - start >= SURE_STOP * height or not _recurs(lines, line, start, end, height, tolerance):
            spare, stopped[start:end] = 2, True
        else:
            continue
        kept[start + spare : max(start, end - spare)] = False
        rests.append((start, end))
    left = np.flatnonzero(kept)
    return Passage(left[_once(lines[left], stopped[left], height, tolerance)], rests, background)


def _same_scenery(line: Floats, background: Floats) -> bool:
    return bool(np.abs(line / (line.mean() + 1) - background / (background.mean() + 1)).mean() < 0.05)


def _recurs(lines: Floats, line: Floats, start: int, end: int, height: float, tolerance: float) -> bool:
    near, far = round(0.1 * height), round(4 * height)
    around = np.vstack([lines[max(0, start - far) : max(0, start - near)], lines[end + near : end + far]])
    return bool((np.abs(around - line).mean(axis=1) <= tolerance).sum() > 0.25 * height)


@njit(cache=True, fastmath=True)
def _runs(lines: Floats, tolerance: float) -> NDArray[np.int64]:
    """The edges of the stretches in which no two lines in a row differ from the first."""
    edges, strays = [0], 0
    for index in range(1, len(lines)):
        strays = strays + 1 if np.abs(lines[index] - lines[edges[-1]]).mean() > tolerance else 0
        if strays == 2:
            edges.append(index)
            strays = 0
    edges.append(len(lines))
    return np.array(edges)


def _once(lines: Floats, stopped: NDArray[np.bool_], height: float, tolerance: float) -> NDArray[np.bool_]:
    # A second scan falls between the lines of the first, so a line is compared with the range of its neighbours.
    column = np.ones((3, 1), np.uint8)
    lows, highs = cv2.erode(lines, column), cv2.dilate(lines, column)
    bounds = (lines, lows, highs, 0.25 * tolerance)
    kept, count, shortest = np.ones(len(lines), bool), len(lines), round(SHORT_ROLL * height)
    turns = np.union1d(_runs(lines, tolerance)[1:-1], np.flatnonzero(stopped)[3::4])
    reaches = np.array([_mirror(*bounds, turn, 0)[0] for turn in turns], np.intp)
    resume = 0
    for first in np.flatnonzero(reaches - turns >= shortest):
        start, reach = int(turns[first]), int(reaches[first])
        around = slice(max(0, start - 6), start + 6)
        rival = (np.abs(turns - start) < shortest) & (reaches > reach + shortest)
        if start < resume or rival.any() or not (stopped[around].any() or _unique(lines[start:reach], tolerance)):
            continue
        if reach == count:  # it is rolling back still
            kept[start:] = False
            break
        for second in turns[(turns <= reach) & (turns >= start + shortest)][::-1][:12]:
            end, back = _mirror(*bounds, second, start)
            if back <= start + 3 or end == count:
                kept[start:end], resume = False, end
                break
    return kept


def _unique(lines: Floats, tolerance: float) -> bool:
    """Most of these lines are like no other but their neighbours, and they are not all alike."""
    step = max(4, len(lines) // 40)
    picked = lines[::step]
    distances = np.abs(picked[:, None] - lines[None, :: max(1, step // 8)]).mean(axis=2)
    apart = np.abs(np.arange(0, len(lines), step)[:, None] - np.arange(0, len(lines), max(1, step // 8))) > 3 * step
    return bool(((distances > 1.5 * tolerance) | ~apart).all(axis=1).mean() > 0.5)


@njit(cache=True, fastmath=True)
def _mirror(lines: Floats, lows: Floats, highs: Floats, tolerance: float, turn: int, floor: int) -> tuple[int, int]:
    """Follow the lines after `turn` backwards through those before it, at any speed, but not below `floor`.

    Gives the first line that does not fit, and how far back the others led.
    """
    latest, earliest = turn - 1, max(floor, turn - 6)  # the earlier lines that the train may now be at
    for index in range(turn, len(lines)):
        top, bottom = -1, -1
        for other in range(min(latest, earliest + 64), max(floor, earliest - 4) - 1, -1):
            outside = np.float32(0)
            for band in range(lines.shape[1]):
                outside += max(lines[index, band] - highs[other, band], lows[other, band] - lines[index, band], 0)
            if outside <= tolerance * lines.shape[1]:
                top, bottom = max(top, other), other
        if top < 0:
            return index, earliest
        latest, earliest = top, bottom
        if top <= floor + 1:
            return index + 1, earliest
    return len(lines), earliest
