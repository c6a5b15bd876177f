"""consist.csv: a train's vehicles, in order."""

from collections.abc import Sequence

from railsense.core.samples.carriage import CarriageRecognition
from railsense.recordings.results import ResultTable, seconds, text_cell

VERDICT = "type,view,score,ties,reason"


def verdict_cells(kind: str, view: str, score: float, ties: Sequence[str], reason: str) -> str:
    return f"{text_cell(kind)},{text_cell(view)},{score:.3f},{text_cell(' '.join(ties))},{text_cell(reason)}"


def _row(seen: CarriageRecognition, _: Sequence[str]) -> str:
    verdict = verdict_cells(seen.type, seen.view, seen.score, seen.ties, seen.reason)
    return f"{seconds(seen.stamp_ns)},{seen.train},{seen.position},{verdict},{seen.length_px}\n"


CONSIST = ResultTable(
    "consist.csv", CarriageRecognition, f"time_s,train,position,{VERDICT},length_px", _row, ("train", "position")
)
