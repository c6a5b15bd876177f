"""The map's tables and GeoJSON."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from railsense.core.files import atomic
from railsense.fleet.mapping.hotspots import Hotspot
from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.passes import Passes
from railsense.fleet.mapping.stretches import signposts
from railsense.fleet.mapping.visits import compass, visits
from railsense.fleet.outputs.quality import iso
from railsense.recordings.geojson import feature, write_geojson
from railsense.recordings.hotspot_map import FILE_NAME, KnownHotspot, save_map
from railsense.recordings.results import write_rows

HISTORY_COLUMNS = (
    "hotspot",
    "time",
    "vehicle",
    "recording",
    "direction",
    "verdict",
    "mu_max",
    "mu_max_low",
    "mu_max_high",
)


class HotspotRow(NamedTuple):
    latitude: float
    longitude: float
    length_m: int
    mu_max: float
    runs: int
    hotspot: int
    mu_max_low: float
    mu_max_high: float
    runs_slippery: int
    direction: str
    position_error_m: int
    first_seen: str
    last_seen: str


def hotspot_row(hotspot: Hotspot, track: TrackMap) -> HotspotRow:
    stretch, (mu_max, low, high) = hotspot.stretch, hotspot.levels
    course = stretch.courses[0]
    return HotspotRow(
        latitude=round(float(track.latitude[stretch.middle]), 6),
        longitude=round(float(track.longitude[stretch.middle]), 6),
        length_m=round(stretch.length_m),
        mu_max=mu_max,
        runs=hotspot.runs,
        hotspot=hotspot.number,
        mu_max_low=low,
        mu_max_high=high,
        runs_slippery=hotspot.runs_slippery,
        direction="both" if len(stretch.courses) > 1 else compass(track.heading_deg[course[len(course) // 2]]),
        position_error_m=round(float(track.error_m[stretch.middle])),
        first_seen=iso(hotspot.first_s),
        last_seen=iso(hotspot.last_s),
    )


def write_hotspots(folder: Path, hotspots: Sequence[Hotspot], track: TrackMap) -> None:
    """As a table, as GeoJSON, and as the map that goes on board."""
    rows, features, known = [hotspot_row(hotspot, track) for hotspot in hotspots], [], []
    for hotspot, row in zip(hotspots, rows, strict=True):
        nodes = hotspot.stretch.courses[0] // 2
        features.append(feature(track.latitude[nodes], track.longitude[nodes], row._asdict()))
        approaches = [signposts(track, course) for course in hotspot.stretch.courses]
        shared = {name: value for name, value in row._asdict().items() if name in KnownHotspot.model_fields}
        known.append(KnownHotspot(number=hotspot.number, approaches=approaches, **shared))
    write_rows(folder / "hotspots.csv", HotspotRow._fields, rows)
    write_geojson(folder / "hotspots.geojson", features)
    save_map(folder / FILE_NAME, known)


def write_history(
    path: Path, hotspots: Sequence[Hotspot], track: TrackMap, passes: Passes, names: Mapping[str, tuple[str, str]]
) -> None:
    """`names` has each run's vehicle and recording, by its digest."""
    rows = (
        (
            *(hotspots[index].number, iso(visit.time_s), *names[visit.digest], visit.direction, visit.verdict),
            *(round(value, 4) if value > 0 else None for value in visit.levels),
        )
        for index, visit in visits(track, passes, [each.stretch for each in hotspots])
    )
    write_rows(path, HISTORY_COLUMNS, rows)


def write_track(path: Path, track: TrackMap) -> None:
    """A row for each cell and direction that has evidence."""
    ways = np.flatnonzero(track.passes)
    columns = {
        "latitude": track.latitude[ways // 2].round(6),
        "longitude": track.longitude[ways // 2].round(6),
        "heading_deg": track.heading_deg[ways].round().astype(int) % 360,
        "mu_max": track.mu_max[ways].round(4),
        "passes": track.passes[ways].astype(int),
        "slippery": track.slippery[ways],
        "position_error_m": track.error_m[ways // 2].round().astype(int),
    }
    with atomic(path) as scratch:
        pl.DataFrame(columns).write_csv(scratch)
