"""The legs of all runs laid along the network, and kept on disk so that memory does not grow with their number."""

import math
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.config import FleetConfig
from railsense.core.notice import Progress
from railsense.core.track.globe import geocentric
from railsense.fleet.mapping.matching import match
from railsense.fleet.mapping.network import Course, Network
from railsense.fleet.mapping.votes import slippery
from railsense.fleet.replaying.placing import CELL_M
from railsense.fleet.store import DAY_S, StoredRun

MAX_HALVINGS = 500  # beyond this, a weight would round to nothing


class Leg(NamedTuple):
    """A value for each cell that is on the network, in the order of travel."""

    run: StoredRun
    freshness: float  # 1 for the newest run
    ways: Any
    points: Floats
    error_m: Floats
    time_s: Floats
    mu_max: Floats
    low: Floats
    high: Floats
    vote: Floats

    @property
    def onward(self) -> Any:
        """False for a cell that fell on the same way as the one before it, and must not count twice."""
        return np.diff(self.ways, prepend=-1) != 0


def _drawing_order(run: StoredRun) -> tuple[float, str]:
    """The first run over a track draws its line, so long runs with good fixes go first."""
    return -run.facts.placed_m / (CELL_M + run.facts.position_error_m), run.facts.digest


class Passes:
    def __init__(self, runs: Sequence[StoredRun], config: FleetConfig, spool: IO[bytes], progress: Progress) -> None:
        self.network, self._spool = Network(), spool
        self._legs: list[tuple[StoredRun, float, tuple[int, ...]]] = []
        newest_s = max(
            (run.facts.date_s or 0 for run in runs if run.facts.placed_m and run.facts.evidence_m), default=0
        )
        for number, run in enumerate(sorted(runs, key=_drawing_order), 1):
            age_days = max(newest_s - (run.facts.date_s or newest_s), 0) / DAY_S
            if run.facts.placed_m and age_days <= (config.max_age_days or age_days):
                for _, cells in run.cells().group_by("leg", maintain_order=True):
                    rows = self._placed({column.name: column.to_numpy().astype(float) for column in cells}, config)
                    spool.write(rows.tobytes())
                    self._legs.append((run, 0.5 ** min(age_days / config.half_life_days, MAX_HALVINGS), rows.shape))
            progress(number / len(runs))

    def __iter__(self) -> Iterator[Leg]:
        self._spool.seek(0)
        for run, freshness, shape in self._legs:
            rows = np.fromfile(self._spool, count=math.prod(shape)).reshape(shape)
            yield Leg(run, freshness, rows[0].astype(int), rows[1:4].T, *rows[4:])

    def _placed(self, cells: dict[str, Floats], config: FleetConfig) -> Floats:
        points = geocentric(cells["latitude"], cells["longitude"])
        ways = match(self.network, Course(points, cells["position_error_m"]))
        values = (cells[name] for name in ("position_error_m", "time_s", "mu_max", "mu_max_low", "mu_max_high"))
        vote = slippery(cells["mu"], cells["creep_m_s"], cells["mu_max"], cells["mu_max_high"], config)
        return np.vstack([ways, points.T, *values, vote])[:, ways >= 0]
