"""Stretches of rail whose adhesion a wheel has measured, by passing over the peak of its creep curve."""

import math
from typing import NamedTuple

from railsense.adhesion.evidence.wheel import Evidence
from railsense.core.config import VehicleConfig
from railsense.core.samples import LONG_AGO_NS, WheelsetState

MAX_SPAN_M = 100.0
AGREEMENT = 0.1
ALONE_M = 2.0  # either side of a peak that has no neighbour


class Measured(NamedTuple):
    start_m: float
    end_m: float
    mu_max: float


class MeasuredRail:
    """Follows the first axle. Two peaks that agree, on one unchanged curve, vouch for the rail between."""

    def __init__(self, vehicle: VehicleConfig) -> None:
        self._wheel = Evidence(vehicle)
        self._peak = self._last = (math.nan, math.nan, LONG_AGO_NS)  # place, height, and since when the curve has held
        self._seen_ns = LONG_AGO_NS

    def update(self, state: WheelsetState) -> Measured | None:
        wheel = self._wheel
        if not state.axles or state.axles[0].fault:
            return None
        wheel.update(state, state.axles[0])
        if wheel.peaks.stamp_ns == state.stamp_ns:
            self._peak, self._seen_ns = (state.distance_m, wheel.peaks.height, wheel.points.since_ns), state.stamp_ns
        if wheel.peaks.passing or self._seen_ns == LONG_AGO_NS:
            return None
        confirmed, self._seen_ns = wheel.peaks.stamp_ns == self._seen_ns, LONG_AGO_NS
        if not confirmed:  # it turned out to be a drop, or not the top
            return None
        (last_m, last_mu, last_ns), (place_m, mu_max, since_ns) = self._last, self._peak
        self._last = self._peak
        if since_ns == last_ns and abs(place_m - last_m) <= MAX_SPAN_M and abs(mu_max / last_mu - 1) <= AGREEMENT:
            return Measured(min(place_m, last_m), max(place_m, last_m), min(mu_max, last_mu))
        return Measured(place_m - ALONE_M, place_m + ALONE_M, mu_max)
