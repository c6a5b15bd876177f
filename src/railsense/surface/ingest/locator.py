"""Decides, frame by frame, whether to follow the rail head or to search for it again."""

from typing import NamedTuple

import numpy as np

from railsense.core.samples import Pixels
from railsense.recordings.images.encodings import FrameView
from railsense.surface.ingest.geometry import Head
from railsense.surface.ingest.patch import LENGTH_WIDTHS
from railsense.surface.ingest.profile import thumbnail
from railsense.surface.ingest.quality import scene_fault
from railsense.surface.ingest.search import SURE_ODDS, Sighting, find_head
from railsense.surface.ingest.tracking import Track, cross_sections

_FIRM_MATCH = 0.7  # a track that matches this well needs no search
_LOOSE_MATCH = 0.6  # one that matches this well is kept if the search finds nothing
_LEAST_MATCH = 0.3  # oil and leaves hide the edges: such a match will do while searches keep confirming the place
_RECHECK_FRAMES, _DOUBTFUL_RECHECK_FRAMES = 180, 5
_MAX_BACK_OFF_FRAMES = 30
_MAX_AGREEMENTS = _MAX_BACK_OFF_FRAMES.bit_length()


class Located(NamedTuple):
    """The length of head that a patch shows, and the lines of pixels across it."""

    head: Head
    sections: Pixels


def located_at(view: FrameView, head: Head) -> Located:
    middle = head.middle(LENGTH_WIDTHS)
    return Located(middle, cross_sections(view, middle))


class Locator:
    def __init__(self) -> None:
        self.searches = 0
        self._track: Track | None = None
        self._agreements = 0  # searches in a row that found the head where the track had it

    def forget(self) -> None:
        self._track = None

    def locate(self, view: FrameView) -> Located | str:
        """The head in the camera's next picture, or the reason why there is none."""
        followed, match = None, 0.0
        if track := self._track:
            sections = cross_sections(view, track.head)
            match, moved = track.follow(sections)
            if match >= _LOOSE_MATCH:
                track.head = moved
            followed = Located(track.head, sections)
            if not self._search_is_due(track, match):
                return followed

        self.searches += 1
        small = thumbnail(view.whole())
        found = find_head(view, small)
        agrees = found and track and _same_place(found.head, track.head)
        self._agreements = min(self._agreements + 1, _MAX_AGREEMENTS) if agrees else 0
        if found and (not track or match < _FIRM_MATCH or found.odds >= min(track.odds, SURE_ODDS)):
            return self._start_track(view, found)
        return followed if followed and match >= _LOOSE_MATCH else scene_fault(small)

    def _search_is_due(self, track: Track, match: float) -> bool:
        if match >= _FIRM_MATCH:
            return track.age_frames % (_RECHECK_FRAMES if track.confirmed else _DOUBTFUL_RECHECK_FRAMES) == 0
        return not (match >= _LEAST_MATCH and track.age_frames < min(2**self._agreements, _MAX_BACK_OFF_FRAMES))

    def _start_track(self, view: FrameView, found: Sighting) -> Located:
        located, earlier = located_at(view, found.head), self._track
        self._track = Track(located.head, found.odds, located.sections)
        # One search can take in a part of the foot where leaves hide the edge. Two seldom do so alike.
        if earlier and found.odds >= SURE_ODDS:
            self._track.confirmed = abs(located.head.width_px / earlier.head.width_px - 1) < 0.1
        return located


def _same_place(found: Head, tracked: Head) -> bool:
    apart_px = np.linalg.norm(found.middle(LENGTH_WIDTHS).corners.mean(axis=0) - tracked.corners.mean(axis=0))
    return bool(apart_px < 0.25 * tracked.width_px and abs(found.width_px / tracked.width_px - 1) < 0.2)
