"""A run whose fixes are off is laid on a line of its own, and puts a second copy of a hotspot there: an echo.

That run never seems to pass the original. The echo lies beside the original if the fixes were off all along. If they
drifted away, the run's odometer still puts it where the original is.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from railsense.core.track.globe import geocentric
from railsense.fleet.mapping.matching import MIN_COSINE, odometers_agree
from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.passes import Passes
from railsense.fleet.mapping.stretches import Stretch, approach
from railsense.fleet.replaying.placing import CELL_M, MAX_DRIFT_M

BESIDE_M = 300.0
DRIFT_CELLS = round(MAX_DRIFT_M / CELL_M)


def echoes(track: TrackMap, passes: Passes, lone: Mapping[str, list[Stretch]], known: Sequence[Stretch]) -> set[int]:
    """Their middles. `lone` has the stretches that only one run gave evidence of, by its digest."""
    if not lone or not known:
        return set()
    tree, found = KDTree([_point(track, each) for each in known]), set()
    for digest, legs in groupby(passes, lambda leg: leg.run.facts.digest):
        if digest not in lone:
            continue
        routes = [leg.ways for leg in legs]
        passed = np.zeros(track.network.size, bool)
        passed[np.concatenate(routes) // 2] = True
        for stretch in lone[digest]:
            near = (known[index] for index in tree.query_ball_point(_point(track, stretch), MAX_DRIFT_M))
            if any(
                _is_beside(track, stretch, other) or any(_is_as_far(track, ways, stretch, other) for ways in routes)
                for other in near
                if not passed[other.nodes].any()
            ):
                found.add(stretch.middle)
    return found


def _point(track: TrackMap, stretch: Stretch) -> Any:
    return geocentric(track.latitude[stretch.middle], track.longitude[stretch.middle])


def _is_beside(track: TrackMap, one: Stretch, other: Stretch) -> bool:
    turn = np.radians(track.heading_deg[2 * one.middle] - track.heading_deg[2 * other.middle])
    return bool(
        track.network.line_of(one.middle) is not track.network.line_of(other.middle)
        and np.linalg.norm(_point(track, one) - _point(track, other)) <= BESIDE_M
        and abs(np.cos(turn)) > MIN_COSINE
    )


def _is_as_far(track: TrackMap, ways: Any, one: Stretch, other: Stretch) -> bool:
    """Whether a leg went as far to `one`, from where it left the track to `other`, as it is from there to `other`."""
    on_it = np.flatnonzero(np.isin(ways // 2, one.nodes))
    if not len(on_it):
        return False
    middle = on_it[len(on_it) // 2]
    backwards = ways[:middle][::-1][:DRIFT_CELLS].tolist()
    for course in other.courses:
        to_go = approach(track, course, DRIFT_CELLS)
        gone = next((cells for cells, way in enumerate(backwards, 1) if way in to_go), 0)
        if gone and odometers_agree(to_go[backwards[gone - 1]] + len(course) / 2 - gone, gone):
            return True
    return False
