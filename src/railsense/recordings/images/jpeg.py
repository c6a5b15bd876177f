"""JPEG frames: decoded by the quickest way, and in a replay ahead of time on a second core."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from railsense.core.samples import CompressedFrame, Pixels
from railsense.recordings.images.pictures import MAX_PIXELS

END_OF_IMAGE = b"\xff\xd9"
FRAMES_AHEAD, MESSAGES_AHEAD = 4, 500


class _Started(np.ndarray):
    """A frame's bytes, whose decoding has begun."""

    decoding: "Future[Pixels | None] | None" = None


def decode_jpeg(data: Pixels) -> Pixels | None:
    """As BGR, a third quicker than through Pillow. None for anything but a whole, plain JPEG within the size limit."""
    if isinstance(data, _Started) and (decoding := data.decoding):
        data.decoding = None  # a frame that is kept for the report must not keep its pixels
        return decoding.result()
    if data[-2:].tobytes() == END_OF_IMAGE:
        with suppress(OSError, SyntaxError, ValueError, cv2.error), JpegImageFile(BytesIO(data.tobytes())) as header:
            if header.width * header.height <= MAX_PIXELS and header.mode in ("RGB", "L"):
                pixels: Any = cv2.imdecode(data, cv2.IMREAD_COLOR)
                return pixels
    return None


def decoding_ahead(arrivals: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """The same samples in the same order, while the next few frames are being decoded."""
    waiting: deque[tuple[int, Any]] = deque()
    frames = 0
    # Two, so that one decodes while the other waits for the interpreter's lock.
    with ThreadPoolExecutor(2) as pool:
        for at_ns, sample in arrivals:
            if type(sample) is CompressedFrame:
                data = sample.data.view(_Started)
                data.decoding = pool.submit(decode_jpeg, sample.data)
                sample, frames = sample._replace(data=data), frames + 1
            waiting.append((at_ns, sample))
            while frames > FRAMES_AHEAD or len(waiting) > MESSAGES_AHEAD:
                frames -= type(waiting[0][1]) is CompressedFrame
                yield waiting.popleft()
        yield from waiting
