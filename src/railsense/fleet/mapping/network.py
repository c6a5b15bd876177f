"""The track as the runs reveal it: lines of nodes a cell apart, and the links between lines.

A way is a node passed in one direction: twice the node's number, plus one against its line.
"""

from bisect import bisect_right
from collections import defaultdict
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from railsense.core.arrays import Floats

BASE = 3  # cells to each side, over which a direction is taken
MAX_SKIP = 8  # cells that a run may go unplaced between two lines that it links
MAX_STEP = 20  # ways from one cell to the next along a line; more is a link, as where a ring closes


class Course:
    """Geocentric points a cell apart, with their errors: a leg of a run, or a line."""

    def __init__(self, points: Floats, error_m: Floats) -> None:
        self.points, self.error_m = points, error_m
        self.placed = np.flatnonzero(np.isfinite(error_m))
        self.directions = np.full_like(points, np.nan)
        if len(self.placed):
            first, last = self.placed[[0, -1]]
            steps = points[np.minimum(self.placed + BASE, last)] - points[np.maximum(self.placed - BASE, first)]
            self.directions[self.placed] = steps / np.linalg.norm(steps, axis=1, keepdims=True).clip(1e-9)

    def __len__(self) -> int:
        return len(self.points)


class Line(Course):
    def __init__(self, points: Floats, error_m: Floats, first: int) -> None:
        super().__init__(points, error_m)
        self.first = first  # its first node's number in the network
        self.tree = KDTree(points)


class Network:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.size = 0
        self._firsts: list[int] = []
        self._balls = np.empty((0, 4))  # round each line: centre and radius
        self._links: defaultdict[int, set[int]] = defaultdict(set)

    def add(self, points: Floats, error_m: Floats) -> Line:
        line = Line(points.copy(), error_m.copy(), self.size)
        self.lines.append(line)
        self._firsts.append(self.size)
        self.size += len(line)
        centre = points.mean(axis=0)
        self._balls = np.vstack([self._balls, [*centre, np.linalg.norm(points - centre, axis=1).max()]])
        return line

    def near(self, points: Floats, reach_m: float) -> list[tuple[Line, Any]]:
        """The lines that may come within reach of these points, each with the indices of those that it may reach."""
        found = KDTree(points).query_ball_point(self._balls[:, :3], self._balls[:, 3] + reach_m, return_sorted=True)
        return [(line, np.array(near)) for line, near in zip(self.lines, found, strict=True) if near]

    def link(self, ways: Any) -> None:
        """Note where a leg, given as its cells' ways or -1, passes from one line to another."""
        cells = np.flatnonzero(ways >= 0)
        passed = ways[cells]
        leaves = (np.diff(np.searchsorted(self._firsts, passed // 2, "right")) != 0) | (abs(np.diff(passed)) > MAX_STEP)
        for at in np.flatnonzero(leaves & (np.diff(cells) <= MAX_SKIP)):
            one, other = passed[at : at + 2].tolist()
            self._links[one].add(other)
            self._links[other ^ 1].add(one ^ 1)

    def after(self, way: int) -> list[int]:
        """The ways that a train can take next."""
        line, onward = self.line_of(way // 2), way - 2 if way % 2 else way + 2
        return [onward] * (0 <= onward // 2 - line.first < len(line)) + sorted(self._links.get(way, ()))

    def before(self, way: int) -> list[int]:
        return [other ^ 1 for other in self.after(way ^ 1)]

    def line_of(self, node: int) -> Line:
        return self.lines[bisect_right(self._firsts, node) - 1]

    def joined(self, name: str) -> Floats:
        """The lines' `points` or `directions`, by node."""
        return np.vstack([np.empty((0, 3)), *(getattr(line, name) for line in self.lines)])
