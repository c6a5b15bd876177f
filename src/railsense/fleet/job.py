"""All that `railsense fleet` does, from recordings to a map."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from railsense.core.config import Config, FleetConfig
from railsense.core.notice import Progress, Warn, say
from railsense.fleet.mapping.hotspots import rank
from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.passes import Passes
from railsense.fleet.mapping.stretches import find_stretches
from railsense.fleet.outputs import quality, tables
from railsense.fleet.outputs.grease import grease_features
from railsense.fleet.outputs.page import write_report
from railsense.fleet.replaying.batch import Outcome, update
from railsense.fleet.replaying.cluster import Cluster
from railsense.fleet.replaying.sources import TABLES, find_recordings
from railsense.fleet.store import Store
from railsense.recordings.geojson import write_geojson
from railsense.recordings.guards import keep_input
from railsense.recordings.layout import REPORT
from railsense.recordings.results import write_rows


class Summary(NamedTuple):
    outcomes: list[Outcome]
    hotspots: int
    report: Path


def run_fleet(
    named: Sequence[Path],
    folder: Path,
    config: Config,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    only_named: bool = False,
    warn: Warn = say,
    bar: Callable[[str], AbstractContextManager[Progress]] = lambda _: nullcontext(lambda _: None),
) -> Summary:
    """Add recordings to the runs in `folder`, and draw the map again from all of them, or from `only_named` ones."""
    paths = find_recordings(named)
    for path in paths:
        if path.name in TABLES:
            keep_input([path], folder / path.name)
    with Store(folder, warn) as store:
        with Cluster(scheduler, workers, warn) as cluster, bar("Replaying") as progress:
            outcomes = update(store, paths, config, cluster, progress)
        if only_named:
            repeated = {each.run for each in outcomes if each.status == "duplicate"}
            outcomes = [each for each in outcomes if each.status != "earlier" or each.run in repeated]
        if all(each.status == "failed" for each in outcomes):  # an empty map must not replace the one in use
            _write_runs(folder, outcomes, config.fleet)
            return Summary(outcomes, 0, folder / REPORT)
        with bar("Merging") as progress:
            return Summary(outcomes, write_map(folder, outcomes, config.fleet, progress), folder / REPORT)


def write_map(
    folder: Path, outcomes: Sequence[Outcome], config: FleetConfig, progress: Progress = lambda _: None
) -> int:
    """Gives the number of hotspots."""
    counted = {each.run: each for each in outcomes if each.counts and each.run}
    pattern = config.vehicle_pattern
    names = {run.facts.digest: (quality.vehicle_of(each, pattern), each.source) for run, each in counted.items()}
    with tempfile.TemporaryFile(dir=folder) as spool:
        passes = Passes(list(counted), config, spool, progress)
        track = TrackMap(passes)
        hotspots = rank(track, passes, find_stretches(track), config)
        tables.write_history(folder / "history.csv", hotspots, track, passes, names)
        vehicles = quality.vehicle_rows(outcomes, track, passes, pattern)
    recordings = _write_runs(folder, outcomes, config)
    grease = grease_features(counted)
    tables.write_hotspots(folder, hotspots, track)
    tables.write_track(folder / "track.csv", track)
    write_rows(folder / "vehicles.csv", quality.VehicleRow._fields, vehicles)
    write_geojson(folder / "grease.geojson", grease)
    write_report(folder / REPORT, track, hotspots, recordings, vehicles, grease, names)
    return len(hotspots)


def _write_runs(folder: Path, outcomes: Sequence[Outcome], config: FleetConfig) -> list[quality.RunRow]:
    rows = [quality.run_row(outcome, config.vehicle_pattern) for outcome in outcomes]
    write_rows(folder / "runs.csv", quality.RunRow._fields, rows)
    return rows
