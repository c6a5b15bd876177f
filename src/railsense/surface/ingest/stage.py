"""Camera frames in, rail-head patches out."""

import zlib
from collections import Counter

import numpy as np

from railsense.core.config import Config
from railsense.core.config.camera import CameraConfig
from railsense.core.errors import InputError
from railsense.core.samples import CompressedFrame, Frame, Pixels, RailPatch
from railsense.core.stage import Stage
from railsense.recordings.images.encodings import FrameView, view_frame
from railsense.surface.ingest.geometry import Head
from railsense.surface.ingest.patch import LENGTH_WIDTHS, enhance, rectify
from railsense.surface.ingest.profile import thumbnail
from railsense.surface.ingest.quality import NARROW, rail_fault, scene_fault
from railsense.surface.ingest.search import SURE_ODDS, find_head, find_strip
from railsense.surface.ingest.tracking import Track, cross_sections

BAD_FRAME = "bad frame"
FROZEN = "camera frozen"
_FROZEN_NS = 300_000_000
_LIVE_FRAMES = 10  # in a row, each unlike the last
_CHECKED_BYTES = 4000
_FIRM_MATCH = 0.7  # a track that matches this well needs no search
_LOOSE_MATCH = 0.6  # one that matches this well is kept if the search finds nothing
_LEAST_MATCH = 0.3  # oil and leaves hide the edges: such a match will do while searches keep confirming the place
_RECHECK_FRAMES, _DOUBTFUL_RECHECK_FRAMES = 90, 5
_MAX_BACK_OFF_FRAMES = 30


def _refusal(reason: str, head_width_px: float = 0.0) -> RailPatch:
    return RailPatch(0, "", np.zeros((0, 0, 3), np.uint8), reason, head_width_px)


def _same_place(found: Head, tracked: Head) -> bool:
    apart_px = np.linalg.norm(found.middle(LENGTH_WIDTHS).corners.mean(axis=0) - tracked.corners.mean(axis=0))
    return bool(apart_px < 0.25 * tracked.width_px and abs(found.width_px / tracked.width_px - 1) < 0.2)


class _Extractor:
    """The patches of one camera's pictures, in turn."""

    def __init__(self, config: CameraConfig) -> None:
        self._config = config
        self.size = (0, 0)
        self._track: Track | None = None
        self.head: Head | None = None
        self.searches = 0
        self._agreements = 0  # searches in a row that found the head where the track had it

    def patch(self, view: FrameView) -> RailPatch:
        self.head = None
        if (view.width, view.height) != self.size:
            self.size, self._track = (view.width, view.height), None
        if min(self.size) < self._config.min_head_width_px:
            return _refusal(f"{NARROW}: the picture is {view.width}x{view.height}")
        region = self._config.region
        if head := Head(np.array(region) * self.size - 0.5) if region else find_strip(view):
            head = head.middle(LENGTH_WIDTHS)
            return self._cut(view, head, cross_sections(view, head))

        track, match = self._track, 0.0
        if track:
            sections = cross_sections(view, track.head)
            match, moved = track.follow(sections)
            if match >= _LOOSE_MATCH:
                track.head = moved
            period = _RECHECK_FRAMES if track.confirmed else _DOUBTFUL_RECHECK_FRAMES
            if match >= _FIRM_MATCH and track.age_frames % period:
                return self._cut(view, track.head, sections)
            if _LEAST_MATCH <= match < _FIRM_MATCH and track.age_frames < min(
                2**self._agreements, _MAX_BACK_OFF_FRAMES
            ):
                return self._cut(view, track.head, sections)

        self.searches += 1
        small = thumbnail(view.whole())
        found = find_head(view, small)
        self._agreements = (
            min(self._agreements + 1, 8) if found and track and _same_place(found.head, track.head) else 0
        )
        if found and (not track or match < _FIRM_MATCH or found.odds >= min(track.odds, SURE_ODDS)):
            head = found.head.middle(LENGTH_WIDTHS)
            sections = cross_sections(view, head)
            self._track = Track(head, found.odds, sections)
            # One search can take in a part of the foot where leaves hide the edge. Two seldom do so alike.
            if track and found.odds >= SURE_ODDS:
                self._track.confirmed = abs(head.width_px / track.head.width_px - 1) < 0.1
            return self._cut(view, head, sections)
        if track and match >= _LOOSE_MATCH:
            return self._cut(view, track.head, sections)
        return _refusal(scene_fault(small))

    def _cut(self, view: FrameView, head: Head, sections: Pixels) -> RailPatch:
        if head.width_px < self._config.min_head_width_px:
            return _refusal(f"{NARROW}: {head.width_px:.0f} px", head.width_px)
        if reason := rail_fault(sections, head.width_px):
            return _refusal(reason, head.width_px)
        self.head = head
        return RailPatch(0, "", enhance(rectify(view, head)), "", head.width_px)


def extract_patch(bgr: Pixels, config: CameraConfig) -> RailPatch:
    """The patch of one still picture."""
    return _Extractor(config).patch(FrameView(bgr))


class _Freeze:
    """Notices a driver that repeats its last picture. Only a camera that has shown changes can be known to be stuck:
    a still picture that is published again and again is classified."""

    def __init__(self) -> None:
        self._checksum = self._changed_ns = self._changes = self._repeats = 0

    def is_frozen(self, frame: Frame | CompressedFrame) -> bool:
        checksum = zlib.crc32(frame.data[:: frame.data.size // _CHECKED_BYTES | 1].tobytes())
        if checksum != self._checksum:
            was_live = self._changes >= _LIVE_FRAMES
            self._changes = self._changes + 1 if was_live or not self._repeats else 0
            self._checksum, self._changed_ns, self._repeats = checksum, frame.stamp_ns, 0
            return False
        self._repeats += 1
        return self._changes >= _LIVE_FRAMES and abs(frame.stamp_ns - self._changed_ns) > _FROZEN_NS


class CameraIngest(Stage):
    """Answers every frame with one RailPatch, which is empty and has a reason where there is nothing to classify."""

    def __init__(self, config: Config) -> None:
        self._extractor = _Extractor(config.camera)
        self._outcomes: Counter[str] = Counter()
        self._last_bad_frame = ""
        self._freeze, self._frozen = _Freeze(), False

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
        facts = {"frames": str(self._outcomes.total()), "searches": str(self._extractor.searches)}
        facts |= {f"refused, {reason}": str(count) for reason, count in sorted(self._outcomes.items()) if reason}
        if self._frozen:
            facts["warning"] = f"{FROZEN}: its driver repeats one picture"
        if self.head:
            shares = (self.head.corners.astype(float) + 0.5) / self._extractor.size
            facts["region"] = str(shares.clip(0, 1).round(4).tolist())
        return facts | ({"last bad frame": self._last_bad_frame} if self._last_bad_frame else {})
