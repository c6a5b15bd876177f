import json
import shutil

import polars as pl
import pytest

from fleet.made_up import PLANE
from railsense.core.samples import AxleSample, GnssFix
from railsense.fleet.replaying.cells import Gatherer
from railsense.fleet.store import Store
from railsense.recordings.bags import write_samples
from railsense.sim.fleet.runs import Patch, Trip, drive
from railsense.sim.fleet.track import Track
from railsense.sim.locomotive.log import write_log
from runs import ONE_AXLE, read_csv


@pytest.fixture
def call(railsense, cluster, logs, tmp_path):
    """Gives each recording's status by its name."""

    def call(*more, source=logs):
        cluster.replayed.clear()
        call.outcome = railsense("fleet", source, "-o", tmp_path / "out", *more)
        assert call.outcome.status == 0, call.outcome.err
        call.hotspots = read_csv(tmp_path / "out" / "hotspots.csv")
        call.parquet = sorted((tmp_path / "out").rglob("*.parquet"))
        return {row["recording"].rpartition("/")[2]: row["status"] for row in read_csv(tmp_path / "out" / "runs.csv")}

    return call


def test_three_runs_over_one_patch_give_one_hotspot(call, tmp_path):
    assert set(call().values()) == {"new"}
    (row,) = call.hotspots
    assert list(row)[:5] == ["latitude", "longitude", "length_m", "mu_max", "runs"]
    assert PLANE.metres(float(row["latitude"]), float(row["longitude"])) == pytest.approx([0, 460], abs=15)
    assert (float(row["length_m"]), float(row["mu_max"])) == pytest.approx((120, 0.115), rel=0.2)
    assert row["runs"] == "3" and len(call.parquet) == 3
    assert len(pl.read_parquet(call.parquet)) == pytest.approx(240, abs=6)
    assert call.outcome.out.strip() == str(tmp_path / "out" / "report.html")


def test_a_second_call_replays_only_what_is_new_or_changed(call, cluster, logs, samples):
    (logs / "run2.csv").unlink()
    (logs / "bad.csv").write_text("nothing")
    call()
    write_log(iter(samples[2]), logs / "run2.csv")
    (logs / "run0.csv").touch()
    assert call() == {"bad.csv": "failed", "run0.csv": "unchanged", "run1.csv": "unchanged", "run2.csv": "new"}
    assert cluster.replayed == ["run2.csv"]
    write_log(iter(samples[1][: len(samples[1]) // 4]), logs / "run1.csv")  # now ends before the patch
    call()
    assert cluster.replayed == ["run1.csv"] and len(call.parquet) == 3 and call.hotspots[0]["runs"] == "2"


def test_only_settings_that_change_a_replay_bring_one_about(call, cluster, tmp_path):
    call()
    (config := tmp_path / "config.yaml").write_text("fleet: {min_runs: 4, map: out}\nadhesion: {method: fuzzy}")
    call("--config", config)
    assert not cluster.replayed and not call.hotspots
    config.write_text("vehicle: {axle_load_kg: 21000}")
    call("--config", config)
    assert len(cluster.replayed) == len(call.parquet) == 3


def test_copies_exports_and_cut_copies_count_once(call, cluster, logs, samples):
    shutil.copy(logs / "run0.csv", logs / "run0 copy.csv")
    write_samples(logs / "bag1", samples[1])
    write_log(iter(samples[2][:-500]), logs / "cut2.csv")
    for _ in range(2):
        statuses = call()
        assert [*statuses.values()].count("duplicate") == 3 and statuses["cut2.csv"] == "duplicate"
        assert call.hotspots[0]["runs"] == "3" and len(call.parquet) == 3
    assert not cluster.replayed


def test_a_clip_counts_once_but_the_next_locomotive_of_the_train_counts_too(call, logs):
    whole = pl.read_csv(logs / "run0.csv", infer_schema_length=None)
    clip = whole[len(whole) // 4 : -len(whole) // 8]
    clip.write_csv(logs / "clip.csv")
    clip[:-50].write_csv(logs / "cut clip.csv")
    clip[5:].with_columns(pl.col("time_s") + 1.2).write_csv(logs / "behind.csv")
    for _ in range(2):
        assert {name for name, status in call().items() if status == "duplicate"} == {"clip.csv", "cut clip.csv"}
        assert call.hotspots[0]["runs"] == "4"


def test_runs_that_only_start_at_the_same_time_are_no_duplicates(call, logs):
    for log in logs.iterdir():
        pl.read_csv(log).with_columns(pl.col("time_s") % 400).write_csv(log)
    assert set(call().values()) == {"new"}
    assert (call.hotspots[0]["runs"], call.hotspots[0]["last_seen"]) == ("3", "")


def test_runs_stay_when_their_recordings_move_or_go(call, cluster, logs, tmp_path):
    call()
    moved = logs.rename(tmp_path / "archive")
    (moved / "run0.csv").unlink()
    assert call(source=moved) == {"run0.csv": "earlier", "run1.csv": "unchanged", "run2.csv": "unchanged"}
    assert not cluster.replayed and call.hotspots[0]["runs"] == "3"
    call("--only", source=moved)
    assert call.hotspots[0]["runs"] == "2" and len(call.parquet) == 3


@pytest.mark.parametrize("dated", [True, False])
def test_another_drive_under_a_used_name_does_not_replace_the_first(call, logs, dated):
    for log in () if dated else logs.iterdir():
        pl.read_csv(log).with_columns(pl.col("time_s") % 400).write_csv(log)
    later = pl.read_csv(logs / "run2.csv", infer_schema_length=None)[:-10]
    (logs / "run2.csv").unlink()
    call()
    later.write_csv(logs / "run0.csv")
    call()
    assert call.hotspots[0]["runs"] == "3" and len(call.parquet) == 3


@pytest.mark.parametrize("only", [[], ["--only"]])
def test_a_call_with_nothing_usable_fails_and_keeps_the_map(call, railsense, tmp_path, only):
    call()
    before = (tmp_path / "out/map.json").read_text()
    (tmp_path / "bad.csv").write_text("nothing")
    status, _, err = railsense("fleet", tmp_path / "bad.csv", "-o", tmp_path / "out", *only)
    assert status == 2 and "bad.csv" in err and "bad.csv" in (tmp_path / "out/runs.csv").read_text()
    assert (tmp_path / "out/map.json").read_text() == before


def test_bad_recordings_are_listed_with_their_causes(call, logs, samples, tmp_path):
    (logs / "empty.csv").touch()
    (logs / "noise.mcap").write_bytes(bytes(range(256)))
    (logs / "old.bag").write_text("#ROSBAG V2.0")
    (logs / "gone.csv").symlink_to("nowhere.csv")
    (logs / "loop").symlink_to(logs)
    (logs / "caf\udce9.csv").write_text("a,b")
    write_log((each for each in samples[0] if type(each) is not GnssFix), logs / "blind.csv")
    write_samples(logs / "no-axles", (each for each in samples[0] if type(each) is not AxleSample))
    assert [*call().values()].count("failed") == 6
    causes = {row["recording"].rpartition("/")[2]: row["cause"] for row in read_csv(tmp_path / "out" / "runs.csv")}
    expected = {
        "empty.csv": "header",
        "noise.mcap": "bag",
        "old.bag": "ROS 1",
        "nowhere.csv": "No such",
        "blind.csv": "GNSS",
    }
    for name, word in (expected | {"no-axles": "axles"}).items():
        assert word in causes[name] and name in call.outcome.err
    assert call.hotspots[0]["runs"] == "3"


def test_a_recording_that_has_gone_bad_keeps_its_result(call, logs):
    call()
    (logs / "run0.csv").write_text("overwritten")
    call()
    assert call.hotspots[0]["runs"] == "3" and "failed" in call.outcome.err


def test_damaged_results_are_made_again(call, cluster, tmp_path):
    call()
    expected = call.hotspots
    call.parquet[0].write_bytes(call.parquet[0].read_bytes()[:500])
    (tmp_path / "out" / "ledger.json").write_text("{")
    call()
    assert cluster.replayed == ["run0.csv"] and call.hotspots == expected


def test_no_input_is_overwritten_and_no_result_is_taken_for_input(railsense, cluster, logs):
    assert [railsense("fleet", logs, "-o", logs).status for _ in range(2)] == [0, 0]
    assert len(read_csv(logs / "runs.csv")) == 3
    (mine := logs / "mine").mkdir()
    shutil.copy(logs / "run0.csv", mine / "track.csv")
    assert "overwrite the input" in railsense("fleet", mine, "-o", mine).err
    assert (mine / "track.csv").read_bytes() == (logs / "run0.csv").read_bytes()


def test_nothing_to_use_is_bad_input(railsense, cluster, logs, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.csv").write_text("a,b")
    for name in ("missing", "empty", "bad.csv"):
        outcome = railsense("fleet", tmp_path / name, "-o", tmp_path / "out")
        assert outcome.status == 2 and name in outcome.err and outcome.err.count("\n") == 1
    with Store(tmp_path / "out", print):
        assert "another railsense fleet" in railsense("fleet", logs, "-o", tmp_path / "out").err


def test_vehicles_go_by_pattern_namespace_or_folder(call, logs, samples, tmp_path):
    (logs / "run2.csv").unlink()
    write_samples(logs / "bag", samples[2], "/hxd1_0042")
    (config := tmp_path / "config.yaml").write_text(r"fleet: {vehicle_pattern: '(run1)\.csv'}")
    call("--config", config)
    assert [row["vehicle"] for row in read_csv(tmp_path / "out" / "vehicles.csv")] == ["hxd1_0042", "logs", "run1"]


@pytest.mark.parametrize("step", [{"action": "coast"}, {"action": "traction", "notch": 0.6, "sanding": True}])
def test_coasting_and_sanded_rail_are_no_evidence_whatever_the_camera_says(call, tmp_path, step):
    trip = Trip(1, [{"seconds": 1, **step}], rate_hz=25)
    write_log(drive(Track.straight(400), [Patch(100, 120, "leaves")], trip, ONE_AXLE), log := tmp_path / "log.csv")
    pl.read_csv(log).with_columns(surface=pl.lit("leaves")).write_csv(log)
    call(source=log)
    assert not call.hotspots and not read_csv(tmp_path / "out" / "track.csv")


def test_a_wheel_that_spins_away_is_evidence_and_a_reversal_starts_a_leg():
    from railsense.core.samples import NS, AdhesionEstimate, AxleAdhesion

    gatherer = Gatherer(ONE_AXLE.vehicle)
    for step in range(200):
        sense = 1 if step < 100 else -1
        axle = AxleAdhesion(0.05, 3.0, False, "nothing (slipping)" if sense > 0 else "nothing (sanding)")
        estimate = AdhesionEstimate(step * NS // 10, 0, 0, 0, False, axle.reason, axles=[axle])
        gatherer.add(estimate._replace(distance_m=2.0 * min(step, 200 - step), speed_m_s=20.0 * sense))
    out, back = gatherer.table().partition_by("leg")
    assert out["mu_max"].to_list()[:20] == pytest.approx([0.05] * 20) and not back["mu_max"].count()
    assert back["distance_m"].is_sorted(descending=True)


def test_grease_surveys_are_a_second_layer(railsense, call, logs, tmp_path):
    assert railsense("sim", "survey", "-o", logs / "cart", "--seconds", 70).status == 0
    assert railsense("grease", "survey", logs / "cart", "-o", logs / "surveyed").status == 0
    assert set(call().values()) == {"new"}
    features = json.loads((tmp_path / "out" / "grease.geojson").read_text())["features"]
    assert {each["properties"]["survey"].split()[0] for each in features} == {"cart", "surveyed"}
    assert "grease: surveyed" in (tmp_path / "out" / "report.html").read_text() and len(call.hotspots) == 1


def test_a_logger_may_use_one_name_every_day(call, logs, tmp_path):
    for log in sorted(logs.iterdir()):
        call(source=shutil.copy(log, tmp_path / "today.csv"))
    assert call.hotspots[0]["runs"] == "3"


def test_a_users_own_table_stays_and_nothing_usable_makes_no_map(railsense, cluster, logs, tmp_path):
    (mine := tmp_path / "vehicles.csv").write_text("mine")
    assert "vehicles.csv: not a fleet's result" in railsense("fleet", logs, "-o", tmp_path).err
    assert mine.read_text() == "mine"
    assert railsense("fleet", mine, "-o", tmp_path / "out").status == 2
    assert not (tmp_path / "out/map.json").exists()


def test_a_survey_counts_once_keeps_its_notes_and_follows_its_list(railsense, call, tmp_path):
    assert railsense("grease", "example", "-o", tmp_path / "cart").status == 0
    (folder := tmp_path / "surveys").mkdir()
    log = pl.read_csv(tmp_path / "cart/log.csv", infer_schema_length=None)
    log.with_columns(pl.col("time_s") % 1e6 + 1.7e9, left_intensity_v=0.0).write_csv(folder / "log.csv")
    (config := tmp_path / "c.yaml").write_text(f"grease: {{applicators: {tmp_path / 'cart/applicators.csv'}}}")
    call("--config", config, source=folder)
    assert "left_intensity_v is dead" in call.outcome.err
    with (tmp_path / "cart/applicators.csv").open("a") as listed:
        listed.write("\n")
    assert call("--config", config, source=folder) == {"log.csv": "new"}
    assert railsense("grease", "survey", folder / "log.csv", "-o", folder / "spring").status == 0
    call("--config", config, source=folder)
    assert "spring: left_intensity_v is dead" in call.outcome.err
    assert "holds a grease survey" in railsense("fleet", folder / "log.csv", "-o", folder / "spring").err
    shutil.rmtree(folder / "spring")
    call("--config", config, source=folder)
    features = json.loads((tmp_path / "out/grease.geojson").read_text())["features"]
    assert {each["properties"]["survey"].split()[0] for each in features} == {"spring"}
