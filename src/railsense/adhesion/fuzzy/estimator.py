"""The paper's estimate, and where it does not apply."""

from railsense.adhesion.evidence.peaks import LOW_ADHESION
from railsense.adhesion.evidence.wheel import Evidence
from railsense.adhesion.fuzzy import table
from railsense.adhesion.verdict import Verdict
from railsense.core.contact import KM_H, STANDARD_RAILS, exponential, exponential_peak
from railsense.core.samples import UNKNOWN, SurfaceCondition

LOWEST_RAIL = STANDARD_RAILS["oil"]
LOWEST_PEAK_CREEP_M_S = exponential_peak(*LOWEST_RAIL)[0]
CLEARLY_BELOW = 0.75
_AS_IN_THE_PAPER = {"dry": "dry", "wet": "wet", "snow": "wet", "oil": "oil"}


class FuzzyEstimator:
    def __init__(self, *, vision: bool) -> None:
        self._vision = vision

    def refuse(self, reason: str) -> Verdict:
        return Verdict(False, reason)

    def estimate(self, wheel: Evidence, seen: SurfaceCondition | None) -> Verdict:
        label = seen.label if seen else UNKNOWN
        if wheel.lack:
            return self.refuse(wheel.lack)
        if wheel.speed_derived:
            return self.refuse("no ground speed")
        if label == "leaves":
            return self.refuse("leaves: below the method's range")
        creep_m_s = max(wheel.slip_m_s, 0.0)
        if wheel.force < CLEARLY_BELOW * exponential(min(creep_m_s, LOWEST_PEAK_CREEP_M_S), *LOWEST_RAIL):
            return self.refuse("below the lowest standard rail")
        if wheel.force < LOW_ADHESION:
            return self.refuse("too little force to rule out leaves")
        surface = _AS_IN_THE_PAPER.get(label, UNKNOWN) if self._vision else UNKNOWN
        reason = "wheels only" if surface == UNKNOWN else "wheels and camera"
        return Verdict(True, reason, table.mu_max(creep_m_s * KM_H, wheel.force, surface))
