"""The camera ingest node, which can also open a video file or a device itself."""

import threading
import time
from collections import deque

from railsense.core.errors import InputError
from railsense.core.samples import NS, Frame
from railsense.messages.topics import IMAGE, Topic
from railsense.pipeline.stages import INGEST
from railsense.recordings.video import VideoReader
from railsense_ros.stage_node import StageNode


class IngestNode(StageNode):
    def __init__(self) -> None:
        super().__init__(INGEST)
        self._closing = threading.Event()
        self._reading: threading.Thread | None = None
        if self.config.camera.source:
            self._frames: deque[Frame] = deque(maxlen=2)
            self.create_timer(0.005, self._take)
            # Reading a device blocks, which would stall every node in the process.
            reader = VideoReader(self.config.camera.source)
            self._reading = threading.Thread(target=self._read, args=(reader,), daemon=True)
            self._reading.start()

    def inputs(self) -> tuple[Topic, ...]:
        return () if self.config.camera.source else super().inputs()

    def close(self) -> None:
        self._closing.set()
        if self._reading:
            self._reading.join(1.0)

    def _read(self, reader: VideoReader) -> None:
        start_s = time.monotonic()
        try:
            with reader:
                for offset_ns, pixels in reader:
                    due_in_s = start_s + offset_ns / NS - time.monotonic()  # a file plays at its own rate
                    if self._closing.wait(max(due_in_s, 0)):
                        return
                    self._frames.append(Frame.from_bgr(self.now_ns(), pixels))
            self.get_logger().info(f"{self.config.camera.source} has ended")
        except InputError as error:
            self.get_logger().error(str(error))

    def _take(self) -> None:
        if self._frames:
            self.feed(IMAGE, self._frames.popleft())
