"""A recording becomes a survey: the profile of both rails, and what the engineer should do about it."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from railsense.core.config.grease import GreaseConfig
from railsense.core.errors import InputError
from railsense.core.notice import Progress
from railsense.core.samples.grease import RAILS, SIMULATED_SENSOR
from railsense.core.track.line import CentreLine
from railsense.grease.calibration.model import Calibration, calibration_for
from railsense.grease.findings import matching
from railsense.grease.findings.applicators import Applicator, judge_applicators
from railsense.grease.findings.changes import Comparison, compare
from railsense.grease.findings.curves import Curve, find_curves, mapped_metres
from railsense.grease.findings.matching import Earlier, Match
from railsense.grease.findings.work import Stretch, work_list
from railsense.grease.grading import dark
from railsense.grease.grading.profile import Profile, build_profile
from railsense.grease.grading.verdict import LASER_IN_DOUBT, NO_READING
from railsense.grease.readings.reading import Reading
from railsense.recordings.grease_log import GreaseBag, GreaseLog
from railsense.recordings.grease_tables import Listed, place_name

BESIDE_TRACK_M = 100.0


class Survey(NamedTuple):
    name: str
    facts: dict[str, Any]
    profile: Profile
    line: CentreLine
    curves: list[Curve]
    work: list[Stretch]
    applicators: list[Applicator]
    comparison: Comparison | None
    notes: list[str]


def run_survey(
    source: GreaseLog | GreaseBag,
    config: GreaseConfig,
    listed: Sequence[Listed] = (),
    earlier: Earlier | None = None,
    turned_at_s: Sequence[float] = (),
    progress: Progress = lambda _: None,
) -> Survey:
    calibration = calibration_for(config.model, source.sensor)
    with tempfile.TemporaryFile() as scratch:
        reading = Reading(source, scratch, calibration, config, turned_at_s, progress)
        _leave_out_dark_passes(reading)

        def build() -> Profile:
            return build_profile(reading.visits, reading.course, calibration, config)

        match = _align(reading, earlier, config, build) if earlier else None
        profile, line = build(), reading.line()
    if (profile.reason == NO_READING).all():
        raise InputError(f"{source.path}: neither unit has a usable reading: {'; '.join(reading.notes[-2:])}")
    sites = _placed(listed, line)
    if earlier and match and not sites:
        sites = matching.inherited(earlier, match)
    # After a turn, each rail has been seen by both units.
    unlit = dark.unlit_stretches(profile, config.window_m) if len(reading.course.legs) == 1 else []
    notes = reading.notes + _doubt(profile, dark.cut_off(unlit), "thick grease stops dead there", config.units)
    applicators = judge_applicators(profile, sites, config.applicator_reach_m * (1 if listed else 2))
    missing = dark.missing_applicator(unlit, profile, _greasing_both_m(sites, applicators))
    notes += _doubt(profile, missing, "it misses an applicator for both rails that works", config.units)
    notes += _remarks(profile, line, calibration, bool(turned_at_s))
    curves = find_curves(line, config.widest_curve_m)
    work = work_list(profile, curves, mapped_metres(line, profile.start_m, profile.length_m), config)
    if unjudged := [site.name for site in applicators if site.state == "unknown"]:
        notes.append(
            f"the state of {len(unjudged)} applicator(s) is unknown, the first {unjudged[0]}: see applicators.csv"
        )
    comparison = compare(profile, applicators, earlier, match, config) if earlier and match else None
    if earlier and not (comparison and (comparison.levels >= 0).any()):
        comparison = None
        notes.append(f"shares no track with the earlier survey, {earlier.name}: nothing is compared")
    facts = _facts(reading, profile, calibration)
    facts |= {"simulated": source.sensor == SIMULATED_SENSOR, "units": config.units}
    return Survey(source.path.resolve().name, facts, profile, line, curves, work, applicators, comparison, notes)


def _facts(reading: Reading, profile: Profile, calibration: Calibration | None) -> dict[str, Any]:
    return {
        "start_ns": reading.start_ns,
        "readings": reading.readings,
        "start_m": profile.start_m,
        "end_m": profile.start_m + profile.length_m,
        "travelled_m": round(reading.travel_m, 1),
        "metres_per_pulse": reading.course.metres_per_pulse,
        "gnss_metres_per_pulse": reading.measured.metres_per_pulse if reading.measured else None,
        "turned_at_s": [round(leg.start_s + reading.start_ns / 1e9, 1) for leg in reading.course.legs[1:]],
        "calibration": f"{calibration.method}, from {calibration.source}" if calibration else None,
        "graded": bool(calibration and calibration.grades),
    }


def _leave_out_dark_passes(reading: Reading) -> None:
    if reading.travel_m - reading.length_m > dark.CELL_M * dark.FEWEST_CELLS:  # some track was passed twice
        for unit, spans in enumerate(dark.dark_spans(reading.visits, reading.course)):
            if spans:
                why = "shows no grease where another pass finds some: its laser seems off, and that pass is left out"
                reading.leave_out(unit, spans, why)


def _greasing_both_m(sites: Sequence[Listed], applicators: Sequence[Applicator]) -> list[float]:
    both_m = {each.chainage_m for each in sites if each.rails_known and len(each.rails) == 2}
    return [each.chainage_m for each in applicators if each.state == "working" and each.chainage_m in both_m]


def _doubt(profile: Profile, stretches: Sequence[dark.Unlit], why: str, units: str) -> list[str]:
    notes = []
    for each in stretches:
        if dark.doubt(profile, each):
            start, end = (place_name(profile.start_m + metre, units) for metre in (each.start, each.end))
            notes.append(
                f"the {RAILS[each.rail]} rail reads dry from {start} to {end}, but {why}: "
                "its unit's laser may have been off, so there is no result"
            )
    return notes


def _align(reading: Reading, earlier: Earlier, config: GreaseConfig, build: Callable[[], Profile]) -> Match | None:
    """Matches the two surveys, and gives ours the earlier one's chainage as far as the user has set none."""
    line, course = reading.line(), reading.course
    if line.known_stretches() and earlier.line.known_stretches():
        match = matching.match_by_position(line, earlier.line)
    elif not (match := matching.match_by_grease(build(), earlier)):
        match = matching.SAME_CHAINAGE
        reading.notes.append(
            "with no GNSS in one survey and no clear match of their grease, the two are compared by chainage as it "
            "stands; give --start-chainage and --direction if this one began elsewhere"
        )
    if not match:
        return None
    start_m = course.legs[0].origin_m
    sign = match.sign if config.direction == "auto" else 1
    adopts = config.start_chainage_m is None and sign == match.sign
    shift_m = (float(match.earlier_m(start_m)) if adopts else start_m) - sign * start_m
    course.move(sign, shift_m)
    return match.after_move(sign, shift_m)


def _placed(listed: Sequence[Listed], line: CentreLine) -> list[Listed]:
    """A position on the surveyed track is preferred to a chainage, which depends on where the survey was started."""
    if not any(np.isfinite(each.latitude) for each in listed):
        return list(listed)
    points = line.plane.metres([each.latitude for each in listed], [each.longitude for each in listed])
    found_m = line.project(points, BESIDE_TRACK_M).chainage_m
    return [
        each._replace(chainage_m=at_m) if np.isfinite(at_m) else each
        for each, at_m in zip(listed, found_m.tolist(), strict=True)
    ]


def _remarks(profile: Profile, line: CentreLine, calibration: Calibration | None, turns_given: bool) -> Iterator[str]:
    if not (calibration and calibration.grades):
        cause = "the calibration has one thickness" if calibration else "no calibration (--model)"
        yield f"{cause}: presence and relative intensity only; thickness and index are empty"
    if not line.known_stretches():
        yield "no GNSS track: no map and no curves" + (
            "" if turns_given else "; if the cart was turned round, give --turned-at"
        )
    elif (share := np.isnan(line.points[2:-2, 0]).sum() / len(line.points)) > 0.02:
        yield f"GNSS is missing or jumps over {share:.0%} of the track: no position or curve there"
    for rail, name in enumerate(RAILS):
        read, present = ~np.isin(profile.reason[rail], (NO_READING, LASER_IN_DOUBT)), profile.present[rail]
        if read.any() and (present[read] < 0).all():
            yield f"the {name} rail reads much the same throughout, so grease cannot be told from the sensor's offset"
        elif read.any() and not (present == 1).any():
            yield f"the {name} rail shows no grease anywhere: make sure that its unit's laser was on"
