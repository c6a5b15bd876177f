"""What the detector's network sees, in training and in use."""

from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

CELL_PX = 8  # of the network's output maps
KEY = "railsense.carriage"  # of the card, in the ONNX file's metadata


class DetectorCard(BaseModel):
    format: Literal[1] = 1
    classes: list[str] = Field(min_length=1)
    height_px: int = Field(ge=32, le=2048, multiple_of=32)
    tile_px: int = Field(ge=256, le=4096, multiple_of=32)
    provenance: str = ""


def shrunk(pixels: NDArray, height_px: int, width_px: int = 0) -> NDArray:
    """Grey, at the network's height, and by default in proportion."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels
    width_px = width_px or max(1, round(grey.shape[1] * height_px / grey.shape[0]))
    while grey.shape[0] >= 4 * height_px and grey.shape[1] >= 4 * width_px:  # halving is many times quicker
        even = grey[: grey.shape[0] // 2 * 2, : grey.shape[1] // 2 * 2]
        grey = cv2.resize(even, (even.shape[1] // 2, even.shape[0] // 2), interpolation=cv2.INTER_AREA)
    how = cv2.INTER_AREA if grey.shape[0] >= height_px else cv2.INTER_LINEAR
    return cv2.resize(grey, (width_px, height_px), interpolation=how)


def normalised(tile: NDArray) -> NDArray[np.float32]:
    """Contrast in place of brightness: running gear is in deep shadow, and a camera may use any part of 16 bits."""
    grey = tile.astype(np.float32)
    level = cv2.log(grey + np.float32(0.12 * grey.mean() + 1))
    level -= 0.7 * cv2.blur(level, (33, 33)) + 0.3 * level.mean()
    return np.asarray(level / np.float32(0.5 * level.std() + 0.12), np.float32)
