"""Point sets without pictures, as in the paper's robustness trials."""

import numpy as np
from numpy.typing import NDArray

from railsense.sim.carriage.camera import stretched
from railsense.sim.carriage.designs import Design, running_gear
from railsense.sim.carriage.vehicle import Optics

JITTER_PX = 20  # the paper's error of a detection


def point_set(
    design: Design, view: str, rng: np.random.Generator | None = None, faults: tuple[float, float, float] = (0, 0, 0)
) -> tuple[NDArray[np.float64], float]:
    """Components' centres in the default camera's pixels, and the picture's width. With no `rng`, the exact ones.

    `faults` are the distortion, and the missed and the false points as shares of the true ones.
    """
    optics, (distortion, missed, false) = Optics(), faults
    parts = [*running_gear(design), *design.sides[view.startswith("RL")]]
    x_m, y_m = np.array([(part.x_m, part.y_m) for part in parts]).T
    x_px = (design.length_m - x_m if view.endswith("BA") else x_m) * optics.lines_per_m
    y_px = (optics.field_m[1] - y_m) * optics.lines_per_m / optics.stretch
    if rng is None:
        return np.column_stack([x_px, y_px]), design.length_m * optics.lines_per_m
    places, shown = stretched(design.length_m * optics.lines_per_m, distortion, rng)
    points = np.column_stack([np.interp(x_px, places, shown), y_px]) + rng.uniform(
        -JITTER_PX, JITTER_PX, (len(parts), 2)
    )
    kept = rng.permutation(points)[round(missed * len(parts)) :]
    strays = rng.uniform((0, 0), (shown[-1], optics.height_px), (round(false * len(parts)), 2))
    return np.vstack([kept, strays]), float(shown[-1])
