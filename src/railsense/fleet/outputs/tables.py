"""The map's tables and GeoJSON."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from railsense.core.files import atomic
from railsense.fleet.mapping.history import Hotspot, compass, visits
from railsense.fleet.mapping.hotspots import signposts
from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.passes import Passes
from railsense.fleet.outputs.quality import Row, iso
from railsense.recordings.geojson import feature, write_geojson
from railsense.recordings.hotspot_map import FILE_NAME, KnownHotspot, save_map
from railsense.recordings.results import text_cell

HOTSPOT_COLUMNS = (
    "latitude,longitude,length_m,mu_max,runs,hotspot,mu_max_low,mu_max_high,runs_slippery,direction,"
    "position_error_m,first_seen,last_seen"
)
HISTORY_COLUMNS = "hotspot,time,vehicle,recording,direction,verdict,mu_max,mu_max_low,mu_max_high"


def write_rows(path: Path, header: str, rows: Iterable[Iterable[Any]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(header + "\n")
        for row in rows:
            file.write(",".join(text_cell(cell) if isinstance(cell, str) else str(cell) for cell in row) + "\n")


def hotspot_row(hotspot: Hotspot, track: TrackMap) -> Row:
    stretch, (mu_max, low, high) = hotspot.stretch, hotspot.levels
    course = stretch.courses[0]
    values = (
        *(round(float(degrees[stretch.middle]), 6) for degrees in (track.latitude, track.longitude)),
        *(round(stretch.length_m), mu_max, hotspot.runs, hotspot.number, low, high, hotspot.runs_slippery),
        "both" if len(stretch.courses) > 1 else compass(track.heading_deg[course[len(course) // 2]]),
        round(float(track.error_m[stretch.middle])),
        iso(hotspot.first_s),
        iso(hotspot.last_s),
    )
    return dict(zip(HOTSPOT_COLUMNS.split(","), values, strict=True))


def write_hotspots(folder: Path, hotspots: Sequence[Hotspot], track: TrackMap) -> None:
    """As a table, as GeoJSON, and as the map that goes on board."""
    rows, features, known = [hotspot_row(hotspot, track) for hotspot in hotspots], [], []
    for hotspot, row in zip(hotspots, rows, strict=True):
        nodes = hotspot.stretch.courses[0] // 2
        features.append(feature(track.latitude[nodes], track.longitude[nodes], row))
        approaches = [signposts(track, course) for course in hotspot.stretch.courses]
        shared = {name: row[name] for name in row.keys() & KnownHotspot.model_fields.keys()}
        known.append(KnownHotspot(number=hotspot.number, approaches=approaches, **shared))
    write_rows(folder / "hotspots.csv", HOTSPOT_COLUMNS, (row.values() for row in rows))
    write_geojson(folder / "hotspots.geojson", features)
    save_map(folder / FILE_NAME, known)


def write_history(
    path: Path, hotspots: Sequence[Hotspot], track: TrackMap, passes: Passes, names: Mapping[str, tuple[str, str]]
) -> None:
    """`names` has each run's vehicle and recording, by its digest."""
    rows = (
        (
            *(hotspot.number, iso(visit.time_s), *names[visit.digest], visit.direction, visit.verdict),
            *(round(value, 4) if value > 0 else "" for value in visit[-3:]),
        )
        for hotspot, visit, _, _ in visits(track, passes, hotspots)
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
