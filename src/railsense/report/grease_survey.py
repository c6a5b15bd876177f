"""The track engineer's page."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from railsense.core.samples.grease import RAILS
from railsense.grease.grading.profile import PRESENT_LEVEL, moving_mean
from railsense.grease.places import LEVEL_COLOURS, LEVEL_NAMES, Record, coarse_levels, rail_stretches
from railsense.grease.survey import Survey
from railsense.recordings.grease_tables import place_name
from railsense.recordings.tables.columns import LENGTH
from railsense.report.map import OfflineMap, Stretch
from railsense.report.page import write_page

MAX_POINTS = 4000
MAP_POINTS = 1000
LISTED_ROWS = 50
BEST_FIRST = (3, 2, 1, PRESENT_LEVEL, 0, -1)
RAIL_COLOURS = ("#0b5cad", "#7a3e9d")
STATE_MARKS = {"working": ("#14652c", "triangle-up"), "broken": ("#b3261e", "x"), "unknown": ("#5b6875", "diamond")}


def write_survey_report(survey: Survey, tables: Mapping[str, Sequence[Record]], path: Path) -> None:
    levels, units = survey.profile.levels(), survey.facts["units"]
    shares = [(LEVEL_NAMES[level], LEVEL_COLOURS[level], np.mean(levels == level)) for level in BEST_FIRST]
    charts = {"profile": _profile_chart(survey, tables)}
    if survey.line.known_stretches():
        charts["map"] = _map(survey, tables)
    write_page(
        "grease_survey.html",
        path,
        survey.name,
        survey=survey,
        tables=tables,
        shares=[each for each in shares if each[2]],
        span=[place_name(survey.facts[end], units) for end in ("start_m", "end_m")],
        length=f"{survey.profile.length_m / LENGTH[units]:.2f} {units}",
        listed_rows=LISTED_ROWS,
        charts=charts,
    )


def _profile_chart(survey: Survey, tables: Mapping[str, Sequence[Record]]) -> dict[str, Any]:
    """The paper's Figure 20 for both rails: intensity on a logarithmic axis, over the coloured strip."""
    profile, units = survey.profile, survey.facts["units"]
    bin_m, unit_m = math.ceil(profile.length_m / MAX_POINTS), LENGTH[units]
    along = {"x0": (profile.start_m + bin_m / 2) / unit_m, "dx": bin_m / unit_m}
    data: list[dict[str, Any]] = []
    for rail, name in enumerate(RAILS):
        means_v = moving_mean(profile.intensity_v[rail], bin_m)[bin_m // 2 :: bin_m].astype(float).round(4)
        style = {"name": f"{name} rail", "line": {"color": RAIL_COLOURS[rail], "width": 1.2}}
        data.append({"y": [v if v > 0 else None for v in means_v.tolist()], **style, **along})
    strips = dict(zip(RAILS, coarse_levels(profile.levels(), bin_m), strict=True))
    if survey.comparison:
        strips |= {
            f"{name}, before": row
            for name, row in zip(RAILS, coarse_levels(survey.comparison.levels, bin_m), strict=True)
        }
    scale = [[(step + end) / 6, LEVEL_COLOURS[step - 1]] for step in range(6) for end in (0, 1)]
    strip = {"type": "heatmap", "y": list(strips), "z": [row.tolist() for row in strips.values()], "ygap": 3}
    data.append(
        strip
        | along
        | {"zmin": -1.5, "zmax": 4.5, "colorscale": scale, "showscale": False, "yaxis": "y2", "hoverinfo": "x+y"}
    )
    for state, (colour, symbol) in STATE_MARKS.items():
        if sites := [row for row in tables["applicators"] if row["state"] == state and row["place"]]:
            marks = {"x": [row["chainage_m"] / unit_m for row in sites], "y": [0] * len(sites), "yaxis": "y3"}
            style = {
                "mode": "markers",
                "marker": {"color": colour, "symbol": symbol, "size": 12},
                "hoverinfo": "text+x",
            }
            data.append(
                {"name": f"{state} applicator", "text": [escape(row["name"], False) for row in sites], **marks, **style}
            )
    if tables["curves"]:
        outline = [
            (row[end] / unit_m, y)
            for row in tables["curves"]
            for end, y in (("start_m", 0), ("start_m", 1), ("end_m", 1), ("end_m", 0))
        ]
        x, y = zip(*outline, strict=True)
        shade = {"fill": "toself", "fillcolor": "rgba(91,104,117,0.13)", "mode": "none", "hoverinfo": "skip"}
        data.append({"name": "curve", "x": x, "y": y, "yaxis": "y4", **shade})
    split = 0.07 * len(strips)
    layout = {
        "height": 440 + 20 * len(strips),
        "margin": {"l": 90, "r": 36, "t": 40, "b": 46},
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "xaxis": {
            "title": {"text": "chainage (km)" if units == "km" else "milepost"},
            "anchor": "y2",
            "zeroline": False,
            "range": [survey.facts[end] / unit_m for end in ("start_m", "end_m")],
        },
        "yaxis": {
            "title": {"text": "intensity (V)"},
            "type": "log",
            "dtick": "D2",
            "minorloglabels": "complete",
            "domain": [split + 0.08, 1],
        },
        "yaxis2": {"domain": [0, split], "autorange": "reversed", "fixedrange": True},
        "yaxis3": {"domain": [split, split + 0.08], "visible": False, "fixedrange": True},
        "yaxis4": {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True},
    }
    return {"data": data, "layout": layout}


def _map(survey: Survey, tables: Mapping[str, Sequence[Record]]) -> dict[str, Any]:
    """The two rails are drawn apart, as they could not be seen to scale."""
    line, profile, units = survey.line, survey.profile, survey.facts["units"]
    drawn, bin_m = OfflineMap(line.plane), max(math.ceil(profile.length_m / MAP_POINTS), 10)
    apart_m = 0.005 * np.hypot(*(np.nanmax(line.points, axis=0) - np.nanmin(line.points, axis=0)))
    nodes_m = np.minimum(
        profile.start_m + bin_m * np.arange(math.ceil(profile.length_m / bin_m) + 1), survey.facts["end_m"]
    )
    middle = line.points_at(nodes_m)
    ahead = np.gradient(middle, axis=0)
    left = apart_m * ahead[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]
    rails = [np.array(line.plane.degrees(middle + side * left)) for side in (1, -1)]
    by_level: dict[int, list[Stretch]] = {}
    for rail, start_m, end_m, level in rail_stretches(survey, bin_m):
        first, last = np.searchsorted(nodes_m, (start_m, end_m))
        text = f"{RAILS[rail]} rail, {place_name(start_m, units)} to {place_name(end_m, units)}: {LEVEL_NAMES[level]}"
        latitude, longitude = rails[rail][:, first : last + 1]
        by_level.setdefault(level, []).append((latitude, longitude, text))
    for level in sorted(by_level, reverse=True):
        drawn.lines(LEVEL_NAMES[level], by_level[level], LEVEL_COLOURS[level], 4)
    ends_m = nodes_m[np.isfinite(middle[:, 0])]
    ends_m = np.r_[ends_m[:1], ends_m[-1:]]
    drawn.points(
        "ends", *line.degrees_at(ends_m), [place_name(m, units) for m in ends_m], "#1d2733", size_px=7, labelled=True
    )
    for state, (colour, symbol) in STATE_MARKS.items():
        sites = [row for row in tables["applicators"] if row["state"] == state and row["latitude"] is not None]
        latitudes, longitudes, names = ([row[key] for row in sites] for key in ("latitude", "longitude", "name"))
        drawn.points(f"{state} applicator", latitudes, longitudes, names, colour, symbol, 15, labelled=len(sites) < 20)
    return drawn.chart()
