"""Camera frames in, rail-head patches out."""

from collections import Counter

import numpy as np

from railsense.core.config import Config
from railsense.core.config.camera import CameraConfig
from railsense.core.errors import InputError
from railsense.core.samples import CompressedFrame, Frame, Pixels, RailPatch
from railsense.core.stage import Stage
from railsense.recordings.images.encodings import FrameView, view_frame
from railsense.surface.ingest.freeze import FreezeWatch
from railsense.surface.ingest.geometry import Head
from railsense.surface.ingest.locator import Locator, located_at
from railsense.surface.ingest.patch import enhance, rectify
from railsense.surface.ingest.quality import NARROW, rail_fault
from railsense.surface.ingest.search import find_strip

BAD_FRAME = "bad frame"
FROZEN = "camera frozen"


def _refusal(reason: str, head_width_px: float = 0.0) -> RailPatch:
    return RailPatch(0, "", np.zeros((0, 0, 3), np.uint8), reason, head_width_px)


class _Extractor:
    """The patches of one camera's pictures, in turn."""

    def __init__(self, config: CameraConfig) -> None:
        self._config = config
        self.size = (0, 0)
        self.locator = Locator()
        self.head: Head | None = None

    def patch(self, view: FrameView) -> RailPatch:
        self.head = None
        if (view.width, view.height) != self.size:
            self.size = (view.width, view.height)
            self.locator.forget()
        if min(self.size) < self._config.min_head_width_px:
            return _refusal(f"{NARROW}: the picture is {view.width}x{view.height}")
        region = self._config.region
        fixed = Head(np.array(region) * self.size - 0.5) if region else find_strip(view)
        located = located_at(view, fixed) if fixed else self.locator.locate(view)
        if isinstance(located, str):
            return _refusal(located)
        head, sections = located
        if head.width_px < self._config.min_head_width_px:
            return _refusal(f"{NARROW}: {head.width_px:.0f} px", head.width_px)
        if reason := rail_fault(sections, head.width_px):
            return _refusal(reason, head.width_px)
        self.head = head
        return RailPatch(0, "", enhance(rectify(view, head)), "", head.width_px)


def extract_patch(bgr: Pixels, config: CameraConfig) -> RailPatch:
    """The patch of one still picture."""
    return _Extractor(config).patch(FrameView(bgr))


class CameraIngest(Stage):
    """Answers every frame with one RailPatch, which is empty and has a reason where there is nothing to classify."""

    def __init__(self, config: Config) -> None:
        self._extractor = _Extractor(config.camera)
        self._outcomes: Counter[str] = Counter()
        self._last_bad_frame = ""
        self._freeze, self._frozen = FreezeWatch(), False

    @property
    def head(self) -> Head | None:
        """Where the last picture's patch was cut, if it gave one."""
        return self._extractor.head

    def push(self, sample: Frame | CompressedFrame) -> list[RailPatch]:
        try:
            self._frozen = self._freeze.is_frozen(sample)
            patch = _refusal(FROZEN) if self._frozen else self._extractor.patch(view_frame(sample))
        except InputError as error:
            self._last_bad_frame = str(error)
            patch = _refusal(f"{BAD_FRAME}: {error}")
        self._outcomes[patch.reason.partition(":")[0]] += 1
        return [patch._replace(stamp_ns=sample.stamp_ns, frame_id=sample.frame_id)]

    def status(self) -> dict[str, str]:
        facts = {"frames": str(self._outcomes.total()), "searches": str(self._extractor.locator.searches)}
        facts |= {f"refused, {reason}": str(count) for reason, count in sorted(self._outcomes.items()) if reason}
        if self._frozen:
            facts["warning"] = f"{FROZEN}: its driver repeats one picture"
        if self.head:
            shares = (self.head.corners.astype(float) + 0.5) / self._extractor.size
            facts["region"] = str(shares.clip(0, 1).round(4).tolist())
        return facts | ({"last bad frame": self._last_bad_frame} if self._last_bad_frame else {})
