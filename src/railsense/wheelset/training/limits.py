"""Learns what a model's training windows were like, so that it can refuse others."""

import math
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from railsense.core.arrays import Floats, Ints
from railsense.wheelset import novelty
from railsense.wheelset.classes import CLASSES, UNLABELLED
from railsense.wheelset.features import LEVEL, mean_rad, ringing_hz
from railsense.wheelset.judge import ANY_RINGING_HZ, torque_mismatch
from railsense.wheelset.windows import Windows

STEP_18_BITS_RAD = math.tau / 2**18
DISTANCE_RANGE = (1.9, 2.3)
MIN_REACH = 3.0
MAX_KNOWN = 2000
MAX_CHECKED = 4000
LEVEL_MARGIN = 0.25  # half the way to the next class


def thinned(places: Floats) -> Floats:
    """One place in each cell of a grid, so that rare kinds of window stay known."""
    cell = 0.25
    while len(kept := np.unique(np.floor(places / cell), axis=0, return_index=True)[1]) > MAX_KNOWN:
        cell *= 1.25
    return places[kept]


def held_out_distances(places: Floats, fold: Ints) -> Floats:
    every = math.ceil(len(places) / MAX_CHECKED)
    parts = [novelty.distances(places[fold == each][::every], thinned(places[fold != each])) for each in set(fold)]
    return np.concatenate(parts)


def like_the_labelled(found: Floats, labels: Ints, fold: Ints) -> Any:
    """A mask. Unlabelled windows far from every labelled one are of some other running, or some other class."""
    places, labelled = novelty.places(found), labels != UNLABELLED
    reach = max(1.5 * held_out_distances(places[labelled], fold[labelled]).max(), MIN_REACH)
    like = labelled.copy()
    like[~labelled] = novelty.distances(places[~labelled], thinned(places[labelled])) <= reach
    if labels.max() < len(CLASSES) - 1:
        like &= found[:, LEVEL] >= found[labelled, LEVEL].min() - LEVEL_MARGIN
    return like


def _floor(levels: Floats, next_worse: Floats) -> float:
    """Where the next class has no labels, gentle running on this one cannot be told from the limit on that."""
    if not len(levels):
        return 0.0
    floor = levels.min() - LEVEL_MARGIN
    return float(floor if len(next_worse) else max(floor, np.quantile(levels, 0.9) - 1.2 * LEVEL_MARGIN))


def signal_limits(windows: Windows, found: Floats, fold: Ints) -> dict[str, Any]:
    flat = np.isinf(windows.step_rad)
    step_rad = float(np.median(windows.step_rad[~flat])) if not flat.all() else 0.0
    speeds = np.abs(windows.speed_m_s[np.isfinite(windows.speed_m_s)])
    distance = 1.1 * np.quantile(np.minimum(held_out_distances(novelty.places(found), fold), 100), 0.997)
    levels = [found[windows.label == index, LEVEL] for index in range(len(CLASSES))]
    ringing = ringing_hz(windows.twist_rad, found)
    rings = np.isfinite(ringing).sum() >= 20
    return {
        "distance": float(np.clip(distance, *DISTANCE_RANGE)),
        "step_rad": 1.5 * max(step_rad, STEP_18_BITS_RAD),
        "flat_allowed": bool(flat.mean() > 0.01),
        "speed_m_s": (0.75 * speeds.min(), 1.3 * speeds.max()) if len(speeds) else (2.0, 150.0),
        "ringing_hz": tuple(np.nanquantile(ringing, [0.02, 0.98]) * [0.96, 1.04]) if rings else ANY_RINGING_HZ,
        # Nothing is worse than C7, so it needs no floor.
        "lowest_level": (*starmap(_floor, pairwise(levels)), 0.0),
    }


def torque_limits(answered: Windows) -> dict[str, float]:
    """How twist goes with torque in the windows that get a class. Another axle, or a wrong zero, breaks that."""
    pulling = answered.take(np.isfinite(answered.torque_nm) & (np.abs(answered.torque_nm) > 1e-6))
    if pulling.size < 20:
        return {"twist_per_nm": 0.0, "torque_tolerance": 0.0}
    twist_per_nm = float(np.median(np.abs(mean_rad(pulling.twist_rad) / pulling.torque_nm)))
    tolerance = max(1.2 * float(np.quantile(torque_mismatch(pulling, twist_per_nm), 0.99)), 0.15)
    return {"twist_per_nm": twist_per_nm, "torque_tolerance": tolerance}
