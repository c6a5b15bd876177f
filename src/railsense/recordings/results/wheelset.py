"""The result table wheelset.csv."""

from collections.abc import Sequence

from railsense.core.samples.wheelset import WheelsetCondition
from railsense.recordings.results import ResultTable, seconds, text_cell


def answer_cells(label: str, confidence: float, reason: str, low: float, high: float, alarm: bool) -> str:
    band = f"{low:.3f},{high:.3f}".replace("nan", "")
    return f"{text_cell(label)},{confidence:.4f},{text_cell(reason)},{band},{str(alarm).lower()}"


def _row(condition: WheelsetCondition, _: Sequence[str]) -> str:
    return f"{seconds(condition.stamp_ns)},{answer_cells(*condition[1:-1])},{str(condition.disagrees).lower()}\n"


WHEELSET = ResultTable(
    "wheelset.csv", WheelsetCondition, "time_s,label,confidence,reason,mu_max_low,mu_max_high,alarm,disagrees", _row
)
