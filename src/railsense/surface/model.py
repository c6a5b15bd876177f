"""One picture to one calibrated verdict, with no memory of earlier pictures."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from railsense.core.config.surface import SurfaceConfig
from railsense.core.files import package_path
from railsense.core.probability import softmax
from railsense.core.samples import UNKNOWN, Pixels
from railsense.inference import ModelFile, Tensor, open_runner
from railsense.surface.card import ModelCard, Preprocessing, read_card

SHIPPED_MODEL = package_path("surface", "models", "rail-surface.onnx")
UNFAMILIAR = "unlike the training pictures"
UNSURE = "no class is likely enough"
BROKEN = "the model gave no number"


class Verdict(NamedTuple):
    label: str
    confidence: float  # the label's probability; 0 for "unknown"
    probabilities: tuple[float, ...]  # one a class, summing to 1
    reason: str = ""  # why the label is "unknown"
    novelty: float = 0.0  # as a share of the model's limit


def resized(bgr: Pixels, preprocessing: Preprocessing) -> Pixels:
    """The picture at the model's size, in the same way for training and running."""
    if bgr.shape[:2] == (preprocessing.rows, preprocessing.columns):
        return bgr
    return np.asarray(cv2.resize(bgr, (preprocessing.columns, preprocessing.rows), interpolation=cv2.INTER_AREA))


def to_tensor(bgr: Pixels) -> Tensor:
    return np.ascontiguousarray(bgr.transpose(2, 0, 1)[None, ::-1], dtype=np.float32)


def no_verdict(card: ModelCard, reason: str) -> Verdict:
    return Verdict(UNKNOWN, 0.0, (1 / len(card.classes),) * len(card.classes), reason)


def decide(card: ModelCard, logits: NDArray[np.floating], novelty: float) -> Verdict:
    """Apply the card's calibration and thresholds to the graph's outputs."""
    if not (math.isfinite(novelty) and np.isfinite(logits).all()):
        return no_verdict(card, BROKEN)
    limits, count = card.calibration, len(card.classes)
    scaled = logits / limits.temperature
    probabilities = tuple(softmax(scaled[:count]).tolist())
    best = int(scaled[:count].argmax())
    share = novelty / limits.max_novelty
    if share > 1 or scaled.argmax() == count:
        return Verdict(UNKNOWN, 0.0, probabilities, UNFAMILIAR, share)
    if softmax(scaled)[best] < max(limits.min_confidence, limits.min_confidence_of.get(card.classes[best], 0)):
        return Verdict(UNKNOWN, 0.0, probabilities, UNSURE, share)
    return Verdict(card.classes[best], probabilities[best], probabilities, "", share)


class SurfaceModel:
    def __init__(self, config: SurfaceConfig) -> None:
        self.file = ModelFile(Path(config.model).expanduser() if config.model else SHIPPED_MODEL, config.threads)
        self.card = read_card(self.file)
        self.runner = open_runner(self.file, config.backend, Path(config.engine_cache).expanduser())

    def judge(self, bgr: Pixels) -> Verdict:
        """Classify a patch of rail or, if the model was trained on them, a whole frame."""
        outputs = self.runner.run(to_tensor(resized(bgr, self.card.preprocessing)))
        return decide(self.card, outputs["logits"][0], float(outputs["novelty"][0]))
