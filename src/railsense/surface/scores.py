"""How well a model did on labelled pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.core.samples import UNKNOWN
from railsense.surface.model import Verdict

RELIABILITY_BINS = 10


class Judged(NamedTuple):
    path: Path
    truth: str
    verdict: Verdict


class ReliabilityBin(NamedTuple):
    confidence: float
    accuracy: float
    pictures: int


@dataclass(frozen=True)
class Scores:
    classes: Sequence[str]
    results: Sequence[Judged]

    def confusion(self) -> NDArray[np.int64]:
        """A row a truth and a column a label, each with `unknown` last."""
        index = {name: i for i, name in enumerate((*self.classes, UNKNOWN))}
        counts = np.zeros((len(index), len(index)), np.int64)
        for result in self.results:
            counts[index[result.truth], index[result.verdict.label]] += 1
        return counts

    def per_class(self) -> dict[str, dict[str, float | None]]:
        counts = self.confusion()
        table = {}
        for i, name in enumerate(self.classes):
            hits, true, said = int(counts[i, i]), int(counts[i].sum()), int(counts[:, i].sum())
            others = len(self.results) - true
            table[name] = {
                "pictures": true,
                "precision": _ratio(hits, said),
                "recall": _ratio(hits, true),
                "f1": _ratio(2 * hits, true + said),
                "specificity": _ratio(others - (said - hits), others),
            }
        return table

    def reliability(self) -> list[ReliabilityBin]:
        """How often an answer was right, by its confidence."""
        answers = [result for result in self.results if result.verdict.label != UNKNOWN]
        confidence = np.array([result.verdict.confidence for result in answers])
        right = np.array([result.verdict.label == result.truth for result in answers])
        bins = np.minimum(confidence * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
        return [
            ReliabilityBin(float(confidence[inside].mean()), float(right[inside].mean()), int(inside.sum()))
            for inside in (bins == i for i in np.unique(bins))
        ]

    def mistakes(self) -> list[Judged]:
        """The wrong answers, the most confident first."""
        wrong = [result for result in self.results if result.verdict.label not in (result.truth, UNKNOWN)]
        return sorted(wrong, key=lambda result: -result.verdict.confidence)

    def summary(self) -> dict[str, Any]:
        """`accuracy`, `wrong` and `unknown` sum to 1: declining to name a class does not count as right."""
        counts, total, bins = self.confusion(), len(self.results), self.reliability()
        gap = sum(abs(b.confidence - b.accuracy) * b.pictures for b in bins)
        return {
            "pictures": total,
            "accuracy": _ratio(int(counts.trace()), total),
            "wrong": _ratio(len(self.mistakes()), total),
            "unknown": _ratio(int(counts[:-1, -1].sum()), total),
            "calibration_error": _ratio(gap, sum(b.pictures for b in bins)),
            "per_class": self.per_class(),
            "labels": [*self.classes, UNKNOWN],
            "confusion": counts.tolist(),
        }


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
