"""Runs written straight as cells, so that the map can be tried on any layout of track in milliseconds."""

import hashlib

import numpy as np
import polars as pl

from railsense.core.config import FleetConfig
from railsense.core.samples import NS
from railsense.core.track.plane import Plane
from railsense.fleet.job import write_map
from railsense.fleet.replaying.batch import Outcome
from railsense.fleet.replaying.cells import SCHEMA
from railsense.fleet.replaying.placing import CELL_M, place
from railsense.fleet.store import Replayed, RunFacts, Store
from runs import read_csv

PLANE = Plane(50.0, 10.0)
DAY_0_S = 1_700_000_000
# In use, creep, mu_max and its bounds.
DRY = (0.2, 0.1, 0.31, 0.19, 0.42)
WET = (0.17, 0.25, 0.2, 0.16, 0.24)
OIL = (0.1, 0.8, 0.11, 0.1, 0.12)
LEAVES = (0.04, 0.9, 0.04, 0.035, 0.045)
GENTLE = (0.03, 0.02, 0.28, 0.028, 0.6)
NOTHING = (np.nan,) * 5


def path(*corners):
    """Points a cell apart along straight lines, east and north in metres."""
    corners = np.array(corners, float)
    ends_m = np.r_[0, np.hypot(*np.diff(corners, axis=0).T).cumsum()]
    along_m = np.arange(CELL_M / 2, ends_m[-1], CELL_M)
    return np.column_stack([np.interp(along_m, ends_m, axis) for axis in corners.T])


NORTH = path((0, 0), (0, 3000))


class Fleet:
    def __init__(self, folder, plane=PLANE):
        self.folder, self.plane, self.results = folder, plane, []

    def run(self, points=NORTH, *patches, rail=DRY, day=0.0, errors=0.0, noise_m=2.0, name=None):
        """A patch is its middle, its length and what the wheel shows there. `errors` are added to the fixes."""
        number = len(self.results)
        values = np.tile(rail, (len(points), 1))
        for middle, length_m, shown in patches:
            values[np.hypot(*(points - middle).T) < length_m / 2] = shown
        distance_m = CELL_M * (np.arange(len(points)) + 0.5)
        fixes = points + errors + np.random.default_rng(number).normal(0, noise_m, points.shape)
        position = place(distance_m, distance_m, *self.plane.degrees(fixes))
        start_s = 0 if day is None else DAY_0_S + 86_400 * day
        ones = np.ones(len(points))
        columns = (0 * ones.astype(int), distance_m, start_s + distance_m / 20, *position, 20 * ones, ones, *values.T)
        cells = pl.DataFrame(dict(zip(SCHEMA, columns, strict=True)), SCHEMA).fill_nan(None)
        facts = RunFacts(
            source=name or f"/data/loco-{number % 2}/run-{number}.csv",
            digest=hashlib.sha256(bytes(number)).hexdigest()[:16],
            settings="",
            start_ns=round(start_s * NS),
            metres=CELL_M * len(points),
            placed_m=CELL_M * cells["latitude"].count(),
            evidence_m=CELL_M * cells["mu_max"].count(),
            position_error_m=cells["position_error_m"].mean() or 0.0,
        )
        self.results.append(Replayed.pack(facts, cells, [], []))

    def hotspots(self, **settings):
        """The rows of hotspots.csv, each with its place in metres as `at`."""
        with Store(self.folder, print) as store:
            for result in self.results:
                if result.facts.digest not in store.runs:
                    store.add(result)
            outcomes = [Outcome(run.facts.source, "new", "", run) for run in store.runs.values()]
            write_map(self.folder, outcomes, FleetConfig(**settings))
        rows = read_csv(self.folder / "hotspots.csv")
        return [row | {"at": self.plane.metres(float(row["latitude"]), float(row["longitude"]))} for row in rows]


def is_at(row, place, within_m=15):
    return np.hypot(*(row["at"] - place)) <= within_m
