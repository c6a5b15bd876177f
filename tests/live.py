"""Real rclpy over DDS on loopback: what the subprocess tests and the launch_testing tests share."""

import os
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import pytest

rclpy = pytest.importorskip("rclpy", reason="run `source activate.sh` first")
messages = pytest.importorskip("railsense_msgs.msg", reason="run `source activate.sh` first")

from diagnostic_msgs.msg import DiagnosticArray  # noqa: E402
from geometry_msgs.msg import TwistStamped  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.qos import qos_profile_sensor_data  # noqa: E402
from sensor_msgs.msg import Image, JointState  # noqa: E402

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(60 + os.getpid() % 40)

ROOT = Path(__file__).resolve().parents[1]
ONBOARD = {"camera_ingest", "surface_classifier", "wheelset_observer", "adhesion_fusion"}
TOPICS = {
    "surface/condition": messages.SurfaceCondition,
    "adhesion/estimate": messages.AdhesionEstimate,
    "/diagnostics": DiagnosticArray,
}


def stamp_ns(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


class Watcher:
    def __init__(self, node, executor):
        self.node, self._executor, self.heard = node, executor, defaultdict(list)
        for topic, kind in TOPICS.items():
            self.listen(topic, kind)

    def listen(self, topic, kind):
        self.node.create_subscription(kind, topic, self.heard[topic].append, 1000)
        return self.heard[topic]

    def spin(self, seconds):
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0:
            self._executor.spin_once(left_s)

    def until(self, condition, seconds=90):
        end_s = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < end_s, {name: each.message for name, each in self.diagnostics().items()}
            self.spin(0.05)

    def call(self, kind, name, request):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        future = client.call_async(request)
        self.until(future.done)
        return future.result()

    def diagnostics(self):
        return {status.name: status for message in self.heard["/diagnostics"] for status in message.status}

    def until_said(self, node, words, seconds=90):
        """Wait for the words in a node's diagnostics, and return that status."""
        name = f"{self.node.get_namespace()}/{node}"
        self.until(lambda: name in self.diagnostics() and words in self.diagnostics()[name].message, seconds)
        return self.diagnostics()[name]

    def facts(self, node):
        return {each.key: each.value for each in self.diagnostics()[f"{self.node.get_namespace()}/{node}"].values}


@contextmanager
def watch(namespace):
    context = rclpy.Context()
    context.init(args=[])
    node = rclpy.create_node("watcher", namespace=namespace, context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield Watcher(node, executor)
    finally:
        executor.shutdown()
        node.destroy_node()
        context.shutdown()


def assert_onboard_is_up(watcher, vehicle, nodes=ONBOARD):
    names = {f"{watcher.node.get_namespace()}/{name}" for name in nodes}
    watcher.until(lambda: names <= watcher.diagnostics().keys())
    assert {watcher.diagnostics()[name].hardware_id for name in names} == {vehicle}


def assert_demo_is_estimated(watcher):
    """The first seconds of the demo scenario: dry rail, and traction that builds up."""
    assert_onboard_is_up(watcher, "HXD1")
    estimates, surfaces = watcher.heard["adhesion/estimate"], watcher.heard["surface/condition"]
    watcher.until(lambda: any(each.valid and each.mu > 0.15 for each in estimates))
    best = max((each for each in estimates if each.valid), key=lambda each: each.mu)
    assert 0.12 < best.mu_max_low < best.mu_max < best.mu_max_high
    assert [axle.surface for axle in best.axles].count("dry") >= 3
    assert sum(each.label == "dry" for each in surfaces) > 0.9 * len(surfaces) > 10


def assert_ends_cleanly(process, how=None):
    if how:
        process.send_signal(how)
    errors = process.communicate(timeout=90)[1]
    assert (process.returncode, "Traceback" in errors) == (0, False), errors


class Drivers:
    """A vehicle's drivers: stock messages, best effort unless told."""

    def __init__(self, watcher, reliable=False):
        self._watcher = watcher
        self.camera, self._axles, self._speed = publishers = [
            watcher.node.create_publisher(kind, name, 10 if reliable else qos_profile_sensor_data)
            for kind, name in ((Image, "camera/image_raw"), (JointState, "axles"), (TwistStamped, "vehicle/twist"))
        ]
        assert_onboard_is_up(watcher, "HXD1")
        watcher.until(lambda: all(publisher.get_subscription_count() for publisher in publishers))
        watcher.spin(1)

    def drive(self, steps, wheel_rad_s, torque_nm):
        stamps = []
        for _ in range(steps):
            twist = TwistStamped()
            twist.header.stamp, twist.twist.linear.x = self._watcher.node.get_clock().now().to_msg(), 15.0
            self._speed.publish(twist)
            self._axles.publish(JointState(header=twist.header, velocity=[wheel_rad_s] * 4, effort=[torque_nm] * 4))
            stamps.append(stamp_ns(twist))
            self._watcher.spin(0.01)
        return stamps

    def show(self, image, publisher=None):
        """Send a frame, and wait for the answer that carries its stamp."""
        image.header.stamp = self._watcher.node.get_clock().now().to_msg()
        (publisher or self.camera).publish(image)
        heard = self._watcher.heard["surface/condition"]
        self._watcher.until(lambda: heard and stamp_ns(heard[-1]) == stamp_ns(image), 20)
        return heard[-1]


def assert_survey_answers(watcher):
    segments = watcher.listen("grease/segment", messages.GreaseSegment)
    watcher.until(lambda: len(segments) >= 5)
    assert all(each.start_m < each.end_m for each in segments)
    assert any(each.left_index >= 0 and each.right_index >= 0 for each in segments)


def assert_wayside_answers(watcher):
    wagons = watcher.listen("carriage/recognition", messages.CarriageRecognition)
    watcher.until(lambda: len(wagons) >= 2)
    assert wagons[1].position == wagons[0].position + 1
    assert {each.type for each in wagons} == {"unknown"}  # there is no library
