"""What a camera's label says about the height of the peak."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from railsense.adhesion.bayes.bank import bank
from railsense.adhesion.bayes.posterior import LOG_HEIGHTS
from railsense.adhesion.lookout import class_adhesion
from railsense.core.samples import SurfaceCondition

CLASS_SIGMA = 0.12  # of log adhesion, within one class
# The chance that the label has nothing to do with the rail, beyond what the confusion matrix says.
DOUBT_MEASURED, DOUBT_SIMULATED = 0.03, 0.3


class Opinion(NamedTuple):
    by_height: Any  # how likely the label is at each of LOG_HEIGHTS, at most 1
    by_kin: Any  # the same for each curve of the bank that is a variant of a named surface; NaN for the rest

    def on(self, levels: Any) -> Any:
        """How likely the label is on each curve of the bank, at these heights."""
        return np.where(np.isnan(self.by_kin), self.by_height[levels], self.by_kin)


def opinion(seen: SurfaceCondition) -> Opinion | None:
    """None when the label says nothing about adhesion."""
    heights = class_adhesion(seen)
    if seen.label not in heights:
        return None
    tested = len(seen.likelihoods) == len(seen.classes) > 0
    column = dict(zip(seen.classes, seen.likelihoods, strict=True)) if tested else {}
    column = {name: chance for name, chance in column.items() if name in heights and 0 <= chance <= 1}
    if not column.get(seen.label):
        tested, column = False, {name: float(name == seen.label) for name in heights}
    doubt = DOUBT_MEASURED if tested and not seen.simulated else DOUBT_SIMULATED
    classes = tuple((heights[name], chance) for name, chance in column.items())
    return _opinion(classes, doubt, named=not seen.class_mu_max)


@lru_cache(maxsize=64)
def _opinion(classes: tuple[tuple[float, float], ...], doubt: float, *, named: bool) -> Opinion:
    """A named surface tells the shape of the curve as well. A class with a measured adhesion tells only that."""
    logs = np.array([-(((LOG_HEIGHTS - math.log(height)) / CLASS_SIGMA) ** 2) / 2 for height, _ in classes])
    membership = np.exp(logs - logs.max(axis=0))
    chance = np.array([chance for _, chance in classes]) @ membership / membership.sum(axis=0)
    chance = (1 - doubt) * chance + doubt / len(classes)
    chance /= chance.max()
    kin = bank().kin
    return Opinion(chance, np.where(np.isfinite(kin) & named, np.interp(np.log(kin), LOG_HEIGHTS, chance), np.nan))
