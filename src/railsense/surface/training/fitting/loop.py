"""The one training loop. Equation numbers are those of the distillation paper."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from railsense.surface.training.fitting.job import Examples, Job, reseed
from railsense.surface.training.output.result import Epoch
from railsense.surface.training.settings import Settings

LABEL_SMOOTHING = 0.05
WARM_UP_SHARE = 0.1
MIN_HARDNESS, MAX_HARDNESS = 0.04, 1.0  # no picture is forgotten, and a mislabelled one does not crowd out the rest


class Lesson(NamedTuple):
    train: Examples
    prepare: Callable[[Tensor], Tensor]  # a batch of stored examples as the module's input
    validate: Callable[[], tuple[Tensor, Tensor]]  # the validation split's logits and labels
    teacher: nn.Module | None = None


def distillation_loss(student: Tensor, teacher: Tensor, temperature: float) -> Tensor:
    """Eq. 1 less the teacher's entropy, which has no gradient. T squared undoes the shrinking seen in Eq. 3."""
    soft = [functional.log_softmax(logits / temperature, 1) for logits in (student, teacher)]
    return functional.kl_div(*soft, reduction="batchmean", log_target=True) * temperature**2


def fit(module: nn.Module, lesson: Lesson, job: Job, settings: Settings, phase: str) -> list[Epoch]:
    inputs, labels = lesson.train
    count = len(labels)
    batch_size = min(count, settings.batch_size or min(256, max(16, count // 50)))
    steps = max(1, int(count * settings.epoch_share) // batch_size)
    # Each class weighs the same, however rarely it was photographed.
    weights = count / torch.bincount(labels) / len(job.dataset.names)
    # Most CPUs are slower in 16 bits, so there it must be asked for.
    mixed = job.device.type == "cuda" if settings.mixed_precision is None else settings.mixed_precision
    half = torch.float16 if job.device.type == "cuda" else torch.bfloat16
    if settings.frozen:  # for a linear head on few pictures, plain gradient descent finds the wider margin
        optimiser = torch.optim.SGD(module.parameters(), settings.learning_rate, momentum=0.9)
    else:
        optimiser = torch.optim.AdamW(module.parameters(), settings.learning_rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _rate(step, steps * settings.epochs))
    scaler = torch.amp.GradScaler(job.device.type, enabled=mixed and half == torch.float16)  # bfloat16 needs none
    checkpoint = job.checkpoint(phase, settings, module=module, optimiser=optimiser, schedule=schedule, scaler=scaler)
    restored = checkpoint.restore(job.warn)
    history = [Epoch(*row) for row in restored.get("history", [])]
    # Each picture's last loss. It starts at the limit, so that a picture which has not been seen comes soon.
    hardness = restored.get("hardness", torch.full((count,), MAX_HARDNESS)).to(job.device)

    def loss_of(chosen: Tensor) -> Tensor:
        batch = lesson.prepare(inputs[chosen.to(inputs.device)])
        with torch.autocast(job.device.type, half, enabled=mixed):
            logits = module(batch).float()
            with torch.no_grad():
                taught = None if lesson.teacher is None else lesson.teacher(batch).float()
        losses = functional.cross_entropy(logits.detach(), labels[chosen], reduction="none")
        hardness[chosen] = losses.nan_to_num(MAX_HARDNESS).clamp(MIN_HARDNESS, MAX_HARDNESS)
        hard = functional.cross_entropy(logits, labels[chosen], weights, label_smoothing=LABEL_SMOOTHING)
        if taught is None:
            return hard
        soft = distillation_loss(logits, taught, settings.temperature)
        return settings.soft_share * soft + (1 - settings.soft_share) * hard  # Eq. 4

    with job.bar(f"Training the {phase}") as progress:
        for epoch in range(len(history), settings.epochs):
            reseed(settings.seed, epoch)
            module.train()
            total = torch.zeros((), device=job.device)
            drawn = draw_epoch(hardness, settings.epoch_share, steps * batch_size)
            for step, chosen in enumerate(drawn.split(batch_size)):
                loss = loss_of(chosen)
                optimiser.zero_grad()
                scaler.scale(loss).backward()
                scaler.step(optimiser)  # skips the step if a scaled gradient overflowed
                scaler.update()
                schedule.step()
                total += loss.detach()
                progress((epoch + step / steps) / settings.epochs)
            module.eval()
            with torch.no_grad():
                logits, truth = lesson.validate()
            right = (logits.argmax(1) == truth).float().mean().item()
            history.append(Epoch(total.item() / steps, functional.cross_entropy(logits, truth).item(), right))
            checkpoint.save({"history": history, "hardness": hardness}, final=len(history) == settings.epochs)
    module.eval()
    return history


def draw_epoch(hardness: Tensor, share: float, count: int) -> Tensor:
    """An epoch's pictures, shuffled. Most teach a half-trained network nothing, so a share is drawn by hardness."""
    drawn = torch.multinomial(hardness, count) if share < 1 else torch.arange(len(hardness), device=hardness.device)
    return drawn[torch.randperm(len(drawn), device=drawn.device)[:count]]


def _rate(step: int, steps: int) -> float:
    """A linear warm-up, then a cosine to zero, which also lets the batch statistics settle."""
    return min(1, (step + 1) / (WARM_UP_SHARE * steps)) * (1 + math.cos(math.pi * step / steps)) / 2
