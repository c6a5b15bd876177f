"""The plot of fitted creep curves."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from railsense.adhesion.fit import Fit
from railsense.report.page import LEGEND, write_page
from railsense.report.run.charts import SURFACE_COLOURS


def write_fit_report(fits: Sequence[Fit], title: str, path: Path) -> None:
    data = []
    for fit in fits:
        points, name = fit.points, escape(fit.points.surface)
        marker = {"size": 6 if len(points.mu) < 500 else 3, "color": SURFACE_COLOURS.get(name, "#e08a1e")}
        slips, mu = fit.curve()
        for x, y, style in (
            (points.slip_m_s, points.mu, {"name": f"{name} measured", "mode": "markers", "marker": marker}),
            (slips, mu, {"name": f"{name} fitted", "mode": "lines", "line": {"color": "#0b5cad"}}),
        ):
            data.append({"x": x.round(4).tolist(), "y": y.round(4).tolist(), **style})
    axes = {"xaxis": {"title": {"text": "slip velocity (m/s)"}}, "yaxis": {"title": {"text": "adhesion coefficient"}}}
    chart = {"data": data, "layout": {"height": 480, "legend": LEGEND, **axes}}
    write_page("fit.html", path, title, fits=[fit.summary() for fit in fits], charts={"curve": chart})
