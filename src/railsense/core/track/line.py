"""A track's centre line, with chainage along it."""

from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from railsense.core.arrays import Floats, runs
from railsense.core.track.fixes import pieces
from railsense.core.track.plane import Plane

STEP_M = 5.0
SMOOTHING_M = 70.0
DRIFT_M, LONGEST_DRIFT_M = 200.0, 5000.0


class Projection(NamedTuple):
    chainage_m: Floats  # NaN for a point that is out of reach, or beyond an end
    left_m: Floats  # of the line, looking towards increasing chainage
    direction: Floats  # unit vectors towards increasing chainage


class CentreLine:
    def __init__(self, plane: Plane, chainage_m: Floats, points: Floats) -> None:
        """Chainage increases. Points are NaN where the track's position is not known."""
        self.plane, self.chainage_m, self.points = plane, chainage_m, points

    @classmethod
    def from_odometer(cls, plane: Plane, chainage_m: Floats, points: Floats) -> Self:
        """From fixes whose chainage is known, in any order and from any number of passes. Nodes are STEP_M apart."""
        known = np.isfinite(chainage_m) & np.isfinite(points).all(axis=1)
        along, points = _cell_medians(chainage_m[known], points[known])
        if len(along) < 2:
            return cls(plane, np.empty(0), np.empty((0, 2)))
        nodes_m = STEP_M * np.arange(np.floor(along[0] / STEP_M), np.ceil(along[-1] / STEP_M) + 1)
        nodes, labels = np.full((len(nodes_m), 2), np.nan), pieces(along, points)
        sound = np.flatnonzero(labels >= 0)
        for piece in np.split(sound, np.flatnonzero(np.diff(labels[sound])) + 1):
            if len(piece) > 1:
                start, end = np.searchsorted(nodes_m, along[piece[[0, -1]]])
                start += start > 0 and np.isfinite(nodes[start - 1, 0])  # an empty node keeps pieces apart
                nodes[start:end] = _smoothed(_interpolated(nodes_m[start:end], along[piece], points[piece]))
        return cls(plane, nodes_m, nodes)

    def without_drift(self) -> "CentreLine":
        """Without what cannot be reached, in the distance run, from where the line goes on after a jump.

        A receiver that has lost the sky drifts off smoothly, and jumps back to the track when it finds the sky again.
        """
        points, parts = self.points.copy(), self.known_stretches()

        def beyond_m(nodes: Any, node: int) -> Floats:
            run_m = np.abs(self.chainage_m[nodes] - self.chainage_m[node])
            return np.hypot(*(self.points[nodes] - self.points[node]).T) - 1.1 * run_m - DRIFT_M

        jumps = [after for before, after in pairwise(parts) if beyond_m(before.stop - 1, after.start) > 0]
        excursions = [
            (out.start, back.start)
            for out, back in pairwise(jumps)
            if beyond_m(np.flatnonzero(np.isfinite(points[: out.start, 0]))[-1], back.start) <= 0
        ]
        for start, end in excursions:
            points[start:end] = np.nan
        for jump in jumps:
            if not any(jump.start in each for each in excursions):
                nodes = np.arange(
                    np.searchsorted(self.chainage_m, self.chainage_m[jump.start] - LONGEST_DRIFT_M), jump.start
                )
                apart_m = np.nan_to_num(np.hypot(*(points[nodes] - self.points[jump.start]).T), nan=np.inf)
                if nodes.size:  # it was already astray when it began to lead away
                    points[nodes[(beyond_m(nodes, jump.start) > 0) | (nodes > nodes[apart_m.argmin()])]] = np.nan
        return CentreLine(self.plane, self.chainage_m, points)

    def points_at(self, chainage_m: ArrayLike) -> Floats:
        """NaN in a gap. The line goes on straight for two steps beyond each end."""
        along_m, points = self._extended
        return _interpolated(np.asarray(chainage_m, float), along_m, points)

    def degrees_at(self, chainage_m: ArrayLike) -> tuple[Floats, Floats]:
        """As `points_at`. Each node is unprojected only once."""
        wanted_m, along_m = np.asarray(chainage_m, float), self._extended[0]
        latitude, east_deg = (np.interp(wanted_m, along_m, each, np.nan, np.nan) for each in self._degrees)
        return latitude, _wrapped(self.plane.origin[1] + east_deg)

    def degrees_between(self, start_m: float, end_m: float, every: int = 1) -> tuple[Floats, Floats]:
        """The latitudes and longitudes that draw a stretch, through `every` so many nodes."""
        first, last = np.searchsorted(self.chainage_m, (start_m, end_m))
        return self.degrees_at(np.concatenate([[start_m], self.chainage_m[first:last:every], [end_m]]))

    def project(self, points: Floats, reach_m: float = 50.0) -> Projection:
        """The nearest place on the line to each point."""
        count = len(points)
        result = Projection(np.full(count, np.nan), np.full(count, np.nan), np.full((count, 2), np.nan))
        links, tree = self._links
        asked = np.flatnonzero(np.isfinite(points).all(axis=1))
        if not len(links) or not len(asked):
            return result
        apart_m, nearest = tree.query(points[asked], distance_upper_bound=reach_m + STEP_M)
        asked, link = asked[np.isfinite(apart_m)], links[nearest[np.isfinite(apart_m)]]
        step = self.points[link + 1] - self.points[link]
        length_m = np.hypot(*step.T)
        direction, offset = step / length_m[:, None], points[asked] - self.points[link]
        share = (offset * direction).sum(axis=1) / length_m
        left_m = direction[:, 0] * offset[:, 1] - direction[:, 1] * offset[:, 0]
        beside = (np.abs(left_m) <= reach_m) & (np.abs(share - 0.5) <= 2)
        chainage_m = self.chainage_m[link] + share * (self.chainage_m[link + 1] - self.chainage_m[link])
        for target, values in zip(result, (chainage_m, left_m, direction), strict=True):
            target[asked[beside]] = values[beside]
        return result

    def known_stretches(self) -> list[slice]:
        return [slice(start, end) for start, end in runs(np.isfinite(self.points[:, 0]))]

    @cached_property
    def _extended(self) -> tuple[Floats, Floats]:
        """Chainage and points. Each axis is contiguous, or `np.interp` would copy it at every call."""
        known = np.flatnonzero(np.isfinite(self.points[:, 0]))
        if len(known) < 2:
            return np.zeros(1), np.full((1, 2), np.nan)
        nodes = np.column_stack([self.chainage_m, self.points])[known[0] : known[-1] + 1]
        nodes = np.asfortranarray(np.vstack([3 * nodes[0] - 2 * nodes[1], nodes, 3 * nodes[-1] - 2 * nodes[-2]]))
        return nodes[:, 0], nodes[:, 1:]

    @cached_property
    def _degrees(self) -> tuple[Floats, Floats]:
        """Latitude, and longitude east of the plane's origin, which does not jump at the date line."""
        latitude, longitude = self.plane.degrees(self._extended[1])
        return latitude, _wrapped(longitude - self.plane.origin[1])

    @cached_property
    def _links(self) -> tuple[Any, Any]:
        from scipy.spatial import KDTree  # slow to import, and most surveys project nothing

        links = np.flatnonzero(np.hypot(*np.diff(self.points, axis=0).T) > 0)
        return links, KDTree((self.points[links] + self.points[links + 1]) / 2)


def _wrapped(longitude: Floats) -> Floats:
    return longitude - 360 * np.rint(longitude / 360)


def _interpolated(wanted: Floats, along: Floats, points: Floats) -> Floats:
    return np.stack([np.interp(wanted, along, axis, left=np.nan, right=np.nan) for axis in points.T], axis=-1)


def _cell_medians(along: Floats, points: Floats) -> tuple[Floats, Floats]:
    """One fix a step of track, so that a stop or a second pass weighs no more than the rest."""
    cells = np.floor(along / STEP_M)
    _, starts, counts = np.unique(np.sort(cells), return_index=True, return_counts=True)
    ordered = (values[np.lexsort((values, cells))] for values in (along, *points.T))
    along, east, north = ((each[starts + (counts - 1) // 2] + each[starts + counts // 2]) / 2 for each in ordered)
    return along, np.column_stack([east, north])


def _smoothed(points: Floats) -> Floats:
    """A moving parabola (Savitzky-Golay), which unlike a moving average does not cut the corners of curves."""
    half = min(round(SMOOTHING_M / STEP_M / 2), (len(points) - 1) // 2)
    if half < 2:
        return points
    basis = np.vander(np.arange(-half, half + 1), 3)
    fit, width = basis @ np.linalg.pinv(basis), 2 * half + 1
    middle = np.column_stack([np.convolve(axis, fit[half], "valid") for axis in points.T])
    return np.vstack([fit[:half] @ points[:width], middle, fit[half + 1 :] @ points[-width:]])
