"""The paper's matcher: a weighted RBF warp, fitted by Levenberg-Marquardt to the L2 distance of two mixtures.

From "Robust and Accurate Recognition of Carriage Linear Array Images for Train Fault Detection", whose equations are
named below. Lengths are in picture heights.
"""

import numpy as np
from numba import njit

from railsense.carriage.landmarks import Landmarks, Warp
from railsense.core.arrays import Floats

DELTA, SIGMA, TAU, GAMMA = 1.0, 0.5, 200 / 2048, 0.75  # section 4.1
SAMPLES, ITERATIONS, TOLERANCE = 64, 20, 1e-3  # which the paper leaves open


def register(scan: Landmarks, reference: Landmarks) -> tuple[float, Warp]:
    """The match ratio, and the warp."""
    # The method has no weights, so doubtful detections are left out, as a detector's threshold would leave them.
    seen, known = (one.points[one.points[:, 2] >= one.points[:, 2].max() / 2] for one in (scan, reference))
    ours, theirs = np.ascontiguousarray(seen[:, 0]), np.ascontiguousarray(known[:, 0])
    weights = _fit(ours, theirs)
    moved = ours + _basis(ours, theirs) @ weights
    distances = np.hypot(moved[:, None] - theirs, seen[:, 1:2] - known[:, 1])
    places = np.linspace(0, scan.width, SAMPLES)
    warp = Warp(places, np.maximum.accumulate(places + _basis(places, theirs) @ weights))
    return float((distances.min(axis=1) < TAU).mean()), warp  # equations 8 and 9


@njit(cache=True, fastmath=True)
def _basis(places: Floats, centres: Floats) -> Floats:
    """Equation 2."""
    return np.exp(-((places[:, None] - centres[None, :]) ** 2) / (2 * DELTA**2))


@njit(cache=True, fastmath=True)
def _mixture(samples: Floats, centres: Floats) -> tuple[Floats, Floats]:
    """Equation 3 in one dimension: the density at each sample, and its derivative by each centre."""
    density, slopes = np.zeros(len(samples)), np.zeros((len(samples), len(centres)))
    scale = 1 / (len(centres) * np.sqrt(2 * np.pi) * SIGMA)
    for sample in range(len(samples)):
        for centre in range(len(centres)):
            off = (samples[sample] - centres[centre]) / SIGMA
            if abs(off) < 5:
                bell = scale * np.exp(-0.5 * off * off)
                density[sample] += bell
                slopes[sample, centre] = bell * off / SIGMA
    return density, slopes


@njit(cache=True)
def _fit(ours: Floats, theirs: Floats) -> Floats:
    """The weights of equation 1 that minimise equation 4, with the Jacobian of equation 7."""
    samples, basis = np.linspace(theirs[0], theirs[-1], SAMPLES), _basis(ours, theirs)
    wanted, weights, damping = _mixture(samples, theirs)[0], np.zeros(len(theirs)), 1e-2
    density, slopes = _mixture(samples, ours)
    cost = ((density - wanted) ** 2).sum()
    for _ in range(ITERATIONS):
        jacobian = slopes @ basis
        normal = jacobian.T @ jacobian + damping * np.eye(len(theirs))
        trial = weights + np.linalg.solve(normal, jacobian.T @ (wanted - density))
        new_density, new_slopes = _mixture(samples, ours + basis @ trial)
        new_cost = ((new_density - wanted) ** 2).sum()
        if abs(cost - new_cost) <= TOLERANCE * cost:
            break
        if new_cost < cost:
            weights, density, slopes, cost, damping = trial, new_density, new_slopes, new_cost, damping / 3
        else:
            damping *= 4
    return weights
