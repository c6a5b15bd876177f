"""Makes a line-scan camera of a video: from each frame, the slice that has newly crossed the middle."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from railsense.carriage.scanning.motion import Travel, measure_travel
from railsense.core.errors import InputError
from railsense.core.notice import Progress, Warn
from railsense.core.samples import NS, Pixels
from railsense.recordings.images.video import VideoReader

MAX_FRAMES = 200_000
MAX_SECONDS = MAX_FRAMES // 25
LEVEL = 0.004  # a smaller slope is not worth blurring the picture for


class Mosaic:
    def __init__(self, path: Path, warn: Warn, done: Progress = lambda _: None) -> None:
        self._path = path
        self.travel: Travel = measure_travel(self._frames(warn, done))
        places = np.cumsum(self.travel.steps_px)
        self._way = 1 if places.max() > -places.min() else -1
        self._places = np.rint(self._way * places).astype(int)
        # Lines are in the order in which they passed, which mirrors a train that moves right or down.
        self.mirrored = (self._way > 0) != self.travel.vertical
        # Whether the train is moving past when the video starts, and when it ends.
        self.under_way = (bool(self.travel.steps_px[:3].any()), bool(self.travel.steps_px[-2:].any()))

    def _frames(self, warn: Warn, done: Progress) -> Iterator[Pixels]:
        count = 0
        with VideoReader(self._path) as video:
            try:
                for count, (offset_ns, frame) in enumerate(video, 1):
                    if count > MAX_FRAMES or (video.duration_s or 0) > MAX_SECONDS:
                        break
                    done(offset_ns / NS / (video.duration_s or math.inf))
                    yield frame
                else:
                    return
            except InputError as error:
                if count < 2:
                    raise
                warn(f"{error}; the train ends there")
                return
        raise InputError(f"{self._path}: longer than the limit of {MAX_FRAMES:,} frames or {MAX_SECONDS} s")

    def __iter__(self) -> Iterator[Pixels]:
        """Blocks of lines x pixels x BGR. What passes again after a roll-back is left out."""
        reached, shape = 0, None
        with VideoReader(self._path) as video:
            for (_, frame), place in zip(islice(video, len(self._places)), self._places, strict=True):
                shape = shape or frame.shape
                if place > reached and frame.shape == shape:
                    yield self._slice(frame.swapaxes(0, 1) if self.travel.vertical else frame, place - reached)
                    reached = place

    def _slice(self, frame: Pixels, count: int) -> Pixels:
        height, width = frame.shape[:2]
        turn = np.arctan(self.travel.slope) if abs(self.travel.slope) > LEVEL else 0.0
        along, across = -self._way * np.array([np.cos(turn), np.sin(turn)]), np.array([-np.sin(turn), np.cos(turn)])
        corner = np.array([width // 2, height // 2]) - count // 2 * along - height // 2 * across
        matrix, flags = np.column_stack([across, along, corner]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        lines = cv2.warpAffine(frame, matrix, (height, int(count)), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(lines, np.uint8)
