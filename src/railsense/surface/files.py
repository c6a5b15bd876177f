"""Applies a model to files: pictures, folders and video."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.files import atomic
from railsense.core.notice import Progress, Warn
from railsense.core.samples import NS, UNKNOWN, Frame, Pixels, RailPatch
from railsense.recordings.images.pictures import picture_files, read_picture, write_png
from railsense.recordings.images.video import VideoReader, is_video
from railsense.surface.card import ModelCard
from railsense.surface.ingest import CameraIngest
from railsense.surface.labelled import NOTES_FILE, DatasetNotes, labelled_files, read_notes, run_of, view_of
from railsense.surface.model import SurfaceModel, Verdict, no_verdict
from railsense.surface.scores import Judged, Scores
from railsense.surface.smoothing import Smoother


class Source(NamedTuple):
    path: Path
    is_patch: bool
    run: str = ""  # of a picture in a labelled folder
    simulated: bool = False


class Classified(NamedTuple):
    verdict: Verdict
    patch: Pixels  # what the model saw; empty if there was no usable rail
    frame: int | None = None  # in a video
    time_s: float | None = None
    share_done: float = 1.0  # of its file; 0 throughout a video that states no length


class PatchFolder:
    """Saves what a model saw as DIR/<label>/, ready to be corrected and trained on. A video is one run."""

    def __init__(self, folder: Path, card: ModelCard, sources: Sequence[Source]) -> None:
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{folder}: already exists; choose another name for the patches")
        folder.mkdir(parents=True, exist_ok=True)
        notes = DatasetNotes(
            patches=not card.preprocessing.whole_frame, simulated=any(one.simulated for one in sources)
        )
        (folder / NOTES_FILE).write_text(notes.model_dump_json())
        self._folder = folder
        self._names: dict[Path, str] = {}

    def add(self, source: Source, result: Classified) -> None:
        if not result.patch.size:
            return
        # The number keeps equal names from different folders apart.
        name = self._names.setdefault(source.path, f"{len(self._names) + 1:04}-{source.path.stem}")
        file = Path(source.run, f"{name}.png") if result.frame is None else Path(name, f"{result.frame:06}.png")
        with atomic(self._folder / result.verdict.label / file) as scratch:
            write_png(scratch, result.patch)


def find_sources(paths: Sequence[Path], *, patches: bool) -> list[Source]:
    """The named files, and the pictures and videos in the named folders."""
    sources = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        files = [*picture_files(path), *picture_files(path, is_video)] if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path}: holds no pictures or videos")
        notes = read_notes(path)
        sources += [Source(file, patches or notes.patches, run_of(file, path), notes.simulated) for file in files]
    return sources


def classify_file(source: Source, model: SurfaceModel, config: Config) -> Iterator[Classified]:
    """One result for a picture. For a video, one a frame, tracked and smoothed as on the locomotive."""
    as_it_is = source.is_patch or model.card.preprocessing.whole_frame
    if not is_video(source.path):
        patch = view_of(read_picture(source.path), config.camera, as_it_is=as_it_is)
        yield Classified(_judge(model, patch), patch.image)
        return
    ingest, smoother = CameraIngest(config), Smoother(model.card, config.surface.smoothing_frames)
    with VideoReader(source.path) as video:
        for frame, (offset_ns, bgr) in enumerate(video):
            patch = RailPatch(offset_ns, "", bgr) if as_it_is else ingest.push(Frame.from_bgr(offset_ns, bgr))[0]
            verdict, time_s = smoother.smooth(offset_ns, _judge(model, patch)), offset_ns / NS
            share_done = min(time_s / video.duration_s, 1) if video.duration_s else 0.0
            yield Classified(verdict, patch.image, frame, time_s, share_done)


def score_folder(
    folder: Path, model: SurfaceModel, config: Config, *, patches: bool, warn: Warn, progress: Progress
) -> Scores:
    """Judge every picture of a labelled folder. One in which no rail is found counts as `unknown`."""
    files = [file for group in labelled_files(folder).values() for file in group]
    if strangers := sorted({file.label for file in files} - {*model.card.classes, UNKNOWN}):
        raise InputError(
            f"{folder / strangers[0]}: not a class of the model, which has {', '.join(model.card.classes)}"
        )
    patches = patches or read_notes(folder).patches
    results = []
    for done, file in enumerate(files):
        progress(done / len(files))
        try:
            (result,) = classify_file(Source(file.path, patches), model, config)
        except InputError as error:
            warn(f"skipped {error}")
        else:
            results.append(Judged(file.path, file.label, result.verdict))
    if not results:
        raise InputError(f"{folder}: holds no readable pictures")
    return Scores(model.card.classes, results)


def _judge(model: SurfaceModel, patch: RailPatch) -> Verdict:
    return no_verdict(model.card, patch.reason) if patch.reason else model.judge(patch.image)
