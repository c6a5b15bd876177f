"""What `scan` and `recognise` write."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from railsense.carriage.library import Library
from railsense.carriage.matching.matcher import Fit, Verdict
from railsense.carriage.sources import Wagon
from railsense.carriage.unwarp import side_by_side, unwarp
from railsense.core.errors import InputError
from railsense.core.files import atomic
from railsense.recordings.images.pictures import picture_files
from railsense.recordings.images.scans import read_scan, write_scan
from railsense.recordings.results import text_cell
from railsense.recordings.results.carriage import VERDICT, verdict_cells


def write_vehicles(vehicles: Iterable[tuple[NDArray, bool]], folder: Path) -> int:
    """vehicle_001.png and so on, and vehicles.csv, from each vehicle's pixels and whether it is cut off."""
    if folder.is_dir() and (earlier := picture_files(folder)):
        raise InputError(f"{folder}: already holds pictures ({earlier[0].name}); a pass needs a folder of its own")
    rows = []
    for position, (pixels, cut_off) in enumerate(vehicles, 1):
        name = f"vehicle_{position:03d}.png"
        with atomic(folder / name) as scratch:
            write_scan(scratch, pixels)
        rows.append(f"{position},{name},{pixels.shape[1]},{len(pixels)},{str(cut_off).lower()}\n")
    with atomic(folder / "vehicles.csv") as scratch:
        scratch.write_text("position,file,length_px,height_px,cut_off\n" + "".join(rows), encoding="utf-8")
    return len(rows)


def write_inspection(wagon: Wagon, position: int, fit: Fit, library: Library, folder: Path) -> list[Path]:
    entry, scan = fit.reference.entry, read_scan(wagon.path)[0]
    reference = read_scan(library.file(entry.picture))[0] if entry.picture else None
    if reference is not None and entry.derived:
        reference = np.ascontiguousarray(reference[:, ::-1])
    unwarped, stem = unwarp(scan, fit.warp, entry, reference), f"{position:03d}_{wagon.path.stem[:200]}"
    pictures = {folder / f"{stem}_unwarped.png": unwarped}
    if reference is not None:
        pictures[folder / f"{stem}_side_by_side.png"] = side_by_side(unwarped, reference)
    for path, pixels in pictures.items():
        with atomic(path) as scratch:
            write_scan(scratch, pixels)
    return list(pictures)


def inspections(folder: Path) -> set[Path]:
    return {*folder.glob("*_unwarped.png"), *folder.glob("*_side_by_side.png")}


def write_consist(verdicts: list[tuple[Wagon, Verdict]], path: Path) -> None:
    rows = (
        f"{position},{text_cell(wagon.name)},{verdict_cells(*verdict[:5])}\n"
        for position, (wagon, verdict) in enumerate(verdicts, 1)
    )
    with atomic(path) as scratch:
        scratch.write_text(f"position,file,{VERDICT}\n" + "".join(rows), encoding="utf-8", errors="replace")
