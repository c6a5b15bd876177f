"""`railsense carriage train`: the shipped detector, tuned to a depot's own boxes."""

from collections import Counter
from pathlib import Path

import numpy as np
import torch

from railsense.carriage.detection.detector import SHIPPED, Detector
from railsense.carriage.detection.labels import MAX_CLASSES, Labelled, read_labels
from railsense.carriage.detection.scoring import detection_scores
from railsense.carriage.detection.tiles import DetectorCard, shrunk
from railsense.carriage.training.crops import Example, random_crop
from railsense.carriage.training.fit import fit
from railsense.carriage.training.network import Network
from railsense.core.config.carriage import CarriageConfig
from railsense.core.errors import InputError
from railsense.core.notice import Progress, Warn
from railsense.recordings.guards import keep_input
from railsense.recordings.images.scans import read_scan

HEIGHTS_PX = (160, 512)  # the least and the most that the network sees
SMALL_BOX_PX = 12  # the height is chosen so that small boxes are this large
CROP_PX, TILE_PX = 320, 832
HELD_OUT = 5  # one picture in this many, from the end, since neighbours in a sequence are alike


def train(
    source: Path,
    output: Path,
    config: CarriageConfig,
    steps: int,
    seed: int,
    warn: Warn,
    done: Progress,
) -> dict[str, float | int]:
    """Write the model, and give its scores on pictures that it was not trained on, if there are enough."""
    labelled, classes = read_labels(source)
    if not 0 < len(classes) <= MAX_CLASSES or not any(len(one.boxes) for one in labelled):
        raise InputError(f"{source}: needs boxes of 1 to {MAX_CLASSES} classes")
    if output.is_dir():
        raise InputError(f"{output}: is a folder; name the model's file, such as depot.onnx")
    keep_input([source, *(one.path for one in labelled)], output)
    ((picture, times),) = Counter(one.path.resolve() for one in labelled).most_common(1)
    if times > 1:
        raise InputError(f"{source}: labels {picture} more than once; name one COCO file, with each picture once")
    examples = _examples(labelled, warn)
    if not any(len(example.boxes) for example in examples):
        raise InputError(f"{source}: none of the labelled pictures could be read")
    learnt = len(examples) - len(examples) // HELD_OUT
    torch.manual_seed(seed)
    torch.set_num_threads(config.threads)
    rng, network = np.random.default_rng(seed), Network(len(classes), general=False)
    network.load_onnx(SHIPPED)
    fit(network, lambda: random_crop(examples[rng.integers(learnt)], CROP_PX, len(classes), rng), steps, 1e-3, done)
    provenance = f"the shipped detector, tuned on {learnt} pictures for {steps} steps"
    card = DetectorCard(classes=classes, height_px=len(examples[0].pixels), tile_px=TILE_PX, provenance=provenance)
    network.save_onnx(card, output)
    detector = Detector(config, output)
    pairs = [(detector.detect(example.pixels), example.boxes) for example in examples[learnt:]]
    return {"trained_on": learnt, "held_out": len(pairs), **(detection_scores(pairs) if pairs else {})}


def _examples(labelled: list[Labelled], warn: Warn) -> list[Example]:
    read = []
    for one in labelled:
        try:
            pixels = read_scan(one.path, least_height_px=HEIGHTS_PX[1])[0]
            read.append((shrunk(pixels, min(len(pixels), HEIGHTS_PX[1])), one.boxes))
        except InputError as error:
            warn(f"{error}; left out")
    sides = [((box[2:4] - box[:2]) * pixels.shape[::-1]).min() / len(pixels) for pixels, boxes in read for box in boxes]
    wanted_px = SMALL_BOX_PX / max(float(np.percentile(sides, 25)) if sides else 1.0, 1e-3)
    height_px = 32 * round(np.clip(wanted_px, *HEIGHTS_PX) / 32)
    smalls = [shrunk(pixels, height_px) for pixels, _ in read]
    return [
        Example(small, boxes[:, :5] * (*small.shape[::-1] * 2, 1))
        for small, (_, boxes) in zip(smalls, read, strict=True)
    ]
