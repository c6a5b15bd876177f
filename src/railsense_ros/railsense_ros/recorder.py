"""Records every topic of ours, as it came."""

import threading
import time
from pathlib import Path
from queue import Queue

from railsense.messages.topics import ALL, Topic
from railsense.recordings.bags import BagWriter
from railsense_ros.base import RailsenseNode

MAX_WAITING_FRAMES = 30
MAX_WAITING_MESSAGES = 50_000


class RecorderNode(RailsenseNode):
    """Writes from a thread of its own: a disk that stalls must not hold up the other nodes of the process."""

    def __init__(self, path: Path) -> None:
        super().__init__("recorder")
        self._path = path
        self._bag = BagWriter(path, self.get_namespace())
        # Log times order a replay, so they must not follow the system clock when it is set.
        self._epoch_ns = time.time_ns() - time.monotonic_ns()
        self._waiting: Queue[tuple[Topic, int, bytes] | None] = Queue()
        self._room_for_frames = threading.Semaphore(MAX_WAITING_FRAMES)
        self._failure: OSError | None = None
        self._writing = threading.Thread(target=self._write)
        self._writing.start()
        for topic in ALL:
            self.listen(topic, self._take)

    def close(self) -> None:
        self._waiting.put(None)
        self._writing.join()
        self._bag.close()
        if self._failure:
            raise self._failure

    def _take(self, topic: Topic, data: bytes) -> None:
        if self._failure:
            return
        is_frame = topic.delivery == "frames"
        if self._room_for_frames.acquire(blocking=False) if is_frame else self._waiting.qsize() < MAX_WAITING_MESSAGES:
            self._waiting.put((topic, self._epoch_ns + time.monotonic_ns(), data))
        else:
            self.get_logger().warning(f"the disk is too slow: {topic.name} has gaps", throttle_duration_sec=5)

    def _write(self) -> None:
        try:
            while entry := self._waiting.get():
                self._bag.write(*entry)
                if entry[0].delivery == "frames":
                    self._room_for_frames.release()
        except OSError as error:
            self._failure = error
            self.get_logger().error(f"{self._path}: recording has stopped: {error.strerror}")
