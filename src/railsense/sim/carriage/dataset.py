"""Simulated wagons on disk: labelled pictures, and libraries."""

import json
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from railsense.carriage.detection.detector import Detector
from railsense.carriage.enrol import enrol
from railsense.carriage.library import LOCK, VIEWS, changing
from railsense.carriage.sources import wagons_in
from railsense.core.config.carriage import CarriageConfig
from railsense.core.files import atomic
from railsense.core.notice import Progress, say
from railsense.recordings.images.scans import write_scan
from railsense.sim.carriage.camera import scan_vehicle
from railsense.sim.carriage.designs import COMPONENTS, Design, catalogue
from railsense.sim.carriage.vehicle import Optics
from railsense.sim.carriage.wayside import RIDER


def write_pictures(
    folder: Path,
    designs: Sequence[Design],
    height_px: int,
    distortion: float = 0.0,
    seed: int = 0,
    views: Sequence[str] = VIEWS,
    done: Progress = lambda _: None,
) -> None:
    """A new folder of TYPE_VIEW.png, and labels.json in COCO's format."""
    rng = np.random.default_rng(seed)
    coco: dict[str, list[dict[str, Any]]] = {"images": [], "annotations": []}
    coco["categories"] = [{"id": number, "name": name} for number, name in enumerate(COMPONENTS)]
    with atomic(folder) as scratch:
        scratch.mkdir()
        for number, (design, view) in enumerate(product(designs, views)):
            pixels, boxes = scan_vehicle(design, view, rng, distortion, Optics(height_px))
            name = f"{design.name}_{view}.png"
            write_scan(scratch / name, pixels)
            coco["images"].append({"id": number, "file_name": name, "width": pixels.shape[1], "height": height_px})
            for left, top, right, bottom, label in boxes.tolist():
                box = [round(value, 1) for value in (left, top, right - left, bottom - top)]
                names = {"id": len(coco["annotations"]), "image_id": number, "category_id": int(label)}
                coco["annotations"].append({**names, "bbox": box, "area": round(box[2] * box[3]), "iscrowd": 0})
            done((number + 1) / (len(designs) * len(views)))
        (scratch / "labels.json").write_text(json.dumps(coco), encoding="utf-8")


def write_demo_library(folder: Path) -> None:
    """The demo's types as points alone, with no pictures and no copy of the detector: small enough to ship."""
    detector, rng = Detector(CarriageConfig()), np.random.default_rng(0)
    with changing(folder) as library:
        library.index.detector = detector.model.sha256
        for design, view in product(catalogue()[: RIDER.types], VIEWS):
            found = detector.landmarks(scan_vehicle(design, view, rng, optics=Optics(RIDER.height_px)).pixels)
            library.put(design.name, view, found._replace(look=None), "", derived=False)
    (folder / LOCK).unlink()


def write_library(folder: Path, types: int, height_px: int) -> None:
    """Enrol the catalogue's first types."""
    with tempfile.TemporaryDirectory() as scratch:
        pictures = Path(scratch, "references")
        write_pictures(pictures, catalogue()[:types], height_px, views=("LRAB", "RLAB"))
        enrol(list(wagons_in([pictures])), folder, CarriageConfig(), say, say)
