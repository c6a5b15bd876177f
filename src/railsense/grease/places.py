"""A survey's findings as places: rows for tables, and stretches for maps."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from railsense.core.samples.grease import INDEX_COLOURS, INDEX_NAMES, RAILS
from railsense.grease.survey import Survey
from railsense.recordings.grease_tables import place_name

Record = dict[str, Any]

# By `Profile.levels`; the last is level -1.
LEVEL_NAMES = (*INDEX_NAMES, "grease present", "unknown")
LEVEL_COLOURS = (*INDEX_COLOURS, "#3d85c6", "#c4cad1")
_STRETCH = ("rail", "start_m", "end_m", "length_m", "start", "end", "latitude", "longitude")
COLUMNS = {
    "work": ("rank", *_STRETCH, "track", "high_rail", "radius_m", "lowest_index", "dry_share"),
    "curves": (*_STRETCH[1:], "radius_m", "high_rail"),
    "changes": (*_STRETCH, "change", "before", "now"),
    "applicators": (
        *("name", "chainage_m", "place", "state", "rail", "listed", "latitude", "longitude", "relative_intensity"),
        *("carry_down_m", "carry_down_at_least", "carry_up_m", "carry_up_at_least", "state_before", "note"),
    ),
}


def records(survey: Survey) -> dict[str, list[Record]]:
    """The rows of each table in COLUMNS. There are no changes without an earlier survey."""
    tables = {
        "work": [
            {
                "rank": rank,
                **each._asdict(),
                "high_rail": each.track == "high rail",
                "radius_m": _whole(each.radius_m),
                "lowest_index": each.lowest_index if each.lowest_index >= 0 else None,
                "dry_share": round(each.dry_share, 2),
            }
            for rank, each in enumerate(survey.work, 1)
        ],
        "curves": [
            {"start_m": round(start_m), "end_m": round(end_m), "radius_m": round(radius_m), "high_rail": RAILS[rail]}
            for start_m, end_m, radius_m, rail in survey.curves
        ],
    }
    if survey.comparison:
        tables["changes"] = [
            each._asdict() | {"before": LEVEL_NAMES[each.before], "now": LEVEL_NAMES[each.now]}
            for each in survey.comparison.changes
        ]
    units = survey.facts["units"]
    for rows in tables.values():
        _position(survey, rows, [(row["start_m"] + row["end_m"]) / 2 for row in rows])
        for row in rows:
            row |= {
                "length_m": row["end_m"] - row["start_m"],
                **({"rail": RAILS[row["rail"]]} if "rail" in row else {}),
            }
            row |= {"start": place_name(row["start_m"], units), "end": place_name(row["end_m"], units)}
    return tables | {"applicators": _applicators(survey)}


def _applicators(survey: Survey) -> list[Record]:
    before = survey.comparison.states if survey.comparison else [""] * len(survey.applicators)
    rows = []
    for site, state in zip(survey.applicators, before, strict=True):
        row = {name: getattr(site, name) for name in ("name", "state", "listed", "note")}
        row |= {"chainage_m": _whole(site.chainage_m), "place": place_name(site.chainage_m, survey.facts["units"])}
        row |= {"rail": RAILS[site.rails[0]] if len(site.rails) == 1 else "both", "state_before": state}
        row["relative_intensity"] = (
            round(site.relative_intensity, 2) if math.isfinite(site.relative_intensity) else None
        )
        for way, carry_m, at_least in zip(("down", "up"), site.carry_m, site.carry_at_least, strict=True):
            row |= {f"carry_{way}_m": _whole(carry_m), f"carry_{way}_at_least": at_least}
        rows.append(row)
    _position(survey, rows, [site.chainage_m for site in survey.applicators])
    return rows


def _position(survey: Survey, rows: list[Record], chainage_m: list[float]) -> None:
    for row, *position in zip(
        rows, *(each.round(6).tolist() for each in survey.line.degrees_at(chainage_m)), strict=True
    ):
        row["latitude"], row["longitude"] = position if math.isfinite(position[0]) else (None, None)


def _whole(value: float) -> int | None:
    return round(value) if math.isfinite(value) else None


def coarse_levels(levels: Any, bin_m: int) -> Any:
    """The middle level of each bin, and of two the lower."""
    padded = np.pad(levels, ((0, 0), (0, -levels.shape[1] % bin_m)), "edge")
    return np.sort(padded.reshape(2, -1, bin_m), axis=2)[..., (bin_m - 1) // 2]


def rail_stretches(survey: Survey, bin_m: int) -> Iterator[tuple[int, int, int, int]]:
    """Rail, start, end and level of each run of one level."""
    profile = survey.profile
    for rail, levels in enumerate(coarse_levels(profile.levels(), bin_m)):
        for first, last in pairwise([0, *(np.flatnonzero(np.diff(levels)) + 1).tolist(), len(levels)]):
            end_m = profile.start_m + min(last * bin_m, profile.length_m)
            yield rail, profile.start_m + first * bin_m, end_m, int(levels[first])
