"""The pixel layouts of sensor_msgs/Image, read in place: a window is cropped first and converted last."""

from io import BytesIO
from typing import NamedTuple

import cv2
import numpy as np

from railsense.core.errors import InputError
from railsense.core.samples import CompressedFrame, Frame, Pixels
from railsense.recordings.images.jpeg import decode_jpeg
from railsense.recordings.images.pictures import MAX_PIXELS, decode_picture


class _Layout(NamedTuple):
    channels: int
    to_bgr: int | None
    cell_px: int = 1  # a window starts and ends on multiples of this, to keep the colour pattern's phase
    depth_bytes: int = 1


_BY_DEPTH = {
    "mono": _Layout(1, cv2.COLOR_GRAY2BGR),
    "bgr": _Layout(3, None),
    "rgb": _Layout(3, cv2.COLOR_RGB2BGR),
    "bgra": _Layout(4, cv2.COLOR_BGRA2BGR),
    "rgba": _Layout(4, cv2.COLOR_RGBA2BGR),
    # ROS names a Bayer pattern from the first pixel, OpenCV from the second row's second.
    "bayer_rggb": _Layout(1, cv2.COLOR_BayerBG2BGR, 2),
    "bayer_bggr": _Layout(1, cv2.COLOR_BayerRG2BGR, 2),
    "bayer_gbrg": _Layout(1, cv2.COLOR_BayerGR2BGR, 2),
    "bayer_grbg": _Layout(1, cv2.COLOR_BayerGB2BGR, 2),
}
LAYOUTS = {
    **{f"{name}{8 * size}": layout._replace(depth_bytes=size) for name, layout in _BY_DEPTH.items() for size in (1, 2)},
    **dict.fromkeys(("uyvy", "yuv422"), _Layout(2, cv2.COLOR_YUV2BGR_UYVY, 2)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), _Layout(2, cv2.COLOR_YUV2BGR_YUY2, 2)),
    # What cv_bridge calls an OpenCV picture when the publisher names no encoding.
    "8uc1": _BY_DEPTH["mono"],
    "8uc3": _BY_DEPTH["bgr"],
    "8uc4": _BY_DEPTH["bgra"],
}


class FrameView:
    """A picture in its camera's own layout."""

    def __init__(self, pixels: Pixels, encoding: str = "bgr8") -> None:
        self._pixels = pixels
        self._layout = LAYOUTS[encoding]
        self.height, self.width = pixels.shape[:2]

    def window(self, left: int, top: int, right: int, bottom: int) -> Pixels:
        """`picture[top:bottom, left:right]` as BGR; for bgr8, a view of the message's own buffer."""
        _, to_bgr, cell_px, _ = self._layout
        # Demosaicing reads the neighbours, so take one cell more all round.
        rim = 0 if cell_px == 1 else cell_px
        x, y = max(left - left % cell_px - rim, 0), max(top - top % cell_px - rim, 0)
        raw = self._pixels[y : bottom + rim, x : right + right % cell_px + rim]
        bgr = raw if to_bgr is None else cv2.cvtColor(raw, to_bgr)
        return np.asarray(bgr[top - y : bottom - y, left - x : right - x], np.uint8)

    def whole(self) -> Pixels:
        return self.window(0, 0, self.width, self.height)


def view_frame(frame: Frame | CompressedFrame) -> FrameView:
    """Check a message against its own header. Raises InputError with the cause."""
    if isinstance(frame, CompressedFrame):
        jpeg = decode_jpeg(frame.data)
        return FrameView(decode_picture(BytesIO(frame.data.tobytes())) if jpeg is None else jpeg)
    encoding = frame.encoding.lower()
    if encoding not in LAYOUTS:
        raise InputError(f"unknown encoding {frame.encoding[:40]!r}")
    channels, _, cell_px, depth_bytes = LAYOUTS[encoding]
    height, width, step = int(frame.height), int(frame.width), int(frame.step)
    if min(height, width) < cell_px or height * width > MAX_PIXELS:
        raise InputError(f"size is {width}x{height}")
    pixel_bytes = channels * depth_bytes
    if step < width * pixel_bytes:
        raise InputError(f"step is {step} bytes, but a row of {width} {encoding} pixels takes {width * pixel_bytes}")
    needed = step * (height - 1) + width * pixel_bytes  # the last row's padding may be missing
    if frame.data.size < needed:
        raise InputError(f"buffer is {frame.data.size} bytes, but the header needs {needed}")
    if channels == 2:
        width -= width % 2  # the last pixel of an odd 4:2:2 row has only half of its colour
    high_byte = 0 if frame.is_bigendian else depth_bytes - 1
    data = np.ascontiguousarray(frame.data)
    pixels: Pixels = np.ndarray((height, width, channels), np.uint8, data, high_byte, (step, pixel_bytes, depth_bytes))
    return FrameView(pixels, encoding)
