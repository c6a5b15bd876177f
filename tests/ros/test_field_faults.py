"""What goes wrong on a vehicle, against the live nodes. The soak run adds silence, clocks, kills and a full disk."""

import fcntl
import json
import os
import signal
import time
from array import array
from pathlib import Path

import numpy as np
import psutil
import pytest

from live import ROOT, Drivers, assert_ends_cleanly, assert_onboard_is_up, stamp_ns, watch
from railsense.core.errors import InputError

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from railsense.recordings.bags import BagReader
from railsense.sim.camera import RailCamera
from railsense_ros.dds import PROFILE, confine, free_orphaned_memory


def leaves(width=640, height=360):
    return RailCamera(width, height, 3).render(0.0, lambda places: np.full(len(places), 4))


def image(pixels, encoding="bgr8", padding=0):
    height, width = pixels.shape[:2]
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (0, padding)))
    return Image(height=height, width=width, encoding=encoding, step=rows.shape[1], data=array("B", rows.tobytes()))


def onboard(start, namespace, *more, **environment):
    return start("railsense-live", "onboard", *more, "--ros-args", "-r", f"__ns:={namespace}", **environment)


def test_a_missing_or_mistyped_topic_is_named_within_two_seconds(start):
    process = onboard(start, "/typed")
    with watch("/typed") as watcher:
        assert watcher.until_said("wheelset_observer", "axles has no publisher").level == DiagnosticStatus.ERROR
        assert "vehicle/twist has no publisher" in watcher.until_said("wheelset_observer", "axles").message
        assert "gnss" not in watcher.until_said("wheelset_observer", "axles").message
        watcher.node.create_publisher(String, "axles", 1)
        made_ns = time.time_ns()
        watcher.until_said("wheelset_observer", "axles is published as std_msgs/msg/String")
        first = next(each for each in watcher.heard["/diagnostics"] if "std_msgs" in each.status[0].message)
        assert stamp_ns(first) - made_ns < 2e9
    assert_ends_cleanly(process, signal.SIGINT)


def test_odd_frames_are_classified_and_broken_ones_counted(start):
    import cv2

    process, pixels = onboard(start, "/frames"), leaves(641)
    with watch("/frames") as watcher:
        drivers = Drivers(watcher, reliable=True)
        for frame in (image(pixels), image(pixels, padding=5), image(pixels[..., ::-1], "rgb8")):
            assert [drivers.show(frame).label for _ in range(3)][-1] == "leaves"
        short, narrow, strange = image(pixels), image(pixels), image(pixels, "h264")
        short.height, narrow.width = 400, 0
        assert all("bad frame" in drivers.show(frame).reason for frame in (short, narrow, strange))
        watcher.until(lambda: watcher.facts("camera_ingest").get("refused, bad frame") == "3")
        assert "h264" in watcher.facts("camera_ingest")["last bad frame"]

        publisher = watcher.node.create_publisher(CompressedImage, "camera/image_raw/compressed", 5)
        watcher.until(publisher.get_subscription_count)
        watcher.spin(1.5)  # the raw topic has gone quiet
        packed = CompressedImage(format="", data=array("B", cv2.imencode(".png", pixels)[1].tobytes()))
        assert [drivers.show(packed, publisher).label for _ in range(3)][-1] == "leaves"
    assert_ends_cleanly(process, signal.SIGINT)


DRIVER = """
import time, rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
rclpy.init()
camera = rclpy.create_node("driver").create_publisher(Image, "/plain/camera/image_raw", qos_profile_sensor_data)
frame = Image(height=1080, width=1920, encoding="bgr8", step=5760)
frame.data.frombytes(bytes(5760 * 1080))
while True:
    camera.publish(frame)
    time.sleep(1 / 30)
"""


def test_frames_lost_for_want_of_the_dds_profile_are_noticed_with_the_cure(start):
    process = onboard(start, "/plain")
    with watch("/plain") as watcher:
        assert_onboard_is_up(watcher, "HXD1")
        start("python", "-c", DRIVER, **{PROFILE: ""})
        assert "fastdds.xml" in watcher.until_said("camera_ingest", "is lost on the way").message
    assert_ends_cleanly(process, signal.SIGINT)


def test_overload_drops_frames_and_never_axle_samples(start):
    import cv2

    noise = np.random.default_rng(0).integers(0, 255, (1500, 2000, 3), np.uint8)  # slow to decode, and holds no rail
    frame = CompressedImage(data=array("B", cv2.imencode(".jpg", noise, [cv2.IMWRITE_JPEG_QUALITY, 30])[1].tobytes()))
    process = onboard(start, "/busy")
    with watch("/busy") as watcher:
        drivers, stamps = Drivers(watcher), []
        camera = watcher.node.create_publisher(CompressedImage, "camera/image_raw/compressed", qos_profile_sensor_data)
        watcher.until(camera.get_subscription_count)
        for _ in range(400):
            camera.publish(frame)
            camera.publish(frame)
            stamps += drivers.drive(1, 24.2, 30_000.0)
        estimates = watcher.heard["adhesion/estimate"]
        watcher.until(lambda: estimates and stamp_ns(estimates[-1]) >= stamps[-1])
        assert [stamp_ns(each) for each in estimates if each.axles] == stamps
        assert "overload" in watcher.facts("camera_ingest")["camera/image_raw/compressed dropped"]
    assert_ends_cleanly(process, signal.SIGINT)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_the_recording_readable(start, tmp_path, how):
    process = onboard(start, "/ended", "--record", tmp_path / "bag")
    with watch("/ended") as watcher:
        Drivers(watcher).drive(50, 24.2, 30_000.0)
        watcher.spin(1.5)
    process.send_signal(how)
    errors = process.communicate(timeout=20)[1]
    assert (process.returncode, "Traceback" in errors) == (-how if how == signal.SIGKILL else 0, False)
    with BagReader(tmp_path / "bag", {}) as bag:
        assert "/ended/axles" in bag.contents() and "/ended/markers" in bag.contents()
        assert "/diagnostics" in bag.contents()


FAILING_STAGE = """
from railsense.surface.classifier import SurfaceClassifier
from railsense_ros.main import live
push, calls = SurfaceClassifier.push, iter(range(99))
SurfaceClassifier.push = lambda *given: push(*given) if next(calls) != 1 else 1 / 0
live()
"""


def test_a_stage_that_raises_starts_afresh_and_says_so(start):
    process = start("python", "-c", FAILING_STAGE, "onboard", "--ros-args", "-r", "__ns:=/raising")
    with watch("/raising") as watcher:
        drivers = Drivers(watcher)
        drivers.show(image(leaves()))
        drivers.camera.publish(image(leaves()))
        assert watcher.until_said("surface_classifier", "ZeroDivisionError").level == DiagnosticStatus.ERROR
        assert drivers.show(image(leaves())).label == "leaves"
    assert process.poll() is None


LOOSE_CAMERA = """
import contextlib, pathlib, sys, time
from railsense.core.errors import InputError
from railsense.sim.camera import RailCamera
from railsense_ros import ingest
from railsense_ros.main import live
plug, pixels = pathlib.Path(sys.argv.pop(1)), RailCamera(640, 360, 3).render(0.0, lambda places: 0 * places.astype(int))
def frames():
    for number in range(10**6):
        if not plug.exists():
            raise InputError("no such device")
        time.sleep(0.1)
        yield time.monotonic_ns() - 1 - 7 * 10**8, pixels  # it has queued for 0.7 s
class Device(contextlib.AbstractContextManager):
    first_ns = 1
    __init__, __exit__, __iter__ = (lambda *_: None), (lambda *_: None), (lambda _: frames())
ingest.VideoReader = Device
live()
"""


def test_an_unplugged_camera_is_named_and_opened_again(start, tmp_path):
    (plug := tmp_path / "plug").touch()
    arguments = ("--ros-args", "-r", "__ns:=/loose", "-p", f"camera.source:={tmp_path}/video0")
    process = start("python", "-c", LOOSE_CAMERA, plug, "onboard", *arguments)
    with watch("/loose") as watcher:
        seen = watcher.heard["surface/condition"]
        watcher.until(lambda: seen)
        plug.unlink()
        watcher.until_said("camera_ingest", "no such device")
        seen.clear()
        plug.touch()
        watcher.until(lambda: len(seen) > 3)
        watcher.until(lambda: "camera/image_raw clock skew (s)" in watcher.facts("camera_ingest"))
        assert float(watcher.facts("camera_ingest")["camera/image_raw clock skew (s)"]) <= -0.7
    assert_ends_cleanly(process, signal.SIGINT)


def test_a_camera_that_is_missing_at_the_start_is_waited_for(start):
    process = start(
        "railsense-live", "onboard", "--ros-args", "-r", "__ns:=/late", "-p", "camera.source:=/dev/video999"
    )
    with watch("/late") as watcher:
        watcher.until_said("camera_ingest", "/dev/video999: no such video file or device")
    assert_ends_cleanly(process, signal.SIGINT)


def test_by_default_nothing_listens_beyond_loopback(start):
    process = onboard(start, "/closed", **{PROFILE: ""})
    with watch("/closed") as watcher:
        assert_onboard_is_up(watcher, "HXD1")
        ephemeral = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])  # these only send
        sockets = [each.laddr for each in psutil.Process(process.pid).net_connections("inet")]
        assert {address.ip for address in sockets if address.port < ephemeral} == {"127.0.0.1"}
    assert_ends_cleanly(process, signal.SIGINT)


@pytest.mark.parametrize(
    ("given", "reach", "profile"),
    [
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, "LOCALHOST", "fastdds.xml"),
        ({PROFILE: str(ROOT / "config/fastdds-network.xml")}, "LOCALHOST", "fastdds.xml"),
        (
            {"RAILSENSE_DISCOVERY_RANGE": "SUBNET", PROFILE: str(ROOT / "config/fastdds.xml")},
            "SUBNET",
            "fastdds-network.xml",
        ),
        ({PROFILE: str(ROOT / "colcon.meta")}, "LOCALHOST", "colcon.meta"),
    ],
)
def test_only_the_users_own_word_opens_the_stack(monkeypatch, given, reach, profile):
    monkeypatch.setattr(os, "environ", dict(given))
    confine()
    assert (os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"], Path(os.environ[PROFILE]).name) == (reach, profile)


def test_a_mistyped_range_does_not_open_the_stack(monkeypatch):
    monkeypatch.setattr(os, "environ", {"RAILSENSE_DISCOVERY_RANGE": "localhost"})
    with pytest.raises(InputError, match="did you mean LOCALHOST"):
        confine()


def test_only_a_dead_nodes_shared_memory_is_freed(tmp_path):
    dead, living, new = (f"fastrtps_{digit * 16}" for digit in "a1f")
    for name in (dead, living, new, "fastrtps_port7411"):
        (tmp_path / name).touch()
        (tmp_path / f"{name}_el").touch()
        if name != new:
            os.utime(tmp_path / f"{name}_el", (0, 0))
    with (tmp_path / f"{living}_el").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        free_orphaned_memory(tmp_path)
    assert {path.name.removesuffix("_el") for path in tmp_path.iterdir()} == {living, new, "fastrtps_port7411"}


def test_a_launch_with_a_bad_config_is_ended_by_its_guard(start, tmp_path):
    (tmp_path / "c.yaml").write_text("vehicle: {wheel_radus_m: 0.5}")
    process = start("config_guard", RAILSENSE_CONFIG=str(tmp_path / "c.yaml"))
    assert "did you mean wheel_radius_m" in process.communicate(timeout=60)[1]
    assert process.returncode == 2


def test_a_short_soak(start):
    process = start("railsense-soak", "--minutes", 1, "--json")
    out, errors = process.communicate(timeout=400)
    verdict = json.loads(out or "{}")
    assert (process.returncode, verdict.get("failures")) == (0, []), errors
    assert verdict["valid"] > 1000 and verdict["events saved"] >= 1
