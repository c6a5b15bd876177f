"""The carriage comparisons of `railsense bench`."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from railsense.carriage.library import Library
from railsense.carriage.matching.matcher import Matcher
from railsense.carriage.sources import Describer, Wagon
from railsense.core.config import Config
from railsense.core.notice import Warn
from railsense.evaluation.bench.timing import Row, command, family_time, race
from railsense.evaluation.carriage.cases import points, references
from railsense.recordings.images.scans import write_scan
from railsense.sim.carriage.camera import scan_vehicle
from railsense.sim.carriage.dataset import write_library
from railsense.sim.carriage.designs import catalogue, random_design
from railsense.sim.carriage.vehicle import Optics


def matching(config: Config, warn: Warn) -> list[Row]:
    """One wagon's points against every reference."""
    rng, rows = np.random.default_rng(), []
    for types, calls in ((19, 19), (250, 2)):
        designs = [random_design(rng, str(number), "box", rng.uniform(16, 26)) for number in range(types)]
        designs[:19] = catalogue(int(rng.integers(10**6)))
        known, scans = references(designs), [points(design, "LRAB", rng, (0.15, 0, 0)) for design in designs[:calls]]

        def match(matcher: Matcher, scans: list, number: int) -> object:
            return matcher.match(scans[number])

        methods = ("align", "gmm")
        rows += race(
            {f"{one}, {len(known)} references": partial(match, Matcher(known, one), scans) for one in methods}, calls
        )
    return rows


def picture_to_answer(config: Config, warn: Warn) -> list[Row]:
    """A 26 m wagon's file to its type among 76 references, on one core."""
    design, rng, rows = max(catalogue(), key=lambda one: one.length_m), np.random.default_rng(), []

    def answer(path: Path, _: int) -> object:
        describer.prepare(wagon := Wagon(path.name, path))
        return matcher.match(describer.describe(wagon)[0])

    with tempfile.TemporaryDirectory() as folder:
        write_library(Path(folder, "library"), 19, 160)
        library = Library(Path(folder, "library"))
        describer = Describer(library, config.carriage.model_copy(update={"model": ""}))
        matcher = Matcher(library.references.values())
        for height_px in (640, 2048):
            pixels, rivals = scan_vehicle(design, "LRAB", rng, optics=Optics(height_px)).pixels, {}
            for suffix in ("png", "jpg"):
                write_scan(path := Path(folder, f"{height_px}.{suffix}"), pixels)
                rivals[f"{height_px} x {pixels.shape[1]:,} {suffix}, library"] = partial(answer, path)
            rows += race(rivals, 1)
        recognise = command("carriage", "recognise", f"{folder}/2048.png", "--library", library.folder)
        rows += race({"2048 px png, command from its start": recognise}, 1, family_time)
    return rows
