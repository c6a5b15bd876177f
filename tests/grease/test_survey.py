import json

import numpy as np
import polars as pl
import pytest

from railsense.core.errors import InputError
from railsense.core.track.line import CentreLine
from railsense.core.track.plane import Plane
from railsense.grease.calibration.model import SHIPPED
from railsense.grease.findings.curves import find_curves
from railsense.recordings.grease_tables import parse_chainage

OFFSET_V = 0.06  # of the simulated sensor
NO_GNSS = {"gnss_rate_hz": 0}
THERE_AND_BACK = [
    {"to_m": 700, "speed_m_s": 12, "wait_s": 20},
    {"to_m": 620, "wait_s": 2},
    {"to_m": 2000, "speed_m_s": 12, "wait_s": 20, "turn": True},
    {"to_m": 0, "speed_m_s": 12},
]


def states(result):
    return [row["state"] for row in result.table("applicators")]


def test_the_dry_high_rail_and_its_applicator_come_first(cart, survey, listed):
    result = survey(cart(), *listed)
    assert result.right.min() > 0.95
    assert states(result) == ["working", "broken", "working"]
    first = result.table("work")[0]
    assert (first["rail"], first["track"], first["lowest_index"]) == ("right", "high rail", "0")
    assert [float(first[key]) for key in ("start_m", "end_m", "radius_m")] == pytest.approx([900, 1200, 300], abs=35)
    working = result.table("applicators")[0]
    assert float(working["carry_up_m"]) == pytest.approx(80 * np.log(900 / 13), abs=40)
    assert working["carry_down_at_least"] == "true"
    features = json.loads((result.folder / "survey.geojson").read_text())["features"]
    assert {each["properties"]["kind"] for each in features if each["geometry"]} == {
        "rail",
        "work",
        "curve",
        "applicator",
    }


def test_a_log_never_gets_the_simulated_calibration_but_still_shows_dead_applicators(cart, survey, listed):
    simulation = cart()
    result = survey(simulation, *listed, model=None)
    for column in ("thickness_index", "thickness_um", "confidence"):
        assert result.metres[column].is_null().all()
    assert states(result) == ["working", "broken", "working"]
    true_um = simulation.route.thickness_um(result.at_m).T.ravel()
    present = result.metres["present"].to_numpy()
    assert present[true_um > 30].all()
    assert present[true_um == 0].mean() < 0.01


@pytest.mark.parametrize("turn", [True, False])
def test_stops_and_a_return_trip_map_onto_the_same_rails(cart, survey, turn):
    drive = [*THERE_AND_BACK[:2], THERE_AND_BACK[2] | {"turn": turn}, THERE_AND_BACK[3]]
    result = survey(cart(drive=drive))
    assert result.at_m[[0, -1]] == pytest.approx([0, 2000], abs=4)
    assert result.right.min() > 0.95
    assert len(result.facts["turned_at_s"]) == turn


def test_without_gnss_the_turn_is_given_by_time(cart, survey):
    result = survey(cart(drive=THERE_AND_BACK, sensors=NO_GNSS), "--turned-at", 246)
    assert result.at_m[-1] == pytest.approx(2000, abs=1)
    assert result.right.min() > 0.95


def test_facing_decreasing_chainage_swaps_the_units(cart, survey):
    simulation = cart(start_m=2000, facing="decreasing", drive=[{"to_m": 0, "speed_m_s": 12}])
    assert survey(simulation, "--start-chainage", "2+000", "--direction", "decreasing").right.min() > 0.95


@pytest.mark.parametrize("true_m", [0.030145, 0.002, 0.4])
def test_an_unset_pulse_length_is_measured_and_a_wrong_one_is_named(cart, survey, true_m):
    simulation = cart(sensors={"metres_per_pulse": true_m})
    assert survey(simulation, pulse_m=None).at_m[-1] == pytest.approx(2000, rel=0.003)
    assert "check --metres-per-pulse" in survey(simulation, pulse_m=true_m * 1.05).err


@pytest.mark.parametrize(
    ("count", "named"),
    [
        (pl.col("tach_pulses") % 4096, "wraps at 4,096"),
        ((pl.col("tach_pulses") + 32768) % 65536 - 32768, "wraps at 65,536"),
        ((pl.col("tach_pulses") + 2**32 - 5000) % 2**32, "wraps at 4,294,967,296"),
        (pl.col("tach_pulses") % 23_456, "is reset"),
        (pl.when(pl.col("time_s") == 50).then(987_654).otherwise("tach_pulses"), "jumps"),
        (pl.when(pl.int_range(pl.len()) % 10 == 0).then("tach_pulses"), "is empty"),
    ],
)
def test_a_faulty_counter_keeps_the_distance(cart, survey, count, named):
    result = survey(cart(), spoil=lambda log: log.with_columns(tach_pulses=count))
    assert result.at_m[-1] == pytest.approx(2000, abs=1.5)
    assert named in result.err


@pytest.mark.parametrize("dies_at", [0, 20_000])
def test_gnss_stands_in_for_a_dead_tachometer(cart, survey, dies_at):
    result = survey(cart(), spoil=lambda log: log.with_columns(pl.col("tach_pulses").clip(upper_bound=dies_at)))
    assert result.at_m[-1] == pytest.approx(2000, rel=0.02)
    assert "stands still" in result.err


def test_nothing_to_measure_distance_by_is_refused(cart, survey):
    outcome = survey(cart(sensors=NO_GNSS), spoil=lambda log: log.with_columns(tach_pulses=7))
    assert (outcome.status, "no movement" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("column", "value"),
    [("right_intensity_v", each) for each in (None, 0.0, 0.06, 5.0, -9999)]
    + [("right_standoff_m", each) for each in (None, 0.2)],
)
def test_a_dead_channel_is_named_and_the_other_is_right(cart, survey, listed, column, value):
    result = survey(cart(), *listed, spoil=lambda log: log.with_columns(pl.lit(value).alias(column)))
    assert (result.index[1] == -1).all()
    assert result.right[0] > 0.95
    assert column in result.err
    assert states(result) == ["working", "broken", "working"]


def test_a_channel_that_freezes_on_thick_grease_does_not_grease_the_rest(cart, survey):
    frozen = pl.when(pl.col("time_s").is_between(25, 100)).then(6.5).otherwise("left_intensity_v")
    result = survey(cart(), spoil=lambda log: log.with_columns(left_intensity_v=frozen))
    assert (result.index[0, 290:1160] == -1).all()
    assert (result.index[0, 1200:] >= 0).all()


def test_a_log_without_noise_is_not_taken_for_frozen(cart, survey):
    result = survey(cart(sensors={"noise": 0, "noise_v": 0, "dropouts": 0}))
    assert result.right.min() > 0.95


@pytest.mark.parametrize("sensors", [{}, NO_GNSS])
def test_change_since_a_survey_that_started_elsewhere_and_ran_the_other_way(cart, survey, sensors):
    sites = [{"at_m": 250, "decay_m": 80}, {"at_m": 900, "decay_m": 30}, {"at_m": 1600, "decay_m": 60, "rail": "left"}]
    before = survey(cart(applicators=sites, sensors=sensors), name="before")
    sites[1]["working"] = False
    back = {"start_m": 1900, "facing": "decreasing", "drive": [{"to_m": -100, "speed_m_s": 12}]}
    result = survey(cart(applicators=sites, sensors=sensors, seed=5, **back), "--previous", before.folder)
    assert result.at_m[[0, -1]] == pytest.approx([-100, 1900], abs=8)
    assert result.right.min() > 0.9
    assert [(row["state_before"], row["state"]) for row in result.table("applicators")] == [
        ("working", state) for state in ("working", "broken", "working")
    ]
    large = [row for row in result.table("changes") if int(row["length_m"]) > 60]
    assert sorted((row["rail"], row["change"]) for row in large) == [("left", "worse"), ("right", "worse")]
    assert all(770 < int(row["start_m"]) < 900 < int(row["end_m"]) < 1060 for row in large)


def test_another_line_is_not_compared(cart, survey):
    before = survey(cart(), name="before", spoil=lambda log: log.with_columns(pl.col("latitude") + 0.1))
    result = survey(cart(), "--previous", before.folder)
    assert "shares no track" in result.err
    assert not (result.folder / "changes.csv").exists()


def test_mileposts_positions_and_hostile_names(cart, survey, tmp_path):
    simulation = cart()
    (latitude,), (longitude,) = simulation.plane.degrees(simulation.route.points(np.array([870.0])))
    rows = f"=1+1,10.155,,\n<script>x</script>,,{latitude},{longitude}\nfar,99,,\n"
    (tmp_path / "list.csv").write_text("Name,Milepost,Latitude,Longitude\n" + rows)
    result = survey(simulation, "--applicators", tmp_path / "list.csv", "--start-chainage", "MP10")
    found = [(row["name"], row["place"][:7], row["state"]) for row in result.table("applicators")]
    assert found == [
        ("'=1+1", "MP 10.1", "working"),
        ("<script>x</script>", "MP 10.5", "broken"),
        ("found 1", "MP 10.9", "working"),
        ("far", "MP 99.0", "unknown"),
    ]
    assert "<script>x" not in (result.folder / "report.html").read_text()


@pytest.mark.parametrize("text", ["12.5", "12.5km", "km 12.5", "12500 m", "12+500", "MP7.76714", "7.76714mi"])
def test_chainage_is_read_as_engineers_write_it(text):
    assert parse_chainage(text, "km") == pytest.approx(12_500, abs=0.1)


def test_metres_given_as_a_bare_number_are_refused():
    with pytest.raises(InputError, match="metres end in m"):
        parse_chainage("12500", "km")


def test_inputs_are_never_overwritten(cart, survey, railsense, tmp_path):
    folder = survey(cart()).folder
    for option in (("--previous", folder), ("--applicators", folder / "applicators.csv")):
        outcome = railsense("grease", "survey", tmp_path / "out.csv", "-o", folder, *option)
        assert (outcome.status, "overwrite" in outcome.err) == (2, True)


def test_results_may_go_beside_the_log(cart, survey, railsense, tmp_path):
    survey(cart(seconds=10))
    assert railsense("grease", "survey", tmp_path / "out.csv", "-o", tmp_path).status == 0
    (tmp_path / "out.csv").replace(tmp_path / "grease.csv")
    assert "overwrite" in railsense("grease", "survey", tmp_path / "grease.csv", "-o", tmp_path).err


def test_only_the_simulators_own_sensor_gets_the_shipped_calibration_from_a_bag(cart, railsense, tmp_path):
    for name, grease in (("ours", {}), ("other", {"plateau_v": 3})):
        scenario = cart(grease=grease).scenario.model_dump(mode="json") | {"kind": "survey"}
        (tmp_path / "s.yaml").write_text(json.dumps(scenario))
        assert railsense("sim", tmp_path / "s.yaml", "-o", tmp_path / name, "--seconds", 40).status == 0
        assert railsense("grease", "survey", tmp_path / name, "-o", tmp_path / "out").status == 0
        metres = pl.read_csv(tmp_path / "out" / "grease.csv").filter(distance_m=250.5)
        assert metres["thickness_index"].to_list() == [3 if name == "ours" else None] * 2
        assert metres["latitude"].is_not_null().all()


def like_bare_rail(unit, mean_v, from_s=0, to_s=np.inf):
    def spoil(log):
        dark_v = np.random.default_rng(0).normal(mean_v, 0.002, len(log))
        name, off = f"{unit}_intensity_v", pl.col("time_s").is_between(from_s, to_s)
        return log.with_columns(pl.when(off).then(pl.Series(dark_v)).otherwise(name).alias(name))

    return spoil


def test_noise_far_below_the_offset_is_a_dead_unit_and_not_dry_rail(cart, survey):
    result = survey(cart(), spoil=like_bare_rail("right", 0))
    assert (result.index[1] == -1).all() and result.right[0] > 0.95
    assert "right_intensity_v is dead" in result.err


@pytest.mark.parametrize("model", [SHIPPED, None])
def test_a_laser_that_is_off_accuses_no_applicator(cart, survey, tmp_path, model):
    (listed := tmp_path / "list.csv").write_text("name,km,rail\nA,0.25,both\nB,0.87,both\nC,1.6,left\n")
    result = survey(cart(), "--applicators", listed, spoil=like_bare_rail("left", OFFSET_V), model=model)
    assert states(result) == ["working", "broken", "unknown"]
    assert "laser" in result.table("applicators")[2]["note"]
    assert result.metres.filter(rail="left")["reason"].unique().to_list() == ["laser may be off"]
    assert result.metres.filter(rail="left")["present"].is_null().all()
    assert {row["rail"] for row in result.table("work")} == {"right"}


def test_an_earlier_survey_knows_which_applicators_grease_both_rails(cart, survey):
    before = survey(cart(), name="before")
    result = survey(cart(), "--previous", before.folder, spoil=like_bare_rail("left", OFFSET_V))
    assert (result.index[0] == -1).all()
    assert not result.table("changes")


def test_a_laser_that_goes_off_in_thick_grease_leaves_the_rest_unknown(cart, survey, tmp_path):
    (listed := tmp_path / "list.csv").write_text("name,km,rail\nC,1.6,left\n")
    result = survey(cart(), "--applicators", listed, spoil=like_bare_rail("left", OFFSET_V, from_s=132))
    assert (result.index[0, 900:1100] == 0).all()
    assert (result.index[0, 1570:] == -1).all()
    assert result.table("applicators")[-1]["state"] != "broken"
    assert result.right[1] > 0.95


@pytest.mark.parametrize(("rail", "at_m"), [("", 250), ("both", 1100)])
def test_dry_rail_is_believed_where_nothing_speaks_against_the_laser(cart, survey, tmp_path, rail, at_m):
    """A list that names no rail proves nothing; and between two fades, it is the applicator's bar that is blocked."""
    (listed := tmp_path / "list.csv").write_text(f"name,chainage_m,rail\nA,{at_m},{rail}\n")
    either_side = [{"at_m": each_m, "decay_m": 50} for each_m in (250, 1800) if rail]
    result = survey(cart(applicators=[{"at_m": at_m, "rail": "left"}, *either_side]), "--applicators", listed)
    assert states(result).count("working") == 1 + len(either_side)
    assert result.right.min() > 0.95


def test_patches_laid_by_hand_are_no_laser_fault(cart, survey):
    simulation = cart()
    simulation.route.thickness_um = lambda at_m: np.array([600.0 * (at_m < 300), 600.0 * (abs(at_m - 900) < 100)])
    assert survey(simulation).right.min() > 0.98


def test_a_laser_that_is_off_on_the_way_back_does_not_thin_the_grease(cart, survey):
    simulation = cart(drive=[{"to_m": 2000, "speed_m_s": 12}, {"to_m": 0, "speed_m_s": 12}])
    assert survey(simulation, spoil=like_bare_rail("left", OFFSET_V, from_s=210)).right.min() > 0.95


@pytest.mark.parametrize(("every_s", "for_s"), [(4, 0.4), (20, 2), (100, 20)])
def test_noisy_dropouts_are_neither_the_floor_nor_dry_rail(cart, survey, every_s, for_s):
    def spoil(log):
        noise_v = pl.Series(np.random.default_rng(0).normal(0, 0.002, len(log)))
        lost = pl.col("time_s") % every_s < for_s
        return log.with_columns(right_intensity_v=pl.when(lost).then(noise_v).otherwise("right_intensity_v"))

    simulation = cart(grease={"offset_v": 0.15, "plateau_v": 3})
    result = survey(simulation, spoil=spoil, model=None)
    true_um, present = simulation.route.thickness_um(result.at_m)[1], result.metres.filter(rail="right")["present"]
    assert present.filter(true_um == 0).sum() == 0
    assert present.filter(true_um > 60).all()
    assert present.is_null().mean() < 0.25
    assert "right_intensity_v is dead" in result.err


def test_bare_rail_that_reads_zero_is_no_dropout(cart, survey):
    result = survey(cart(grease={"offset_v": 0}), model=None)
    assert result.metres["present"].is_not_null().all()
    assert not result.metres.filter(distance_m=1100.5)["present"].any()


def test_after_a_turn_the_sound_unit_grades_both_rails(cart, survey):
    simulation = cart(drive=THERE_AND_BACK)
    assert "laser" not in survey(simulation).err
    result = survey(simulation, spoil=like_bare_rail("left", OFFSET_V))
    assert result.right.min() > 0.95
    assert "left_intensity_v shows no grease where another pass finds some" in result.err


@pytest.mark.parametrize("seed", range(5))
def test_a_tight_curve_shows_through_a_noisy_receiver(seed):
    along_m = np.arange(0, 2000.0, 10)
    heading = np.clip(along_m - 900, 0, 300) / 250
    points = 10 * np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(axis=0)
    points += np.random.default_rng(seed).normal(0, 5, points.shape)
    (curve,) = find_curves(CentreLine.from_odometer(Plane(50, 10), along_m, points), 1500)
    assert (curve.high_rail, curve.radius_m) == (1, pytest.approx(250, rel=0.2))
    assert curve.start_m < 1050 < curve.end_m


def test_a_thin_film_that_one_survey_takes_for_bare_rail_is_no_change(cart, survey):
    def film(log):
        return log.with_columns(pl.col("left_intensity_v") + 0.2)

    before = survey(cart(), spoil=film, name="before")
    assert not survey(cart(), "--previous", before.folder, spoil=film, model=None).table("changes")


@pytest.mark.parametrize("name", ["curves.csv", "changes.csv"])
def test_a_users_table_with_the_name_of_ours_stays(cart, survey, railsense, tmp_path, name):
    survey(cart(seconds=10))
    (tmp_path / name).write_text("mine")
    assert railsense("grease", "survey", tmp_path / "out.csv", "-o", tmp_path).status == 2
    assert (tmp_path / name).read_text() == "mine"
