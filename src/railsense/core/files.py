"""Where the package's data lies, and how results reach the disk."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from railsense.core.errors import InputError

SCRATCH_PREFIX = ".railsense-"


def package_path(*parts: str) -> Path:
    return Path(str(files("railsense"))).joinpath(*parts)


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or a new folder to. It becomes `target` only if the block succeeds."""
    if target.is_dir():
        raise InputError(f"{target}: is a folder that already exists; choose another name")
    if target.exists() and not target.is_file():
        raise InputError(f"{target}: is a device or a pipe; name a file")
    real = Path(os.path.realpath(target))  # a link stays, and leads to the new file
    real.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=real.parent))
    try:
        yield scratch / target.name
        sync(*scratch.rglob("*"))  # or a power cut could leave the new name on an empty file
        (scratch / target.name).replace(real)
        sync(real.parent)
    finally:
        shutil.rmtree(scratch)


def sync(*paths: Path) -> None:
    """Wait until these files, or these folders' entries, are on the disk."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
