"""Recognises a clip from the middle of a run, such as the event recorder's: by its places and times."""

from collections.abc import Iterable, Iterator

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import NS
from railsense.core.track.globe import geocentric
from railsense.fleet.replaying.placing import CELL_M
from railsense.fleet.store import StoredRun

COARSE = 100  # cells between the points that are kept of every run under way
MARGIN_S = 1.0
SAME_PLACE_M, SAME_SHARE = 6.0, 0.8  # the next locomotive of the same train is further off


def clips(runs: Iterable[StoredRun]) -> Iterator[tuple[StoredRun, StoredRun]]:
    """Each clip, and the run that it is from."""
    under_way: list[tuple[StoredRun, Floats]] = []
    for run in sorted(runs, key=lambda run: (run.facts.start_ns, run.facts.digest)):
        if not run.facts.placed_m or not len(track := _track(run)):
            continue
        under_way = [(other, coarse) for other, coarse in under_way if coarse[-1, 0] >= run.facts.start_ns / NS]
        for other, coarse in under_way:
            if (
                other.facts.start_ns / NS + MARGIN_S < run.facts.start_ns / NS
                and other.facts.namespace == run.facts.namespace
                and track[-1, 0] <= coarse[-1, 0] + MARGIN_S
                and _apart_m(track[[len(track) // 2]], coarse)[0] <= COARSE * CELL_M
                and np.mean(_apart_m(track, _track(other)) <= SAME_PLACE_M) >= SAME_SHARE
            ):
                yield run, other
                break
        else:
            under_way.append((run, np.vstack([track[::COARSE], track[-1]])))


def _track(run: StoredRun) -> Floats:
    """Time and geocentric position, a row a cell."""
    cells = run.cells().select("time_s", "latitude", "longitude").drop_nulls().sort("time_s").to_numpy()
    return np.column_stack([cells[:, 0], geocentric(cells[:, 1], cells[:, 2])])


def _apart_m(track: Floats, other: Floats) -> Floats:
    there = np.column_stack([np.interp(track[:, 0], other[:, 0], axis) for axis in other[:, 1:].T])
    return np.linalg.norm(track[:, 1:] - there, axis=1)
