"""Fits a model's confidence and its limits for "unknown" to pictures that it did not learn from."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from railsense.surface.card import Calibration
from railsense.surface.training.pictures.dataset import Dataset
from railsense.surface.training.settings import Settings

DECLINED_SHARE = 0.005  # of familiar pictures, by each of the two limits
CONFIDENCE_RANGE = (0.5, 0.9)
DRY_CONFIDENCE = 0.8
MAX_AXES = 64


class Novelty(nn.Module):
    """The Mahalanobis distance from an embedding's direction to the nearest class, near 1 for training pictures.

    The covariance is shared by the classes and keeps its main axes only, with one variance for the rest
    (probabilistic PCA). That is stable with few pictures, and small in the model file.
    """

    def __init__(self, embeddings: Tensor, labels: Tensor) -> None:
        super().__init__()
        directions = functional.normalize(embeddings.double().cpu())
        present, members = labels.cpu().unique(return_inverse=True)
        centres = torch.stack([directions[members == i].mean(0) for i in range(len(present))])
        offsets = directions - centres[members]
        count, width = offsets.shape
        kept = max(1, min(MAX_AXES, count // 8, width // 2))
        _, lengths, axes = torch.svd_lowrank(offsets, min(2 * kept, count, width), niter=4)
        variances = lengths[:kept] ** 2 / count
        rest = ((offsets.square().sum() / count - variances.sum()) / (width - kept)).clamp(min=1e-12)
        damping = (1 - rest / variances.clamp(min=rest)).sqrt()
        self.register_buffer("centres", centres.float())
        self.register_buffer("axes", (axes[:, :kept] * damping).float())
        self.scale = 1 / (rest.item() * width)

    def forward(self, embeddings: Tensor) -> Tensor:
        offsets = functional.normalize(embeddings)[:, None] - self.centres
        along = offsets @ self.axes
        squared = (offsets * offsets).sum(2) - (along * along).sum(2)
        return (squared.amin(1).relu() * self.scale).sqrt()


def fit_temperature(logits: Tensor, labels: Tensor) -> float:
    """Temperature scaling. Targets are softened by the rule of succession, since n right answers prove no certainty."""
    temperatures = torch.logspace(-1.3, 1.3, 131)
    doubt = 1 / (len(labels) + 2)
    losses = torch.stack([functional.cross_entropy(logits / t, labels, label_smoothing=doubt) for t in temperatures])
    return temperatures[losses.argmin()].item()


def calibrate(logits: Tensor, novelty: Tensor, labels: Tensor, dataset: Dataset, settings: Settings) -> Calibration:
    """From the validation split."""
    temperature = fit_temperature(logits, labels)
    familiar = labels < len(dataset.classes)
    confidence = (logits[familiar] / temperature).softmax(1).amax(1).sort().values
    declined = math.floor(DECLINED_SHARE * (len(confidence) + 1))
    lowest, highest = CONFIDENCE_RANGE
    measured = min(max(confidence[declined - 1].item(), lowest), highest) if declined else lowest
    limit = novelty[familiar].sort(descending=True).values[max(declined - 1, 0)].item()
    return Calibration(
        temperature=temperature,
        min_confidence=measured if settings.min_confidence is None else settings.min_confidence,
        min_confidence_of=_for_most_grip(dataset, settings),
        max_novelty=max(limit, 1e-6) * settings.novelty_margin,
    )


def _for_most_grip(dataset: Dataset, settings: Settings) -> dict[str, float]:
    """A stricter limit for "dry", or for the class of highest adhesion. A whole-frame model advises no locomotive."""
    name = max(dataset.class_mu_max, key=dataset.class_mu_max.__getitem__, default="dry")
    if name not in dataset.classes or (settings.whole_frame and settings.dry_confidence is None):
        return {}
    return {name: DRY_CONFIDENCE if settings.dry_confidence is None else settings.dry_confidence}
