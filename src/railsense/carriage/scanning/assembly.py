"""From a recorded pass, be it a video, a folder of strips or one long picture, to a picture of each vehicle."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.carriage.detection.detector import Detector
from railsense.carriage.scanning.couplings import both_ways, find_vehicles, uprightness
from railsense.carriage.scanning.lines import MIN_LINE_PX, Reducer, lines_are_rows
from railsense.carriage.scanning.mosaic import Mosaic
from railsense.carriage.scanning.stops import steady
from railsense.core.config.carriage import CarriageConfig
from railsense.core.errors import InputError
from railsense.core.notice import Progress, Warn
from railsense.recordings.images.pictures import is_picture, picture_files
from railsense.recordings.images.scans import MAX_TRAIN_PIXELS, read_scan

MAX_PASS_HEIGHTS = 5000  # 10 km, for a camera that sees 2 m
SHADOW = 0.5  # picture heights
BLOCK = 1024  # lines
SAMPLED_STRIPS = 4  # that tell which way the lines lie
READ, SPLIT = 0.6, 0.9  # the shares of the work that are done after these steps


class Vehicle(NamedTuple):
    pixels: NDArray
    cut_off: bool  # the recording starts or ends in it


class _Spool:
    """A whole train does not fit in memory: its lines go to a file, and only a small `picture` of them stays."""

    def __init__(self, blocks: Iterable[NDArray], file: IO[bytes], height_px: int, path: Path) -> None:
        reducer, columns, count = None, [], 0
        for block in blocks:
            reducer = reducer or Reducer(block.shape[1], height_px)
            count += len(block)
            if reducer.line_px < MIN_LINE_PX or count > MAX_PASS_HEIGHTS * reducer.line_px:
                raise InputError(
                    f"{path}: needs lines of {MIN_LINE_PX} px, and at most {MAX_PASS_HEIGHTS} times as many"
                )
            file.write(np.ascontiguousarray(block).data)
            columns.append(reducer.add(block))
        if reducer is None or count < MIN_LINE_PX:
            raise InputError(f"{path}: no train passes in it")
        file.flush()
        self.reducer, self.picture = reducer, np.hstack(columns)
        self._file, self._kind, self._shape = file, block.dtype, (count, *block.shape[1:])

    def pixels(self, columns: NDArray, backwards: bool) -> NDArray:
        """Those columns of the small picture, at full size."""
        each = self.reducer.lines_per_column
        lines = (columns[:, None] * each + np.arange(each)).ravel()
        stored = np.memmap(
            self._file, self._kind, "r", shape=self._shape
        )  # anew, or what was read would stay in memory
        return stored[lines[::-1] if backwards else lines].swapaxes(0, 1)


def scan_pass(path: Path, config: CarriageConfig, warn: Warn, done: Progress = lambda _: None) -> Iterator[Vehicle]:
    """In the order in which they passed, upright. A video's are as the camera saw them; others have the front left."""
    detector, mosaic = Detector(config), None
    blocks: Iterable[NDArray]
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file() and not is_picture(path):
        blocks = mosaic = Mosaic(path, warn, lambda share: done(READ * share))
        sideways, under_way = mosaic.travel.vertical, mosaic.under_way
    else:
        (sideways, blocks), under_way = _strips(path, config, warn, lambda share: done(READ * share)), (True, True)
    with tempfile.TemporaryFile() as file:
        spool = _Spool(blocks, file, detector.card.height_px, path)
        picture, reducer = spool.picture, spool.reducer
        if mosaic:  # it has only what moved, so no more than a shadow or a headlamp's light at each end is not train
            kept, ends = np.arange(picture.shape[1]), np.logical_not(under_way) * SHADOW * reducer.columns_per_height
            surely, maybe = (kept >= ends[0]) & (kept < len(kept) - ends[1]), kept >= 0
        else:
            kept, surely, maybe, *_ = steady(picture, reducer.columns_per_height)
        small = reducer.in_proportion(picture[:, kept])
        flip = config.sky == "last" or (config.sky == "auto" and sideways and uprightness(detector, small) < 0)
        spans = find_vehicles(both_ways(detector, small[::-1] if flip else small), surely, maybe)
        if not spans:
            raise InputError(f"{path}: no train passes in it")
        for number, (start, end) in enumerate(spans):
            done(SPLIT + (1 - SPLIT) * number / len(spans))
            columns = kept[round(start / reducer.scale) : round(end / reducer.scale)]
            pixels = spool.pixels(columns, backwards=bool(mosaic and mosaic.mirrored != flip))
            cut_off = (start <= 0 and under_way[0]) or (end >= small.shape[1] and under_way[1])
            yield Vehicle(np.ascontiguousarray(pixels[::-1] if flip else pixels), cut_off)


def _strips(path: Path, config: CarriageConfig, warn: Warn, done: Progress) -> tuple[bool, Iterator[NDArray]]:
    """Whether the lines are rows, and blocks of lines x pixels."""
    strips = _readable(path, warn, done) if path.is_dir() else iter([(path, _read(path))])
    first: list[tuple[Path, NDArray]] = []
    for strip in strips:
        first.append(strip)
        if len(first) == SAMPLED_STRIPS or sum(pixels.size for _, pixels in first) > MAX_TRAIN_PIXELS // 10:
            break
    if not first:
        raise InputError(f"{path}: holds no readable pictures")
    height, width = first[0][1].shape[:2]
    guess = height > width if len(first) == 1 else lines_are_rows([pixels for _, pixels in first])
    rows = guess if config.lines == "auto" else config.lines == "rows"

    def blocks() -> Iterator[NDArray]:
        layout = None
        for name, pixels in chain(first, strips):
            lines = pixels if rows else pixels.swapaxes(0, 1)
            layout = layout or (lines.shape[1:], lines.dtype)
            if (lines.shape[1:], lines.dtype) != layout:
                warn(f"{name}: its lines differ in length or depth from the first strip's; left out")
                continue
            yield from (lines[start : start + BLOCK] for start in range(0, len(lines), BLOCK))

    return rows, blocks()


def _read(path: Path) -> NDArray:
    return read_scan(path, MAX_TRAIN_PIXELS)[0]


def _readable(folder: Path, warn: Warn, done: Progress) -> Iterator[tuple[Path, NDArray]]:
    paths = picture_files(folder)
    for number, path in enumerate(paths):
        done(number / len(paths))
        try:
            yield path, _read(path)
        except InputError as error:
            warn(f"{error}; left out")
