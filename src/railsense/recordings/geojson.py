"""Places and stretches of track as GeoJSON (RFC 7946)."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from railsense.core.arrays import runs
from railsense.core.files import atomic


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


_Position = tuple[float, float]


class _Geometry(BaseModel):
    type: Literal["Point", "LineString", "MultiLineString"]
    coordinates: _Position | list[_Position] | list[list[_Position]]


class _Feature(BaseModel):
    type: Literal["Feature"]
    geometry: _Geometry | None
    properties: dict[str, Any] = Field(default_factory=dict)


class _Layer(BaseModel):
    features: list[_Feature]


def read_features(path: Path) -> list[dict[str, Any]]:
    """Raises ValueError unless they are points and lines."""
    return _Layer.model_validate_json(path.read_bytes()).model_dump(mode="json")["features"]
