"""Notices a driver that repeats its last picture."""

import zlib

from railsense.core.samples import CompressedFrame, Frame

_FROZEN_NS = 300_000_000
_LIVE_FRAMES = 10  # in a row, each unlike the last
_CHECKED_BYTES = 1000  # spread over the frame, so each is a cache miss


class FreezeWatch:
    """Only a camera that has shown changes can be known to be stuck: a still that is published repeatedly is not."""

    def __init__(self) -> None:
        self._checksum = self._changed_ns = self._changes = self._repeats = 0

    def is_frozen(self, frame: Frame | CompressedFrame) -> bool:
        checksum = zlib.crc32(frame.data[:: frame.data.size // _CHECKED_BYTES | 1].tobytes())
        if checksum != self._checksum:
            was_live = self._changes >= _LIVE_FRAMES
            self._changes = self._changes + 1 if was_live or not self._repeats else 0
            self._checksum, self._changed_ns, self._repeats = checksum, frame.stamp_ns, 0
            return False
        self._repeats += 1
        return self._changes >= _LIVE_FRAMES and abs(frame.stamp_ns - self._changed_ns) > _FROZEN_NS
