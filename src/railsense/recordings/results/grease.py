"""grease.csv, as `replay` writes it from the live stage's segments."""

from collections.abc import Sequence

from railsense.core.samples.grease import RAILS, GreaseSegment
from railsense.recordings.results import ResultTable, seconds, text_cell

_FIELDS = ("index", "thickness_um", "confidence", "at_least", "present", "intensity_v", "reason")


def _rows(segment: GreaseSegment, _: Sequence[str]) -> str:
    rows = ""
    for rail in RAILS:
        index, thickness_um, confidence, at_least, present, intensity_v, reason = (
            getattr(segment, f"{rail}_{name}") for name in _FIELDS
        )
        cells = (
            f"{(segment.start_m + segment.end_m) / 2:.1f},{rail},{index if index >= 0 else ''},{thickness_um:.1f},"
            f"{confidence:.3f},{'true' if at_least else 'false'},{ {0: 'false', 1: 'true'}.get(present, '') },"
            f"{intensity_v:.4f},{segment.latitude:.6f},{segment.longitude:.6f}"
        )
        rows += f"{cells.replace('nan', '')},{text_cell(reason)},{seconds(segment.stamp_ns)}\n"
    return rows


GREASE = ResultTable(
    "grease.csv",
    GreaseSegment,
    "distance_m,rail,thickness_index,thickness_um,confidence,at_least,present,intensity_v,latitude,longitude,reason,"
    "time_s",
    _rows,
    ("distance_m", "rail"),
)
