"""Train the shipped detector on simulated trains: python scripts/train_carriage_detector.py MODEL [--steps N]"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
import typer

from railsense.carriage.detection.tiles import DetectorCard
from railsense.carriage.training.crops import Example, random_crop
from railsense.carriage.training.fit import BATCH, Crop, fit, fit_look
from railsense.carriage.training.network import BACKBONE, Network
from railsense.cli.common import progress
from railsense.sim.carriage.designs import COMPONENTS
from railsense.sim.carriage.scenes import random_scene

HEIGHT_PX, CROP_PX, TILE_PX, STEPS = 160, 448, 832, 6500


def crops(rng: np.random.Generator) -> Iterator[Crop]:
    """From a pool of scenes that is renewed all the time."""
    pool = [Example(*random_scene(rng, HEIGHT_PX)) for _ in range(100)]
    while True:
        pool[rng.integers(len(pool))] = Example(*random_scene(rng, HEIGHT_PX))
        for index in rng.integers(len(pool), size=BATCH):
            yield random_crop(pool[index], CROP_PX, len(COMPONENTS), rng)


def main(output: Path, steps: int = STEPS) -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    stream, network = crops(np.random.default_rng(1000)), Network(len(COMPONENTS), general=True)
    network.trunk.load_imagenet()
    network.add_batch_norm()
    fit_look(network, [next(stream) for _ in range(64)])
    with progress("Training") as done:
        fit(network, stream.__next__, steps, 3e-3, done)
    provenance = f"timm's {BACKBONE} (Apache-2.0), frozen; a head trained on simulated trains for {steps} steps"
    card = DetectorCard(classes=list(COMPONENTS), height_px=HEIGHT_PX, tile_px=TILE_PX, provenance=provenance)
    network.save_onnx(card, output)


if __name__ == "__main__":
    typer.run(main)
