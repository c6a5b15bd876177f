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
from rclpy.executors import SingleThreadedExecutor  # noqa: E402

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
            node.create_subscription(kind, topic, self.heard[topic].append, 1000)

    def spin(self, seconds):
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0:
            self._executor.spin_once(left_s)

    def until(self, condition, seconds=90):
        end_s = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < end_s, {topic: len(heard) for topic, heard in self.heard.items()}
            self.spin(0.05)

    def call(self, kind, name, request):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        future = client.call_async(request)
        self.until(future.done)
        return future.result()

    def diagnostics(self):
        return {status.name: status for message in self.heard["/diagnostics"] for status in message.status}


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


def assert_onboard_is_up(watcher, vehicle):
    names = {f"{watcher.node.get_namespace()}/{name}" for name in ONBOARD}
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
