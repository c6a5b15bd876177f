"""The default matcher. A scan's warp is monotone along one axis, so a match is a chain of point pairs in order.

Dynamic programming finds the best chain to every reference. The few best are then held to a smooth warp, which a
chain of chance pairs cannot follow, and scored by the weight of the points that fall on each other. Lengths are in
picture heights.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from railsense.carriage.landmarks import Landmarks, PointSets, Warp
from railsense.core.arrays import Floats

CHAIN_Y = 0.03  # how far the points of a pair may differ in height
REACH = 0.35  # and in their place along the wagon, as a share of its length
SKIP = 7  # scan points in a row that a chain may pass over
SLOPES = (0.3, 3.3)  # reference length over scan length, between two pairs
SLACK, BEND = 0.035, 0.4  # a step may miss what the chain's slope predicts by SLACK + BEND * its length
KNOT = 0.2  # the spacing of the smooth warp's knots
STIFFNESS = 1.0
NEAR_X, NEAR_Y = 0.03, 0.022  # after the warp


def chain_scores(scan: Landmarks, references: PointSets) -> Floats:
    """A quick score against every reference, good for ranking them."""
    return _chain_all(scan.points, scan.width, references.points, references.starts, references.widths)


def refine(scan: Landmarks, reference: Landmarks) -> tuple[float, Warp]:
    """The share of both sets' weight that a smooth warp brings together, and that warp."""
    score, knots, drop = _refine(scan.points, scan.width, reference.points, reference.width)
    return score, Warp(np.linspace(0, scan.width, len(knots)), np.maximum.accumulate(knots), drop)


@njit(cache=True, fastmath=True)
def _chain(scan: Floats, width: float, other: Floats, other_width: float, links: NDArray, states: Floats) -> int:
    """Fill a row for each pair, and give the best chain's last pair, or -1.

    `links` holds the scan point, the reference point and the pair before; `states` the total, and the slope so far.
    """
    count, best, oldest = 0, -1, 0
    for i in range(len(scan)):
        newest = count
        while oldest < newest and links[oldest, 0] < i - SKIP - 1:
            oldest += 1
        place = scan[i, 0] / width * other_width
        for j in range(len(other)):
            if abs(scan[i, 1] - other[j, 1]) > CHAIN_Y or abs(place - other[j, 0]) > REACH * other_width:
                continue
            total, before = 0.0, -1
            for pair in range(newest - 1, oldest - 1, -1):
                if states[pair, 0] <= total or links[pair, 1] >= j:
                    continue
                ours, theirs = scan[i, 0] - scan[links[pair, 0], 0], other[j, 0] - other[links[pair, 1], 0]
                if SLOPES[0] * ours - SLACK <= theirs <= SLOPES[1] * ours + SLACK:
                    expected = states[pair, 1] * ours
                    miss = (theirs - expected) / (SLACK + BEND * 0.5 * (theirs + expected))
                    if states[pair, 0] - 1.5 * miss * miss > total:
                        total, before = states[pair, 0] - 1.5 * miss * miss, pair
            slope = other_width / width
            if before >= 0:
                ours, theirs = scan[i, 0] - scan[links[before, 0], 0], other[j, 0] - other[links[before, 1], 0]
                slope = (0.25 * states[before, 1] + theirs) / (0.25 + ours)
            off = (scan[i, 1] - other[j, 1]) / CHAIN_Y
            links[count, 0], links[count, 1], links[count, 2] = i, j, before
            states[count, 0], states[count, 1] = total + (scan[i, 2] + other[j, 2]) * (1 - 0.5 * off * off), slope
            if best < 0 or states[count, 0] > states[best, 0]:
                best = count
            count += 1
    return best


@njit(cache=True)
def _chain_all(scan: Floats, width: float, points: Floats, starts: NDArray, widths: Floats) -> Floats:
    scores = np.zeros(len(widths))
    most = len(scan) * np.diff(starts).max()
    links, states = np.empty((most, 3), np.int32), np.empty((most, 2))
    for index in range(len(widths)):
        other = points[starts[index] : starts[index + 1]]
        last = _chain(scan, width, other, widths[index], links, states)
        if last >= 0:
            scores[index] = states[last, 0] / (scan[:, 2].sum() + other[:, 2].sum())
    return scores


@njit(cache=True)
def _refine(scan: Floats, width: float, other: Floats, other_width: float) -> tuple[float, Floats, float]:
    links, states = np.empty((len(scan) * len(other), 3), np.int32), np.empty((len(scan) * len(other), 2))
    partners = np.full(len(scan), -1)
    pair = _chain(scan, width, other, other_width, links, states)
    while pair >= 0:
        partners[links[pair, 0]] = links[pair, 1]
        pair = links[pair, 2]
    shared, drop, knots = 0.0, 0.0, np.array([0.0, other_width])
    for slack in (2.0, 1.4, 1.0):
        paired = np.nonzero(partners >= 0)[0]
        if not len(paired):
            return 0.0, knots, 0.0
        drop = (scan[paired, 1] - other[partners[paired], 1]).mean()
        knots = _smooth_warp(scan[paired, 0], other[partners[paired], 0], width, other_width)
        shared = _pair_up(scan, other, knots, width, drop, slack, partners)
    return shared / (scan[:, 2].sum() + other[:, 2].sum()), knots, drop


@njit(cache=True)
def _between(x: float, width: float, knots: int) -> tuple[int, float]:
    place = x / width * (knots - 1)
    knot = min(max(int(place), 0), knots - 2)
    return knot, place - knot


@njit(cache=True)
def _pair_up(
    scan: Floats, other: Floats, knots: Floats, width: float, drop: float, slack: float, partners: NDArray
) -> float:
    """Give each scan point the nearest reference point that no nearer one wants. Returns the pairs' weight."""
    misses = np.empty((len(scan), len(other)))
    for i in range(len(scan)):
        knot, share = _between(scan[i, 0], width, len(knots))
        x = knots[knot] + share * (knots[knot + 1] - knots[knot])
        for j in range(len(other)):
            misses[i, j] = ((x - other[j, 0]) / (slack * NEAR_X)) ** 2 + (
                (scan[i, 1] - drop - other[j, 1]) / NEAR_Y
            ) ** 2
    partners[:] = -1
    taken, shared = np.zeros(len(other), np.bool_), 0.0
    for limit in (0.1, 0.25, 0.5, 1.0):
        for i in range(len(scan)):
            for j in range(len(other)):
                if misses[i, j] < limit and partners[i] < 0 and not taken[j]:
                    partners[i], taken[j] = j, True
                    shared += scan[i, 2] + other[j, 2]
    return shared


@njit(cache=True)
def _smooth_warp(ours: Floats, theirs: Floats, width: float, other_width: float) -> Floats:
    """Least squares with a cost on curvature (a Whittaker smoother): the reference's place at evenly spaced knots."""
    count = max(3, int(width / KNOT) + 2)
    normal, knots = np.zeros((count, 5)), np.zeros(count)  # the five diagonals
    for pair in range(len(ours)):
        knot, share = _between(ours[pair], width, count)
        weights = (1 - share, share)
        for a in range(2):
            knots[knot + a] += weights[a] * theirs[pair]
            for b in range(2):
                normal[knot + a, 2 + b - a] += weights[a] * weights[b]
    bend = (1.0, -2.0, 1.0)
    for knot in range(count):
        normal[knot, 2] += 1e-6  # with one pair, the plain stretch decides
        knots[knot] += 1e-6 * other_width * knot / (count - 1)
        for a in range(3 if knot < count - 2 else 0):
            for b in range(3):
                normal[knot + a, 2 + b - a] += STIFFNESS * bend[a] * bend[b]
    for row in range(count):
        for below in range(1, min(3, count - row)):
            factor = normal[row + below, 2 - below] / normal[row, 2]
            knots[row + below] -= factor * knots[row]
            for column in range(3):
                normal[row + below, 2 - below + column] -= factor * normal[row, 2 + column]
    for row in range(count - 1, -1, -1):
        for after in range(1, min(3, count - row)):
            knots[row] -= normal[row, 2 + after] * knots[row + after]
        knots[row] /= normal[row, 2]
    return knots
