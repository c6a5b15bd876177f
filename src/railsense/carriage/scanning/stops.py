"""Takes stops and roll-backs out of a line-scan picture, which has no record of the train's speed.

At a stop the camera repeats one line. A roll-back shows a stretch three times: forwards, mirrored, and forwards again.
Both are told from a plain or a ribbed side by the dirt, which never repeats on a train that keeps moving.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from railsense.core.arrays import Floats

BANDS = 40  # that a line is averaged to
# In picture heights along the scan:
SHORT_STOP, SURE_STOP = 0.6, 3.0  # between the two, a line that is also found nearby is a plain side
SHORT_ROLL, SHORT_TURN = 0.25, 0.7  # the shortest roll-back after a stop, and without one
KEPT_BACKGROUND = 1.5
CREEP = 3.0  # before and after a stop or a turn


class Passage(NamedTuple):
    kept: NDArray[np.intp]  # the columns that show each part of the train once
    creeping: NDArray[np.bool_]  # for each of those: the train may be so slow there that it looks like background
    other: NDArray[np.bool_]  # for each of those: it is not known to be background
    rests: list[tuple[int, int]]  # stops, and spells with no train
    background: Floats | None

    def since(self, column: int) -> "Passage":
        new = self.kept >= column
        return self._replace(kept=self.kept[new], creeping=self.creeping[new], other=self.other[new])


def steady(picture: NDArray, height: float, background: Floats | None = None) -> Passage:
    """`height` is the number of columns that are as long as the picture is high.

    `background` is how a line looks with no train, if an earlier call found out.
    """
    lines = cv2.resize(picture.T.astype(np.float32), (BANDS, picture.shape[1]), interpolation=cv2.INTER_AREA)
    if len(lines) < 16:
        return Passage(np.arange(len(lines)), np.zeros(len(lines), bool), np.ones(len(lines), bool), [], background)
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
    left = left[_once(lines[left], stopped[left], height, tolerance)]
    train = np.ones(len(left), bool) if background is None else ~_same_scenery(lines[left], background)
    halts = np.r_[np.diff(left) > 1, background is not None] & train  # the next stop may be just ahead
    creeping = maximum_filter1d(halts, 2 * round(CREEP * height) + 1) & train
    slowed = maximum_filter1d(np.r_[halts[:-1], False], 2 * round(CREEP * height) + 1) & train
    wanted = _hastened(lines[left], slowed, train, tolerance)
    return Passage(left[wanted], creeping[wanted], train[wanted], rests, background)


def _hastened(lines: Floats, slowed: NDArray, train: NDArray, tolerance: float) -> NDArray[np.bool_]:
    """Around a stop, a run of like lines that is twice the usual length for this train is cut to that length."""
    lengths = np.diff(edges := _runs(lines, tolerance))
    usual = np.repeat(lengths, lengths)[train & ~slowed]
    if not len(usual):
        return np.ones(len(lines), bool)
    limit, place = np.percentile(usual, 60), np.arange(len(lines)) - np.repeat(edges[:-1], lengths)
    return ~slowed | (place < limit) | (np.repeat(lengths, lengths) <= 2 * limit)


def _same_scenery(lines: Floats, background: Floats) -> NDArray[np.bool_]:
    ours, theirs = (one / (one.mean(axis=-1, keepdims=True) + 1) for one in (lines, background))
    return np.abs(ours - theirs).mean(axis=-1) < 0.05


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
    """False for each roll-back, and for the way forward again."""
    kept, count, shortest = np.ones(len(lines), bool), len(lines), round(SHORT_ROLL * height)
    edges = _runs(lines, tolerance)
    # From a line, the next may lie as far back as this: several lines, or several runs where the train crept.
    leaps = np.minimum(edges[(np.searchsorted(edges, np.arange(count), "right") - 3).clip(0)], np.arange(count) - 4)
    # A second scan falls between the lines of the first, so a line is compared with the range of its neighbours.
    column = np.ones((3, 1), np.uint8)
    given = (lines, cv2.erode(lines, column), cv2.dilate(lines, column), leaps, 0.3 * tolerance)
    turns = np.union1d(edges[1:-1], np.flatnonzero(stopped)[3::4])
    reaches = np.array([_mirror(*given, turn, 0)[0] for turn in turns], np.intp)
    long, resume = reaches - turns >= shortest // 2, 0
    for first in np.flatnonzero(reaches - turns >= shortest):
        start, reach = int(turns[first]), int(reaches[first])
        rival = (np.abs(turns - start) < shortest) & (reaches > reach + shortest)
        if start < resume or rival.any():
            continue
        # With no stop to vouch for it, a mirrored stretch may just be a bogie, or a row of ribs.
        sure = stopped[max(0, start - 6) : start + shortest].any()
        if not (sure or (reach - start >= SHORT_TURN * height and _unique(lines[start:reach], tolerance))):
            continue
        if reach == count:  # it is rolling back still
            kept[start:] = False
            break
        for second in turns[(long | (reaches == count)) & (turns <= reach + 8) & (turns >= start + shortest)][::-1]:
            end, back = _mirror(*given, second, start)
            exact = leaps[leaps[reach]] <= second and leaps[leaps[_mirror(*given, second, 0)[0] - 1]] <= end
            if (leaps[leaps[back]] <= start or end == count) and (sure or exact):
                kept[start:end], resume = False, end
                break
    return kept


def _unique(lines: Floats, tolerance: float) -> bool:
    """A fair share of these lines are like no other but their neighbours, as ribs and plain sides are not."""
    step = max(4, len(lines) // 40)
    picked = lines[::step]
    distances = np.abs(picked[:, None] - lines[None, :: max(1, step // 8)]).mean(axis=2)
    apart = np.abs(np.arange(0, len(lines), step)[:, None] - np.arange(0, len(lines), max(1, step // 8))) > 3 * step
    return bool(((distances > tolerance) | ~apart).all(axis=1).mean() > 0.2)


@njit(cache=True, fastmath=True)
def _mirror(
    lines: Floats, lows: Floats, highs: Floats, leaps: NDArray, tolerance: float, turn: int, floor: int
) -> tuple[int, int]:
    """Follow the lines after `turn` backwards through those before it, at any speed, but not below `floor`.

    Gives the first line that does not fit, and how far back the others led.
    """
    latest = earliest = turn - 1  # the earlier lines that the train may now be at
    fitted = turn
    for index in range(turn, len(lines)):
        top, bottom, lowest = -1, -1, max(floor, leaps[earliest] - 2 * (index - fitted))
        for other in range(latest, lowest - 1, -1 - (latest - lowest) // 200):
            outside = np.float32(0)
            for band in range(lines.shape[1]):
                ours = max(lines[index, band] - highs[other, band], lows[other, band] - lines[index, band], 0)
                theirs = max(lines[other, band] - highs[index, band], lows[index, band] - lines[other, band], 0)
                outside += min(ours, theirs)
            if outside <= tolerance * lines.shape[1]:
                top, bottom = max(top, other), other
        if top >= 0:
            latest, earliest, fitted = top, bottom, index + 1
        if index - fitted >= 2 or latest <= floor + 1:
            return fitted, earliest
    return len(lines), earliest
