"""A node's status on /diagnostics."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from railsense.messages.topics import DIAGNOSTICS, Topic
from railsense.operation.health import ERROR, WARN, InputHealth, Need, Problem, verdict

PERIOD_S = 0.5


class Diagnostics:
    def __init__(self, node: Node, vehicle: str, status: Callable[[], dict[str, str]]) -> None:
        """`status` gives the node's own facts. One named `warning` or `error` raises the level."""
        self._node, self._vehicle, self._status = node, vehicle, status
        self._publisher = node.create_publisher(DiagnosticArray, DIAGNOSTICS.name, 10)
        self.inputs: dict[Topic, InputHealth] = {}
        self.alternatives: Sequence[Topic] = ()  # inputs of which one is enough

    def watch(self, topic: Topic, need: Need) -> InputHealth:
        self.inputs[topic] = InputHealth(topic, need, time.monotonic())
        return self.inputs[topic]

    def publish(self) -> None:
        now_s, own = time.monotonic(), dict(self._status())
        problems = [Problem(level, own.pop(key)) for key, level in (("error", ERROR), ("warning", WARN)) if key in own]
        one_comes = any(not self.inputs[topic].is_silent(now_s) for topic in self.alternatives)
        facts: dict[str, str] = {}
        for topic, health in self.inputs.items():
            more, wrong = health.report(now_s, partial(self._published_as, topic))
            facts |= more
            if not (one_comes and topic in self.alternatives and health.is_silent(now_s)):
                problems += wrong
        level, text = verdict([problem for problem in problems if problem.text])
        status = DiagnosticStatus(
            level=bytes([level]),
            name=self._node.get_fully_qualified_name(),
            message=text,
            hardware_id=self._vehicle,
            values=[KeyValue(key=key, value=value) for key, value in (facts | own).items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def _published_as(self, topic: Topic) -> list[str]:
        return [each.topic_type for each in self._node.get_publishers_info_by_topic(topic.name)]
