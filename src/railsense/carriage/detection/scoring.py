"""How well a detector's boxes agree with labelled ones."""

import numpy as np
from numpy.typing import NDArray

from railsense.carriage.detection.detector import Boxes

CONFIDENT, OVERLAP = 0.4, 0.5


def detection_scores(pairs: list[tuple[Boxes, NDArray]]) -> dict[str, float]:
    """Precision and recall. A box is right if it shares half its union with an unclaimed label of its class."""
    right = given = wanted = 0
    for found, labels in pairs:
        free, sure = np.ones(len(labels), bool), found.confidences >= CONFIDENT
        for box, label in zip(found.corners[sure], found.classes[sure], strict=True):
            shared = (np.minimum(box[2:], labels[:, 2:4]) - np.maximum(box[:2], labels[:, :2])).clip(0).prod(axis=1)
            union = np.prod(box[2:] - box[:2]) + (labels[:, 2:4] - labels[:, :2]).prod(axis=1) - shared
            overlaps = shared / union * free * (labels[:, 4] == label)
            if overlaps.max(initial=0) >= OVERLAP:
                free[overlaps.argmax()] = False
        right, given, wanted = right + int((~free).sum()), given + int(sure.sum()), wanted + len(labels)
    return {"precision": round(right / max(given, 1), 3), "recall": round(right / max(wanted, 1), 3)}
