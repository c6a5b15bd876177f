import pytest

rclpy = pytest.importorskip("rclpy")

from railsense.core.samples import NS, AxleSample, VehicleStatus  # noqa: E402
from railsense.messages import topics  # noqa: E402
from railsense.pipeline.stages import OBSERVER  # noqa: E402
from railsense_ros.base import RailsenseNode  # noqa: E402
from railsense_ros.dds import confine  # noqa: E402
from railsense_ros.stage_node import StageNode  # noqa: E402


def test_a_stage_that_fails_starts_again_with_the_brake_still_on():
    confine()
    rclpy.init(args=[])
    try:
        node, states = StageNode(OBSERVER), []
        node.send = states.extend
        node.feed(topics.STATUS, VehicleStatus(0, True, False))
        node.feed(topics.AXLES, AxleSample(NS, None, None))
        node.feed(topics.AXLES, AxleSample(2 * NS, [24.0], [30_000.0]))
        assert node.status()["restarts"] == "1"
        assert [state.friction_brake for state in states] == [True]
        node.destroy_node()
    finally:
        rclpy.shutdown()


def test_a_status_that_best_effort_loses_still_arrives_and_none_arrives_twice():
    confine()
    rclpy.init(args=[])
    try:
        node, heard = RailsenseNode("listener"), []
        node.listen(topics.STATUS, lambda _, data: heard.append(data))
        quick, reliable = (each.callback for each in node.subscriptions if each.topic_name.endswith("vehicle/status"))
        quick(b"off")
        reliable(b"off")
        reliable(b"on")
        assert heard == [b"off", b"on"]
        node.destroy_node()
    finally:
        rclpy.shutdown()
