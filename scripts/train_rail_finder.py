"""Train the rail finder's network on rendered track, and store it in the package. Needs the `train` extra."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from rail_finder_scenes import Scene, covered_scenes, scenes
from rich.progress import track
from torch import nn

from railsense.core.arrays import Floats
from railsense.core.files import atomic
from railsense.surface.ingest.lines import straighten
from railsense.surface.ingest.network import DILATIONS, FORMAT, WEIGHTS
from railsense.surface.ingest.profile import FEATURES, candidates, thumbnail

FIRST_SEED = 1_000_000  # tests and published figures use seeds far from these
CHANNELS = 24
BATCH = 32
MIN_HARDNESS, MAX_HARDNESS = 0.01, 0.15


def examples(pictures: Iterable[Scene]) -> list[Floats]:
    """Profiles, each with one more row: the share of each column that is rail head."""
    found = []
    for picture, mask in pictures:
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


def train(data: list[Floats], steps: int, start: Path | None, kept_share: float) -> Network:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng, network = np.random.default_rng(0), Network()
    if start:
        load(network, start, 1)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3 if start else 6e-3, total_steps=steps, pct_start=0.1)
    widths = np.array([one.shape[1] for one in data])
    hardness = np.full(len(data), MAX_HARDNESS)  # each profile's last loss: most are easy, and teach nothing
    for _ in track(range(steps), "Training"):
        alike = np.flatnonzero(np.abs(widths / rng.choice(widths) - 1) < 0.12)
        chosen = rng.choice(alike, BATCH, p=hardness[alike] / hardness[alike].sum())
        features, target = batch(rng, [data[k] for k in chosen])
        losses = nn.functional.binary_cross_entropy_with_logits(network(features), target, reduction="none")
        # A narrow head counts as much as a wide one.
        weight = 1 + target * (40 / target.sum(dim=1, keepdim=True).clamp(8, 40) - 1)
        each = (losses * weight).mean(dim=1)
        hardness[chosen] = each.detach().clamp(MIN_HARDNESS, MAX_HARDNESS).numpy()
        optimiser.zero_grad()
        each.mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
    if start:
        load(network, start, kept_share)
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
    parser.add_argument("--covered", type=int, default=0, help="more cameras, with covered heads only")
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="the first camera's")
    parser.add_argument("--start", type=Path, help="weights to train further")
    parser.add_argument("--keep", type=float, default=0.3, help="their share in the result, as a short round forgets")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    kinds = [scenes] * options.cameras + [covered_scenes] * options.covered
    data = [one for seed, kind in enumerate(track(kinds, "Rendering"), options.seed) for one in examples(kind(seed))]
    store(train(data, options.steps, options.start, options.keep), options.output)


if __name__ == "__main__":
    main()
