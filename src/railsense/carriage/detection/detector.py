"""Runs the component detector over a picture of any length, in tiles."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from scipy.special import expit

from railsense.carriage.detection.tiles import CELL_PX, KEY, DetectorCard, normalised, shrunk
from railsense.carriage.landmarks import LEVELS, LOAD_WEIGHT, MAX_POINTS, Landmarks
from railsense.core.config.carriage import CarriageConfig
from railsense.core.errors import InputError
from railsense.core.files import package_path
from railsense.inference.model_file import ModelFile
from railsense.inference.runner import open_runner

SHIPPED = package_path("carriage", "detector.onnx")
MARGIN_PX = 80  # of a tile, where the network lacks context and the next tile takes over
MIN_CONFIDENCE, SURE = 0.25, 0.6
MAX_HEIGHTS = 100  # the longest wagon picture

Maps = dict[str, NDArray[np.float32]]


class Boxes(NamedTuple):
    corners: NDArray[np.float64]  # left, top, right, bottom
    classes: NDArray[np.intp]
    confidences: NDArray[np.float64]


class Detector:
    def __init__(self, config: CarriageConfig, path: Path = SHIPPED, remembered_tiles: int = 0) -> None:
        """`remembered_tiles` is for a train that is still arriving, and is looked at again and again."""
        self.model = ModelFile(path, config.threads)
        try:
            self.card = card = DetectorCard.model_validate_json(self.model.metadata.get(KEY, ""))
        except ValidationError:
            raise InputError(f"{path}: not a component detector of this version; see `carriage train`") from None
        shape = (1, 5 * len(card.classes), card.height_px // CELL_PX, card.tile_px // CELL_PX)
        if self.model.inputs != {"tile": (1, 1, card.height_px, card.tile_px)} or "boxes" not in self.model.outputs:
            raise InputError(f"{path}: the network does not take tiles and give boxes {shape}, as its card says")
        runner = open_runner(self.model, config.backend, Path(config.engine_cache).expanduser())
        self.backend = runner.description

        @lru_cache(maxsize=remembered_tiles)
        def run(tile: bytes, kind: np.dtype) -> Maps:
            return runner.run(normalised(np.frombuffer(tile, kind).reshape(card.height_px, -1))[None, None])

        self._run = run

    def maps(self, small: NDArray) -> Maps:
        """The network's outputs, channels x rows x columns, for a grey picture of its own height."""
        tile_px, width_px, margin = self.card.tile_px, small.shape[1], MARGIN_PX // CELL_PX
        starts = range(0, max(1, width_px - 2 * MARGIN_PX), tile_px - 2 * MARGIN_PX)
        parts: dict[str, list[NDArray]] = {}
        for start in starts:
            tile = small[:, start : start + tile_px]
            tile = np.pad(tile, ((0, 0), (0, tile_px - tile.shape[1])), mode="edge")
            kept = slice(margin if start else 0, None if start == starts[-1] else -margin)
            for name, output in self._run(tile.tobytes(), tile.dtype).items():
                parts.setdefault(name, []).append(output[0, ..., kept])
        return {name: np.concatenate(row, -1)[..., : -(-width_px // CELL_PX)] for name, row in parts.items()}

    def detect(self, pixels: NDArray) -> Boxes:
        return self._see(pixels)[0]

    def landmarks(self, pixels: NDArray) -> Landmarks:
        boxes, maps = self._see(pixels)
        # A doubtful detection comes and goes between scans, so it counts for little.
        weights = np.interp(boxes.confidences, (MIN_CONFIDENCE, SURE), (0.1, 1.0))
        found = Landmarks.from_boxes(boxes.corners, weights, pixels.shape[1], pixels.shape[0])
        return found._replace(look=_pack_look(maps["look"])) if "look" in maps else found

    def _see(self, pixels: NDArray) -> tuple[Boxes, Maps]:
        if pixels.shape[1] > MAX_HEIGHTS * pixels.shape[0]:
            raise InputError(f"more than {MAX_HEIGHTS} times as long as high; split a train with `carriage scan`")
        small = shrunk(pixels, self.card.height_px)
        maps = self.maps(small)
        boxes = decode_boxes(maps["boxes"])
        scale = np.tile(np.divide(pixels.shape[1::-1], small.shape[::-1]), 2)
        return boxes._replace(corners=boxes.corners * scale), maps


def _pack_look(maps: NDArray[np.float32]) -> NDArray[np.int8]:
    """From the network's map to columns x rows x (features, then 127 times how surely the cell shows the vehicle)."""
    features, structure = maps[:-1], expit(maps[-1])
    # What a row has all along it, such as the background or a flat side, says nothing about any column.
    weights = structure + LOAD_WEIGHT
    features = features - (features * weights).sum(-1, keepdims=True) / weights.sum(-1, keepdims=True)
    packed = np.concatenate([features * LEVELS, structure[None] * 127])
    return np.ascontiguousarray(np.rint(packed).clip(-127, 127).astype(np.int8).T)


def decode_boxes(maps: NDArray[np.float32]) -> Boxes:
    by_class = maps.reshape(-1, 5, *maps.shape[1:])
    heat = expit(by_class[:, 0])
    highest = np.stack([cv2.dilate(plane, np.ones((3, 3), np.uint8)) for plane in heat])
    classes, rows, columns = np.nonzero((heat >= highest) & (heat >= MIN_CONFIDENCE))
    order = np.argsort(-heat[classes, rows, columns], kind="stable")[: 4 * MAX_POINTS]
    classes, rows, columns = classes[order], rows[order], columns[order]
    values, confidences = by_class[classes, 1:, rows, columns].astype(float), heat[classes, rows, columns].astype(float)
    centres, sizes = np.column_stack([columns, rows]) + 0.5 + values[:, :2], np.exp(values[:, 2:].clip(-5, 6))
    # Across classes too: a part that might be brake gear or a fitting is one part.
    rectangles = np.hstack([centres - sizes / 2, sizes]).tolist()
    kept = np.array(cv2.dnn.NMSBoxes(rectangles, confidences.tolist(), 0.0, 0.5), int).reshape(-1)
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2]) * CELL_PX
    return Boxes(corners[kept], classes[kept], confidences[kept])
