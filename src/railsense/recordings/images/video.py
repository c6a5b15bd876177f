"""Video files and V4L2 cameras."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import av
import numpy as np

from railsense.core.errors import InputError
from railsense.core.samples import NS, Pixels
from railsense.recordings.images.pictures import MAX_PIXELS

SUFFIXES = frozenset({".avi", ".h264", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".ts", ".webm"})
# FFmpeg would otherwise follow a playlist to other files or to the network, whatever the file is called.
_LOCAL_ONLY = {"protocol_whitelist": "file", "format_whitelist": "avi,h264,matroska,mjpeg,mov,mpeg,mpegts"}
# Before release 19, which dropped the option, PyAV refuses a file whose title is not UTF-8.
_ANY_TITLE: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


def is_video(path: Path) -> bool:
    return Path(path).suffix.lower() in SUFFIXES


class VideoReader:
    """Yields `(offset_ns, bgr)`: the time since the first frame, and the picture turned upright.

    Damage that comes after some frames raises InputError once those have been yielded.
    """

    def __init__(self, source: str | Path) -> None:
        self._path = path = Path(source)
        if not (path.is_file() or path.is_char_device()):
            raise InputError(f"{source}: no such video file or device")
        try:
            if path.is_char_device():
                self._container = av.open(str(path.absolute()), format="v4l2")
            else:
                self._container = av.open(str(path.absolute()), options=_LOCAL_ONLY, **_ANY_TITLE)
        except av.FFmpegError as error:
            raise InputError(f"{source}: cannot be opened as video ({error.strerror})") from error
        streams = [stream for stream in self._container.streams.video if stream.codec_context is not None]
        if not streams or streams[0].codec_context.width * streams[0].codec_context.height > MAX_PIXELS:
            self.close()
            cause = f"frames larger than {MAX_PIXELS // 10**6} megapixels" if streams else "holds no video"
            raise InputError(f"{source}: {cause}")
        self._stream = streams[0]
        self._stream.codec_context.thread_count = 1
        duration = self._container.duration
        self.duration_s: float | None = duration / av.time_base if duration and path.is_file() else None
        self.first_ns: int | None = None  # the first frame's own stamp; a camera's is on the monotonic clock

    def __iter__(self) -> Iterator[tuple[int, Pixels]]:
        period_ns = round(NS / (self._stream.guessed_rate or 25))
        offset_ns, count = -period_ns, 0
        try:
            for frame in self._container.decode(self._stream):
                offset_ns += period_ns  # a bare H.264 stream has no stamps
                if frame.pts is not None and frame.time_base:
                    stamp_ns = round(frame.pts * frame.time_base * NS)
                    self.first_ns = stamp_ns - offset_ns if self.first_ns is None else self.first_ns
                    offset_ns = stamp_ns - self.first_ns
                upright = np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90))
                yield offset_ns, np.ascontiguousarray(upright, np.uint8)
                count += 1
        except av.FFmpegError as error:
            raise InputError(f"{self._path}: unreadable after {count} frames ({error.strerror})") from error
        if not count:
            raise InputError(f"{self._path}: holds no frames")

    def close(self) -> None:
        self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
