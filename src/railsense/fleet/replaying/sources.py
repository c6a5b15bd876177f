"""Finds a fleet's recordings, and tells whether one has changed."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from railsense.core.errors import InputError
from railsense.recordings.layout import BAG_ENDINGS, BAG_INDEX, SURVEY_INDEX, SURVEY_LAYER

LEDGER = "ledger.json"  # marks a folder of our own results
TABLES = ("hotspots.csv", "history.csv", "track.csv", "runs.csv", "vehicles.csv")  # that such a folder holds
ENDINGS = (*BAG_ENDINGS, ".csv", ".tsv", ".bag")  # a ROS 1 bag cannot be read, which its owner should hear


def find_recordings(named: Sequence[Path]) -> list[Path]:
    """Each file that is named, and each bag, log and grease survey in or under a folder that is. Shortest first."""
    found: set[Path] = set()
    for path in named:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        found.update(_under(path.resolve(), set()) if path.is_dir() else [path.resolve()])
    if not found:
        raise InputError(f"{', '.join(map(str, named))}: holds no bag, axle log (.csv) or grease survey")
    return sorted(found, key=lambda path: (len(str(path)), path))


def _under(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder in seen:  # links can form a loop
        return
    seen.add(folder)
    if not os.access(folder, os.R_OK | os.X_OK) or _is_recording(folder):
        yield folder
        return
    ours = TABLES if (folder / LEDGER).exists() else ()
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name in ours:
            continue
        if path.is_dir():
            yield from _under(path.resolve(), seen)
        elif path.name.lower().endswith(ENDINGS):
            yield Path(os.path.realpath(path))


def _is_recording(folder: Path) -> bool:
    """A bag that was never closed has no metadata yet, but its first file is named after it."""
    marks = (BAG_INDEX, SURVEY_INDEX, *(f"{folder.name}_0{ending}" for ending in BAG_ENDINGS))
    ours = folder / f"{folder.name}.mcap"  # has no number
    return any((folder / name).exists() for name in marks) or (ours.exists() and [*folder.iterdir()] == [ours])


def _files(path: Path) -> list[Path]:
    """Those that hold the data."""
    if not path.is_dir():
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file")
        return [path]
    return sorted(each for each in path.iterdir() if each.name.lower().endswith((*BAG_ENDINGS, SURVEY_LAYER)))


def stamp(path: Path) -> str:
    """Changes whenever the content does, and costs no reading."""
    facts = [each.stat() for each in _files(path)]
    return text_digest(repr([(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in facts]))


def size(path: Path) -> int:
    return sum(each.stat().st_size for each in _files(path)) if path.exists() else 0


def digest(path: Path) -> str:
    """Of the content and of how it is read, so that a copy has the same."""
    parts = []
    for each in _files(path):
        with each.open("rb") as file:
            parts += [each.suffix.lower(), hashlib.file_digest(file, "sha256").hexdigest()]
    return text_digest(" ".join(parts))


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def printable(path: object) -> str:
    """A file's name need not be valid text."""
    return str(path).encode(errors="backslashreplace").decode()


def vehicle_name(source: str, namespace: str, pattern: str) -> str:
    """By the user's pattern, else a bag's namespace, else the folder that holds the recording."""
    if pattern and (match := re.search(pattern, source)):
        return match[min(match.re.groups, 1)] or match[0]
    return namespace or Path(source).parent.name
