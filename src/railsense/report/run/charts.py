"""A run's charts, as plain Plotly dictionaries."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from typing import Any

from railsense.core.samples import NS
from railsense.report.page import LEGEND, Chart
from railsense.report.run.summary import Row, RunSummary

SURFACE_COLOURS = {
    "dry": "#c9a66b",
    "wet": "#3d8fd1",
    "oil": "#5b3a82",
    "snow": "#9fdbe6",
    "leaves": "#5a9e3a",
    "unknown": "#d5d9dd",
}
OTHER_COLOURS = ("#e377c2", "#ff7f0e", "#17becf", "#8c564b", "#bcbd22", "#1f77b4")


def run_charts(summary: RunSummary) -> dict[str, Chart]:
    charts, others = _rail_charts(summary), summary.others
    if others.classes:
        trace = others.twist_trace(lambda stamp_ns: (stamp_ns - (summary.first_ns or 0)) / NS)
        if summary.rows.items:
            charts["by-time"]["data"].insert(0, trace)
        else:
            axes = {"xaxis": {"title": {"text": "time (s)"}}, "yaxis": {"title": {"text": "adhesion coefficient"}}}
            charts["twist"] = {"data": [trace], "layout": {"height": 280, **axes}}
    if others.segments.items:
        charts["grease"] = others.grease_chart()
        charts["grease"]["layout"]["legend"] = LEGEND
    return charts


def _rail_charts(summary: RunSummary) -> dict[str, Chart]:
    others = sorted(summary.labels.keys() - SURFACE_COLOURS.keys())
    colours = SURFACE_COLOURS | {name: OTHER_COLOURS[at % len(OTHER_COLOURS)] for at, name in enumerate(others)}
    rows, start_ns = summary.rows.items, summary.first_ns or 0
    if not rows:
        seen = summary.sightings.items
        strip = _strip([(each.stamp_ns - start_ns) / NS for each in seen], [each.label for each in seen], colours)
        layout = {"height": 240, "xaxis": {"title": {"text": "time (s)"}}, "yaxis2": {"visible": False}}
        return {"by-time": {"data": strip, "layout": layout | {"legend": LEGEND, "showlegend": True}}} if seen else {}
    times_s = [(row.stamp_ns - start_ns) / NS for row in rows]
    by_time = _adhesion(times_s, "time (s)", rows, colours)
    by_time["data"].append(
        _line("speed", times_s, (3.6 * row.speed_m_s for row in rows), "#8a96a3", yaxis="y3", showlegend=False)
    )
    by_time["layout"]["yaxis"]["domain"] = [0.33, 1]
    by_time["layout"]["yaxis3"] = {"domain": [0.1, 0.27], "title": {"text": "km/h"}, "nticks": 3}
    by_time["layout"]["height"] = 430
    by_distance = _adhesion([row.distance_m for row in rows], "distance (m)", rows, colours)
    if events := [event for event, _ in summary.events if event.kind == "low_adhesion"]:
        marks = {"mode": "markers", "marker": {"symbol": "triangle-down", "size": 12, "color": "#b3261e"}}
        x, y = _clean(event.distance_m for event in events), _clean(event.mu_before for event in events)
        by_distance["data"].append({"name": "alarm", "x": x, "y": y, **marks})
    return {"by-distance": by_distance, "by-time": by_time, "creep": _creep(summary, colours)}


def _clean(values: Iterable[float | None]) -> list[float | None]:
    return [round(value, 4) if value is not None and math.isfinite(value) else None for value in values]


def _line(name: str, x: Sequence[float], y: Iterable[float], colour: str, dash: str = "solid", **more: Any) -> Chart:
    line = {"color": colour, "width": 1.6, "dash": dash}
    return {"name": name, "x": _clean(x), "y": _clean(y), "mode": "lines", "line": line, **more}


def _adhesion(x: Sequence[float], title: str, rows: Sequence[Row], colours: dict[str, str]) -> Chart:
    axles = [row.axle for row in rows]
    data = [
        _line("in use", x, (abs(axle.mu) for axle in axles), "#e08a1e"),
        _line("available (estimate)", x, (axle.mu_max if axle.valid else math.nan for axle in axles), "#0b5cad"),
    ]
    if any(math.isfinite(axle.mu_max_low) for axle in axles):
        data.insert(0, _band(x, rows))
    if any(math.isfinite(row.true_mu_max) for row in rows):
        data.append(_line("available (truth)", x, (row.true_mu_max for row in rows), "#1d2733", "dot"))
    layout = {
        "height": 340,
        "legend": LEGEND,
        "xaxis": {"title": {"text": title}, "anchor": "y2", "zeroline": False},
        "yaxis": {"title": {"text": "adhesion coefficient"}, "domain": [0.1, 1], "rangemode": "tozero"},
        "yaxis2": {"domain": [0, 0.07], "visible": False, "fixedrange": True},
    }
    return {"data": data + _strip(x, [axle.surface for axle in axles], colours), "layout": layout}


def _band(x: Sequence[float], rows: Sequence[Row]) -> Chart:
    """The bounds, as one closed shape for each stretch that has a valid estimate."""
    outline: list[tuple[float, float]] = []
    for valid, group in groupby(zip(x, rows, strict=True), lambda pair: pair[1].axle.valid):
        if valid:
            stretch = list(group)
            outline += [(at, row.axle.mu_max_low) for at, row in stretch]
            outline += [(at, row.axle.mu_max_high) for at, row in reversed(stretch)] + [(math.nan, math.nan)]
    shade = {"fill": "toself", "fillcolor": "rgba(11,92,173,0.15)", "hoverinfo": "skip"}
    return _line("bounds", [at for at, _ in outline], (y for _, y in outline), "rgba(0,0,0,0)", **shade)


def _strip(x: Sequence[float], labels: Sequence[str], colours: dict[str, str]) -> list[Chart]:
    spans: dict[str, list[float]] = {}
    start = 0
    for label, group in groupby(labels):
        end = start + len(list(group))
        spans.setdefault(label, []).extend((x[start], x[min(end, len(x) - 1)], math.nan))
        start = end
    strips = []
    for label, ends in spans.items():
        strips.append(_line(escape(label), ends, [0.0] * len(ends), colours.get(label, "#888"), yaxis="y2"))
        strips[-1]["line"]["width"], strips[-1]["hoverinfo"] = 16, "name+x"
    return strips


def _creep(summary: RunSummary, colours: dict[str, str]) -> Chart:
    data = []
    for label, group in groupby(sorted(summary.creep.items, key=lambda axle: axle.surface), lambda axle: axle.surface):
        axles = list(group)
        colour = "#8a96a3" if label == "unknown" else colours.get(label, "#888")
        x, y = _clean(axle.creep_m_s for axle in axles), _clean(axle.mu for axle in axles)
        data.append({"name": escape(label), "x": x, "y": y, "mode": "markers", "marker": {"size": 3, "color": colour}})
    axes = {"xaxis": {"title": {"text": "slip velocity (m/s)"}}, "yaxis": {"title": {"text": "adhesion in use"}}}
    return {"data": data, "layout": {"height": 340, "legend": LEGEND | {"itemsizing": "constant"}, **axes}}
