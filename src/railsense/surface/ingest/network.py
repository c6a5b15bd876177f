"""A small one-dimensional network that marks the rail head's columns in a profile.

It learns from rendered track only: see scripts/train_rail_finder.py. It takes about 0.3 ms in NumPy, so the camera's
node need not start an inference engine.
"""

from functools import cache

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.files import package_path

FORMAT = 1
DILATIONS = (1, 2, 4, 8, 16, 32, 64, 24, 6, 1)
WEIGHTS = package_path("surface", "ingest", "rail-finder.npz")


@cache
def _layers() -> list[tuple[Floats, Floats]]:
    with np.load(WEIGHTS, allow_pickle=False) as stored:
        if stored["format"] != FORMAT:
            raise RuntimeError(f"{WEIGHTS} has format {stored['format']}, but this code reads {FORMAT}")
        return [(stored[f"weight_{k}"], stored[f"bias_{k}"][:, None]) for k in range(len(DILATIONS) + 2)]


def head_odds(profile: Floats) -> Floats:
    """For each column, the log odds that it is rail head."""
    first, *middle, last = _layers()
    state = first[0] @ profile + first[1]
    channels, columns = state.shape
    for (weight, bias), gap in zip(middle, DILATIONS, strict=True):
        taps = np.zeros((3, channels, columns), np.float32)
        taps[1] = np.maximum(state, 0)
        taps[0, :, gap:], taps[2, :, :-gap] = taps[1, :, :-gap], taps[1, :, gap:]
        state += weight @ taps.reshape(-1, columns) + bias
    return np.asarray((last[0] @ np.maximum(state, 0) + last[1])[0])
