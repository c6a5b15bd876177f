"""A labelled folder, checked and held in memory at the model's size."""

import hashlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from railsense.core.config.camera import CameraConfig
from railsense.core.errors import InputError
from railsense.core.notice import Progress, Warn
from railsense.core.samples import SURFACES, UNKNOWN, Pixels
from railsense.recordings.images.pictures import read_picture
from railsense.surface.card import Preprocessing
from railsense.surface.labelled import (
    MIN_PICTURES,
    NOTES_FILE,
    LabelledFile,
    labelled_files,
    read_notes,
    view_of,
)
from railsense.surface.model import resized
from railsense.surface.training.settings import Settings

MAX_CLASSES = 100
MAX_PIXEL_BYTES = 16_000_000_000


@dataclass(frozen=True)
class Dataset:
    names: tuple[str, ...]  # the classes, then "unknown" if there is a folder of that name
    files: list[LabelledFile]
    images: Pixels  # pictures x rows x columns x BGR
    labels: NDArray[np.int64]
    preprocessing: Preprocessing
    simulated: bool
    class_mu_max: dict[str, float]
    sha256: str

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name != UNKNOWN)


def load_dataset(folder: Path, settings: Settings, camera: CameraConfig, warn: Warn, progress: Progress) -> Dataset:
    notes, by_class = read_notes(folder), labelled_files(folder)
    names = tuple(sorted(by_class, key=_order))
    classes = [name for name in names if name != UNKNOWN]
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(f"{folder}: training needs 2 to {MAX_CLASSES} class folders, and this has {len(classes)}")
    if notes.class_mu_max and (missing := set(classes) - set(notes.class_mu_max)):
        raise InputError(f"{folder / NOTES_FILE}: class_mu_max lacks {', '.join(sorted(missing))}")
    if empty := [name for name in names if not by_class[name]]:
        raise InputError(f"{folder / empty[0]}: this class is empty; add pictures or remove the folder")

    files = [file for name in names for file in by_class[name]]
    side = settings.frame_size
    preprocessing = (
        Preprocessing(rows=side, columns=side, whole_frame=True) if settings.whole_frame else Preprocessing()
    )
    shape = (preprocessing.rows, preprocessing.columns, 3)
    if len(files) > (limit := MAX_PIXEL_BYTES // int(np.prod(shape))):
        raise InputError(f"{folder}: {len(files):,} pictures are over the limit of {limit:,}")
    images = np.empty((len(files), *shape), np.uint8)
    as_it_is = settings.whole_frame or settings.patches or notes.patches

    def read(index: int) -> bytes | InputError:
        try:
            patch = view_of(read_picture(files[index].path), camera, as_it_is=as_it_is)
        except InputError as error:
            return error
        if patch.reason:
            return InputError(f"{files[index].path}: {patch.reason}")
        images[index] = resized(patch.image, preprocessing)
        return hashlib.sha256(images[index].data).digest()

    kept: dict[bytes, LabelledFile] = {}
    with ThreadPoolExecutor(settings.threads) as pool:
        for index, (file, digest) in enumerate(zip(files, pool.map(read, range(len(files))), strict=True)):
            progress(index / len(files))
            if isinstance(digest, InputError):
                warn(f"skipped {digest}")
            elif digest not in kept:
                images[len(kept)] = images[index]
                kept[digest] = file
            elif kept[digest].label == file.label:
                # Left in, a copy could land in the test split and flatter the score.
                warn(f"skipped {file.path}: a duplicate of {kept[digest].path}")
            else:
                raise InputError(f"{file.path}: a duplicate of {kept[digest].path}, which is in another class")

    counts = Counter(file.label for file in kept.values())
    for name in names:
        if counts[name] < MIN_PICTURES:
            hint = "" if as_it_is else "; if they show no whole track, see --patches and --whole-frame"
            raise InputError(f"{folder / name}: {counts[name]} usable pictures, and a class needs {MIN_PICTURES}{hint}")
    identity = repr([(digest, file.label, file.run) for digest, file in kept.items()])
    return Dataset(
        names=names,
        files=list(kept.values()),
        images=images[: len(kept)],
        labels=np.array([names.index(file.label) for file in kept.values()]),
        preprocessing=preprocessing,
        simulated=notes.simulated or settings.simulated,
        class_mu_max={name: mu for name, mu in notes.class_mu_max.items() if name in classes},
        sha256=hashlib.sha256(identity.encode()).hexdigest(),
    )


def _order(name: str) -> tuple[bool, int, str]:
    return name == UNKNOWN, SURFACES.index(name) if name in SURFACES else len(SURFACES), name
