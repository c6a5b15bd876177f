"""Records every topic of ours, as it came."""

import threading
from pathlib import Path
from queue import Empty, Queue

from railsense.messages.topics import ALL, DIAGNOSTICS, MARKERS, Topic
from railsense.recordings.bags import BagWriter
from railsense_ros.base import RailsenseNode

MAX_WAITING_FRAMES = 30
MAX_WAITING_MESSAGES = 50_000
IDLE_S = 0.5


class RecorderNode(RailsenseNode):
    """Writes from a thread of its own: a disk that stalls must not hold up the other nodes of the process."""

    def __init__(self, path: Path) -> None:
        super().__init__("recorder")
        self._path = path
        self._bag = BagWriter(path, self.get_namespace())
        self._waiting: Queue[tuple[Topic, int, bytes] | None] = Queue()
        self._room_for_frames = threading.Semaphore(MAX_WAITING_FRAMES)
        self._failure: OSError | None = None
        self._writing = threading.Thread(target=self._write)
        self._writing.start()
        for topic in (*ALL, MARKERS, DIAGNOSTICS):
            self.listen(topic, self._take)

    def status(self) -> dict[str, str]:
        stopped = f"recording has stopped: {self._failure.strerror}" if self._failure else ""
        return {"bag": str(self._path), "error": stopped}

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
            self._waiting.put((topic, self.log_time_ns(), data))
        else:
            self.diagnostics.inputs[topic].drop("overload")
            self.get_logger().warning(f"the disk is too slow: {topic.name} has gaps", throttle_duration_sec=5)

    def _next(self) -> tuple[Topic, int, bytes] | None:
        try:
            return self._waiting.get(timeout=IDLE_S)
        except Empty:
            self._bag.flush()
            return self._waiting.get()

    def _write(self) -> None:
        try:
            while entry := self._next():
                self._bag.write(*entry)
                if entry[0].delivery == "frames":
                    self._room_for_frames.release()
        except OSError as error:
            self._failure = error
            self.get_logger().error(f"{self._path}: recording has stopped: {error.strerror}")
