"""The map's slippery nodes as stretches, and the signposts that lead a locomotive to each."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.votes import MAX_BLIND_HOLE, MIN_CELLS
from railsense.fleet.replaying.placing import CELL_M
from railsense.recordings.hotspot_map import Signpost

KNOWN_HOLE_COST = 3  # of a cell with evidence of better rail, against 1 for a cell without
# Signposts go back over this many cells of track with good GNSS, and through a tunnel as far as the limit.
APPROACH_CELLS, MAX_APPROACH_CELLS = 200, 2000


class Stretch(NamedTuple):
    nodes: Any  # more than those of its course, if it lies on a junction
    courses: list[Any]  # its ways from end to end, in each direction that the runs have not cleared

    @property
    def length_m(self) -> float:
        return CELL_M * len(self.courses[0])

    @property
    def middle(self) -> int:
        return int(self.courses[0][len(self.courses[0]) // 2] // 2)


def find_stretches(track: TrackMap) -> list[Stretch]:
    """A place that is slippery in both directions is one stretch."""
    inside = set((np.flatnonzero(track.slippery) // 2).tolist())
    inside |= {node for start in inside for way in (2 * start, 2 * start + 1) for node in _hole(track, way, inside)}
    stretches, left = [], set(inside)
    for start in sorted(inside):
        if start in left:
            end = next(reversed(_spread(track, start, inside)))
            reached = _spread(track, end, inside)
            left -= reached.keys()
            ways = _course(reached, end)
            courses = [each for each in (ways, ways[::-1] ^ 1) if not _is_cleared(track, each)]
            if courses and len(reached) >= MIN_CELLS:
                stretches.append(Stretch(np.array(sorted(reached)), courses))
    return stretches


def _hole(track: TrackMap, way: int, inside: set[int]) -> list[int]:
    """The nodes from here to the next slippery one, if that is near enough to be the same stretch."""
    queue: deque[tuple[int, int, list[int]]] = deque([(way, 0, [])])
    while queue:
        way, cost, between = queue.popleft()
        for onward in track.network.after(way):
            if onward // 2 in inside:
                return between
            more = cost + (KNOWN_HOLE_COST if track.passes[onward] + track.passes[onward ^ 1] else 1)
            if more <= MAX_BLIND_HOLE:
                queue.append((onward, more, [*between, onward // 2]))
    return []


def _spread(track: TrackMap, start: int, inside: set[int]) -> dict[int, tuple[int, int]]:
    """The nodes that hang together with `start`, nearest first, each with the step from way to way that reaches it."""
    reached, queue = {start: (2 * start, 2 * start)}, [start]
    for node in queue:
        for way in (2 * node, 2 * node + 1):
            for onward in track.network.after(way):
                if onward // 2 in inside and onward // 2 not in reached:
                    reached[onward // 2] = (way, onward)
                    queue.append(onward // 2)
    return reached


def _course(reached: dict[int, tuple[int, int]], start: int) -> Any:
    """The ways from the `start` of a spread to its furthest node."""
    steps = [reached[next(reversed(reached))]]  # from the far end back
    while steps[-1][0] // 2 != start:
        steps.append(reached[steps[-1][0] // 2])
    return np.array([*(arrival for _, arrival in steps), steps[-1][0]])[::-1]


def _is_cleared(track: TrackMap, course: Any) -> bool:
    """With no evidence of its own, a direction is warned too: the line may be a single track."""
    return track.slippery[course].sum() < MIN_CELLS and track.denied[course].mean() >= 0.5


def approach(track: TrackMap, course: Any, sure_cells: int = APPROACH_CELLS) -> dict[int, int]:
    """The ways on and before a course, along every line that leads to it, each with the cells from it to its start."""
    to_go = {way: -number for number, way in enumerate(course.tolist())}
    queue = [(way, 0) for way in to_go]
    for way, sure in queue:
        if sure < sure_cells and to_go[way] < MAX_APPROACH_CELLS:
            for earlier in track.network.before(way):
                if earlier not in to_go:
                    to_go[earlier] = to_go[way] + 1
                    queue.append((earlier, sure + int(track.sure[earlier // 2])))
    return to_go


def signposts(track: TrackMap, course: Any) -> list[Signpost]:
    """At every other node of the approach."""
    return [
        (
            round(float(track.latitude[way // 2]), 6),
            round(float(track.longitude[way // 2]), 6),
            round(float(track.heading_deg[way])),
            CELL_M * (cells - 0.5),
            bool(track.sure[way // 2]),
        )
        for way, cells in approach(track, course).items()
        if cells % 2 == 0
    ]
