"""Keeps each axle in its place when a driver reorders, drops or adds joints."""

import math
import re
from collections.abc import Sequence

from railsense.core.config.vehicle import MAX_AXLES
from railsense.core.names import natural
from railsense.core.samples import AxleSample

_AXLE = re.compile("axle|wheel", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")


class Joints:
    """The first message settles which joints are axles, and their order, unless the config has."""

    def __init__(self, configured: Sequence[str]) -> None:
        self.axles, self._configured = list(configured), bool(configured)
        self._names: Sequence[str] | None = None
        self._places: list[int | None] = []

    def pick(self, sample: AxleSample) -> AxleSample | None:
        """The sample by axle, with NaN for one that is missing. None for a message about other joints."""
        stamp_ns, speeds, torques, names = sample
        if not names or len(set(names)) < len(speeds):  # without a name each, only their order tells
            return sample
        if names != self._names:
            if not self._configured:
                self._learn(names)
            places = {name: place for place, name in enumerate(names)}
            self._names, self._places = names, [places.get(name) for name in self.axles]
        if all(place is None for place in self._places):
            return None
        return AxleSample(stamp_ns, self._by_axle(speeds), self._by_axle(torques))

    def _by_axle(self, values: Sequence[float]) -> list[float]:
        return [math.nan if at is None or at >= len(values) else values[at] for at in self._places if len(values)]

    def _learn(self, names: Sequence[str]) -> None:
        """Where some names say axle or wheel, the other joints are none. An axle that comes later goes last."""
        called_axles = [name for name in names if _AXLE.search(name)]
        if not self.axles or (called_axles and not self._are_named and not set(self.axles) & set(names)):
            self.axles = _in_order(called_axles or names)[: MAX_AXLES + 1]
        elif self._are_named:
            self.axles = [*dict.fromkeys(self.axles + _in_order(called_axles))][: max(MAX_AXLES, len(self.axles))]

    @property
    def _are_named(self) -> bool:
        return bool(_AXLE.search(self.axles[0]))


def _in_order(names: Sequence[str]) -> list[str]:
    """By number, where that is all in which the names differ. Else as the driver gives them."""
    if len({_NUMBER.sub("#", name) for name in names}) > 1:
        return list(names)
    return sorted(names, key=natural)
