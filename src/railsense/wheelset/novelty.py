"""How far a window lies from those that a model was trained on."""

import numpy as np

from railsense.core.arrays import Floats
from railsense.wheelset.features import NAMES

# A unit of distance: about what each feature varies from one window of a run to the next, or between runs of a class.
_UNITS = {"level": 0.12, "slow": 0.35, "track": 0.4, "rest": 0.35, "mode": 3.0, "quiet": 1.5}
_COLUMNS = [NAMES.index(name) for name in _UNITS]
_SIZES = np.array(list(_UNITS.values()))
# A window that is calmer than its neighbours is no stranger. Gentle running is always the livelier one.
_WEIGHT_BELOW = [1.0, 0.3, 0.3, 0.3, 1.0, 1.0]
DIMENSIONS = len(_UNITS)
_BLOCK = 64


def places(features: Floats) -> Floats:
    return features[:, _COLUMNS] / _SIZES


def distances(these: Floats, known: Floats) -> Floats:
    """From each of `these` places to the nearest known one."""
    nearest = np.empty(len(these))
    columns = np.ascontiguousarray(known.T, np.float32)
    for start in range(0, len(these), _BLOCK):
        block = these[start : start + _BLOCK].astype(np.float32)
        squared = np.zeros((len(block), len(known)), np.float32)
        for index, weight in enumerate(_WEIGHT_BELOW):
            gap = block[:, index, None] - columns[index]
            squared += (gap if weight == 1 else np.maximum(gap, -weight * gap)) ** 2
        nearest[start : start + _BLOCK] = np.sqrt(squared.min(axis=1, initial=np.inf))
    return nearest
