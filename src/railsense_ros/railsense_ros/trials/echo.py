"""The baseline of the live benchmark: a node that only receives a frame, and says that it has."""

from railsense.core.samples import UNKNOWN, SurfaceCondition
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense_ros import process
from railsense_ros.base import RailsenseNode


class EchoNode(RailsenseNode):
    def __init__(self) -> None:
        super().__init__("echo")
        self.offer([topics.SURFACE])
        self.listen(topics.IMAGE, self._answer)

    def _answer(self, topic: Topic, data: bytes) -> None:
        self.send([SurfaceCondition(self.decoded(topic, data).stamp_ns, "", UNKNOWN, 0.0)])


if __name__ == "__main__":
    process.NODES["echo"] = EchoNode
    process.spin(["echo"], [])
