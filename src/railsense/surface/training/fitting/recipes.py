"""What the loop is given to learn: a whole network from pictures, or a head from a frozen backbone's embeddings."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from railsense.surface.training.fitting.job import Examples, Job, reseed
from railsense.surface.training.fitting.loop import Lesson, fit
from railsense.surface.training.networks.network import Network
from railsense.surface.training.output.result import Epoch
from railsense.surface.training.pictures.augment import augment
from railsense.surface.training.pictures.generator import with_generated
from railsense.surface.training.pictures.split import Indices
from railsense.surface.training.settings import NO_TEACHER, Settings

FROZEN_VIEWS = 8  # of each picture, at most
FROZEN_EMBEDDINGS = 1200  # fewer views once they would exceed this


class Fitted(NamedTuple):
    network: Network
    history: list[Epoch]
    train: Examples  # embeddings
    validation: Examples  # embeddings
    validation_logits: Tensor  # from a head that had not learnt those pictures
    credit: tuple[str, ...]


def fit_recipe(job: Job, settings: Settings, teacher: Network | None = None, phase: str = "model") -> Fitted:
    """Train the teacher, if the settings name one and none is given, and then the network."""
    reseed(settings.seed)
    network = Network(settings, len(job.dataset.names), job.dataset.preprocessing)  # first: its weights may be missing
    network.to(job.device, memory_format=torch.channels_last)
    vary = partial(augment, kind=settings.augment, whole_frame=settings.whole_frame)
    if settings.frozen:
        return _fit_head(network, job, settings, vary)
    if teacher is None and settings.teacher != NO_TEACHER:
        teacher = fit_recipe(job, settings.for_teacher(), phase="teacher").network
    held_out = job.examples(job.split.validation)

    def validate() -> tuple[Tensor, Tensor]:
        return network.head(embed(network, job, held_out).inputs), held_out.labels

    lesson = Lesson(with_generated(job, settings, phase), lambda batch: vary(job.floats(batch)), validate, teacher)
    history = fit(network, lesson, job, settings, phase)
    train, validation = embed(network, job, job.examples(job.split.train)), embed(network, job, held_out)
    credit = network.credit + (teacher.credit if teacher else ())
    return Fitted(network, history, train, validation, network.head(validation.inputs).detach(), credit)


@torch.no_grad()
def embed(network: Network, job: Job, pictures: Examples, vary: Callable[[Tensor], Tensor] = torch.clone) -> Examples:
    network.eval()
    return Examples(torch.cat([network.embed(vary(batch)) for batch in job.batches(pictures.inputs)]), pictures.labels)


@torch.no_grad()
def predict(network: Network, job: Job, indices: Indices) -> Indices:
    return network.head(embed(network, job, job.examples(indices)).inputs).argmax(1).cpu().numpy()


def _fit_head(network: Network, job: Job, settings: Settings, vary: Callable[[Tensor], Tensor]) -> Fitted:
    """The backbone sees each picture a few times only; the head then learns from the stored embeddings."""
    pictures = job.examples(job.split.train), job.examples(job.split.validation)
    count = sum(len(part.labels) for part in pictures)
    varied = 0 if settings.augment == "none" else min(FROZEN_VIEWS, FROZEN_EMBEDDINGS // count) - 1
    changes, train, validation = [torch.clone] + [vary] * varied, [], []
    with job.bar("Looking at the pictures") as progress:
        for done, change in enumerate(changes):
            progress(done / len(changes))
            train.append(embed(network, job, pictures[0], change))
            validation.append(embed(network, job, pictures[1], change))

    # Standardised to a length near 1, every backbone's embeddings take the same learning rate.
    standardise, decide = network.head
    variance, mean = torch.var_mean(_joined(train).inputs, 0)
    standardise.running_mean.copy_(mean)
    standardise.running_var.copy_((variance + standardise.eps) * len(variance))

    def validate() -> tuple[Tensor, Tensor]:
        return network.head(validation[0].inputs), validation[0].labels

    history = fit(decide, Lesson(_joined(train), standardise, validate), job, settings, "model")
    logits = validate()[0].detach()
    # Pictures are scarce. Once they have served to calibrate, the head learns the validation pictures too.
    fit(decide, Lesson(_joined(train + validation), standardise, validate), job, settings, "head")
    return Fitted(network, history, train[0], validation[0], logits, network.credit)


def _joined(parts: list[Examples]) -> Examples:
    return Examples(*map(torch.cat, zip(*parts, strict=True)))
