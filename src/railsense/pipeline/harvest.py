"""The wheels label the camera's pictures: patches of rail, sorted by the adhesion that was then measured on them."""

import shutil
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

from railsense.adhesion.evidence.measured_rail import MAX_SPAN_M, MeasuredRail
from railsense.adhesion.observer.stage import STRAY_STAMP
from railsense.adhesion.viewpoint import Viewpoint
from railsense.core.config import Config
from railsense.core.contact import MAX_MU
from railsense.core.errors import InputError
from railsense.core.files import atomic
from railsense.core.notice import Progress
from railsense.core.samples import RailPatch, SimTruth, WheelsetState
from railsense.pipeline.replay import Run, replay
from railsense.pipeline.stages import INGEST, OBSERVER
from railsense.recordings.images.pictures import write_png
from railsense.surface.labelled import MIN_PICTURES, NOTES_FILE, DatasetNotes

BAND_EDGES = (0.07, 0.14, 0.24)  # between what is usual for leaves, oil, water and dry rail
BANDS = [f"mu_{low:.2f}-{high:.2f}" for low, high in pairwise((0, *BAND_EDGES, MAX_MU))]
SPACING_M = 1.0  # closer patches show the same rail


def band_of(mu_max: float) -> str:
    return BANDS[bisect_right(BAND_EDGES, mu_max)]


def labelled_patches(samples: Iterable[Any], config: Config) -> Iterator[tuple[RailPatch, float]]:
    """Each patch waits, with its place, until the first axle has measured the rail there."""
    rail, viewpoint = MeasuredRail(config.vehicle), Viewpoint(config)
    reach_m = 2 * MAX_SPAN_M + abs(config.camera.lookahead_m)
    waiting: deque[tuple[float, RailPatch]] = deque(maxlen=round(reach_m / SPACING_M))
    for sample in samples:
        if type(sample) is RailPatch and not sample.reason:
            place_m = viewpoint.place_m(sample.stamp_ns)
            if place_m is not None and (not waiting or abs(place_m - waiting[-1][0]) >= SPACING_M):
                waiting.append((place_m, sample))
        elif type(sample) is WheelsetState and sample.axles[0].fault != STRAY_STAMP:
            if not viewpoint.move(sample):
                waiting.clear()
            if measured := rail.update(sample):
                for _ in range(len(waiting)):
                    place_m, patch = waiting.popleft()
                    if measured.start_m <= place_m <= measured.end_m:
                        yield patch, measured.mu_max
                    else:
                        waiting.append((place_m, patch))


def harvest(bags: Sequence[Path], folder: Path, config: Config, progress: Progress) -> dict[str, int]:
    """Write FOLDER/<band>/<run>/<patch>, and return each band's count. Bands with too few to train on are left out."""
    found: dict[str, list[float]] = defaultdict(list)
    simulated = False

    def watched(run: Run, number: int) -> Iterator[Any]:
        nonlocal simulated
        for sample in run.reporting(lambda share: progress((number + share) / len(bags))):
            simulated = simulated or type(sample) is SimTruth
            yield sample

    with atomic(folder) as scratch:
        for number, bag in enumerate(bags):
            run_name = f"{number:03d}-{bag.resolve().stem}"
            with replay(bag, config, stages=(INGEST, OBSERVER)) as run:
                for index, (patch, mu_max) in enumerate(labelled_patches(watched(run, number), config)):
                    band = band_of(mu_max)
                    found[band].append(mu_max)
                    write_png(scratch / band / run_name / f"{index:07d}-mu{mu_max:.3f}.png", patch.image)
        kept = {band: values for band, values in sorted(found.items()) if len(values) >= MIN_PICTURES}
        if not kept:
            raise InputError(
                f"{', '.join(map(str, bags))}: nothing to harvest; it takes camera frames of rail on which the first "
                "axle then reached the peak of its creep curve"
            )
        for band in found.keys() - kept.keys():
            shutil.rmtree(scratch / band)
        adhesion = {band: round(median(values), 4) for band, values in kept.items()}
        notes = DatasetNotes(patches=True, simulated=simulated, class_mu_max=adhesion)
        (scratch / NOTES_FILE).write_text(notes.model_dump_json(indent=2), encoding="utf-8")
    return {band: len(values) for band, values in kept.items()}
