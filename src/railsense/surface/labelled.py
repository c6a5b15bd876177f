"""A folder of labelled pictures: DIR/<class>/<picture> or DIR/<class>/<run>/<picture>."""

import json
from pathlib import Path
from typing import Literal, NamedTuple

from railsense.core.config.base import Section
from railsense.core.config.camera import CameraConfig
from railsense.core.config.loading import MAX_BYTES, validate
from railsense.core.errors import InputError
from railsense.core.samples import Pixels, RailPatch
from railsense.recordings.images.pictures import picture_files
from railsense.surface.card import Adhesion
from railsense.surface.ingest import PATCH_COLUMNS, PATCH_ROWS, extract_patch

NOTES_FILE = "dataset.json"
CHECKPOINTS = ".checkpoints"  # ends the name of a folder that an interrupted training leaves beside its model
MIN_PICTURES = 5  # that training needs of a class: one for each fifth of the split


class DatasetNotes(Section):
    version: Literal[1] = 1
    patches: bool = False
    """The pictures are already patches of rail."""
    simulated: bool = False
    class_mu_max: dict[str, Adhesion] = {}  # noqa: RUF012 - pydantic copies defaults


class LabelledFile(NamedTuple):
    path: Path
    label: str
    run: str  # empty for a picture that lies directly in its class's folder


def read_notes(folder: Path) -> DatasetNotes:
    path = folder / NOTES_FILE
    if not path.is_file():
        return DatasetNotes()
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        values = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    return validate(DatasetNotes, values, path)


def run_of(picture: Path, folder: Path) -> str:
    parts = picture.relative_to(folder).parts
    return parts[1] if len(parts) > 2 else ""


def labelled_files(folder: Path) -> dict[str, list[LabelledFile]]:
    """Each class's pictures, in order of name. A class may be empty."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    classes = {}
    for child in sorted(folder.iterdir()):
        if child.is_dir() and not child.name.startswith((".", "__")) and child.suffix != CHECKPOINTS:
            classes[child.name] = [
                LabelledFile(path, child.name, run_of(path, folder)) for path in picture_files(child)
            ]
    if not classes:
        raise InputError(f"{folder}: expected a folder for each class, such as {folder / 'dry'}")
    return classes


def view_of(bgr: Pixels, camera: CameraConfig, *, as_it_is: bool) -> RailPatch:
    """What a model is shown of a still picture: the rail head, or all of it if it is a patch or a whole frame."""
    is_patch = bgr.shape[:2] == (PATCH_ROWS, PATCH_COLUMNS)
    return RailPatch(0, "", bgr) if as_it_is or is_patch else extract_patch(bgr, camera)
