"""Records every topic of ours, as it came."""

import time
from pathlib import Path

from railsense.messages.topics import ALL, Topic
from railsense.recordings.bags import BagWriter
from railsense_ros.base import RailsenseNode


class RecorderNode(RailsenseNode):
    def __init__(self, path: Path) -> None:
        super().__init__("recorder")
        self._bag = BagWriter(path, self.get_namespace())
        # Log times order a replay, so they must not follow the system clock when it is set.
        self._epoch_ns = time.time_ns() - time.monotonic_ns()
        for topic in ALL:
            self.listen(topic, self._write)

    def close(self) -> None:
        self._bag.close()

    def _write(self, topic: Topic, data: bytes) -> None:
        self._bag.write(topic, self._epoch_ns + time.monotonic_ns(), data)
