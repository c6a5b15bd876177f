"""A map that needs no network: tracks and places to scale, north up, with no background tiles."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from railsense.core.arrays import Floats
from railsense.core.track.plane import Plane

Stretch = tuple[ArrayLike, ArrayLike, str]  # latitudes, longitudes, and what the pointer shows


class OfflineMap:
    """Add layers, bottom first, then give `chart()` to `write_page`. A click on the legend hides a layer."""

    def __init__(self, plane: Plane) -> None:
        self._plane = plane
        self._layers: list[dict[str, Any]] = []

    def lines(self, name: str, stretches: Iterable[Stretch], colour: str, width_px: float = 3, **more: Any) -> None:
        """A line breaks at NaN. `more` goes into the Plotly trace."""
        parts: list[Floats] = []
        texts: list[str] = []
        for latitude, longitude, text in stretches:
            parts += [np.array([latitude, longitude], float).reshape(2, -1), np.full((2, 1), np.nan)]
            texts += [escape(text, quote=False)] * parts[-2].shape[1] + [""]
        if parts:
            style = {"mode": "lines", "line": {"color": colour, "width": width_px}}
            self._add(name, self._plane.metres(*np.hstack(parts)), texts, style | more)

    def points(
        self,
        name: str,
        latitude: ArrayLike,
        longitude: ArrayLike,
        texts: Sequence[str],
        colour: str,
        symbol: str = "circle",
        size_px: float = 11,
        *,
        labelled: bool = False,
    ) -> None:
        """`labelled` prints each text beside its point, and not only under the pointer."""
        if len(texts):
            marker = {"color": colour, "symbol": symbol, "size": size_px, "line": {"color": "white", "width": 1}}
            style = {"mode": "markers+text" if labelled else "markers", "marker": marker, "textposition": "top right"}
            shown = [escape(text, quote=False) for text in texts]
            self._add(name, self._plane.metres(latitude, longitude), shown, style)

    def chart(self) -> dict[str, Any]:
        latitude, longitude = self._plane.origin
        axis = {"zeroline": False, "gridcolor": "#e1e6eb"}
        layout = {
            "height": 560,
            "dragmode": "pan",
            "hovermode": "closest",
            "plot_bgcolor": "#f7f9fa",
            "showlegend": True,
            "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
            "xaxis": axis | {"title": {"text": f"km east of {latitude:.5f}, {longitude:.5f}"}},
            "yaxis": axis | {"title": {"text": "km north"}, "scaleanchor": "x"},
        }
        return {"data": self._layers, "layout": layout}

    def _add(self, name: str, points: Floats, texts: list[str], style: dict[str, Any]) -> None:
        x, y = ([None if math.isnan(km) else km for km in axis] for axis in (points / 1000).round(4).T.tolist())
        self._layers.append({"name": escape(name), "x": x, "y": y, "text": texts, "hoverinfo": "text", **style})
