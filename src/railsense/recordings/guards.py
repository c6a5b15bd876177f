"""Refuses, before any work is done, an output that would harm what the user has."""

from collections.abc import Iterable
from pathlib import Path

from railsense.core.errors import InputError
from railsense.recordings.layout import BAG_INDEX, is_bag_file, is_survey


def keep_input(sources: Iterable[Path | None], *outputs: Path) -> None:
    """Refuse an output that is an input, a folder that holds one, or a file of a bag that is one."""
    given = [source for source in sources if source and source.exists()]
    inputs = [path for source in given for path in (source, *source.resolve().parents, *_bag_files(source))]
    for output in outputs:
        if output.exists() and any(map(output.samefile, inputs)):
            raise InputError(f"{output}: writing the results here would overwrite the input")


def keep_apart(sources: Iterable[Path], output: Path) -> None:
    """Refuse an output inside a folder that is read whole."""
    for path in sources:
        if path.is_dir() and output.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{output}: is inside {path}, where the results would be taken for input; choose another")


def keep_survey(folder: Path) -> None:
    """Refuse a grease survey's folder for other results."""
    if is_survey(folder):
        raise InputError(f"{folder}: holds a grease survey, whose report would be overwritten; choose another -o")


def _bag_files(source: Path) -> list[Path]:
    files = source.iterdir() if source.is_dir() else ()
    return [file for file in files if file.is_file() and (is_bag_file(file) or file.name == BAG_INDEX)]
