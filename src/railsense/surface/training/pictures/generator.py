"""Sample expansion after Zuo et al. (2025): a style-based generator with AdaIN and noise in every layer."""

import copy
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from railsense.surface.training.fitting.job import Examples, Job, reseed
from railsense.surface.training.pictures.augment import augment
from railsense.surface.training.settings import Settings

STYLE = 64
WIDTHS = (128, 96, 64, 32, 16)  # channels, from 1/32 of the picture's size to 1/2
BATCH = 16
ROUND = 50  # steps between seeds and checkpoints
R1_EVERY, R1_WEIGHT = 8, 1.0
VARIETY_WEIGHT = 2.0
AVERAGE = 0.98


def adain(features: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """Eq. 1: give each channel the style's mean and deviation."""
    return functional.instance_norm(features) * scale[:, :, None, None] + shift[:, :, None, None]


class StyledLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, 3, padding=1)
        self.noise = nn.Parameter(torch.full((1, outputs, 1, 1), 0.05))
        self.style = nn.Linear(STYLE, 2 * outputs)

    def forward(self, features: Tensor, style: Tensor) -> Tensor:
        features = self.convolution(features)
        features = functional.leaky_relu(features + self.noise * torch.randn_like(features[:, :1]), 0.2)
        scale, shift = self.style(style).chunk(2, 1)
        return adain(features, 1 + scale, shift)


class Generator(nn.Module):
    """Class labels in; pictures out, at half the model's size."""

    def __init__(self, classes: int, rows: int, columns: int) -> None:
        super().__init__()
        self.label = nn.Embedding(classes, STYLE)
        self.mapping = nn.Sequential(nn.Linear(2 * STYLE, STYLE), nn.LeakyReLU(0.2), nn.Linear(STYLE, STYLE))
        for layer in self.mapping[::2]:  # PyTorch's default start shrinks the latent until the generator ignores it
            nn.init.orthogonal_(layer.weight, 2**0.5)
        self.constant = nn.Parameter(torch.randn(1, WIDTHS[0], rows // 32, columns // 32))
        self.layers = nn.ModuleList(map(StyledLayer, (WIDTHS[0], *WIDTHS[:-1]), WIDTHS))
        self.to_rgb = nn.Conv2d(WIDTHS[-1], 3, 1)

    def forward(self, labels: Tensor) -> Tensor:
        label = self.label(labels)
        style = self.mapping(torch.cat([label, torch.randn_like(label)], 1))
        features = self.layers[0](self.constant.expand(len(labels), -1, -1, -1), style)
        for layer in self.layers[1:]:
            features = layer(functional.interpolate(features, scale_factor=2.0, mode="bilinear"), style)
        return self.to_rgb(features).sigmoid()


class Discriminator(nn.Module):
    """Scores a picture as a real example of the class it is said to be."""

    def __init__(self, classes: int, rows: int, columns: int) -> None:
        super().__init__()
        widths = (3, *reversed(WIDTHS[:-1]))
        self.body = nn.Sequential(
            *(nn.Sequential(nn.Conv2d(a, b, 4, 2, 1), nn.LeakyReLU(0.2)) for a, b in pairwise(widths))
        )
        self.out = nn.Linear((WIDTHS[0] + 1) * (rows // 32) * (columns // 32), classes)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        features = self.body(2 * images - 1)
        # The spread within the batch gives away a generator that repeats itself.
        spread = (features.var(0) + 1e-8).sqrt().mean().expand_as(features[:, :1])
        return self.out(torch.cat([features, spread], 1).flatten(1)).gather(1, labels[:, None])


def with_generated(job: Job, settings: Settings, phase: str) -> Examples:
    """The training split, and `generated` times as many pictures from a generator that saw that split alone."""
    real = job.examples(job.split.train)
    count = round(settings.generated * len(real.labels))
    if not count:
        return real
    generator = job.generators.get((settings.seed, settings.generator_steps)) or _fit(job, real, settings, phase)
    job.generators[settings.seed, settings.generator_steps] = generator
    reseed(settings.seed)
    labels = torch.arange(count, device=job.device) % len(job.dataset.names)
    images = [real.inputs]
    with torch.no_grad():
        for batch in labels.split(64):
            made = functional.interpolate(generator(batch), scale_factor=2.0, mode="bicubic")
            images.append((255 * made.clamp(0, 1)).round().byte().permute(0, 2, 3, 1).flip(3).to(real.inputs.device))
    return Examples(torch.cat(images), torch.cat([real.labels, labels]))


def _fit(job: Job, real: Examples, settings: Settings, phase: str) -> Generator:
    """The non-saturating loss with an R1 penalty. Augmenting both sides keeps a few pictures from being memorised."""
    reseed(settings.seed)
    shape = len(job.dataset.names), job.dataset.preprocessing.rows, job.dataset.preprocessing.columns
    maker, critic = Generator(*shape).to(job.device), Discriminator(*shape).to(job.device)
    average = copy.deepcopy(maker).requires_grad_(False)
    making, judging = (torch.optim.Adam(net.parameters(), 1e-3, (0.0, 0.99), fused=True) for net in (maker, critic))
    checkpoint = job.checkpoint(
        f"{phase}-generator", settings, maker=maker, critic=critic, average=average, making=making, judging=judging
    )

    def vary(images: Tensor) -> Tensor:
        return augment(images, "both", whole_frame=settings.whole_frame)

    with job.bar("Training the generator") as progress:
        for step in range(checkpoint.restore(job.warn).get("steps", 0), settings.generator_steps):
            if step % ROUND == 0:
                reseed(settings.seed, step)
            chosen = torch.randint(len(real.labels), (BATCH,), device=real.inputs.device)
            labels, penalised = real.labels[chosen], step % R1_EVERY == 0
            true = vary(functional.avg_pool2d(job.floats(real.inputs[chosen]), 2)).requires_grad_(penalised)
            fresh = maker(labels)
            made = vary(fresh)

            score = critic.requires_grad_(True)(true, labels)
            loss = (functional.softplus(-score) + functional.softplus(critic(made.detach(), labels))).mean()
            if penalised:
                (slope,) = torch.autograd.grad(score.sum(), true, create_graph=True)
                loss = loss + R1_EVERY * R1_WEIGHT / 2 * slope.square().sum() / BATCH
            _descend(judging, loss)
            fooling = functional.softplus(-critic.requires_grad_(False)(made, labels)).mean()
            shortfall = (1 - _variety(fresh, labels) / (_variety(true.detach(), labels) + 1e-6)).relu()
            _descend(making, fooling + VARIETY_WEIGHT * shortfall)

            for slow, fast in zip(average.parameters(), maker.parameters(), strict=True):
                slow.lerp_(fast.detach(), 1 - AVERAGE)
            done = step + 1
            if done % ROUND == 0 or done == settings.generator_steps:
                checkpoint.save({"steps": done}, final=done == settings.generator_steps)
            progress(done / settings.generator_steps)
    return average


def _variety(images: Tensor, labels: Tensor) -> Tensor:
    """How far pictures lie from their class's mean. Unless made to match it, a generator draws one picture a class."""
    alike = (labels[:, None] == labels).float()
    coarse = functional.avg_pool2d(images, 4).flatten(1)
    return (coarse - alike @ coarse / alike.sum(1, keepdim=True)).abs().mean()


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
