"""The map's grease layer, with each survey once."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from railsense.fleet.outputs.quality import iso
from railsense.fleet.store import GREASE, StoredRun

SAME_START_S = 60.0
SAME_PLACE_DEG = 5e-4

Feature = dict[str, Any]


def grease_features(runs: Iterable[StoredRun]) -> list[Feature]:
    """A survey's folder stands for the recording that it was made from: it has the model and list that were chosen."""
    surveys = {run: run.attached(GREASE) for run in runs if run.facts.survey}
    marks = {run: (run.facts.date_s, _extent(features)) for run, features in surveys.items()}
    folders = [mark for run, mark in marks.items() if run.facts.surveyed]
    layer = []
    for run, features in surveys.items():
        if run.facts.surveyed or not any(_is_same(*marks[run], *folder) for folder in folders):
            name = f"{Path(run.facts.source).name} {iso(run.facts.date_s)[:10]}".strip()
            layer += [each | {"properties": each["properties"] | {"survey": name}} for each in features]
    return layer


def _extent(features: list[Feature]) -> list[float]:
    """West, south, east and north."""
    lines = (each["geometry"] for each in features if each["properties"]["kind"] == "rail")
    points = [point for line in lines if line["type"] == "LineString" for point in line["coordinates"]]
    return [pick(axis) for pick in (min, max) for axis in zip(*points, strict=True)]


def _is_same(start_s: float | None, extent: list[float], other_s: float | None, other: list[float]) -> bool:
    if not (start_s and other_s and extent and other) or abs(start_s - other_s) > SAME_START_S:
        return False
    return all(abs(one - two) < SAME_PLACE_DEG for one, two in zip(extent, other, strict=True))
