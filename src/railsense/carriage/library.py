"""The reference library: a folder for one camera and one detector.

`library.json` names everything else in it. Other files are named by their content and written first, so replacing
`library.json` changes the library in one step.
"""

import fcntl
import hashlib
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from railsense.carriage.landmarks import MAX_POINTS, Landmarks
from railsense.core.errors import InputError, first_cause
from railsense.core.files import atomic, package_path

INDEX, LOCK, STORE = "library.json", ".lock", "files"
VIEWS = ("LRAB", "LRBA", "RLAB", "RLBA")
IMPORTED = "coco"  # in place of a detector's digest
# With no library configured, strips of this frame_id, and no others, are matched against the simulator's types.
DEMO_FRAME, DEMO_LIBRARY = "simulated_wayside_demo", package_path("carriage", "demo_library")

Stored = Annotated[str, Field(pattern=r"^([0-9a-f]{32}\.[a-z]{1,5})?$")]


def mirror_view(view: str) -> str:
    """The same side, with the other end first."""
    return view[:2] + view[:1:-1]


class Entry(BaseModel):
    type: str
    view: Literal["LRAB", "LRBA", "RLAB", "RLBA"]
    derived: bool  # from the mirror view, whose picture it shares
    width: float = Field(gt=0, le=1000)
    height_px: int = Field(gt=0)
    landmarks: Stored
    picture: Stored = ""

    @property
    def name(self) -> str:
        return f"{self.type}_{self.view}"


class Index(BaseModel):
    format: Literal[1] = 1
    revision: int = 0
    detector: str = ""  # the SHA-256 of its file
    detector_file: Stored = ""  # a copy, so that the library outlives an update of railsense
    entries: list[Entry] = []


class Reference(NamedTuple):
    entry: Entry
    landmarks: Landmarks


class Library:
    def __init__(self, folder: Path, index: Index | None = None) -> None:
        self.folder, self.index = folder, index or _read_index(folder)
        self.references = {entry.name: Reference(entry, self._load(entry)) for entry in self.index.entries}

    def file(self, name: str) -> Path:
        return self.folder / STORE / name

    def store(self, content: bytes, suffix: str) -> str:
        name = hashlib.sha256(content).hexdigest()[:32] + suffix.lower()
        with atomic(self.file(name)) as scratch:
            scratch.write_bytes(content)
        return name

    def put(self, kind: str, view: str, landmarks: Landmarks, picture: str, derived: bool) -> None:
        content, look = io.BytesIO(), {} if landmarks.look is None else {"look": landmarks.look}
        np.savez(content, points=landmarks.points, **look)  # type: ignore[arg-type]
        sizes = {"width": landmarks.width, "height_px": landmarks.height_px}
        files = {"landmarks": self.store(content.getvalue(), ".npz"), "picture": picture}
        entry = Entry.model_validate({"type": kind, "view": view, "derived": derived, **sizes, **files})
        self.references[entry.name] = Reference(entry, landmarks)

    def _load(self, entry: Entry) -> Landmarks:
        path = self.file(entry.landmarks)
        try:
            content = path.read_bytes()
            if not hashlib.sha256(content).hexdigest().startswith(path.stem):
                raise ValueError("its content has changed")
            with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
                points = np.ascontiguousarray(arrays["points"], float).reshape(-1, 3)[:MAX_POINTS]
                return Landmarks(points, entry.width, entry.height_px, arrays.get("look"))
        except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"{path}: the library's record of {entry.name} is damaged ({error})") from None


def _read_index(folder: Path) -> Index:
    if not (folder / INDEX).is_file():
        raise InputError(f"{folder}: not a library (no {INDEX}); make one with `railsense carriage enrol`")
    try:
        return Index.model_validate_json((folder / INDEX).read_bytes())
    except ValidationError as error:
        raise InputError(f"{folder / INDEX}: damaged, or from a newer railsense ({first_cause(error)})") from None


@contextmanager
def changing(folder: Path) -> Iterator[Library]:
    """Open or make a library. What the block changes takes effect all at once, or not at all."""
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not _is_ours(folder)):
        raise InputError(f"{folder}: exists, and is not a library; choose another name")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOCK).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two people enrolling at once would lose one's types
        library = Library(folder, None if (folder / INDEX).exists() else Index())
        before = _named(library.index)
        yield library
        entries = [reference.entry for _, reference in sorted(library.references.items())]
        if entries == library.index.entries:
            return
        index = library.index.model_copy(update={"entries": entries, "revision": library.index.revision + 1})
        with atomic(folder / INDEX) as scratch:
            scratch.write_text(index.model_dump_json(indent=1), encoding="utf-8")
        # The revision before stays whole, for a reader that has just opened it.
        needed = before | _named(index)
        for path in (folder / STORE).glob("[0-9a-f]" * 32 + ".*"):
            if path.name not in needed:
                path.unlink()


def _is_ours(folder: Path) -> bool:
    return (folder / INDEX).exists() or (folder / LOCK).exists()


def _named(index: Index) -> set[str]:
    return {index.detector_file, *(name for entry in index.entries for name in (entry.landmarks, entry.picture))}
