"""A row of the table of stages, as a node."""

import time
from collections import Counter
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rosbags.serde import SerdeError

from railsense.core.samples import NS
from railsense.messages.codec import decode
from railsense.messages.topics import CALIBRATION, Topic
from railsense.pipeline.chain import TICK_NS
from railsense.pipeline.stages import Runner, StageSpec
from railsense_ros.base import RailsenseNode


class StageNode(RailsenseNode):
    def __init__(self, spec: StageSpec) -> None:
        super().__init__(spec.name, spec.sections)
        self._spec = spec
        self.runner = Runner(spec, self.config)
        self.received: Counter[Topic] = Counter()
        self._counted_s = time.monotonic()
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.offer(spec.outputs)
        for topic in self.inputs():
            self.listen(topic, self._receive)
        self.create_timer(TICK_NS / NS, lambda: self.send(self.runner.tick(self.now_ns())))
        self.create_timer(1.0, self._diagnose)

    def inputs(self) -> tuple[Topic, ...]:
        return self._spec.inputs

    def feed(self, topic: Topic, sample: Any) -> None:
        self.received[topic] += 1
        self.send(self.runner.feed(sample, self.now_ns()))

    def _receive(self, topic: Topic, data: bytes) -> None:
        try:
            sample = decode(topic, data)
        except (SerdeError, ValueError) as error:
            self.get_logger().warning(f"{topic.name}: dropped a malformed message: {error}", throttle_duration_sec=5)
            return
        self.feed(topic, sample)

    def _diagnose(self) -> None:
        elapsed_s, self._counted_s = time.monotonic() - self._counted_s, time.monotonic()
        rated = [topic for topic in self._spec.inputs if topic != CALIBRATION]
        facts = {f"{topic.name} (Hz)": f"{self.received[topic] / elapsed_s:.1f}" for topic in rated}
        facts |= self.runner.stage.status()
        needed = rated if self._spec.either else rated[-1:]
        if not any(self.received[topic] for topic in needed):
            facts["warning"] = f"nothing on {' or '.join(topic.name for topic in needed)}"
        self.received.clear()
        warning = facts.pop("warning", "")
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if warning else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=warning or "ok",
            hardware_id=self.config.vehicle.name,
            values=[KeyValue(key=key, value=value) for key, value in facts.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)
