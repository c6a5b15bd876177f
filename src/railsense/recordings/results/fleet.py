"""The table of what the fleet's map told a run: hotspots_ahead.csv."""

from collections.abc import Sequence

from railsense.core.samples.fleet import HotspotAhead
from railsense.recordings.results import ResultTable, seconds


def _row(ahead: HotspotAhead, _: Sequence[str]) -> str:
    numbers = f"{ahead.distance_m:.1f},{ahead.time_s:.1f},{ahead.mu_max:.4f},{ahead.length_m:.0f}"
    known = numbers.replace("nan", "").replace("inf", "")
    return f"{seconds(ahead.stamp_ns)},{'true' if ahead.warning else 'false'},{ahead.hotspot or ''},{known}\n"


HOTSPOTS_AHEAD = ResultTable(
    "hotspots_ahead.csv", HotspotAhead, "time_s,warning,hotspot,distance_m,time_to_go_s,mu_max,length_m", _row
)
