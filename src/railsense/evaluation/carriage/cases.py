"""Simulated references and scans, in memory, for the carriage evaluation and benchmarks."""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np

from railsense.carriage.landmarks import Landmarks
from railsense.carriage.library import VIEWS, Entry, Reference
from railsense.sim.carriage.designs import Design
from railsense.sim.carriage.points import point_set
from railsense.sim.carriage.vehicle import Optics


def points(
    design: Design, view: str, rng: np.random.Generator | None = None, faults: tuple[float, float, float] = (0, 0, 0)
) -> Landmarks:
    centres, width_px = point_set(design, view, rng, faults)
    return Landmarks.from_boxes(np.hstack([centres, centres]), np.ones(len(centres)), width_px, Optics().height_px)


def references(designs: Iterable[Design], describe: Callable[[Design, str], Landmarks] = points) -> list[Reference]:
    made = []
    for design, view in product(designs, VIEWS):
        found = describe(design, view)
        facts = {"type": design.name, "view": view, "width": found.width, "height_px": found.height_px}
        made.append(Reference(Entry.model_validate({**facts, "derived": False, "landmarks": ""}), found))
    return made
