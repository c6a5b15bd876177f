"""The stage that turns patches of rail into surface conditions."""

import numpy as np

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import UNKNOWN, RailPatch, SurfaceCondition
from railsense.core.stage import Stage
from railsense.surface.model import SurfaceModel, Verdict, no_verdict
from railsense.surface.smoothing import Smoother


class SurfaceClassifier(Stage):
    def __init__(self, config: Config) -> None:
        self._model = SurfaceModel(config.surface)
        card = self._model.card
        if card.preprocessing.whole_frame:
            raise InputError(f"{self._model.file.path}: trained with --whole-frame, so it cannot judge patches of rail")
        self._smoother = Smoother(card, config.surface.smoothing_frames)
        # One count is added to each cell: a mistake that a small test did not show is still possible.
        counts = np.array(card.confusion) + 1.0
        shares = counts / counts.sum(axis=1, keepdims=True)
        self._likelihoods = dict(zip((*card.classes, UNKNOWN), map(tuple, shares.T.tolist()), strict=True))
        self._mu_max = tuple(card.class_mu_max[name] for name in card.classes) if card.class_mu_max else ()

    def push(self, sample: RailPatch) -> list[SurfaceCondition]:
        card = self._model.card
        if sample.reason or not sample.image.size:
            # The model saw nothing, so this favours no class.
            verdict, likelihoods = no_verdict(card, sample.reason or "empty patch"), (1.0,) * len(card.classes)
        else:
            verdict = self._smoother.smooth(sample.stamp_ns, self._model.judge(sample.image))
            likelihoods = self._likelihoods[verdict.label]
        return [self._condition(sample, verdict, likelihoods)]

    def status(self) -> dict[str, str]:
        model = self._model
        return {
            "model": f"{model.file.path.name} ({model.file.sha256[:12]})",
            "backend": model.runner.description,
            "training": "trained in simulation" if model.card.simulated else "trained on the user's pictures",
        }

    def _condition(self, patch: RailPatch, verdict: Verdict, likelihoods: tuple[float, ...]) -> SurfaceCondition:
        return SurfaceCondition(
            stamp_ns=patch.stamp_ns,
            frame_id=patch.frame_id,
            label=verdict.label,
            confidence=verdict.confidence,
            reason=verdict.reason,
            classes=self._model.card.classes,
            probabilities=verdict.probabilities,
            likelihoods=likelihoods,
            class_mu_max=self._mu_max,
            simulated=self._model.card.simulated,
        )
