"""Scores a surface model from whole frames, through ingest and the classifier.

python -m railsense.evaluation.surface [--rail-photos DIR] [--street-photos DIR] [--model FILE]
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import cv2
import numpy as np
import typer

from railsense.core.arrays import Floats
from railsense.core.config import Config
from railsense.core.samples import NS, SURFACES, UNKNOWN, Frame, Pixels
from railsense.evaluation.surface.drawn import STYLES, draw_over
from railsense.recordings.images.pictures import picture_files, read_picture
from railsense.sim.camera.dataset import Run
from railsense.surface.classifier import SurfaceClassifier
from railsense.surface.ingest import CameraIngest, locate_head
from railsense.surface.ingest.geometry import Head

FIRST_TEST_SEED = 13_000_000  # far from any that trained or tuned the shipped model
REGION_LENGTH_M = 0.25
USUAL_SIZES = ((640, 360), (1280, 720), (1920, 1080))


class Case(NamedTuple):
    group: str
    kind: str
    frame: Pixels
    region: list[list[float]] | None = None  # fixed in the config, in place of the search


class Chain:
    """Each frame is judged alone: a new search, and too long a gap for the classifier to smooth over."""

    def __init__(self, config: Config) -> None:
        self._config, self._classifier, self._stamp_ns = config, SurfaceClassifier(config), 0

    def label(self, case: Case) -> str:
        self._stamp_ns += 60 * NS
        ingest = CameraIngest(self._config.override({"camera.region": case.region}))
        (patch,) = ingest.push(Frame.from_bgr(self._stamp_ns, np.ascontiguousarray(case.frame)))
        return self._classifier.push(patch)[0].label


def rendered(seeds: Iterable[int], *, varied: bool) -> Iterator[Case]:
    for seed in seeds:
        run = Run(seed, varied=varied, size=None if varied else USUAL_SIZES[seed % len(USUAL_SIZES)])
        for surface in SURFACES:
            frame = run.frame(surface)
            yield Case("rendered, varied" if varied else "rendered, usual camera", surface, frame)
            if varied:  # tells the model's mistakes from the search's
                region = _region(run.camera.head_corners(REGION_LENGTH_M), frame)
                yield Case("rendered, varied, fixed region", surface, frame, region)


def from_photos(paths: Sequence[Path], half: str, seed: int) -> Iterator[Case]:
    """Photos of dry rail: as they are, with each style drawn over the head, and spoilt."""
    rng = np.random.default_rng(seed)
    for path in paths:
        photo = read_picture(path)
        yield Case(f"real dry, {half}", "dry", photo)
        yield Case("junk", "blurred", np.asarray(cv2.GaussianBlur(photo, (0, 0), max(photo.shape) / 80), np.uint8))
        if (head := locate_head(photo)) is None:
            continue
        region = _region(head.corners, photo)
        for style in STYLES:
            drawn = draw_over(photo, _mask(photo, head, 0.05), head.width_px, style, rng)
            yield Case(f"drawn over, {half}", style, drawn)
            # A search that loses the rail under the paint would spare the model the question.
            yield Case(f"drawn over, fixed region, {half}", style, drawn, region)
        yield from (Case("junk", "ballast", corner) for corner in _corners_without(photo, _mask(photo, head, 0.8)))


def blanks(seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    for width, height in USUAL_SIZES:
        for kind, level, sigmas in (("black", 3, (0, 2, 5)), ("white", 253, (0, 2, 5)), ("noise", 128, (15, 40, 90))):
            for sigma in sigmas:
                pixels = level + sigma * rng.standard_normal((height, width, 3), np.float32)
                yield Case("junk", kind, pixels.clip(0, 255).astype(np.uint8))


def _region(corners_px: Floats, picture: Pixels) -> list[list[float]]:
    return ((corners_px + 0.5) / picture.shape[1::-1]).clip(0, 1).tolist()


def _mask(photo: Pixels, head: Head, margin: float) -> Pixels:
    corners = head.part(-margin, 1 + margin, -0.15, 1.15).corners.round().astype(np.int32)
    return np.asarray(cv2.fillConvexPoly(np.zeros(photo.shape[:2], np.uint8), corners, 255), np.uint8)


def _corners_without(photo: Pixels, rail: Pixels) -> Iterator[Pixels]:
    rows, columns = photo.shape[0] // 4, photo.shape[1] // 3
    for down in (slice(rows), slice(-rows, None)):
        for across in (slice(columns), slice(-columns, None)):
            if min(rows, columns) >= 200 and not rail[down, across].any():
                yield photo[down, across]


def summarise(group: str, labels: dict[str, Counter[str]]) -> dict[str, object]:
    """`labels` holds, for each kind of frame in the group, how often each label was given."""
    total: Counter[str] = sum(labels.values(), Counter())
    counts = {"dry": total["dry"], UNKNOWN: total[UNKNOWN], "other": total.total() - total["dry"] - total[UNKNOWN]}
    if group.startswith("rendered"):
        right = sum(given[kind] for kind, given in labels.items())
        counts = {"right": right, UNKNOWN: total[UNKNOWN], "wrong": total.total() - right - total[UNKNOWN]}
    shares = {name: round(count / total.total(), 4) for name, count in counts.items()}
    return {"group": group, "frames": total.total(), **shares, "labels": labels}


def measure(cases: Iterable[Case], config: Config) -> list[dict[str, object]]:
    chain = Chain(config)
    groups: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for case in cases:
        groups[case.group][case.kind][chain.label(case)] += 1
    return [summarise(group, labels) for group, labels in sorted(groups.items())]


def main(
    rail_photos: Annotated[Path | None, typer.Option(exists=True, help="A folder of photos of dry rail.")] = None,
    street_photos: Annotated[Path | None, typer.Option(exists=True, help="A folder of photos with no rail.")] = None,
    model: Annotated[Path | None, typer.Option(exists=True, help="Default: the shipped model.")] = None,
    runs: Annotated[int, typer.Option(min=0, help="Varied runs, and a fifth as many of the usual camera.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The first run's.")] = FIRST_TEST_SEED,
) -> None:
    """Print one JSON object for each group of frames. Photos are scored in two halves, alternating by name."""

    def cases() -> Iterator[Case]:
        yield from rendered(range(seed, seed + runs), varied=True)
        yield from rendered(range(seed + runs, seed + runs + runs // 5), varied=False)
        # By plain name: the renderer was designed with the first half of that order in view.
        photos = sorted(picture_files(rail_photos)) if rail_photos else []
        yield from from_photos(photos[::2], "first half", seed)
        yield from from_photos(photos[1::2], "second half", seed)
        yield from blanks(seed)
        for path in picture_files(street_photos) if street_photos else []:
            yield Case("junk", "street", read_picture(path))

    cv2.setNumThreads(1)
    for row in measure(cases(), Config().override({"surface.model": model and str(model)})):
        print(json.dumps(row))
