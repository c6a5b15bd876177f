"""What a training run hands to its report."""

from typing import NamedTuple

from railsense.surface.card import ModelCard
from railsense.surface.scores import Scores
from railsense.surface.training.pictures.dataset import Dataset


class Epoch(NamedTuple):
    loss: float
    validation_loss: float
    validation_accuracy: float


class Trained(NamedTuple):
    card: ModelCard
    scores: Scores  # of the written file, on the test split
    history: list[Epoch]
    dataset: Dataset
