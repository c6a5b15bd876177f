"""The samples of the axle-twist classifier."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple


class TwistBatch(NamedTuple):
    stamp_ns: int  # of the last reading
    period_s: float
    twist_rad: Sequence[float]
    speed_m_s: float = nan
    torque_nm: float = nan


class WheelsetCondition(NamedTuple):
    stamp_ns: int  # of the window's end
    label: str
    confidence: float
    reason: str = ""
    mu_max_low: float = nan
    mu_max_high: float = nan
    alarm: bool = False
    disagrees: bool = False
