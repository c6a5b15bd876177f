"""Places and stretches of track as GeoJSON (RFC 7946)."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from railsense.core.files import atomic
from railsense.core.track.fixes import runs


def feature(latitude: ArrayLike, longitude: ArrayLike, properties: Mapping[str, Any]) -> dict[str, Any]:
    """A point, or a line that breaks at NaN. With no known position, the feature has no geometry."""
    positions = np.array([longitude, latitude], float).reshape(2, -1).T.round(7)
    parts = [positions[start:end].tolist() for start, end in runs(np.isfinite(positions).all(axis=1))]
    lines = [part for part in parts if len(part) > 1]
    geometry: dict[str, Any] | None = None
    if len(lines) > 1:
        geometry = {"type": "MultiLineString", "coordinates": lines}
    elif lines:
        geometry = {"type": "LineString", "coordinates": lines[0]}
    elif parts:
        geometry = {"type": "Point", "coordinates": parts[0][0]}
    return {"type": "Feature", "geometry": geometry, "properties": {key: _plain(v) for key, v in properties.items()}}


def write_geojson(path: Path, features: Iterable[Mapping[str, Any]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for number, each in enumerate(features):
            file.write((",\n" if number else "\n") + json.dumps(each, allow_nan=False))
        file.write("\n]}\n")


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
