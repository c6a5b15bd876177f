"""The fleet's report."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from railsense.core.arrays import runs
from railsense.core.track.plane import Plane
from railsense.fleet.mapping.hotspots import Hotspot
from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.visits import GOOD, SILENT, SLIPPERY, UNSURE
from railsense.fleet.outputs.quality import RunRow, VehicleRow, iso
from railsense.fleet.outputs.tables import HotspotRow, hotspot_row
from railsense.fleet.replaying.placing import CELL_M
from railsense.report.map import OfflineMap
from railsense.report.page import write_page

MAX_POINTS, MAX_ROWS, MAX_HISTORIES, MAX_LABELS = 30_000, 500, 200, 30
RED = "#b3261e"
BANDS = (  # upper edge, name, colour
    (0.14, "adhesion under 0.14", "#e8710a"),
    (0.22, "0.14 to 0.22", "#e3c04b"),
    (math.inf, "over 0.22", "#4c8fbd"),
)
COLOURS = {SLIPPERY: RED, GOOD: "#4c8fbd", UNSURE: "#c79a1b", SILENT: "#9aa5b1"}
CHART = (300, 70, 0.45)  # a history's width and height in pixels, and the adhesion at its top


def write_report(
    path: Path,
    track: TrackMap,
    hotspots: Sequence[Hotspot],
    recordings: Sequence[RunRow],
    vehicles: Sequence[VehicleRow],
    grease: Sequence[Mapping[str, Any]],
    names: Mapping[str, tuple[str, str]],
) -> None:
    rows = [hotspot_row(hotspot, track) for hotspot in hotspots[:MAX_ROWS]]
    remarked = sorted((row for row in recordings if row.cause), key=lambda row: row.status != "failed")
    dates = sorted(row.start[:10] for row in recordings if row.start)
    covered = track.passes[::2] + track.passes[1::2] > 0
    figures = [
        (f"{len(hotspots):,}", "hotspots"),
        (f"{sum(row.runs for row in vehicles):,}", f"runs, {sum(row.hours for row in vehicles):,.1f} hours"),
        (f"{CELL_M * len(covered) / 1000:,.1f} km", f"of track, {CELL_M * covered.sum() / 1000:,.1f} km with evidence"),
        (f"{sum(row.failed for row in vehicles):,}", "recordings failed"),
        (f"{sum(row.duplicates for row in vehicles):,}", "duplicates, counted once"),
    ]
    write_page(
        "fleet.html",
        path,
        "Fleet adhesion map",
        period=f"{dates[0]} to {dates[-1]}." if dates else "",
        undated=sum(row.undated for row in vehicles),
        figures=figures,
        hotspots=rows,
        hotspots_left_out=len(hotspots) - len(rows),
        histories=[_history(hotspot, names) for hotspot in hotspots[:MAX_HISTORIES]],
        chart=CHART,
        colours=COLOURS,
        vehicles=vehicles[: 4 * MAX_ROWS],
        remarked=remarked[:MAX_ROWS],
        remarks_left_out=max(len(remarked) - MAX_ROWS, 0),
        charts={"map": _map(track, hotspots, rows, grease)} if track.network.size or grease else {},
    )


def _history(hotspot: Hotspot, names: Mapping[str, tuple[str, str]]) -> list[dict[str, Any]]:
    """A mark for each of the latest passes, oldest first."""
    width, height, top = CHART
    marks, latest = [], sorted(hotspot.latest, key=lambda visit: (visit.time_s, names[visit.digest]))
    for number, visit in enumerate(latest):
        y, low, high = (
            round(height - 4 - (height - 8) * min(value / top, 1) if value > 0 else height - 4)
            for value in visit.levels
        )
        vehicle, recording = names[visit.digest]
        found = visit.verdict if visit.verdict == SILENT else f"{visit.verdict}, {visit.mu_max:.3f}"
        text = f"{iso(visit.time_s) or 'no date'} {vehicle}, {Path(recording).name}, going {visit.direction}: {found}"
        x = round(28 + (width - 32) * (number + 0.5) / len(latest))
        marks.append({"x": x, "y": y, "low": low, "high": high, "colour": COLOURS[visit.verdict], "text": text})
    return marks


def _map(
    track: TrackMap, hotspots: Sequence[Hotspot], rows: Sequence[HotspotRow], grease: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    places = (track.latitude, track.longitude) if track.network.size else _degrees(grease[0])
    chart, stride = OfflineMap(Plane.around(*places)), max(2, math.ceil(track.network.size / MAX_POINTS))

    def drawn(start: int, end: int, text: str) -> tuple[Any, Any, str]:
        nodes = np.r_[start : end - 1 : stride, end - 1]
        return track.latitude[nodes], track.longitude[nodes], text

    _add_grease(chart, grease)  # broad, and underneath
    lines = [(line.first, line.first + len(line)) for line in track.network.lines]
    chart.lines("no evidence", (drawn(*line, "no evidence") for line in lines), "#c3cad2", 2)
    worse = np.fmin(track.mu_max[::2], track.mu_max[1::2])
    bands = np.searchsorted([edge for edge, _, _ in BANDS], worse)  # NaN sorts beyond the last
    for band, (_, name, colour) in reversed(list(enumerate(BANDS))):
        pieces = [
            drawn(first + start, min(first + end + 1, last), f"adhesion {np.median(worse[first:][start:end]):.2f}")
            for first, last in lines
            for start, end in runs(bands[first:last] == band)
            if 2 * (end - start) >= stride
        ]
        chart.lines(name, pieces, colour, 4)
    courses = [hotspot.stretch.courses[0] // 2 for hotspot in hotspots[:MAX_ROWS]]
    texts = [f"{row.hotspot}: {row.mu_max:.2f} over {row.length_m} m, {row.runs} runs" for row in rows]
    stretches = [
        (track.latitude[nodes], track.longitude[nodes], text) for nodes, text in zip(courses, texts, strict=True)
    ]
    chart.lines("hotspot stretches", stretches, RED, 7, showlegend=False)
    latitude, longitude = [row.latitude for row in rows], [row.longitude for row in rows]
    numbers = [str(row.hotspot) if row.hotspot <= MAX_LABELS else "" for row in rows]
    chart.points("hotspots", latitude, longitude, numbers, RED, labelled=True)
    drawing = chart.chart()
    if rows:
        drawing["data"][-1]["hovertext"] = [escape(text) for text in texts]
    return drawing


def _add_grease(chart: OfflineMap, grease: Sequence[Mapping[str, Any]]) -> None:
    def of_kind(kind: str) -> list[tuple[Any, Any, Mapping[str, Any]]]:
        return [(*_degrees(each), each["properties"]) for each in grease if each["properties"].get("kind") == kind]

    def stretches(kind: str, text: str) -> list[tuple[Any, Any, str]]:
        return [
            (north, east, f"{facts.get('rail')} rail: {facts.get('label', text)} ({facts['survey']})")
            for north, east, facts in of_kind(kind)[:MAX_POINTS]
        ]

    chart.lines("grease: surveyed", stretches("rail", ""), "rgba(46, 125, 50, 0.2)", 12)
    chart.lines("grease: too little", stretches("work", "too little grease"), "rgba(106, 27, 154, 0.55)", 12)
    if applicators := of_kind("applicator"):
        texts = [f"{facts.get('name')}: {facts.get('state')} ({facts['survey']})" for _, _, facts in applicators]
        north, east = (np.concatenate([each[axis] for each in applicators]) for axis in (0, 1))
        chart.points("grease: applicators", north, east, texts, "#2e7d32", "diamond")


def _degrees(feature: Mapping[str, Any]) -> tuple[Any, Any]:
    """Latitudes and longitudes, with NaN between a line's parts."""
    coordinates = feature["geometry"]["coordinates"]
    if feature["geometry"]["type"] == "MultiLineString":
        coordinates = [point for part in coordinates for point in (*part, (math.nan, math.nan))]
    east, north = np.array(coordinates, float).reshape(-1, 2).T
    return north, east
