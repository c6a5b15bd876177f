"""How far a train moves between the frames of a side-on video."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import uniform_filter1d

from railsense.carriage.peaks import vertex
from railsense.core.arrays import Floats
from railsense.core.samples import Pixels

WORK_PX = 320  # the longer side of the frames that are compared
REACH = 0.45  # the largest step, as a share of the frame
CHANGE_LEVELS = 6  # a pixel that changes by less shows the background, or a train at rest
MIN_CHANGED = 0.004  # of the frame; below it, nothing moves
STEP_COST = 0.04  # for each working pixel by which the step differs from the one before
JUMP_COST = 1.0  # for any larger change: the train arrives, or the video is cut
MIN_STEP, MAX_HOLD = 3, 30  # working pixels, and the frames that may be spent waiting for them
REST_SCORE = 0.12  # a step must agree better than this to be believed
SURE_SCORE, FAIR_SCORE = 0.7, 0.3
MAX_SWAY, EDGE_LEVELS = 8, 2  # working pixels from frame to frame; an edge that counts nearly in full
SWAYS = 10  # the latest ones, which tell whether the camera shakes
SLICES = 15  # of the frame, whose middle one shows whether the train has reached it
WOBBLE, WOBBLE_STEPS = 1.5, 9  # working pixels that a step must exceed, and so must the mean of so many


class Travel(NamedTuple):
    vertical: bool  # the train moves along the picture's columns
    steps_px: NDArray[np.float64]  # for each frame since the one before; positive to the right, or downwards
    slope: float  # movement across that axis over movement along it: the camera's tilt


class _Pair(NamedTuple):
    """Two frames that differ. All but `frame` is by axis: along the rows, then along the columns."""

    frame: int  # the later one
    curves: tuple[Floats, ...]  # how well they agree at each step
    sideways: tuple[Floats, ...]
    middle: list[float]  # how much the middle slice has changed


class _Greys:
    """The frames, small and smooth. Once they are used up, it knows their `count` and their `scale`."""

    def __init__(self, frames: Iterable[Pixels]) -> None:
        self._frames, self.count, self.scale = frames, 0, 1.0

    def __iter__(self) -> Iterator[NDArray]:
        for frame in self._frames:
            if not self.count:
                self.scale = min(1.0, WORK_PX / max(frame.shape[:2]))
                size = [max(8, round(side * self.scale)) for side in frame.shape[1::-1]]
            self.count += 1
            small = cv2.resize(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), size, interpolation=cv2.INTER_AREA)
            yield cv2.GaussianBlur(small.astype(np.float32), (0, 0), 0.8)


def measure_travel(frames: Iterable[Pixels]) -> Travel:
    """Compare frames where they differ, and take the smoothest run of good steps.

    Ribs and windows repeat, so one pair of frames often agrees at several steps; a train's inertia picks among them.
    """
    greys = _Greys(frames)
    pairs = list(_pairs(greys))
    steps_px = np.zeros(greys.count)
    if not pairs:
        return Travel(False, steps_px, 0.0)
    found = [
        _follow(np.array([pair.curves[axis] for pair in pairs]), np.array([pair.sideways[axis] for pair in pairs]))
        for axis in (0, 1)
    ]
    vertical = found[1][0] > found[0][0]
    _, steps, slope = found[vertical]
    # The train moves from when it enters the frame, but its picture starts when it reaches the middle.
    middle = np.array([pair.middle[vertical] for pair in pairs])
    if steps.any():
        first, last = np.flatnonzero((steps != 0) & (middle >= 0.25 * np.median(middle[steps != 0])))[[0, -1]]
        steps_px[[pair.frame for pair in pairs[first : last + 1]]] = steps[first : last + 1] / greys.scale
    return Travel(vertical, steps_px, slope)


def _pairs(greys: Iterable[NDArray]) -> Iterator[_Pair]:
    before, held_since, sways = None, 0, deque[tuple[int, int]](maxlen=SWAYS)
    for number, grey in enumerate(greys):
        before = grey if before is None else before
        changed = _changed(grey, before)
        if changed.mean() < MIN_CHANGED:
            continue
        sways.append(_sway(grey, before))
        # A slow train that fills the frame looks like sway too, but only a camera goes to and fro.
        down, right = sways[-1] if np.dot(sways, np.transpose(sways)).min() < 0 else (0, 0)
        weight = _changed_after_sway(grey, before, down, right) if down or right else changed
        if weight.mean() < MIN_CHANGED:
            continue
        # Sway across the track is undone. Sway along it is part of the train's step past the middle.
        along_rows = _agreement(grey, np.roll(before, down, 0), weight)
        along_columns = _agreement(*(np.ascontiguousarray(one.T) for one in (grey, np.roll(before, right, 1), weight)))
        curves, sideways = zip(along_rows, along_columns, strict=True)
        best = max(curves, key=np.max)
        # A creeping train is measured over several frames: a fraction of a pixel cannot be measured well.
        creeping = abs(best.argmax() - len(best) // 2) < MIN_STEP and best.max() > SURE_SCORE
        if creeping and number + 1 - held_since < MAX_HOLD:
            continue
        yield _Pair(
            number, curves, sideways, [np.array_split(changed, SLICES, axis)[SLICES // 2].mean() for axis in (1, 0)]
        )
        before, held_since = grey, number


def _changed(grey: NDArray, before: NDArray) -> NDArray:
    """Where the frames differ by more than a shaking camera would make them."""
    square = np.ones((3, 3), np.uint8)
    # Relative to the picture's own contrast, so that a night scene still counts.
    least = CHANGE_LEVELS * min(1.0, max(0.4, float(grey.std()) / 40))
    shaken = np.maximum(grey - cv2.dilate(before, square), cv2.erode(before, square) - grey)
    weight = (np.abs(grey - before) > least) * np.where(shaken > least, np.float32(1), np.float32(0.1))
    return cv2.blur(weight, (5, 5))


def _changed_after_sway(grey: NDArray, before: NDArray, down: int, right: int) -> NDArray:
    shown = np.s_[max(down, 0) : len(grey) + min(down, 0), max(right, 0) : grey.shape[1] + min(right, 0)]
    weight = np.zeros_like(grey)
    weight[shown] = _changed(grey[shown], np.roll(before, (down, right), (0, 1))[shown])
    return weight**2  # sharp scenery never comes back exactly onto itself


def _sway(grey: NDArray, before: NDArray) -> tuple[int, int]:
    """The small shift, down and to the right, that leaves the most edges in place; none if the camera is fixed."""
    now, then = (np.tanh(cv2.Laplacian(a, cv2.CV_32F) / EDGE_LEVELS) for a in (grey, before))
    reach = min(MAX_SWAY, min(grey.shape) // 4)
    alike = cv2.matchTemplate(now, then[reach:-reach, reach:-reach], cv2.TM_CCORR_NORMED)
    down, right = np.unravel_index(alike.argmax(), alike.shape)
    around = alike[reach - 1 : reach + 2, reach - 1 : reach + 2]
    fixed = around[1, 1] >= around.max()  # some scenery has stayed where it was
    return (0, 0) if fixed else (int(down) - reach, int(right) - reach)


def _agreement(grey: NDArray, before: NDArray, weight: NDArray) -> tuple[Floats, Floats]:
    """For each step along the rows: the weighted correlation of the edges, and the shift across that suits it."""
    width = grey.shape[1]
    reach = max(2, int(REACH * width))
    now, then = (np.tanh(cv2.Sobel(a, cv2.CV_32F, 1, 0) / 60) for a in (grey, before))
    # The middle counts most: it is where the picture is cut, and perspective makes the sides move differently.
    weight = (weight * np.hanning(width + 2)[1:-1].astype(np.float32))[1:-1:2]
    now = now[1:-1:2]
    size = fft.next_fast_len(width + reach, real=True)
    steps = np.arange(-reach, reach + 1)

    def summed(ours: NDArray, theirs: NDArray) -> NDArray:
        return fft.irfft((ours * theirs.conj()).sum(axis=0), size)[steps]

    edges, weights, earlier = (fft.rfft(a, size) for a in (weight * now, weight, then))
    above, level, below = (summed(edges, earlier[row : len(then) - 2 + row : 2]) for row in range(3))
    energy = summed(weights, fft.rfft(then[1:-1:2] ** 2, size))
    own = summed(fft.rfft((weight * now**2).sum(axis=0), size)[None], fft.rfft(np.ones((1, width), np.float32), size))
    score = np.maximum(level, np.maximum(above, below)) / (np.sqrt(np.abs(energy * own)) + 1.0)
    return score.astype(np.float32), vertex(below, level, above, limit=2.0).astype(np.float32)


def _follow(curves: NDArray, sideways: NDArray) -> tuple[float, NDArray[np.float64], float]:
    """Viterbi's best path through the steps: its evidence for movement, the steps, and their slope."""
    count, states = curves.shape
    rest = states // 2
    scores = curves.copy()
    scores[:, rest] = np.maximum(scores[:, rest], REST_SCORE)
    index = np.arange(states)
    # A fast train's step varies more than a slow one's.
    costs = np.minimum(STEP_COST * np.abs(index[:, None] - index) / (1 + np.abs(index - rest) / 20), JUMP_COST)
    total, came = np.zeros(states), np.zeros((count, states), np.int16)
    for frame in range(count):
        options = total - costs
        came[frame] = options.argmax(axis=1)
        total = options[index, came[frame]] + scores[frame]
    path = np.full(count, total.argmax())
    for frame in range(count - 1, 0, -1):
        path[frame - 1] = came[frame, path[frame]]
    frames, path = np.arange(count), path.clip(1, states - 2)
    doubled = (2 * path - rest)[:, None] + np.arange(-1, 2)  # where a frame was dropped
    doubled = doubled.clip(1, states - 2)
    doubled = doubled[frames, curves[frames[:, None], doubled].argmax(axis=1)]
    path = np.where(curves[frames, doubled] > curves[frames, path] + FAIR_SCORE, doubled, path)
    steps = (path - rest + vertex(*(curves[frames, path + near] for near in (-1, 0, 1)), limit=0.6)) * (path != rest)
    # A shaking camera makes steps too, along either axis, but they cancel out.
    onward = np.minimum(np.abs(steps), np.abs(uniform_filter1d(steps, WOBBLE_STEPS))) > WOBBLE
    evidence = curves[frames, path] * onward
    fast = evidence > FAIR_SCORE
    slope = float(np.median(sideways[frames, path][fast] / steps[fast])) if fast.any() else 0.0
    return float((evidence**2).sum()), steps * fast.any(), slope
