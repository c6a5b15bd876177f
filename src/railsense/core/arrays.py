"""Names for the kinds of NumPy array that are passed about, and the runs in a mask."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # of either precision
Ints = NDArray[np.int64]


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and the end, as of a slice, of each run of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate([[False], mask, [False]]))).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
