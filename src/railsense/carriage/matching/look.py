"""Compares how two wagons look, column by column.

Components alone cannot tell types apart where few of them show, as in a video from a distance: every bogie wagon has
four wheels. ImageNet features of the whole side can, with the load left out and the scan's stretch undone.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from railsense.carriage.landmarks import LEVELS, LOAD_WEIGHT, Warp
from railsense.carriage.peaks import vertex

BEND_COST = 0.06  # of a step that stretches, as a share of a mean column's worth
END_COST = 0.5  # the same for a column at either end that the other picture lacks
MAX_DROP = 2  # rows


def compare_looks(scan: NDArray[np.int8], reference: NDArray[np.int8]) -> tuple[float, Warp]:
    """The correlation of the two along the best monotone path, and that path."""
    ours, theirs = _unpack(scan), _unpack(reference)
    rows = scan.shape[1]
    tried = {0: _compare(ours, theirs, 0)}
    for way in (-1, 1):  # a wagon sits lower when loaded, and a camera on a tripod is never put back exactly
        for drop in range(way, way * (MAX_DROP + 1), way):
            tried[drop] = _compare(ours, theirs, drop)
            if tried[drop][0] < tried[drop - way][0]:
                break
    drop = max(tried, key=lambda key: tried[key][0])
    score, path = tried[drop]
    around = [tried.get(drop + way, tried[drop])[0] for way in (-1, 0, 1)]
    exact = drop + float(vertex(*np.array(around), limit=0.5))
    return score, Warp((path[:, 0] + 0.5) / rows, (path[:, 1] + 0.5) / rows, exact / rows)


def _unpack(look: NDArray[np.int8]) -> tuple[NDArray, NDArray, NDArray]:
    values = look.astype(np.float32)
    weights = values[..., -1] / 127 + np.float32(LOAD_WEIGHT)
    features = values[..., :-1] / LEVELS
    return features * weights[..., None], (features**2).sum(-1) * weights, weights


def _compare(scan: tuple[NDArray, ...], reference: tuple[NDArray, ...], drop: int) -> tuple[float, NDArray]:
    """A cell counts only where both pictures show the vehicle."""
    rows = scan[0].shape[1]
    ours = [part[:, max(drop, 0) : rows + min(drop, 0)].reshape(len(part), -1) for part in scan]
    theirs = [part[:, max(-drop, 0) : rows + min(-drop, 0)].reshape(len(part), -1) for part in reference]
    shared, own, other = ours[0] @ theirs[0].T, ours[1] @ theirs[2].T, ours[2] @ theirs[1].T
    worth = float(np.sqrt(own.mean() * other.mean())) + 1e-6
    path = _best_path((shared - 0.5 * np.sqrt(own * other)) / np.float32(worth))
    at = (path[:, 0], path[:, 1])
    correlation = shared[at].sum() / (np.sqrt(own[at].sum() * other[at].sum()) + 1e-6)
    covered = (np.ptp(path, axis=0) + 1) / shared.shape
    return float(correlation * np.sqrt(covered.prod())), path


@njit(cache=True)
def _best_path(gains: NDArray[np.float32]) -> NDArray[np.int64]:
    """Steps of one column in one picture and one to three in the other, from near one corner to near the other."""
    ours, theirs = gains.shape
    steps = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1))
    totals, came = np.empty((ours, theirs), np.float32), np.full((ours, theirs), -1, np.int8)
    best, last_i, last_j = -np.inf, 0, 0
    for i in range(ours):
        for j in range(theirs):
            total = -0.5 * END_COST * (i + j) + gains[i, j]
            for number in range(5):
                down, along = steps[number]
                if i >= down and j >= along:
                    # The columns stepped over count too, or a path would skip whatever differs.
                    gain = gains[i, j]
                    for between in range(1, down + along - 1):
                        gain += 0.5 * (gains[i - between, j] if down > 1 else gains[i, j - between]) - BEND_COST
                    if totals[i - down, j - along] + gain > total:
                        total, came[i, j] = totals[i - down, j - along] + gain, number
            totals[i, j] = total
            total -= 0.5 * END_COST * (ours - 1 - i + theirs - 1 - j)
            if total > best:
                best, last_i, last_j = total, i, j
    path = [(last_i, last_j)]
    while came[path[-1]] >= 0:
        down, along = steps[came[path[-1]]]
        for between in range(1, down + along - 1):
            path.append((last_i - between, last_j) if down > 1 else (last_i, last_j - between))
        last_i, last_j = last_i - down, last_j - along
        path.append((last_i, last_j))
    return np.array(path[::-1])
