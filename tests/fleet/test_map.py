import gc
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleet.made_up import DRY, GENTLE, LEAVES, NORTH, NOTHING, OIL, WET, is_at, path
from railsense.core.track.plane import Plane
from railsense.fleet.mapping.matching import match
from railsense.fleet.mapping.network import Course, Network
from railsense.fleet.replaying.placing import place
from runs import read_csv

HERE = (0, 1500)
PATCH = (HERE, 120, OIL)
SOUTH = NORTH[::-1]


def drift(points, size_m, start=60, end=240):
    """A receiver that reckons its way through a tunnel, and jumps back at its end."""
    cells = np.arange(len(points))
    return np.outer(np.where(cells < end, np.clip((cells - start) / (end - start), 0, 1), 0), size_m)


def test_both_directions_give_one_row_and_the_worst_comes_first(fleet):
    for points in (NORTH, SOUTH, NORTH):
        fleet.run(points, PATCH, ((0, 2400), 60, LEAVES))
    leaves, oil = fleet.hotspots()
    assert is_at(leaves, (0, 2400)) and is_at(oil, HERE)
    assert (oil["mu_max"], oil["runs"], oil["direction"]) == ("0.11", "3", "both")
    assert int(oil["length_m"]) == pytest.approx(120, abs=10)
    features = json.loads((fleet.folder / "hotspots.geojson").read_text())["features"]
    assert [each["properties"]["mu_max"] for each in features] == [0.04, 0.11]
    assert features[1]["geometry"]["coordinates"][6] == pytest.approx([10, float(oil["latitude"])], abs=2e-4)


def test_a_hotspot_is_as_slippery_as_its_worst_part(fleet):
    fleet.run(NORTH, (HERE, 300, OIL), ((0, 1620), 60, LEAVES))
    (row,) = fleet.hotspots()
    assert (row["mu_max"], int(row["length_m"])) == ("0.04", pytest.approx(300, abs=10))


def test_a_patch_on_one_track_of_two_is_not_diluted_by_the_other(fleet):
    fleet.run(NORTH, PATCH)
    for _ in range(5):
        fleet.run(SOUTH + np.array([4, 0]))
    (row,) = fleet.hotspots()
    assert (row["direction"], row["runs"]) == ("north", "1")


def test_a_line_nearby_and_one_that_crosses_keep_their_own_evidence(fleet):
    fleet.run(NORTH, PATCH)
    for _ in range(3):
        fleet.run(NORTH + np.array([150, 0]))
        fleet.run(path((-1000, 1500), (1000, 1500)))
    (row,) = fleet.hotspots()
    assert is_at(row, HERE) and row["runs"] == "1"


def test_runs_without_evidence_neither_count_nor_dilute(fleet):
    fleet.run(NORTH, PATCH)
    for _ in range(4):
        fleet.run(NORTH, (HERE, 200, NOTHING))
    (row,) = fleet.hotspots()
    assert (row["runs"], row["mu_max"]) == ("1", "0.11")
    verdicts = sorted(row["verdict"] for row in read_csv(fleet.folder / "history.csv"))
    assert verdicts == ["no evidence"] * 4 + ["slippery"]


@pytest.mark.parametrize(("others", "expected"), [(GENTLE, 1), (DRY, 0)])
def test_one_slip_outweighs_unsure_runs_but_not_sure_ones(fleet, others, expected):
    fleet.run(NORTH, PATCH)
    fleet.run(NORTH, rail=others)
    fleet.run(NORTH, rail=others)
    assert len(fleet.hotspots()) == expected
    denied_km = float(read_csv(fleet.folder / "vehicles.csv")[0]["denied_km"])
    assert denied_km == pytest.approx(0 if expected else 0.12, abs=0.02)


def test_a_place_that_catches_run_after_run_counts_without_a_majority(fleet):
    for number in range(7):
        fleet.run(NORTH, *[PATCH] * (number < 3))
    (row,) = fleet.hotspots()
    assert (row["runs"], row["runs_slippery"]) == ("7", "3")
    assert not fleet.hotspots(min_runs=4)


@pytest.mark.parametrize(("slippery_day", "good_day", "expected"), [(0, 40, 0), (40, 0, 1), (0, 40_000, 1)])
def test_newer_evidence_wins_unless_its_clock_is_in_the_future(fleet, slippery_day, good_day, expected):
    for _ in range(3):
        fleet.run(NORTH, PATCH, day=slippery_day)
        fleet.run(NORTH, day=good_day)
    assert len(fleet.hotspots()) == expected


def test_old_evidence_stands_until_something_replaces_it(fleet):
    fleet.run(NORTH, PATCH, day=-5000)
    fleet.run(NORTH + np.array([5000, 0]), day=0)
    assert len(fleet.hotspots(half_life_days=1)) == 1
    assert not fleet.hotspots(max_age_days=365)


def test_weather_is_no_hotspot_but_rail_under_the_limit_is(fleet):
    fleet.run(NORTH, rail=WET)
    fleet.run(NORTH, ((0, 3000), 4400, WET))
    assert not fleet.hotspots()
    (row,) = fleet.hotspots(limit_mu=0.21)
    assert int(row["length_m"]) >= 2200


def test_an_estimate_that_stays_low_after_a_patch_does_not_hide_it(fleet):
    fleet.run(NORTH, ((0, 3000), 3000, (0.13, 0.07, 0.14, 0.127, 0.17)), PATCH)
    (row,) = fleet.hotspots()
    assert is_at(row, HERE) and int(row["length_m"]) == pytest.approx(120, abs=10)


def test_a_low_estimate_without_creep_is_no_hotspot(fleet):
    fleet.run(NORTH, (HERE, 300, (0.077, 0.03, 0.077, 0.07, 0.088)))
    assert not fleet.hotspots()


def test_runs_that_drift_apart_in_a_tunnel_are_merged_by_odometer(fleet):
    for size_m in ((120, 40), (-300, 100), (900, -500)):
        fleet.run(NORTH, PATCH, errors=drift(NORTH, size_m))
    fleet.run(SOUTH, PATCH, errors=drift(SOUTH, (200, 0)))
    (row,) = fleet.hotspots()
    assert is_at(row, HERE, 30) and row["runs"] == "4"
    assert int(row["position_error_m"]) > 30


def test_an_outage_and_wild_fixes_do_not_move_a_hotspot(fleet):
    errors = np.zeros_like(NORTH)
    errors[100:200], errors[[20, 21, 250]] = np.nan, 3000
    for _ in range(3):
        fleet.run(NORTH, PATCH, errors=errors)
    (row,) = fleet.hotspots()
    assert is_at(row, HERE)


def test_a_patch_where_two_runs_ends_overlap_is_one_hotspot(fleet):
    for ends in ((0, 1510), (1200, 2400), (2600, 1300)):
        fleet.run(path(*((0, north) for north in ends)), (HERE, 200, OIL))
    (row,) = fleet.hotspots()
    assert is_at(row, HERE, 20) and int(row["length_m"]) == pytest.approx(200, abs=20)


def test_branches_share_their_trunk(fleet):
    for end in ((0, 3000), (700, 3000), (-700, 3000)):
        fleet.run(path((0, 0), (0, 1800), end), ((0, 900), 100, OIL), ((350, 2400), 100, LEAVES))
    branch, trunk = fleet.hotspots()
    assert is_at(branch, (350, 2400)) and (branch["runs"], trunk["runs"]) == ("1", "3")


def test_laps_of_a_ring_are_one_place_and_one_run(fleet):
    angles = np.arange(0, 3 * 2 * np.pi, 10 / 500)
    fleet.run(500 * np.column_stack([np.cos(angles), np.sin(angles)]), ((-500, 0), 120, OIL))
    (row,) = fleet.hotspots()
    assert is_at(row, (-500, 0)) and row["runs"] == "1"
    assert len(read_csv(fleet.folder / "history.csv")) == 3


def test_a_shuttle_whose_speed_has_no_sign(fleet):
    fleet.run(path(*[(0, 0), (0, 2000)] * 3), PATCH)
    (row,) = fleet.hotspots()
    assert is_at(row, HERE) and len(read_csv(fleet.folder / "history.csv")) == 5


def test_a_line_across_the_date_line(fleet):
    fleet.plane = Plane(-40.0, 180.0)
    for _ in range(2):
        fleet.run(path((-1000, 0), (1000, 0)), ((0, 0), 120, OIL))
    (row,) = fleet.hotspots()
    assert is_at(row, (0, 0)) and row["runs"] == "2"


def test_users_text_stays_text(fleet):
    fleet.run(NORTH, PATCH, name="/data/=1+1<script>alert(1)/run.csv")
    fleet.hotspots()
    assert "<script>alert" not in (page := (fleet.folder / "report.html").read_text()) and "&lt;script&gt;" in page
    assert all(read_csv(fleet.folder / name)[0]["vehicle"][0] == "'" for name in ("vehicles.csv", "history.csv"))


def test_ten_times_the_runs_are_merged_in_the_same_memory(fleet):
    points, peaks = path((0, 0), (0, 20_000)), []
    for count in (3, 30):
        while len(fleet.results) < count:
            fleet.run(points, PATCH)
        fleet.hotspots()
        gc.collect()
        tracemalloc.start()
        fleet.hotspots()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.25 * peaks[0]


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(1, 120), st.sampled_from([0, 1, 30, 1e4]), st.floats(0, 1))
def test_any_fixes_give_ways_on_the_network_or_none(seed, count, noise_m, lost):
    from railsense.core.track.globe import geocentric

    rng, network = np.random.default_rng(seed), Network()
    for _ in range(3):
        along_m = 10.0 * np.arange(count)
        fixes = np.outer(along_m, rng.choice([0, 1], 2)) + rng.normal(0, noise_m, (count, 2))
        fixes[rng.random(count) < lost] = np.nan
        latitude, longitude, error_m = place(along_m, along_m, *Plane(50, 10).degrees(fixes))
        assert (np.isfinite(latitude) == (error_m > 0)).all()
        ways = match(network, Course(geocentric(latitude, longitude), error_m))
        assert ways.min() >= -1 and ways.max() < 2 * network.size


@pytest.mark.parametrize(("aside_m", "expected"), [(60, 1), (200, 1), (500, 2)])
def test_a_run_whose_fixes_are_all_to_one_side_makes_no_second_hotspot(fleet, aside_m, expected):
    for errors in (0, 0, np.array([aside_m, 30])):
        fleet.run(NORTH, PATCH, errors=errors)
    rows = fleet.hotspots()
    assert len(rows) == expected and any(is_at(row, HERE) for row in rows)


def test_a_second_run_confirms_a_hotspot_on_a_line_nearby(fleet):
    for east_m in (0, 0, 150, 150):
        fleet.run(NORTH + np.array([east_m, 0]), ((east_m, 1500), 120, OIL))
    assert len(fleet.hotspots()) == 2


def test_a_run_that_passed_both_lines_keeps_its_own_hotspot(fleet):
    fleet.run(NORTH, PATCH)
    fleet.run(path((0, 0), (0, 3000), (150, 3000), (150, 0)), PATCH, ((150, 1500), 120, OIL))
    assert len(fleet.hotspots()) == 2


@pytest.mark.parametrize(("patch_m", "expected"), [(2400, 1), (2000, 2)])
def test_a_run_that_ends_while_its_fixes_drift_makes_no_second_hotspot(fleet, patch_m, expected):
    for _ in range(2):
        fleet.run(NORTH, ((0, 2400), 120, OIL))
    points = NORTH[:260]
    along = np.clip((points[:, 1] - 600) / 600, 0, 1)  # the heading turns by 30 degrees, and no fix jumps
    errors = 10 * np.column_stack([np.sin(along * np.pi / 6), np.cos(along * np.pi / 6) - 1]).cumsum(axis=0)
    fleet.run(points, ((0, patch_m), 120, OIL), errors=errors)
    rows = fleet.hotspots()
    assert len(rows) == expected and any(is_at(row, (0, 2400)) for row in rows)


def test_a_run_without_evidence_does_not_age_the_others(fleet):
    fleet.run(NORTH, PATCH, day=0)
    fleet.run(NORTH, rail=NOTHING, day=40)
    assert len(fleet.hotspots(max_age_days=30)) == 1
