"""Where a leg's cells lie according to its own GNSS, and how far that may be wrong."""

from itertools import pairwise

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.track.fixes import noise_m
from railsense.core.track.line import STEP_M, CentreLine
from railsense.core.track.plane import Plane

CELL_M = 10.0
LEAST_ERROR_M = 3.0
BASE = 10  # nodes, over which a direction or a length is taken
# A receiver that has lost the sky reckons on, drifts smoothly, and jumps back when it sees the sky again. So a jump
# casts doubt on the fixes before it, and the further back the larger it is.
DRIFT, MAX_DRIFT_M = 0.01, 5000.0


def place(cells_m: Floats, fixes_m: Floats, latitude: Floats, longitude: Floats) -> tuple[Floats, Floats, Floats]:
    """Each cell's latitude, longitude and error. Cells and fixes come with the odometer's reading, which increases."""
    plane = Plane.around(latitude, longitude)
    points = plane.metres(latitude, longitude)
    line = CentreLine.from_odometer(plane, fixes_m, points)
    stretches = [each for each in line.known_stretches() if each.stop - each.start > 1]
    if not stretches:
        return (np.full(len(cells_m), np.nan),) * 3
    real = np.isfinite(points[:, 0])
    floor_m = max(LEAST_ERROR_M, noise_m(fixes_m[real], points[real]))
    along_m, nodes = line.chainage_m, line.points.copy()
    error_m = np.full(len(nodes), floor_m)
    for stretch in stretches:
        error_m[stretch] += _stretching_m(nodes[stretch])
    for before, after in pairwise(stretches):
        last, first = before.stop - 1, after.start
        gap_m, step = along_m[first] - along_m[last], nodes[first] - nodes[last]
        share = np.linspace(0, 1, first - last + 1)
        nodes[last : first + 1] = nodes[last] + share[:, None] * step
        ahead = (_direction(nodes[before][-BASE:]) + _direction(nodes[after][:BASE])) / 2
        jump_m = float(np.linalg.norm(step - gap_m * ahead))
        # The chord across a gap misses a curve by its sagitta, and by whatever the odometer does not explain.
        sagitta_m = np.sqrt(max(3 / 8 * gap_m * (gap_m - np.linalg.norm(step)), 0.0))
        error_m[last : first + 1] += (jump_m + sagitta_m + DRIFT * gap_m) * 4 * share * (1 - share)
        if jump_m > 3 * floor_m + 0.1 * gap_m + gap_m**2 / 1000:  # more than a bend in the gap could make
            reach_m = min(jump_m / DRIFT, MAX_DRIFT_M)
            doubted = slice(max(last - round(reach_m / STEP_M), 0), first)
            drift_m = jump_m * np.clip(1 - (along_m[last] - along_m[doubted]) / reach_m, 0, 1)
            error_m[doubted] = np.maximum(error_m[doubted], drift_m)
    placed = CentreLine(plane, along_m, nodes).points_at(cells_m)
    return (*plane.degrees(placed), np.where(np.isnan(placed[:, 0]), np.nan, np.interp(cells_m, along_m, error_m)))


def _direction(nodes: Floats) -> Floats:
    step = nodes[-1] - nodes[0]
    return step / max(float(np.linalg.norm(step)), 1e-9)


def _stretching_m(nodes: Floats) -> Floats:
    """How much the fixes disagree with the odometer over the track round each node."""
    at = np.arange(len(nodes))
    back, on = np.maximum(at - BASE, 0), np.minimum(at + BASE, len(nodes) - 1)
    return np.abs(np.hypot(*(nodes[on] - nodes[back]).T) - STEP_M * (on - back))
