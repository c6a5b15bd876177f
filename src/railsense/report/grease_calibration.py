"""The plot of a grease calibration."""

from pathlib import Path
from typing import Any

import numpy as np

from railsense.core.samples.grease import INDEX_COLOURS, INDEX_NAMES
from railsense.grease.calibration.calibrate import Calibrated
from railsense.grease.calibration.model import LIMITS_UM, Z_90
from railsense.report.page import LEGEND, write_page


def write_calibration_report(result: Calibrated, dry_below_um: float, path: Path) -> None:
    charts = {"regions": _regions(result, dry_below_um)}
    if result.calibration.response:
        charts["curve"] = _curve(result)
    confusion = [
        [int(np.count_nonzero((result.true_index == true) & (result.held_out_index == found))) for found in range(4)]
        for true in range(4)
    ]
    values = {"summary": result.summary(), "notes": result.notes, "confusion": confusion, "charts": charts}
    write_page("grease_calibration.html", path, result.calibration.source, **values)


def _points(result: Calibrated, x: Any, y: Any) -> list[dict[str, Any]]:
    traces = []
    for index in np.unique(result.true_index):
        rows = result.true_index == index
        marker = {"color": INDEX_COLOURS[index], "size": 8, "line": {"color": "#1d2733", "width": 1}}
        style = {"mode": "markers", "marker": marker, "name": f"{index}: {INDEX_NAMES[index]}"}
        traces.append(
            {
                "x": x[rows].tolist(),
                "y": y[rows].tolist(),
                "text": [f"{um:g} µm" for um in result.lab.thickness_um[rows]],
                **style,
            }
        )
    return traces


def _regions(result: Calibrated, dry_below_um: float) -> dict[str, Any]:
    """The lab's points over the index that the model gives each reading."""
    calibration, lab = result.calibration, result.lab
    standoff_m, intensity_v = (
        np.linspace(*calibration.standoff_m, 80),
        np.linspace(0, 1.05 * lab.intensity_v.max(), 200),
    )
    at_m, at_v = np.meshgrid(standoff_m, intensity_v)
    index = calibration.estimate(at_v, at_m, dry_below_um).grade
    scale = [[(step + end) / 5, ("#ffffff", *INDEX_COLOURS)[step]] for step in range(5) for end in (0, 1)]
    regions = {"type": "heatmap", "x": (1000 * standoff_m).tolist(), "y": intensity_v.tolist(), "z": index.tolist()}
    regions |= {"zmin": -1.5, "zmax": 3.5, "colorscale": scale, "showscale": False, "opacity": 0.3, "hoverinfo": "skip"}
    axes = {"xaxis": {"title": {"text": "standoff (mm)"}}, "yaxis": {"title": {"text": "intensity (V)"}}}
    return {
        "data": [regions, *_points(result, 1000 * lab.standoff_m, lab.intensity_v)],
        "layout": {"height": 420, "legend": LEGEND, **axes},
    }


def _curve(result: Calibrated) -> dict[str, Any]:
    calibration, response, lab = result.calibration, result.calibration.response, result.lab
    assert response
    thickness_um, signal_v = np.array(response.thickness_um), np.array(response.signal_v)
    spread_v = Z_90 * response.sigma_v(signal_v, 1)
    band = {"x": [*thickness_um, *thickness_um[::-1]], "y": [*(signal_v + spread_v), *(signal_v - spread_v)[::-1]]}
    data = [
        band | {"fill": "toself", "fillcolor": "rgba(11,92,173,0.15)", "mode": "none", "name": "90 % of readings"},
        {
            "x": response.thickness_um,
            "y": response.signal_v,
            "name": "fit",
            "mode": "lines",
            "line": {"color": "#0b5cad"},
        },
        *_points(result, lab.thickness_um, calibration.signal_v(lab.intensity_v, lab.standoff_m)),
    ]
    limits = [
        {"type": "line", "x0": um, "x1": um, "yref": "paper", "y0": 0, "y1": 1, "line": {"dash": "dot", "width": 1}}
        for um in LIMITS_UM
        if um < lab.thickness_um.max()
    ]
    y_title = f"signal at {1000 * calibration.reference_m:.0f} mm (V)"
    axes = {"xaxis": {"title": {"text": "thickness (µm)"}}, "yaxis": {"title": {"text": y_title}}}
    return {"data": data, "layout": {"height": 420, "legend": LEGEND, "shapes": limits, **axes}}
