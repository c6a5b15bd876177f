"""The installed programs, started as a launch file or a user would start them."""

import signal
from array import array

import numpy as np
import pytest

from live import ONBOARD, Drivers, assert_demo_is_estimated, assert_ends_cleanly, assert_onboard_is_up, stamp_ns, watch

# isort: split
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image

from railsense.recordings.radii import load_radii
from railsense.sim.camera import RailCamera
from railsense_msgs.msg import VehicleStatus
from railsense_ros.base import LATCHED
from runs import agreement, read_csv


def test_each_node_in_its_own_process(start):
    with watch("/apart") as watcher:
        processes = [start(name, "--ros-args", "-r", "__ns:=/apart") for name in ONBOARD]
        assert_onboard_is_up(watcher, "HXD1")
        processes.append(start("simulator", "--ros-args", "-r", "__ns:=/apart"))
        assert_demo_is_estimated(watcher)
    for process in processes:
        assert_ends_cleanly(process, signal.SIGINT)


def test_a_live_run_agrees_with_the_replay_of_its_recording(start, railsense, tmp_path):
    assert_ends_cleanly(start("railsense-live", "sim", "--record", tmp_path / "bag", "--ros-args", "-p", "seconds:=18"))
    railsense("report", tmp_path / "bag", "-o", tmp_path / "live")
    railsense("replay", tmp_path / "bag", "-o", tmp_path / "replay")
    assert sum(row["valid"] == "true" for row in read_csv(tmp_path / "live/adhesion.csv")) > 5000
    assert agreement(tmp_path / "live/adhesion.csv", tmp_path / "replay/adhesion.csv") >= 0.99
    assert not (tmp_path / "railsense").exists()  # a simulated wheel's radius is not kept


def test_a_bag_plays_through_the_live_nodes(start, railsense, tmp_path):
    railsense("sim", "demo", "--seconds", 8, "-o", tmp_path / "bag")
    with watch("/played") as watcher:
        process = start("railsense-live", "replay", "--ros-args", "-r", "__ns:=/played", "-p", f"bag:={tmp_path}/bag")
        assert_demo_is_estimated(watcher)
    assert_ends_cleanly(process)


def test_stock_messages_are_answered_with_their_stamps(start):
    process = start(
        "railsense-live", "onboard", "--ros-args", "-r", "__ns:=/stock", "-p", "vehicle.axle_load_kg:=25000"
    )
    pixels = RailCamera(1920, 1080, 3).render(0.0, lambda places: np.zeros(len(places), int))
    image = Image(height=1080, width=1920, encoding="bgr8", step=5760, data=array("B", pixels.tobytes()))
    with watch("/stock") as watcher:
        drivers = Drivers(watcher)
        assert "bad frame" in drivers.show(Image(height=9, width=9, encoding="bgr8", step=27)).reason
        assert [drivers.show(image).label for _ in range(5)] == ["dry"] * 5

        stamps, estimates = drivers.drive(100, 24.2, 30_000.0), watcher.heard["adhesion/estimate"]
        watcher.until(lambda: estimates and "silent" in estimates[-1].reason)
        answers = [each for each in estimates if each.axles]
        assert [stamp_ns(each) for each in answers] == stamps
        assert answers[-1].mu == pytest.approx(30_000 / (25_000 * 9.81 * 0.625))
        assert not estimates[-1].valid

        request = GetParameters.Request(names=["vehicle.axle_load_kg", "adhesion.method"])
        load, method = watcher.call(GetParameters, "adhesion_fusion/get_parameters", request).values
        assert (load.integer_value, method.string_value) == (25_000, "bayes")
        assert any("simulation" in each.value for each in watcher.diagnostics()["/stock/surface_classifier"].values)
    assert_ends_cleanly(process, signal.SIGTERM)


def test_wheel_radii_are_kept_between_runs_and_travel_with_the_bag(start, railsense, tmp_path):
    for name, torque_nm in (("coasting", 0.0), ("pulling", 30_000.0)):
        process = start("railsense-live", "onboard", "--record", tmp_path / name, "--ros-args", "-r", "__ns:=/worn")
        with watch("/worn") as watcher:
            Drivers(watcher).drive(200, 25.0, torque_nm)
        assert_ends_cleanly(process, signal.SIGINT)
        (stored,) = (tmp_path / "railsense").glob("*.yaml")
        assert load_radii(stored) == pytest.approx([0.6] * 4, rel=1e-3)
    stored.unlink()
    for command in ("report", "replay"):
        railsense(command, tmp_path / "pulling", "-o", tmp_path / command)
        assert float(read_csv(tmp_path / command / "adhesion.csv")[-1]["creep_m_s"]) == pytest.approx(0, abs=0.02)


def test_a_brake_that_was_latched_before_the_start_is_not_missed(start):
    with watch("/braked") as watcher:
        watcher.node.create_publisher(VehicleStatus, "vehicle/status", LATCHED).publish(
            VehicleStatus(friction_brake=True)
        )
        options = ("-r", "__ns:=/braked", "-p", "adhesion.max_delay_s:=0.0")
        process = start("railsense-live", "onboard", "--ros-args", *options)
        Drivers(watcher).drive(200, 24.2, 30_000.0)
        estimates = watcher.heard["adhesion/estimate"]
        watcher.until(lambda: "nothing (friction brake on)" in [each.reason for each in estimates])
        assert not any(each.valid for each in estimates)
    assert_ends_cleanly(process, signal.SIGINT)


def test_the_ingest_node_opens_a_video_itself(start, tmp_path):
    import av

    camera = RailCamera(640, 360, 3)
    with av.open(str(tmp_path / "v.mp4"), "w") as video:
        stream = video.add_stream("mpeg4", rate=5, width=640, height=360, bit_rate=10_000_000)
        for step in range(150):
            pixels = camera.render(step, lambda places: np.full(len(places), 4))
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="bgr24")))
    with watch("/film") as watcher:
        source = f"camera.source:={tmp_path}/v.mp4"
        process = start("railsense-live", "onboard", "--ros-args", "-r", "__ns:=/film", "-p", source)
        watcher.until(lambda: [each.label for each in watcher.heard["surface/condition"]].count("leaves") >= 5)
    assert_ends_cleanly(process, signal.SIGINT)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("onbord", "did you mean onboard"),
        ("onboard --fast", "--fast"),
        ("onboard --config gone.yaml", "gone.yaml: no such file"),
        ("onboard --ros-args -p vehicle.wheel_radus_m:=0.5", "did you mean wheel_radius_m"),
        ("onboard --ros-args -p vehicle.wheel_radius_m:=5", "less than or equal to 1.5"),
        ("onboard --ros-args -p confg:=x", "did you mean config"),
        ("onboard --ros-args --fast", "--fast"),
        ("onboard greese:=true", "did you mean grease"),
        ("onboard grease:=1", "grease:=true"),
        ("onboard --record /", "already exists"),
    ],
)
def test_bad_arguments_are_one_line_and_status_2(start, arguments, cause):
    process = start("railsense-live", *arguments.split())
    errors = process.communicate(timeout=90)[1]
    assert (process.returncode, errors.count("\n")) == (2, 1), errors
    assert cause in errors
