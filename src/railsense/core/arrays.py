"""Names for the kinds of NumPy array that are passed about."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # of either precision
Ints = NDArray[np.int64]
