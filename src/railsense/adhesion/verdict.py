"""What every method says of one axle."""

from math import nan
from typing import NamedTuple


class Verdict(NamedTuple):
    valid: bool
    reason: str
    mu_max: float = nan
    mu_max_low: float = nan
    mu_max_high: float = nan
    peak_creep_m_s: float = nan
