"""Grease surveys, as the features of the map's second layer."""

from pathlib import Path
from typing import Any

from railsense.core.config import Config
from railsense.core.notice import Warn
from railsense.grease.folder import features, read_layer
from railsense.grease.places import records
from railsense.pipeline.grease_survey import survey_recording
from railsense.recordings.layout import is_survey

KINDS = ("rail", "work", "applicator")


def grease_layer(path: Path, config: Config, warn: Warn) -> tuple[int, list[dict[str, Any]]]:
    """When a survey began, and those of its GeoJSON features that have a place. `path` is its folder or recording."""
    if is_survey(path):
        start_ns, notes, found = read_layer(path)
    else:
        survey = survey_recording(path, config)
        start_ns, notes, found = survey.facts["start_ns"], survey.notes, list(features(survey, records(survey)))
    for note in notes:
        warn(note)
    placed = [each for each in found if each["geometry"] and each["properties"].get("kind") in KINDS]
    if not placed:
        warn("the grease survey is not on the map: it has no GNSS fixes")
    return start_ns, placed
