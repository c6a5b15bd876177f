"""The fusion node, which never publishes a late estimate as valid."""

from collections.abc import Iterable
from typing import Any

from railsense.core.samples import AdhesionEstimate
from railsense.messages.topics import WHEELSET, Topic
from railsense.operation.lateness import Lateness
from railsense.pipeline.stages import FUSION
from railsense_ros.stage_node import StageNode


class FusionNode(StageNode):
    def __init__(self) -> None:
        super().__init__(FUSION)
        self._lateness = Lateness(self.config.adhesion.max_delay_s or float("inf"))

    def feed(self, topic: Topic, sample: Any) -> None:
        if topic == WHEELSET:
            self._lateness.taken(sample, self.steady_ns(), self.now_ns())
        super().feed(topic, sample)

    def send(self, samples: Iterable[Any]) -> None:
        super().send(
            self._lateness.checked(each, self.steady_ns()) if type(each) is AdhesionEstimate else each
            for each in samples
        )

    def status(self) -> dict[str, str]:
        return super().status() | self._lateness.status(self.steady_ns())
