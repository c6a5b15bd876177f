"""A track and its GNSS errors, from the logs of trains that ran along it.

The logs come with no surveyed truth. The one that jumps least stands in for it: its jumps are taken out, and what they
add up to is spread over the stretch on which its receiver was reckoning. A log's error is its distance from that line.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import median_filter

from railsense.core.arrays import Floats
from railsense.core.samples import NS
from railsense.core.track.line import CentreLine
from railsense.core.track.plane import Plane
from railsense.recordings.tables.reader import Table

COLUMNS = ("timestamp", "latitude", "longitude", "position_type")
NEIGHBOURS = 31  # fixes, whose median step is taken for the true one
JUMP_M = 3.0
MAX_GAP_S = 2.0


class Errors(NamedTuple):
    """What one log's fixes were off by, east and north. NaN where it had none."""

    name: str
    chainage_m: Floats
    offsets_m: Floats

    def at(self, chainage_m: Floats) -> Floats:
        return self.offsets_m[np.searchsorted(self.chainage_m, chainage_m).clip(max=len(self.chainage_m) - 1)]


class _Log(NamedTuple):
    name: str
    times_s: Floats
    points: Floats
    steps: Floats  # from the fix before, without jumps
    tunnel: slice  # the fixes from the first reckoned one to the last jump

    @property
    def closure(self) -> Floats:
        return self.points[-1] - self.points[0] - self.steps.sum(axis=0)


class Track(NamedTuple):
    line: CentreLine
    tunnel_m: tuple[float, float]
    errors: Sequence[Errors]  # the first is of the log that stands in for the truth

    @property
    def length_m(self) -> float:
        return float(self.line.chainage_m[-1])

    @classmethod
    def from_logs(cls, paths: Sequence[Path]) -> Self:
        """The logs are of one route, in one direction."""
        tables = [_read(path) for path in paths]
        plane = Plane.around(*tables[0][1:3])
        logs = [_log(path.stem, t, plane.metres(n, e), r) for path, (t, n, e, r) in zip(paths, tables, strict=True)]
        best, *others = sorted(logs, key=lambda log: float(np.linalg.norm(log.closure)))
        travelled_m = np.hypot(*best.steps.T).cumsum()
        share = np.interp(travelled_m, travelled_m[[best.tunnel.start, best.tunnel.stop - 1]], (0, 1))
        points = best.points[0] + best.steps.cumsum(axis=0) + share[:, None] * best.closure
        chainage_m = np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T).cumsum()
        line = CentreLine.from_odometer(plane, chainage_m, points)
        known = np.isfinite(line.points[:, 0])
        line = CentreLine(plane, line.chainage_m[known], line.points[known])
        tunnel_m = (float(chainage_m[best.tunnel.start]), float(chainage_m[best.tunnel.stop - 1]))
        errors = [
            _errors(best, line, chainage_m),
            *(_errors(log, line, _chainage(log, line, tunnel_m)) for log in others),
        ]
        return cls(line, tunnel_m, errors)

    @classmethod
    def straight(cls, length_m: float, noise_m: float = 2.0, seed: int = 0) -> Self:
        """Northwards in the open, for where there are no logs."""
        chainage_m = np.arange(0, length_m + 1, 5.0)
        line = CentreLine(Plane(50.0, 10.0), chainage_m, np.outer(chainage_m, (0, 1)))
        noises = np.random.default_rng(seed).normal(0, noise_m, (4, len(chainage_m), 2))
        return cls(line, (0.0, 0.0), [Errors(f"noise {n}", chainage_m, each) for n, each in enumerate(noises)])

    def fixes(self, chainage_m: Floats, log: int, *, backwards: bool) -> tuple[Floats, Floats]:
        """What a receiver would give at these places. In the tunnel, the drift grows from whichever end it entered."""
        start_m, end_m = self.tunnel_m
        mirrored = backwards & (start_m < chainage_m) & (chainage_m < end_m)
        offsets_m = self.errors[log].at(np.where(mirrored, start_m + end_m - chainage_m, chainage_m))
        return self.line.plane.degrees(self.line.points_at(chainage_m) + offsets_m)


def _read(path: Path) -> tuple[Floats, ...]:
    table = Table(path, COLUMNS)
    time, north, east, kind = (table.header.index(name) for name in COLUMNS)
    blocks = [
        (
            np.divide(each.stamps(time), NS),
            each.numbers(north),
            each.numbers(east),
            np.equal(each.texts(kind), "PROPAGATED"),
        )
        for each in table.blocks()
    ]
    return tuple(map(np.concatenate, zip(*blocks, strict=True)))


def _log(name: str, times_s: Floats, points: Floats, reckoned: Floats) -> _Log:
    spans_s = np.diff(times_s, prepend=times_s[0] - 1)[:, None]
    steps = np.diff(points, axis=0, prepend=points[:1])
    usual = median_filter(steps / spans_s, (NEIGHBOURS, 1), mode="mirror") * spans_s
    jumps = np.hypot(*(steps - usual).T) > JUMP_M
    jumps[0] = False
    lost = np.flatnonzero(median_filter(reckoned.astype(int), NEIGHBOURS))
    first, last = (lost[0], lost[-1] + NEIGHBOURS) if len(lost) else (0, 1)
    return _Log(name, times_s, points, np.where(jumps[:, None], usual, steps), slice(first, min(last, len(steps))))


def _chainage(log: _Log, line: CentreLine, tunnel_m: tuple[float, float]) -> Floats:
    """Where the fixes were taken: beside the line in the open, and by the length of their steps in the tunnel."""
    travelled_m, beside_m = np.hypot(*log.steps.T).cumsum(), line.project(log.points, 20).chainage_m
    known = (beside_m < tunnel_m[0]) | (beside_m > tunnel_m[1])
    known[log.tunnel] = False
    known[: log.tunnel.start] &= beside_m[: log.tunnel.start] < tunnel_m[0]
    return np.maximum.accumulate(
        travelled_m + np.interp(travelled_m, travelled_m[known], (beside_m - travelled_m)[known])
    )


def _errors(log: _Log, line: CentreLine, chainage_m: Floats) -> Errors:
    offsets_m = log.points - line.points_at(chainage_m)
    offsets_m[np.diff(log.times_s, prepend=log.times_s[0]) > MAX_GAP_S] = np.nan
    return Errors(log.name, chainage_m, offsets_m)
