"""The camera ingest node, which can also open a video file or a device itself."""

import threading
import time
from collections import deque
from pathlib import Path

from railsense.core.errors import InputError
from railsense.core.samples import NS, Frame
from railsense.messages.topics import IMAGE, Topic
from railsense.pipeline.stages import INGEST
from railsense.recordings.images.video import VideoReader
from railsense_ros.stage_node import StageNode

REOPEN_S = 1.0


class IngestNode(StageNode):
    def __init__(self) -> None:
        super().__init__(INGEST)
        self._closing = threading.Event()
        self._reading: threading.Thread | None = None
        if self.config.camera.source:
            self._frames: deque[Frame] = deque(maxlen=2)
            self._health = self.diagnostics.watch(IMAGE, "counted")
            self._trouble = ""
            self.every(0.005, self._take)
            # A bad file is refused at once. A camera may still be plugged in.
            source = self.config.camera.source
            self._is_file = Path(source).is_file()
            reader = VideoReader(source) if self._is_file or not source.startswith("/dev/") else None
            # Reading a device blocks, which would stall every node in the process.
            self._reading = threading.Thread(target=self._read, args=(reader,), daemon=True)
            self._reading.start()

    def inputs(self) -> tuple[Topic, ...]:
        return () if self.config.camera.source else super().inputs()

    def close(self) -> None:
        self._closing.set()
        if self._reading:
            self._reading.join(1.0)

    def status(self) -> dict[str, str]:
        facts = super().status()
        if self._reading and self._health.is_silent(time.monotonic()):
            return facts | {"error": self._trouble or f"no frames from {self.config.camera.source}"}
        return facts

    def _read(self, reader: VideoReader | None) -> None:
        """A file is played once. A device is opened again and again, since it may have been unplugged."""
        source = self.config.camera.source
        while not self._closing.is_set():
            try:
                with reader or VideoReader(source) as opened:
                    self._trouble = ""
                    self._play(opened)
                self._trouble = f"{source} has ended"
            except (InputError, OSError) as error:
                self._trouble = str(error)
            self.get_logger().warning(self._trouble, throttle_duration_sec=60)
            if self._is_file:
                return
            reader = None
            self._closing.wait(REOPEN_S)

    def _play(self, reader: VideoReader) -> None:
        """A file plays at its own rate. A camera's frame is stamped with when it was taken, however long it queued."""
        opened_ns, is_file = time.monotonic_ns(), self._is_file
        for offset_ns, pixels in reader:
            taken_ns = offset_ns + (opened_ns if is_file else reader.first_ns or opened_ns)
            if self._closing.wait(is_file * max(taken_ns - time.monotonic_ns(), 0) / NS):
                return
            age_ns = 0 if is_file else time.monotonic_ns() - taken_ns
            if len(self._frames) == self._frames.maxlen:
                self._health.drop("overload")
            self._frames.append(Frame.from_bgr(self.now_ns() - age_ns, pixels))

    def _take(self) -> None:
        if self._frames:
            self._health.heard(time.monotonic())
            self.feed(IMAGE, self._frames.popleft())
