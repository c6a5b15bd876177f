"""A peak's place between samples."""

import numpy as np
from numpy.typing import NDArray


def vertex(left: NDArray, middle: NDArray, right: NDArray, *, limit: float) -> NDArray:
    """Where the parabola through three neighbouring values peaks."""
    return np.clip(0.5 * (right - left) / np.maximum(2 * middle - left - right, 1e-6), -limit, limit)
