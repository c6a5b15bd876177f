"""A survey's folder: its tables, its GeoJSON, and what the next survey is compared with."""

import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from railsense.core.errors import InputError, first_cause
from railsense.core.files import atomic
from railsense.core.samples.grease import RAILS
from railsense.core.track.line import CentreLine
from railsense.core.track.plane import Plane
from railsense.grease.findings.applicators import Applicator
from railsense.grease.findings.matching import Earlier
from railsense.grease.grading.profile import PRESENT_LEVEL
from railsense.grease.grading.verdict import REASONS
from railsense.grease.places import COLUMNS, LEVEL_COLOURS, LEVEL_NAMES, Record, rail_stretches
from railsense.grease.survey import Survey
from railsense.recordings.geojson import feature, read_features, write_geojson
from railsense.recordings.layout import REPORT, SURVEY_INDEX, SURVEY_LAYER, is_survey
from railsense.recordings.results import write_rows

FORMAT, VERSION = "railsense-grease-survey", 1
FILES = ("grease.csv", *(f"{name}.csv" for name in COLUMNS), SURVEY_LAYER, SURVEY_INDEX, "survey.npz", REPORT)
CHUNK_M = 16_384
MAP_BIN_M = 20
MAP_EVERY = 4  # nodes of the centre line
MAX_STORED_BYTES = 100_000_000


def keep_own_tables(folder: Path) -> None:
    """A user's list of applicators or of curves often has the name of our table."""
    for name, columns in COLUMNS.items():
        if (path := folder / f"{name}.csv").is_file():
            with path.open("rb") as file:
                if file.read(len(ours := ",".join(columns).encode())) != ours:
                    raise InputError(f"{path}: not a survey's result, and would be lost; move it or choose another -o")


def write_files(survey: Survey, tables: Mapping[str, Sequence[Record]], folder: Path) -> None:
    _write_metres(survey, folder / "grease.csv")
    for name, columns in COLUMNS.items():
        if name not in tables:
            (folder / f"{name}.csv").unlink(missing_ok=True)  # of another run into this folder
            continue
        write_rows(folder / f"{name}.csv", columns, ([row[column] for column in columns] for row in tables[name]))
    write_geojson(folder / SURVEY_LAYER, features(survey, tables))
    profile, line = survey.profile, survey.line
    with atomic(folder / "survey.npz") as scratch:
        np.savez(
            scratch, levels=profile.levels(), relative=profile.relative, chainage_m=line.chainage_m, points=line.points
        )
    placed = (site for site in survey.applicators if np.isfinite(site.chainage_m))
    facts = {"format": FORMAT, "version": VERSION, "source": survey.name, **survey.facts, "notes": survey.notes}
    with atomic(folder / SURVEY_INDEX) as scratch:
        stored = {"origin": line.plane.origin, "applicators": [site[:5] for site in placed]}
        scratch.write_text(json.dumps(facts | stored, indent=1) + "\n", encoding="utf-8")


@contextmanager
def _opened(folder: Path) -> Iterator[dict[str, Any]]:
    """The survey's facts. Whatever goes wrong in reading the rest is put down to damage."""
    if not is_survey(folder):
        raise InputError(f"{folder}: not the folder of a survey: it has no {SURVEY_INDEX}")
    try:
        facts = json.loads((folder / SURVEY_INDEX).read_bytes())
        if (facts["format"], facts["version"]) != (FORMAT, VERSION):
            raise InputError(
                f"{folder}: not a grease survey of version {VERSION}; run railsense grease survey on its log again"
            )
        yield facts
    except (ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        cause = first_cause(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{folder}: the survey is damaged ({cause}); run it again") from None


def read_layer(folder: Path) -> tuple[int, list[str], list[dict[str, Any]]]:
    """When the survey began, its notes, and its GeoJSON features."""
    with _opened(folder) as facts:
        return (
            int(facts.get("start_ns", 0)),
            list(map(str, facts.get("notes", ()))),
            read_features(folder / SURVEY_LAYER),
        )


def read_earlier(folder: Path) -> Earlier:
    with _opened(folder) as facts:
        with np.load(folder / "survey.npz", allow_pickle=False) as stored:
            if sum(member.file_size for member in stored.zip.infolist()) > MAX_STORED_BYTES:
                raise ValueError("survey.npz is too large")
            levels, relative = stored["levels"].astype(np.int8).reshape(2, -1), stored["relative"].astype(np.float32)
            chainage_m = stored["chainage_m"].astype(float)
            line = CentreLine(Plane(*facts["origin"]), chainage_m, stored["points"].reshape(len(chainage_m), 2))
        if levels.shape != relative.shape or levels.min() < -1 or levels.max() > PRESENT_LEVEL:
            raise ValueError("survey.npz does not hold two rails")
        sites = [
            Applicator(str(name), float(at_m), str(state), tuple(int(bool(each)) for each in rails), bool(listed))
            for name, at_m, state, rails, listed in facts["applicators"]
        ]
        return Earlier(str(facts["source"]), int(facts["start_m"]), levels, relative, line, sites)


def features(survey: Survey, tables: Mapping[str, Sequence[Record]]) -> Iterator[dict[str, Any]]:
    line = survey.line
    for rail, start_m, end_m, level in rail_stretches(survey, MAP_BIN_M):
        graded = 0 <= level < PRESENT_LEVEL and survey.facts["graded"]
        properties = {"kind": "rail", "rail": RAILS[rail], "start_m": start_m, "end_m": end_m}
        properties |= {"grade": level if graded else None, "label": LEVEL_NAMES[level], "colour": LEVEL_COLOURS[level]}
        yield feature(*line.degrees_between(start_m, end_m, MAP_EVERY), properties)
    for kind, name in (("work", "work"), ("curve", "curves"), ("change", "changes")):
        for row in tables.get(name, ()):
            yield feature(*line.degrees_between(row["start_m"], row["end_m"], MAP_EVERY), {"kind": kind, **row})
    for row in tables["applicators"]:
        latitude, longitude = np.array([row["latitude"], row["longitude"]], float)
        yield feature(latitude, longitude, {"kind": "applicator", **row})


def _write_metres(survey: Survey, path: Path) -> None:
    """A row a metre and rail."""
    import polars

    profile, estimate = survey.profile, survey.profile.estimate
    rails, reasons = polars.Series(RAILS), polars.Series([reason or None for reason in REASONS])
    with atomic(path) as scratch, scratch.open("wb") as file:
        for first in range(0, profile.length_m, CHUNK_M):
            chainage_m = profile.start_m + 0.5 + np.arange(first, min(first + CHUNK_M, profile.length_m))

            def rows(values: Any, decimals: int | None = None, first: int = first) -> Any:
                flat = values[:, first : first + CHUNK_M].T.ravel()
                return polars.Series(flat if decimals is None else flat.round(decimals), nan_to_null=True)

            latitude, longitude = (
                polars.Series(each.round(6).repeat(2), nan_to_null=True) for each in survey.line.degrees_at(chainage_m)
            )
            columns = {
                "distance_m": chainage_m.repeat(2),
                "rail": rails.gather(np.arange(2 * len(chainage_m)) % 2),
                "thickness_index": rows(estimate.grade).replace(-1, None),
                "thickness_um": rows(estimate.thickness_um, 1),
                "confidence": rows(estimate.confidence, 3),
                "at_least": rows(estimate.at_least),
                "thickness_low_um": rows(estimate.low_um, 1),
                "thickness_high_um": rows(estimate.high_um, 1),
                "present": rows(profile.present).replace(-1, None).cast(polars.Boolean),
                "relative_intensity": rows(profile.relative, 3),
                "intensity_v": rows(profile.intensity_v, 4),
                "latitude": latitude,
                "longitude": longitude,
                "reason": reasons.gather(rows(profile.reason)),
            }
            polars.DataFrame(columns).write_csv(file, include_header=not first)
