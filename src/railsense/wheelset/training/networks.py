"""The paper's semi-supervised GAN and its two baselines. Sizes that the paper does not state are assumed."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from railsense.core.arrays import Floats, Ints
from railsense.wheelset.classes import CLASSES, UNLABELLED
from railsense.wheelset.network import ABSENT, Kind, Layer, Network
from railsense.wheelset.windows import LENGTH

LEARNING_RATE = 0.001
PATIENCE = 5  # epochs without a better loss, after which the rate falls to a tenth; at the second fall training ends
MAX_EPOCHS = 30
EPOCH_STEPS = 60
BATCH = 48
LATENT = 32
LEAK = 0.2
MIN_LABELS_TO_SPARE = 200  # with fewer, the schedule watches the loss on the training labels


class _ChannelsLast(nn.Module):
    """Flattens in the order that `Network` does."""

    def forward(self, x: Tensor) -> Tensor:
        return x.transpose(1, 2).flatten(1)


def mlp(inputs: Floats, labels: Ints, seed: int) -> Network:
    """Four dense layers of 32 units."""
    torch.manual_seed(seed)
    hidden = [part for width in (LENGTH, 32, 32, 32) for part in (nn.Linear(width, 32), nn.ReLU())]
    return _Training(nn.Sequential(nn.Flatten(), *hidden, nn.Linear(32, len(CLASSES))), inputs, labels).supervised()


def cnn(inputs: Floats, labels: Ints, seed: int) -> Network:
    """Three convolutions, pooling, and dropout of 20 %."""
    torch.manual_seed(seed)
    convolutions = [part for channels in (1, 16, 16) for part in (nn.Conv1d(channels, 16, 5), nn.ReLU())]
    head = nn.MaxPool1d(2), _ChannelsLast(), nn.Dropout(0.2), nn.Linear(16 * 44, len(CLASSES))
    return _Training(nn.Sequential(*convolutions, *head), inputs, labels).supervised()


def sgan(inputs: Floats, labels: Ints, seed: int) -> Network:
    """One network both classifies and tells real windows from generated ones."""
    torch.manual_seed(seed)
    pairs = ((1, 16), (16, 32), (32, 32))
    convolutions = [part for pair in pairs for part in (nn.Conv1d(*pair, 5, stride=2), nn.LeakyReLU(LEAK))]
    head = _ChannelsLast(), nn.Dropout(0.2), nn.Linear(32 * 9, len(CLASSES))
    hidden = nn.Linear(LATENT, 64), nn.LeakyReLU(LEAK), nn.Linear(64, 128), nn.LeakyReLU(LEAK)
    generator = nn.Sequential(*hidden, nn.Linear(128, LENGTH), nn.Unflatten(1, (1, LENGTH)))
    return _Training(nn.Sequential(*convolutions, *head), inputs, labels).adversarial(generator)


class _Training:
    def __init__(self, net: nn.Sequential, inputs: Floats, labels: Ints) -> None:
        torch.set_num_threads(1)  # on layers this small, more threads only wait for each other
        self._net, self._mean, self._scale = net, float(inputs.mean()), float(inputs.std()) + 1e-9
        self._x = torch.tensor((inputs[:, None] - self._mean) / self._scale, dtype=torch.float32)
        self._y = torch.tensor(labels)
        self._absent = np.where(np.isin(np.arange(len(CLASSES)), labels), 0.0, ABSENT)
        labelled = torch.nonzero(self._y != UNLABELLED)[:, 0]
        labelled = labelled[torch.randperm(len(labelled))]
        spared = min(len(labelled) // 6, 2000) if len(labelled) >= MIN_LABELS_TO_SPARE else 0
        self._taught, self._watched = labelled[spared:], labelled[:spared] if spared else labelled

    def supervised(self) -> Network:
        optimiser = torch.optim.Adam(self._net.parameters(), LEARNING_RATE)

        def step() -> None:
            batch = self._taught[torch.randint(len(self._taught), (BATCH,))]
            _descend(optimiser, functional.cross_entropy(self._net(self._x[batch]), self._y[batch]))

        return self._run(step, [optimiser])

    def adversarial(self, generator: nn.Module) -> Network:
        """The paper's N + 1 outputs, with the logit of `fake` held at zero: softmax is the same for any shift."""
        net = self._net
        optimisers = [torch.optim.Adam(each.parameters(), LEARNING_RATE, (0.5, 0.999)) for each in (net, generator)]

        def step() -> None:
            batch = self._taught[torch.randint(len(self._taught), (BATCH,))]
            real, fake = self._x[torch.randint(len(self._x), (BATCH,))], generator(torch.randn(BATCH, LATENT))
            of_labelled, of_real, of_fake = net(torch.cat([self._x[batch], real, fake.detach()])).split(BATCH)
            fooled = functional.softplus(-of_real.logsumexp(1)) + functional.softplus(of_fake.logsumexp(1))
            _descend(optimisers[0], functional.cross_entropy(of_labelled, self._y[batch]) + fooled.mean())
            _descend(
                optimisers[1], functional.softplus(-net(generator(torch.randn(BATCH, LATENT))).logsumexp(1)).mean()
            )

        return self._run(step, optimisers)

    def _run(self, step: Callable[[], None], optimisers: list[torch.optim.Adam]) -> Network:
        schedules = [torch.optim.lr_scheduler.ReduceLROnPlateau(each, patience=PATIENCE - 1) for each in optimisers]
        best_loss, best = np.inf, self._net
        for _ in range(MAX_EPOCHS):
            self._net.train()
            for _ in range(EPOCH_STEPS):
                step()
            with torch.no_grad():
                logits = self._net.eval()(self._x[self._watched])
            loss = functional.cross_entropy(logits, self._y[self._watched]).item()
            if loss < best_loss:
                best_loss, best = loss, copy.deepcopy(self._net)
            for schedule in schedules:
                schedule.step(loss)
            if optimisers[0].param_groups[0]["lr"] < LEARNING_RATE / 50:
                break
        return self.export(best)

    def export(self, net: nn.Sequential) -> Network:
        layers: list[Layer] = []
        for module in net:
            if isinstance(module, nn.MaxPool1d):
                layers[-1] = layers[-1]._replace(kind="conv-pool")
            elif isinstance(module, nn.Linear | nn.Conv1d):
                kind: Kind = "dense" if isinstance(module, nn.Linear) else "conv"
                weight, bias = (part.detach().double().numpy() for part in (module.weight, module.bias))
                halves = kind == "conv" and module.stride == (2,)
                layers.append(Layer("conv-halve" if halves else kind, np.moveaxis(weight, 0, -1), bias))
        kind, weight, bias = layers[0]
        shift = self._mean * weight.reshape(-1, len(bias)).sum(axis=0) / self._scale
        layers[0] = Layer(kind, weight / self._scale, bias - shift)
        layers[-1] = layers[-1]._replace(bias=layers[-1].bias + self._absent)
        return Network(tuple(layers), LEAK * any(isinstance(module, nn.LeakyReLU) for module in net))


def _descend(optimiser: torch.optim.Adam, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
