"""Grease surveys, as the features of the map's second layer."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.notice import Warn
from railsense.fleet.replaying.sources import SURVEY_INDEX, SURVEY_LAYER
from railsense.grease.folder import features
from railsense.grease.places import records
from railsense.pipeline.grease_survey import survey_recording

KINDS = ("rail", "work", "applicator")
Position = tuple[float, float]


class _Index(BaseModel):
    format: Literal["railsense-grease-survey"]
    version: Literal[1]
    start_ns: int = 0


class _Geometry(BaseModel):
    type: Literal["Point", "LineString", "MultiLineString"]
    coordinates: Position | list[Position] | list[list[Position]]


class _Feature(BaseModel):
    type: Literal["Feature"]
    geometry: _Geometry | None
    properties: dict[str, Any] = Field(default_factory=dict)


class _Layer(BaseModel):
    features: list[_Feature]


def grease_layer(path: Path, config: Config, warn: Warn) -> tuple[int, list[dict[str, Any]]]:
    """When a survey began, and those of its GeoJSON features that have a place. `path` is its folder or recording."""
    if (path / SURVEY_INDEX).is_file():
        start_ns, found = _read_folder(path)
    else:
        survey = survey_recording(path, config)
        start_ns, found = survey.facts["start_ns"], list(features(survey, records(survey)))
    placed = [each for each in found if each["geometry"] and each["properties"].get("kind") in KINDS]
    if not placed:
        warn("the grease survey is not on the map: it has no GNSS fixes")
    return start_ns, placed


def _read_folder(path: Path) -> tuple[int, list[dict[str, Any]]]:
    try:
        index = _Index.model_validate_json((path / SURVEY_INDEX).read_bytes())
        layer = _Layer.model_validate_json((path / SURVEY_LAYER).read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: not a grease survey of version 1: {error.errors()[0]['msg']}") from None
    return index.start_ns, json.loads(layer.model_dump_json())["features"]
