"""What one run says of each cell that it crossed.

Each run is compared with itself, so that neither the day's weather nor a vehicle's gain error makes a hotspot.
"""

from typing import Any

import numpy as np
from scipy.ndimage import grey_closing, maximum_filter1d, median_filter

from railsense.core.arrays import Floats, runs
from railsense.core.config import FleetConfig
from railsense.core.contact import TYPICAL_MU_MAX
from railsense.fleet.replaying.cells import certainty
from railsense.fleet.replaying.placing import CELL_M

SURE, LIKELY = 1.0, 0.4  # a vote's weight
STEADY_CELLS = 15  # good rail counts as surroundings if it lasts for half of this
GOOD_RAIL = 1.1 * TYPICAL_MU_MAX["dry"]  # beside better rail than this, ordinary dry rail is still no hotspot
HIGH_CONTRAST = 0.85
MIN_CELLS = 2
MAX_HOLE, MAX_BLIND_HOLE = 2, 10  # cells inside one stretch: of better rail, and without evidence
BETTER = 1.25
MIN_CREEP_M_S = 0.03  # less may be an error in its zero
WET_STIFFNESS_S_M, DRY_STIFFNESS_S_M = 0.7, 1.5  # adhesion in use over creep: about the least on each rail


def slippery(mu: Floats, creep_m_s: Floats, mu_max: Floats, high: Floats, config: FleetConfig) -> Floats:
    """The weight with which a leg says that each cell is in a hotspot. NaN marks a cell without evidence."""
    votes, known = np.zeros(len(mu_max)), np.isfinite(mu_max)
    if not known.any():
        return votes
    cells = round(config.surroundings_m / CELL_M) | 1
    # An estimate can lag behind rail that has got better. The creep cannot: worse rail takes more for the same force.
    own_stiffness = mu / np.maximum(creep_m_s, MIN_CREEP_M_S)
    lagging = _near_best(own_stiffness, cells) & ~_near_best(mu_max, cells)
    around = np.minimum(_surroundings(mu_max, cells, lagging), GOOD_RAIL)
    # Pulling harder narrows the bounds and pulling less lowers the estimate. Only worse rail lowers both.
    worse = (mu_max < config.contrast * around) & (high < HIGH_CONTRAST * _surroundings(high, cells, lagging))
    poor = (mu_max < config.limit_mu) & (high < 2 * config.limit_mu)
    stiffness = np.maximum(_surroundings(own_stiffness, cells), WET_STIFFNESS_S_M)
    creeping = creep_m_s > MIN_CREEP_M_S + BETTER * mu / stiffness
    worse &= creeping
    poor &= creeping | (creep_m_s > MIN_CREEP_M_S + mu / DRY_STIFFNESS_S_M)
    votes[worse | poor] = LIKELY
    votes[(worse & (high < around)) | (poor & (high < BETTER * config.limit_mu))] = SURE
    for start, end in runs(votes == 0):
        if start > 0 and end < len(votes) and end - start <= MAX_BLIND_HOLE and known[start:end].sum() <= MAX_HOLE:
            votes[start:end] = min(votes[start - 1], votes[end])
    for start, end in runs(votes > 0):
        if end - start < MIN_CELLS:
            votes[start:end] = 0
    return votes


def sound(mu_max: Floats, low: Floats, high: Floats, level: Any) -> Floats:
    """The weight with which a leg denies that each cell is as slippery as the `level` that other runs found."""
    estimated = np.where(mu_max > BETTER * level, np.maximum(certainty(low, high), LIKELY / 2), 0.0)
    return np.where(low > BETTER * level, SURE, estimated)


def _steady(values: Floats) -> Floats:
    """Without what does not last, and 0 where there is no evidence."""
    steady, known = np.zeros(len(values)), np.isfinite(values)
    steady[known] = median_filter(values[known], STEADY_CELLS, mode="mirror")
    return steady


def _near_best(values: Floats, cells: int) -> Any:
    steady = _steady(values)
    return BETTER * steady >= maximum_filter1d(steady, cells)


def _surroundings(values: Floats, cells: int, lagging: Any = False) -> Floats:
    """The values with every dip that is shorter than this filled in. A step, such as into rain, stays a step."""
    steady, unknown = np.pad(_steady(values), 1), np.pad(~np.isfinite(values) | lagging, 1, constant_values=True)
    # Rail that gave no evidence, or whose estimate lags, is taken to be as good as the best nearby.
    return grey_closing(np.where(unknown, maximum_filter1d(steady, cells), steady), cells, mode="nearest")[1:-1]
