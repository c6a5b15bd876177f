"""Line-scan pictures, which are too large to turn into colour, and often use only the low bits of 16."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from railsense.core.errors import InputError
from railsense.core.samples import Frame
from railsense.recordings.images.encodings import view_frame
from railsense.recordings.images.pictures import FORMATS, MAX_PIXELS

MAX_TRAIN_PIXELS = 2_000_000_000


def read_scan(path: Path, max_pixels: int = MAX_PIXELS, least_height_px: int = 0) -> tuple[NDArray, int]:
    """Grey in 8 or 16 bits, or BGR, as stored; and the file's height in pixels.

    Given `least_height_px`, a JPEG is decoded grey and as small as that allows, which is several times quicker.
    """
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None  # ours is checked below
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as picture:
            width, height = picture.size
            if width * height > max_pixels:
                raise InputError(f"{path}: {width} x {height} is over the limit of {max_pixels // 10**6} megapixels")
            if least_height_px:
                picture.draft("L", (max(1, width * least_height_px // height), least_height_px))
            return _in_bands(picture), height
    except UnidentifiedImageError:
        raise InputError(f"{path}: not a picture in a known format ({', '.join(FORMATS)}), or cut off") from None
    except (OSError, SyntaxError, ValueError, TypeError, EOFError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or f'damaged or cut off ({error})'}") from None
    finally:
        Image.MAX_IMAGE_PIXELS = limit


def _in_bands(picture: Image.Image) -> NDArray:
    """Converted whole, a picture would be in memory three times over."""
    picture.load()
    width, height = picture.size
    first, rows = _pixels(picture.crop((0, 0, width, 1))), max(1, 2**20 // width)
    pixels = np.empty((height, *first.shape[1:]), first.dtype)
    for top in range(0, height, rows):
        pixels[top : top + rows] = _pixels(picture.crop((0, top, width, min(top + rows, height))))
    return pixels


def _pixels(picture: Image.Image) -> NDArray:
    if picture.mode == "F":
        raise ValueError("floating-point pixels; save it with 8 or 16 bits")
    if picture.mode == "L" or picture.mode.startswith("I"):
        return np.asarray(picture).astype(np.uint8 if picture.mode == "L" else np.uint16, copy=False)
    return cv2.cvtColor(np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB")), cv2.COLOR_RGB2BGR)


def strip_pixels(strip: Frame) -> NDArray:
    """A message's picture in grey, with all the bits that it has."""
    high = view_frame(strip).whole()
    if strip.encoding.lower() == "mono16":
        low = view_frame(strip._replace(is_bigendian=not strip.is_bigendian)).whole()
        return high[..., 0].astype(np.uint16) << 8 | low[..., 0]
    return cv2.cvtColor(np.ascontiguousarray(high), cv2.COLOR_BGR2GRAY)


def as_8_bits(pixels: NDArray) -> NDArray:
    return pixels if pixels.dtype == np.uint8 else cv2.convertScaleAbs(pixels, alpha=255 / max(1, int(pixels.max())))


def write_scan(path: Path, pixels: NDArray) -> None:
    done, content = cv2.imencode(path.suffix, pixels)
    if not done:
        raise InputError(f"{path}: a picture of {pixels.shape[1]} x {pixels.shape[0]} does not fit this format")
    path.write_bytes(content.data)
