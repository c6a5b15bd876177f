"""How far a train moves between the frames of a side-on video."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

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


class Travel(NamedTuple):
    vertical: bool  # the train moves along the picture's columns
    steps_px: NDArray[np.float64]  # for each frame since the one before; positive to the right, or downwards
    slope: float  # movement across that axis over movement along it: the camera's tilt


def measure_travel(frames: Iterable[Pixels]) -> Travel:
    """Compare frames where they differ, and take the smoothest run of good steps.

    Ribs and windows repeat, so one pair of frames often agrees at several steps; a train's inertia picks among them.
    """
    pairs: list[list[tuple[Floats, Floats]]] = []
    keys, middles, count, before, scale = [0], [], 0, None, 1.0
    for count, frame in enumerate(frames, 1):
        scale = min(1.0, WORK_PX / max(frame.shape[:2])) if before is None else scale
        size = before.shape[::-1] if before is not None else [max(8, round(n * scale)) for n in frame.shape[1::-1]]
        small = cv2.resize(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), size, interpolation=cv2.INTER_AREA)
        grey = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 0.8)
        before = grey if before is None else before
        changed = _changed(grey, before)
        if changed.mean() < MIN_CHANGED:
            continue
        planes = (grey, before, changed)
        pair = [_agreement(*planes), _agreement(*(np.ascontiguousarray(plane.T) for plane in planes))]
        best = max((curve for curve, _ in pair), key=np.max)
        # A creeping train is measured over several frames: a fraction of a pixel cannot be measured well.
        if abs(best.argmax() - len(best) // 2) < MIN_STEP and best.max() > 0.7 and count - keys[-1] < MAX_HOLD:
            continue
        pairs.append(pair)
        keys.append(count - 1)
        middles.append([np.array_split(changed, 15, axis)[7].mean() for axis in (1, 0)])
        before = grey
    steps_px = np.zeros(count)
    if not pairs:
        return Travel(False, steps_px, 0.0)
    found = [_follow(*np.array([pair[axis] for pair in pairs]).swapaxes(0, 1)) for axis in (0, 1)]
    vertical = found[1][0] > found[0][0]
    _, steps, slope = found[vertical]
    # The train moves from when it enters the frame, but its picture starts when it reaches the middle.
    middle = np.array(middles)[:, int(vertical)]
    if steps.any():
        passing = np.flatnonzero((steps != 0) & (middle >= 0.25 * np.median(middle[steps != 0])))
        passing = np.arange(passing[0], passing[-1] + 1)
        steps_px[np.array(keys[1:])[passing]] = steps[passing] / scale
    return Travel(vertical, steps_px, slope)


def _changed(grey: NDArray, before: NDArray) -> NDArray:
    """Where the frames differ by more than a shaking camera would make them."""
    square = np.ones((3, 3), np.uint8)
    # Relative to the picture's own contrast, so that a night scene still counts.
    least = CHANGE_LEVELS * min(1.0, max(0.4, float(grey.std()) / 40))
    shaken = np.maximum(grey - cv2.dilate(before, square), cv2.erode(before, square) - grey)
    weight = (np.abs(grey - before) > least) * np.where(shaken > least, np.float32(1), np.float32(0.1))
    return cv2.blur(weight, (5, 5))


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
    path = np.where(curves[frames, doubled] > curves[frames, path] + 0.3, doubled, path)
    steps = (path - rest + vertex(*(curves[frames, path + near] for near in (-1, 0, 1)), limit=0.6)) * (path != rest)
    evidence = curves[frames, path] * (np.abs(steps) > 1.5)
    fast = evidence > 0.3
    slope = float(np.median(sideways[frames, path][fast] / steps[fast])) if fast.any() else 0.0
    return float((evidence**2).sum()), steps * fast.any(), slope
