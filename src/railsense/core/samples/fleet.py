"""What the fleet's map tells a locomotive."""

from typing import NamedTuple


class HotspotAhead(NamedTuple):
    stamp_ns: int
    distance_m: float
    time_s: float
    mu_max: float
    warning: bool
