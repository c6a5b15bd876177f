"""Train the rail finder's network on rendered track, and store it in the package. Needs the `train` extra."""

import argparse
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from rail_finder_scenes import scenes
from rich.progress import track
from torch import nn

from railsense.core.arrays import Floats
from railsense.core.files import atomic
from railsense.surface.ingest.lines import straighten
from railsense.surface.ingest.network import DILATIONS, FORMAT, WEIGHTS
from railsense.surface.ingest.profile import FEATURES, candidates, thumbnail

FIRST_SEED = 1_000_000  # tests and published figures use lower seeds
CHANNELS = 24
BATCH = 32
KEPT_SHARE = 0.3  # of the starting weights: a short training alone forgets some covered heads


def examples(seed: int) -> list[Floats]:
    """Profiles, each with one more row: the share of each column that is rail head."""
    found = []
    for picture, mask in scenes(seed):
        small = thumbnail(picture)
        mask = np.asarray(cv2.resize(mask, small.shape[1::-1], interpolation=cv2.INTER_AREA))
        for fan, features, inside in candidates(small):
            share = (straighten(mask, fan)[0] * inside).sum(axis=0) / inside.sum(axis=0).clip(0.3 * len(inside))
            found.append(np.vstack([features, share]).astype(np.float16))
    return found


class Network(nn.Module):
    """The same sums as railsense.surface.ingest.network.head_odds."""

    def __init__(self) -> None:
        super().__init__()
        middle = [nn.Conv1d(CHANNELS, CHANNELS, 3, padding=gap, dilation=gap) for gap in DILATIONS]
        self.layers = nn.ModuleList([nn.Conv1d(FEATURES, CHANNELS, 1), *middle, nn.Conv1d(CHANNELS, 1, 1)])

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        first, *middle, last = self.layers
        state = first(features)
        for layer in middle:
            state = state + layer(state.relu())
        return last(state.relu())[:, 0]


def batch(rng: np.random.Generator, chosen: list[Floats]) -> tuple[torch.Tensor, torch.Tensor]:
    """Profiles of about one width, stretched alike, mirrored, and each feature a little off its scale."""
    columns = int(chosen[0].shape[1] * rng.uniform(0.85, 1.25))
    stack = np.stack(
        [cv2.resize(one.astype(np.float32), (columns, len(one)))[:, :: rng.choice([1, -1])] for one in chosen]
    )
    features, share = stack[:, :-1].astype(np.float32), stack[:, -1]
    shape = (len(chosen), FEATURES - 1, 1)
    features[:, :-1] *= np.exp(rng.normal(0, 0.15, shape))
    features[:, :-1] += rng.normal(0, 0.1, shape) * (features[:, -1:] > 0)
    return torch.from_numpy(features), torch.from_numpy(((share - 0.4) / 0.5).clip(0, 1))


def train(data: list[Floats], steps: int, start: Path | None) -> Network:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng, network = np.random.default_rng(0), Network()
    if start:
        load(network, start, 1)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3 if start else 6e-3, total_steps=steps, pct_start=0.1)
    widths = np.array([one.shape[1] for one in data])
    for _ in track(range(steps), "Training"):
        alike = np.flatnonzero(np.abs(widths / rng.choice(widths) - 1) < 0.12)
        features, target = batch(rng, [data[k] for k in rng.choice(alike, BATCH)])
        losses = nn.functional.binary_cross_entropy_with_logits(network(features), target, reduction="none")
        # A narrow head counts as much as a wide one.
        weight = 1 + target * (40 / target.sum(dim=1, keepdim=True).clamp(8, 40) - 1)
        optimiser.zero_grad()
        (losses * weight).mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
    if start:
        load(network, start, KEPT_SHARE)
    return network


@torch.no_grad()
def load(network: Network, path: Path, share: float) -> None:
    """Move the weights that share of the way to the stored ones."""
    with np.load(path, allow_pickle=False) as stored:
        for k, layer in enumerate(network.layers):
            layer.weight.lerp_(torch.from_numpy(stored[f"weight_{k}"]).unflatten(1, (-1, layer.in_channels)).mT, share)
            layer.bias.lerp_(torch.from_numpy(stored[f"bias_{k}"]), share)


def store(network: Network, path: Path) -> None:
    arrays: dict[str, Any] = {"format": FORMAT}
    for k, layer in enumerate(network.layers):
        arrays[f"weight_{k}"] = layer.weight.detach().permute(0, 2, 1).flatten(1).numpy()
        arrays[f"bias_{k}"] = layer.bias.detach().numpy()
    with atomic(path) as scratch:
        np.savez(scratch, **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=700)
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="the first camera's")
    parser.add_argument("--start", type=Path, help="weights to train further")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    seeds = range(options.seed, options.seed + options.cameras)
    data = [example for seed in track(seeds, "Rendering") for example in examples(seed)]
    store(train(data, options.steps, options.start), options.output)


if __name__ == "__main__":
    main()
