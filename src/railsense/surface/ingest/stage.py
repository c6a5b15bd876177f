"""Camera frames in, rail-head patches out."""

import numpy as np

from railsense.core.config import Config
from railsense.core.config.camera import CameraConfig
from railsense.core.errors import InputError
from railsense.core.samples import CompressedFrame, Frame, Pixels, RailPatch
from railsense.core.stage import Stage
from railsense.recordings.encodings import FrameView, view_frame
from railsense.surface.ingest.geometry import Head
from railsense.surface.ingest.patch import enhance, rectify
from railsense.surface.ingest.search import find_head

_EMPTY = np.zeros((0, 0, 3), np.uint8)


def _patch(view: FrameView, config: CameraConfig) -> RailPatch:
    head = Head(np.array(config.region) * (view.width, view.height) - 0.5) if config.region else find_head(view)
    if head is None:
        return RailPatch(0, "", _EMPTY, "no rail")
    return RailPatch(0, "", enhance(rectify(view, head)), "", head.width_px)


def extract_patch(bgr: Pixels, config: CameraConfig) -> RailPatch:
    """The patch of one still picture."""
    return _patch(FrameView(bgr), config)


class CameraIngest(Stage):
    def __init__(self, config: Config) -> None:
        self._config = config.camera

    def push(self, sample: Frame | CompressedFrame) -> list[RailPatch]:
        try:
            patch = _patch(view_frame(sample), self._config)
        except InputError as error:
            patch = RailPatch(0, "", _EMPTY, f"bad frame: {error}")
        return [patch._replace(stamp_ns=sample.stamp_ns, frame_id=sample.frame_id)]
