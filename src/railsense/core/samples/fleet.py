"""What the fleet's map tells a locomotive."""

from math import nan
from typing import NamedTuple


class HotspotAhead(NamedTuple):
    stamp_ns: int
    distance_m: float = nan
    time_s: float = nan
    mu_max: float = nan
    warning: bool = False
    hotspot: int = 0
    length_m: float = nan
    latitude: float = nan
    longitude: float = nan
    runs: int = 0
