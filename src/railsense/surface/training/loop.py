"""The one training loop. Equation numbers are those of the distillation paper."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from railsense.surface.training.augment import augment
from railsense.surface.training.generator import with_generated
from railsense.surface.training.job import Examples, Job, reseed
from railsense.surface.training.network import Network
from railsense.surface.training.result import Epoch
from railsense.surface.training.settings import NO_TEACHER, Settings
from railsense.surface.training.split import Indices

LABEL_SMOOTHING = 0.05
WEIGHT_DECAY = 0.05
WARM_UP_SHARE = 0.1
FROZEN_VIEWS = 8  # augmented views of each picture that a frozen backbone embeds, at most
FROZEN_EMBEDDINGS = 1200  # fewer views once they would exceed this


class Fitted(NamedTuple):
    network: Network
    history: list[Epoch]
    teacher: Network | None


def fit_recipe(job: Job, settings: Settings, teacher: Network | None = None) -> Fitted:
    """Train the teacher, if the settings name one and none is given, and then the network."""
    network = _new_network(job, settings)  # first, so that missing weights stop the run at once
    if teacher is None and settings.teacher != NO_TEACHER:
        teacher = _new_network(job, settings.for_teacher())
        fit(teacher, job, settings.for_teacher(), "teacher")
    return Fitted(network, fit(network, job, settings, "model", teacher), teacher)


def distillation_loss(student: Tensor, teacher: Tensor, temperature: float) -> Tensor:
    """Eq. 1 less the teacher's entropy, which has no gradient. T squared undoes the shrinking seen in Eq. 3."""
    soft = [functional.log_softmax(logits / temperature, 1) for logits in (student, teacher)]
    return functional.kl_div(*soft, reduction="batchmean", log_target=True) * temperature**2


@torch.no_grad()
def embed_all(network: Network, job: Job, images: Tensor, change: Callable[[Tensor], Tensor] = torch.clone) -> Tensor:
    network.eval()
    return torch.cat([network.embed(change(batch)) for batch in job.batches(images)])


@torch.no_grad()
def predict(network: Network, job: Job, indices: Indices) -> Indices:
    return network.eval().head(embed_all(network, job, job.examples(indices).images)).argmax(1).cpu().numpy()


def fit(network: Network, job: Job, settings: Settings, phase: str, teacher: Network | None = None) -> list[Epoch]:
    train, validation = with_generated(job, settings, phase), job.examples(job.split.validation)
    count = len(train.labels)
    batch_size = min(count, settings.batch_size or min(256, max(16, count // 50)))
    steps = count // batch_size
    # Each class weighs the same, however rarely it was photographed.
    weights = count / torch.bincount(train.labels) / len(job.dataset.names)
    on_gpu = job.device.type == "cuda"
    half = settings.mixed_precision and on_gpu
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    # For a linear head on few pictures, plain gradient descent finds the wider margin.
    method = partial(torch.optim.SGD, momentum=0.9) if settings.frozen else partial(torch.optim.AdamW, fused=True)
    optimiser = method(learning, settings.learning_rate, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _rate(step, steps * settings.epochs))
    scaler = torch.amp.GradScaler(job.device.type, enabled=half)
    checkpoint = job.checkpoint(phase, settings, network=network, optimiser=optimiser, schedule=schedule, scaler=scaler)
    history = [Epoch(*row) for row in checkpoint.restore(job.warn).get("history", [])]

    def vary(images: Tensor) -> Tensor:
        return augment(images, settings.augment, whole_frame=settings.whole_frame)

    def loss_of(chosen: Tensor, epoch: int) -> Tensor:
        images = vary(job.floats(train.images[chosen.to(train.images.device)])) if views is None else None
        with torch.autocast(job.device.type, torch.float16, enabled=half):
            logits = network(images) if views is None else network.head(views[(chosen + epoch) % len(views), chosen])
            with torch.no_grad():
                taught = None if teacher is None else teacher(images)
        hard = functional.cross_entropy(logits.float(), train.labels[chosen], weights, label_smoothing=LABEL_SMOOTHING)
        if taught is None:
            return hard
        soft = distillation_loss(logits.float(), taught.float(), settings.temperature)
        return settings.soft_share * soft + (1 - settings.soft_share) * hard  # Eq. 4

    with job.bar(f"Training the {phase}") as progress:
        views = _frozen_views(network, job, train, settings, vary) if settings.frozen else None
        fixed = embed_all(network, job, validation.images) if settings.frozen else None
        for epoch in range(len(history), settings.epochs):
            reseed(settings.seed, epoch)
            network.train()
            total = torch.zeros((), device=job.device)
            for step, chosen in enumerate(torch.randperm(count, device=job.device).split(batch_size)[:steps]):
                loss = loss_of(chosen, epoch)
                optimiser.zero_grad()
                scaler.scale(loss).backward()
                scaler.step(optimiser)  # skips the step if a scaled gradient overflowed
                scaler.update()
                schedule.step()
                total += loss.detach()
                progress((epoch + step / steps) / settings.epochs)
            with torch.no_grad():
                logits = network.eval().head(embed_all(network, job, validation.images) if fixed is None else fixed)
            right = (logits.argmax(1) == validation.labels).float().mean().item()
            history.append(
                Epoch(total.item() / steps, functional.cross_entropy(logits, validation.labels).item(), right)
            )
            checkpoint.save({"history": history}, final=len(history) == settings.epochs)
    network.eval()
    return history


def _new_network(job: Job, settings: Settings) -> Network:
    reseed(settings.seed)
    network = Network(settings, len(job.dataset.names), job.dataset.preprocessing)
    return network.to(job.device, memory_format=torch.channels_last)


def _frozen_views(
    network: Network, job: Job, train: Examples, settings: Settings, vary: Callable[[Tensor], Tensor]
) -> Tensor:
    """A frozen backbone sees each picture a few times only; the head then learns from the stored embeddings."""
    reseed(settings.seed)
    extra = 0 if settings.augment == "none" else min(FROZEN_VIEWS, FROZEN_EMBEDDINGS // len(train.labels)) - 1
    return torch.stack([embed_all(network, job, train.images, change) for change in [torch.clone] + [vary] * extra])


def _rate(step: int, steps: int) -> float:
    """A linear warm-up, then a cosine to zero, which also lets the batch statistics settle."""
    return min(1, (step + 1) / (WARM_UP_SHARE * steps)) * (1 + math.cos(math.pi * step / steps)) / 2
