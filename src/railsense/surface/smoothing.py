"""Smoothing over frames that can only ever lower the grip that a frame reports."""

from collections import deque

import numpy as np

from railsense.core.samples import NS, UNKNOWN
from railsense.surface.card import ModelCard
from railsense.surface.model import Verdict

MOST_GRIP_FIRST = ("dry", "wet", "snow", "oil", "leaves")
NEVER_HIDDEN = ("oil", "leaves", UNKNOWN)
MAX_GAP_NS = NS // 4  # after this long, the camera looks at another piece of rail


class Smoother:
    """Reports the slipperier of a frame's own label and the label of the last frames' mean probabilities.

    So one stray "dry" on a wet rail goes, while one frame of oil on a dry rail stays. Classes whose grip the model
    does not know are left as they are.
    """

    def __init__(self, card: ModelCard, frames: int) -> None:
        self._classes = card.classes
        self._min_confidence = card.calibration.min_confidence
        self._grip = card.class_mu_max or {name: -float(rank) for rank, name in enumerate(MOST_GRIP_FIRST)}
        self._recent: deque[Verdict] = deque(maxlen=frames)
        self._last_ns = 0

    def smooth(self, stamp_ns: int, verdict: Verdict) -> Verdict:
        if verdict.label == UNKNOWN:
            return verdict
        if not 0 < stamp_ns - self._last_ns <= MAX_GAP_NS:
            self._recent.clear()
        self._last_ns = stamp_ns
        self._recent.append(verdict)
        agreed = all(earlier.label == verdict.label for earlier in self._recent)
        if agreed or verdict.label in NEVER_HIDDEN or verdict.label not in self._grip:
            return verdict
        mean = np.mean([earlier.probabilities for earlier in self._recent], axis=0)
        usual, confidence = self._classes[mean.argmax()], float(mean.max())
        if self._grip.get(usual, np.inf) < self._grip[verdict.label] and confidence >= self._min_confidence:
            return verdict._replace(label=usual, confidence=confidence, probabilities=tuple(mean.tolist()))
        return verdict
