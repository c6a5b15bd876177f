"""Saves the seconds around each slip, slide and alarm."""

import gc
import threading
from pathlib import Path
from queue import Full, Queue

from railsense.core.errors import InputError
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.operation.clip_store import ClipStore
from railsense.operation.clips import Clip, Clipper, Entry
from railsense_ros.base import RailsenseNode

FRAMES = (topics.IMAGE, topics.COMPRESSED)
UNRELATED = (topics.READINGS, topics.SEGMENT, topics.STRIP, topics.RECOGNITION)
MAX_WAITING_CLIPS = 2


class EventRecorderNode(RailsenseNode):
    """Writes from a thread of its own: a disk that stalls must not hold up the other nodes of the process."""

    def __init__(self) -> None:
        super().__init__("event_recorder", ["events"])
        config = self.config.events
        folder = Path(config.folder) if config.folder else self.state_folder() / "events" / self.vehicle_key()
        self._store = ClipStore(folder, config, self.get_namespace())
        self._clipper = Clipper(config)
        self._waiting: Queue[Clip | None] = Queue(MAX_WAITING_CLIPS)
        self._unsaved, self._failure = 0, ""
        self._writing = threading.Thread(target=self._write, daemon=True)
        self._writing.start()
        for topic in (*topics.INPUTS, *topics.RESULTS):
            if topic not in UNRELATED and (config.frames or topic not in FRAMES):
                self.listen(topic, self._take)
        self.every(0.1, lambda: self._hand_over(self.log_time_ns()))

    def status(self) -> dict[str, str]:
        facts = {"folder": str(self._store.folder), "saved": str(self._store.saved), "not saved": str(self._unsaved)}
        if self._store.saved:
            facts["used (MB)"] = f"{self._store.used_bytes / 1e6:.1f}"
        return facts | {"error": self._failure}

    def close(self) -> None:
        self._hand_over(2**63)
        self._waiting.put(None)
        self._writing.join()

    def _take(self, topic: Topic, data: bytes) -> None:
        now_ns = self.log_time_ns()
        self._clipper.add(Entry(topic, now_ns, data))
        if topic == topics.EVENT and (event := self.decoded(topic, data)):
            self._clipper.mark(event.kind, now_ns)

    def _hand_over(self, now_ns: int) -> None:
        if clip := self._clipper.due(now_ns):
            try:
                self._waiting.put_nowait(clip)
            except Full:
                self._fail("the disk is too slow")

    def _write(self) -> None:
        while clip := self._waiting.get():
            try:
                self.get_logger().info(f"saved {self._store.save(clip)}")
                self._failure = ""
            except (OSError, InputError) as error:
                self._fail(getattr(error, "strerror", None) or str(error))
            del clip  # or it would stay in memory until the next event
            gc.collect(1)  # a bag's writer leaves cycles, which a quiet process would be slow to find

    def _fail(self, cause: str) -> None:
        self._unsaved, self._failure = self._unsaved + 1, f"an event was not saved in {self._store.folder}: {cause}"
        self.get_logger().error(self._failure)
