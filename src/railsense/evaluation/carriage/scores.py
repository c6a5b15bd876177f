"""Carriage recognition against the simulator's truth: python -m railsense.evaluation.carriage [points|pictures|trains]

The catalogues and seeds here are not those that the thresholds were chosen on.
"""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from railsense.carriage.detection.detector import Detector
from railsense.carriage.detection.scoring import detection_scores
from railsense.carriage.landmarks import Landmarks
from railsense.carriage.library import VIEWS, mirror_view
from railsense.carriage.matching.matcher import Matcher
from railsense.carriage.stage import CarriageRecognizer
from railsense.core.config import Config
from railsense.core.samples import UNKNOWN
from railsense.evaluation.carriage.cases import points, references
from railsense.evaluation.parts import chosen
from railsense.sim.carriage.camera import scan_vehicle
from railsense.sim.carriage.dataset import write_library
from railsense.sim.carriage.designs import Design, catalogue, near_twin, symmetric
from railsense.sim.carriage.vehicle import Optics
from railsense.sim.carriage.wayside import WaysideScenario, WaysideSimulation

SEED = 2024
SMALL = Optics(320)  # the detector sees 160 px of any picture, and these are forty times quicker to draw
SPEEDS = {
    "uneven speed": [],
    "a stop": [(1, 1), (1.3, 0), (2.5, 0), (2.8, 1)],
    "a roll-back": [(1, 1), (1.3, 0), (1.8, 0), (2, -0.6), (2.5, -0.6), (2.7, 0), (3.2, 0), (3.5, 1)],
}

Describe = Callable[[Design, str], Landmarks]


def _report(title: str, outcomes: Iterable[bool]) -> None:
    right = list(outcomes)
    print(f"{title}: {100 * np.mean(right):.1f} % ({sum(right)} of {len(right)})", flush=True)


def _right(matcher: Matcher, designs: Sequence[Design], describe: Describe, rounds: int) -> list[bool]:
    cases = list(product(designs, VIEWS)) * rounds
    return [matcher.match(describe(design, view))[:2] == (design.name, view) for design, view in cases]


def _open_set(matcher: Matcher, describe: Describe, catalogues: int, rng: np.random.Generator) -> None:
    strangers = [design for number in range(catalogues) for design in catalogue(SEED + number)[:15]]
    twins = [near_twin(design, rng) for design in catalogue()[4:15]]
    for title, designs in (("never enrolled", strangers), ("near twins of enrolled types", twins)):
        verdicts = (matcher.match(describe(design, view)) for design, view in product(designs, VIEWS))
        _report(f"  unknown, {title}", (verdict.type == UNKNOWN for verdict in verdicts))


def point_sets() -> None:
    for method, rounds in (("align", 20), ("gmm", 2)):
        print(f"point sets, {method}")
        matcher, rng = Matcher(references(catalogue()), method), np.random.default_rng(SEED)
        for faults in ((0.15, 0, 0), (0.5, 0, 0), (0.3, 0.25, 0.25)):
            title = "  {:.0%} distortion, {:.0%} missed, {:.0%} false".format(*faults)
            _report(title, _right(matcher, catalogue(), partial(points, rng=rng, faults=faults), rounds))
        _open_set(matcher, partial(points, rng=rng, faults=(0.15, 0, 0)), rounds, rng)
        for title, faults in (("missed", (0.15, 0.1, 0)), ("false", (0.15, 0, 0.1))):
            found = partial(points, rng=rng, faults=faults)
            _report(f"  15% distortion, 10% {title}", _right(matcher, catalogue(), found, rounds))


def pictures() -> None:
    detector, rng = Detector(Config().carriage), np.random.default_rng(SEED)

    def scanned(design: Design, view: str, distortion: float, optics: Optics = SMALL) -> Landmarks:
        return detector.landmarks(scan_vehicle(design, view, rng, distortion, optics).pixels)

    enrolled: dict[tuple[str, str], Landmarks] = {}
    for design, view in product(catalogue(), ("LRAB", "RLAB")):
        pixels = scan_vehicle(design, view, rng).pixels
        enrolled[design.name, view] = detector.landmarks(pixels)
        enrolled[design.name, mirror_view(view)] = detector.landmarks(pixels[:, ::-1])
    known = references(catalogue(), lambda design, view: enrolled[design.name, view])
    matcher = Matcher(known)
    print(f"pictures, {len(known)} classes from 38 references of 2048 px and their mirrors")
    _report(
        "  align, 2048 px, 30% distortion",
        _right(matcher, catalogue(), partial(scanned, distortion=0.3, optics=Optics()), 1),
    )
    for distortion, rounds in ((0.15, 3), (0.5, 3)):
        outcomes = _right(matcher, catalogue(), partial(scanned, distortion=distortion), rounds)
        _report(f"  align, 320 px, {distortion:.0%} distortion", outcomes)
    _report(
        "  gmm, 320 px, 15% distortion",
        _right(Matcher(known, "gmm"), catalogue(), partial(scanned, distortion=0.15), 1),
    )
    _open_set(matcher, partial(scanned, distortion=0.15), 3, rng)
    even = [symmetric(design) for design in catalogue()[:10]]
    ties = Matcher(references(even, partial(scanned, distortion=0.0)))
    _report(
        "  symmetric wagons, all four views tied",
        (len(ties.match(scanned(*case, 0.3)).ties) == 3 for case in product(even, VIEWS)),
    )
    _report("  other wagons, no tie", (not matcher.match(scanned(one, "RLBA", 0.3)).ties for one in catalogue()))
    scans = (scan_vehicle(design, "LRAB", rng, 0.3, SMALL) for design in catalogue())
    print("  detector:", detection_scores([(detector.detect(pixels), boxes) for pixels, boxes in scans]))


def trains() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_library(Path(folder, "library"), 19, 160)
        config = Config().override({"carriage.library": f"{folder}/library"})
        for title, speeds in SPEEDS.items():
            counted, named = [], []
            for seed in range(SEED, SEED + 8):
                scenario = WaysideScenario(seed=seed, wagons=3, types=19, height_px=160, seconds=10, speeds=speeds)
                source, stage = WaysideSimulation(scenario), CarriageRecognizer(config)
                seen = [*(result for strip in source for result in stage.push(strip)), *stage.finish()]
                counted.append(len(seen) == scenario.wagons)
                given = [(result.type, result.view) for result in seen]
                named += [
                    given[at : at + 1] == [(one.name, view)] for at, (one, view) in enumerate(source.train.consist)
                ]
            _report(f"strips, {title}: trains counted right", counted)
            _report(f"strips, {title}: wagons named right", named)


PARTS = {"points": point_sets, "pictures": pictures, "trains": trains}


def main(parts: Annotated[list[str] | None, typer.Argument(help=f"Any of: {', '.join(PARTS)}.")] = None) -> None:
    """Print the scores of each part."""
    cv2.setNumThreads(1)
    for part in chosen(parts, PARTS):
        PARTS[part]()
