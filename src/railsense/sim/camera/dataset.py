"""Rendered training sets: DIR/<class>/<run>/<n>.png. One run is one camera, light and rail, under every cover."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from railsense.core.config.camera import CameraConfig
from railsense.core.errors import InputError
from railsense.core.files import atomic
from railsense.core.notice import Progress
from railsense.core.samples import SURFACES, UNKNOWN, Pixels
from railsense.recordings.images.encodings import FrameView
from railsense.recordings.images.pictures import write_png
from railsense.sim.camera.camera import RailCamera
from railsense.sim.camera.clutter import clutter, timber
from railsense.sim.camera.paint import Field, blur
from railsense.sim.camera.view import HEAD_WIDTH_M
from railsense.surface.ingest import PATCH_COLUMNS, PATCH_ROWS, extract_patch
from railsense.surface.ingest.geometry import Head
from railsense.surface.ingest.patch import LENGTH_WIDTHS, enhance, rectify
from railsense.surface.labelled import NOTES_FILE, DatasetNotes

SIZES = ((640, 360), (640, 480), (960, 540), (960, 720), (1280, 720))
USUAL_EVERY = 10  # runs; these have the simulator's own camera
MAX_PICTURES = 2_000_000
MAX_SPEED_M_S = 33.0  # an HXD1's 120 km/h
NEGATIVES = {
    "clutter": 0.2,
    "timber": 0.15,
    "beside": 0.2,
    "across": 0.07,
    "blurred": 0.06,
    "dark": 0.25,
    "burnt": 0.07,
}


class Run:
    def __init__(self, seed: int, *, varied: bool = True, size: tuple[int, int] | None = None) -> None:
        self._rng = np.random.default_rng(seed)
        self.camera = RailCamera(*(size or SIZES[seed % 7 % len(SIZES)]), seed, varied=varied)

    def frame(self, surface: str, covered_m: tuple[float, float] = (-np.inf, np.inf)) -> Pixels:
        """A frame from anywhere, at any speed, half of them after JPEG. Outside `covered_m` of mid-view it is dry."""
        rng = self._rng
        position_m = rng.uniform(0, 1000)
        start_m, end_m = position_m + np.array(covered_m)

        def surface_at(metres: Field) -> Field:
            return np.where((start_m <= metres) & (metres < end_m), SURFACES.index(surface), SURFACES.index("dry"))

        frame = self.camera.render(position_m, surface_at, max(rng.uniform(-0.5, 1), 0) * MAX_SPEED_M_S)
        if rng.random() < 0.5:
            packed = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 96))])[1]
            frame = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR), np.uint8)
        return frame

    def patch(self, surface: str) -> Pixels:
        """Camera ingest finds some itself; the rest are cut in its way, more carelessly, around the true head."""
        rng = self._rng
        if rng.random() < 0.2 and not (found := extract_patch(self.frame(surface), CameraConfig())).reason:
            return found.image
        length_m, covered_m = self._length_m(), (-np.inf, np.inf)
        if rng.random() < 0.2:  # a short stretch of cover names the patch: the slipperiest part is what matters
            share = rng.uniform(0.35, 0.9)
            start = rng.uniform(-0.55, 0.55 - share)
            covered_m = (start * length_m, (start + share) * length_m)
        patch = self._cut(self.frame(surface, covered_m), self._sighting(length_m))
        if rng.random() < 0.15:  # covers are hardest to tell apart without colour, so grey gets more than its share
            patch = np.asarray(cv2.cvtColor(cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR), np.uint8)
        return patch

    def negative(self) -> Pixels:
        """A patch that shows no rail head, or one whose state cannot be told."""
        rng = self._rng
        kind = rng.choice(list(NEGATIVES), p=list(NEGATIVES.values()))
        if kind == "timber":
            return enhance(timber(rng, (PATCH_ROWS, PATCH_COLUMNS), PATCH_COLUMNS * rng.uniform(0.3, 0.8)))
        if kind == "clutter":
            return enhance(clutter(rng, (PATCH_ROWS, PATCH_COLUMNS)))
        if kind in ("dark", "burnt"):
            return self._misexposed(dark=kind == "dark")
        head = Head(self.camera.head_corners(LENGTH_WIDTHS * HEAD_WIDTH_M))
        frame = self.frame(SURFACES[rng.integers(len(SURFACES))])
        if kind == "blurred":
            return self._cut(blur(frame, head.width_px * rng.uniform(0.1, 0.25)), head)
        if kind == "beside":
            near = 0.5 + rng.choice([-1, 1]) * (0.5 + (gap := rng.exponential(0.4)))
            far = near + np.sign(near - 0.5) * rng.uniform(0.35 + min(gap, 0.5), 1.3)
            return self._cut(frame, head.part(near, far))
        start = rng.uniform(0, 0.7)
        across = head.part(-2, 3, start, start + rng.uniform(0.15, 0.4))
        return self._cut(frame, Head(np.roll(across.corners, 1, axis=0)))

    def _misexposed(self, *, dark: bool) -> Pixels:
        """An evenly dark or brown head may be in shade or under a film; a burnt-out one may be polished or snowy."""
        rng, head, frame = self._rng, self._sighting(self._length_m()), self.frame("dry")
        colour = rectify(FrameView(frame), head).mean(axis=(0, 1)) / 255
        amber = rng.uniform(0.1, 0.4) if dark and rng.random() < 0.5 else 0.0
        level = rng.uniform(0.1, 0.29 + 0.5 * amber) if dark else rng.uniform(1.15, 1.8)
        gains = level / (colour if amber else np.full(3, colour.mean())) * (1 - amber, 1, 1 + amber)
        veil = rng.choice([0, rng.uniform(0, 0.7)]) if dark else 0.0
        matrix = np.column_stack([np.diag(gains * (1 - veil)), 255 * veil * gains * colour])
        return self._cut(np.asarray(cv2.transform(frame, matrix), np.uint8), head)

    def _length_m(self) -> float:
        length_m = HEAD_WIDTH_M * min(self._rng.uniform(1.8, 9), LENGTH_WIDTHS)
        size = (self.camera.width, self.camera.height)
        while ((corners := self.camera.head_corners(length_m)) < 0).any() or (corners > size).any():
            length_m *= 0.9
        return length_m

    def _sighting(self, length_m: float) -> Head:
        """The head, with the errors that a search for it makes on real rail."""
        rng = self._rng
        left, right = np.clip(rng.normal(0.03, 0.1, 2), -0.2, 0.25) - rng.uniform(0, 0.6, 2) * (rng.random(2) < 0.08)
        head = Head(self.camera.head_corners(length_m)).part(left, 1 - right)
        return Head(head.corners + rng.normal(0, 0.02 * head.width_px, (4, 2)))

    def _cut(self, frame: Pixels, head: Head) -> Pixels:
        if self._rng.random() < 0.08:  # a camera that is further away
            scale = min(self._rng.uniform(18, 40) / head.width_px, 1)
            frame = np.asarray(cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
            head = Head((head.corners + 0.5) * scale - 0.5)
        return enhance(rectify(FrameView(frame), head))


def _pictures(seed: int, count: int, whole_frames: bool) -> Iterator[tuple[str, int, Pixels]]:
    run = Run(seed, varied=seed % USUAL_EVERY != 0)
    for number in range(count):
        for surface in SURFACES:
            yield surface, number, run.frame(surface) if whole_frames else run.patch(surface)
        if not whole_frames:
            yield UNKNOWN, number, run.negative()


def _write_run(folder: Path, count: int, whole_frames: bool, seed: int) -> int:
    cv2.setNumThreads(1)
    written = 0
    for label, number, picture in _pictures(seed, count, whole_frames):
        if picture.std(axis=(0, 1)).max() < 0.5:  # a blank one could turn up in two classes
            continue
        write_png(folder / label / f"run-{seed:07}" / f"{number:03}.png", picture)
        written += 1
    return written


def render_dataset(
    folder: Path, seeds: range, pictures: int, *, whole_frames: bool = False, jobs: int = 1, progress: Progress
) -> int:
    """Write so many pictures of each class for each seed, and return their number. `jobs` changes no pixel."""
    if (total := len(seeds) * pictures * (len(SURFACES) + 1)) > MAX_PICTURES:
        raise InputError(f"{folder}: {total:,} pictures are over the limit of {MAX_PICTURES:,}")
    if folder.is_file():
        raise InputError(f"{folder}: is a file; choose another name")
    written = 0
    with atomic(folder) as scratch:
        scratch.mkdir()
        (scratch / NOTES_FILE).write_text(DatasetNotes(patches=not whole_frames, simulated=True).model_dump_json())
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
        try:
            for done, count in enumerate(pool.map(partial(_write_run, scratch, pictures, whole_frames), seeds), 1):
                written += count
                progress(done / len(seeds))
        finally:
            pool.shutdown(cancel_futures=True)
    return written
