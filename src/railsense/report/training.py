"""The page that says how good a newly trained surface model is."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from railsense.core.samples import UNKNOWN
from railsense.report.page import write_page
from railsense.surface.scores import Scores
from railsense.surface.training.output.result import Epoch, Trained

MISTAKES_SHOWN = 12
FEW_PICTURES = 100
BLUE, GREY = "#1f6fb2", "#8a96a3"


def write_training_report(path: Path, name: str, trained: Trained) -> None:
    card, scores = trained.card, trained.scores
    seen = {file.path: image for file, image in zip(trained.dataset.files, trained.dataset.images, strict=True)}
    write_page(
        "training.html",
        path,
        name,
        card=card,
        settings=json.loads(card.provenance["settings"]),
        summary=scores.summary(),
        few=len(scores.results) < FEW_PICTURES,
        mistakes=[(result, seen[result.path]) for result in scores.mistakes()[:MISTAKES_SHOWN]],
        reasons=Counter(r.verdict.reason for r in scores.results if r.verdict.reason and r.truth != UNKNOWN),
        charts={"reliability": _reliability(scores), "learning": _learning(trained.history)},
    )


def _reliability(scores: Scores) -> dict[str, Any]:
    bins = scores.reliability()
    ideal = {"x": [0, 1], "y": [0, 1], "mode": "lines", "line": {"color": GREY, "dash": "dot"}, "hoverinfo": "skip"}
    measured = {
        "x": [b.confidence for b in bins],
        "y": [b.accuracy for b in bins],
        "text": [str(b.pictures) for b in bins],
        "mode": "lines+markers+text",
        "textposition": "top left",
        "line": {"color": BLUE},
    }
    layout = {
        "height": 320,
        "showlegend": False,
        "xaxis": {"title": {"text": "Confidence"}, "range": [0.4, 1.02], "tickformat": ".0%"},
        "yaxis": {"title": {"text": "Answers that were right"}, "range": [-0.03, 1.12], "tickformat": ".0%"},
    }
    return {"data": [ideal, measured], "layout": layout}


def _learning(history: list[Epoch]) -> dict[str, Any]:
    epochs = list(range(1, len(history) + 1))
    data = [
        {"x": epochs, "y": [epoch.loss for epoch in history], "name": "training", "line": {"color": GREY}},
        {"x": epochs, "y": [epoch.validation_loss for epoch in history], "name": "validation", "line": {"color": BLUE}},
    ]
    layout = {
        "height": 320,
        "legend": {"orientation": "h", "y": 1.12},
        "xaxis": {"title": {"text": "Epoch"}},
        "yaxis": {"title": {"text": "Loss"}, "rangemode": "tozero"},
    }
    return {"data": data, "layout": layout}
