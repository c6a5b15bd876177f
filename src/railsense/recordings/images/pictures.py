"""Still pictures, from files or from bytes."""

import warnings
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from railsense.core.errors import InputError
from railsense.core.names import natural
from railsense.core.samples import Pixels

MAX_PIXELS = 120_000_000
SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})
# Pillow knows many more, and opens some of them by running another program.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def picture_files(folder: Path, wanted: Callable[[Path], bool] = is_picture) -> list[Path]:
    """The pictures, or other wanted files, in a folder and below it, in natural order, but for hidden ones."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    files = (
        path
        for path in folder.rglob("*")
        if wanted(path) and path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    )
    return sorted(files, key=lambda path: (natural(path).split("/"), path))


def read_picture(path: Path) -> Pixels:
    """The picture as 8-bit BGR, turned as its EXIF tag says."""
    try:
        return decode_picture(Path(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def write_png(path: Path, pixels: Pixels) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())


def decode_picture(source: Path | BytesIO) -> Pixels:
    """As `read_picture`, but an error gives only the cause. The content decides the format."""
    try:
        # Pillow warns of odd metadata, and of sizes that MAX_PIXELS allows.
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(picture, in_place=True)
            return _to_bgr(picture)
    except Image.DecompressionBombError as error:
        raise InputError(f"larger than {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise InputError(f"not a picture in a known format ({', '.join(FORMATS)})") from error
    except (OSError, SyntaxError, ValueError, TypeError, EOFError) as error:
        raise InputError(getattr(error, "strerror", None) or f"damaged picture ({error})") from error


def _to_bgr(picture: Image.Image) -> Pixels:
    if picture.mode == "F":
        raise InputError("floating-point pixels have no fixed white; save the picture with 8 or 16 bits")
    if picture.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit grey instead of scaling it.
        grey = (np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8)
        return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), np.uint8)
    rgb = picture if picture.mode == "RGB" else picture.convert("RGB")
    return np.asarray(cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR), np.uint8)
