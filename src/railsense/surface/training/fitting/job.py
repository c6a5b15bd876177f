"""What the phases of one training run share."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from railsense.core.errors import InputError
from railsense.core.notice import Progress, Warn
from railsense.surface.training.fitting.checkpoint import Checkpoint
from railsense.surface.training.pictures.dataset import Dataset
from railsense.surface.training.pictures.split import Indices, Split, split_files
from railsense.surface.training.settings import Settings

Bar = Callable[[str], AbstractContextManager[Progress]]

# Settings that do not change the weights, so that a run may resume under other values of them.
_NOT_IN_IDENTITY = {"min_confidence", "dry_confidence", "simulated", "novelty_margin", "device", "threads"}


def no_bar(title: str) -> AbstractContextManager[Progress]:
    return nullcontext(lambda share: None)


class Examples(NamedTuple):
    inputs: Tensor  # uint8 pictures x rows x columns x BGR, or their embeddings
    labels: Tensor


@dataclass(frozen=True)
class Job:
    dataset: Dataset
    split: Split
    device: torch.device
    warn: Warn
    bar: Bar = no_bar
    checkpoints: Path | None = None
    generators: dict[tuple[int, int], torch.nn.Module] = field(default_factory=dict)  # by seed and steps, once trained

    def examples(self, indices: Indices) -> Examples:
        """On the GPU if they take under half of its free memory; else batches travel one by one."""
        images = torch.from_numpy(self.dataset.images)[indices]
        if self.device.type == "cuda" and images.numel() < torch.cuda.mem_get_info()[0] / 2:
            images = images.to(self.device)
        return Examples(images, torch.from_numpy(self.dataset.labels[indices]).to(self.device))

    def floats(self, images: Tensor) -> Tensor:
        """Stored pictures as a network takes them: batch x RGB x rows x columns, from 0 to 1."""
        return images.to(self.device).flip(3).permute(0, 3, 1, 2) / 255

    def batches(self, images: Tensor) -> Iterator[Tensor]:
        return map(self.floats, images.split(512 if self.device.type == "cuda" else 16))

    def checkpoint(self, phase: str, settings: Settings, **parts: Any) -> Checkpoint:
        identity = f"{self.dataset.sha256} {self.device.type} {settings.model_dump_json(exclude=_NOT_IN_IDENTITY)}"
        path = self.checkpoints and self.checkpoints / f"{phase}.safetensors"
        return Checkpoint(path, hashlib.sha256(identity.encode()).hexdigest(), parts)


def start_job(
    dataset: Dataset, settings: Settings, warn: Warn, bar: Bar = no_bar, checkpoints: Path | None = None
) -> Job:
    torch.set_num_threads(settings.threads)
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: PyTorch finds no GPU")
    device = torch.device("cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu")
    split = split_files(dataset.files, settings.seed, settings.fold, warn, settings.folds)
    return Job(dataset, split, device, warn, bar, checkpoints)


def reseed(*numbers: int) -> None:
    """Each epoch draws from a seed of its own, so a resumed run repeats an unbroken one."""
    torch.manual_seed(int(np.random.SeedSequence(numbers).generate_state(1)[0]))
