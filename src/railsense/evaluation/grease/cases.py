"""Random routes for the grease survey, and the way that a simulated one is put through it."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from railsense.core.config import Config
from railsense.grease.calibration.model import Calibration
from railsense.grease.survey import Survey, run_survey
from railsense.recordings.grease_log import GreaseLog, Rows
from railsense.recordings.grease_tables import Listed
from railsense.sim.grease.scenario import Grease, Move, Piece, Site, SurveyScenario
from railsense.sim.grease.sensor import LAWS
from railsense.sim.grease.tables import write_log

BROKEN_SHARE = 0.25  # as in the Australian study that the paper cites


def random_grease(rng: np.random.Generator, extinction_um: tuple[float, float]) -> Grease:
    depth_um = float(np.exp(rng.uniform(*np.log(extinction_um))))
    law = list(LAWS)[rng.integers(len(LAWS))]
    return Grease(law=law, extinction_um=depth_um, plateau_v=rng.uniform(2, 9), offset_v=rng.uniform(0.02, 0.15))


def random_route(seed: int, length_m: float, extinction_um: tuple[float, float] = (600, 2000)) -> SurveyScenario:
    """Curves of 200 to 1200 m radius, and applicators 600 to 1500 m apart whose grease overlaps. Driven once."""
    rng = np.random.default_rng([seed, 3])
    track: list[Piece] = []
    while sum(piece.length_m for piece in track) < length_m:
        radius_m = rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(200), np.log(1200)))
        track += [Piece(length_m=rng.uniform(150, 700)), Piece(length_m=rng.uniform(150, 400), radius_m=radius_m)]
    places_m = np.cumsum(rng.uniform(600, 1500, int(length_m // 600) + 1)) - 400
    rails: Any = ("both", "both", "both", "left", "right")
    sites = [
        Site(
            at_m=at_m,
            working=rng.random() > BROKEN_SHARE,
            rail=rails[rng.integers(len(rails))],
            thickness_um=rng.uniform(500, 1500),
            decay_m=rng.uniform(80, 250),
            back_share=rng.uniform(0.4, 1.2),
        )
        for at_m in places_m[places_m < length_m - 100]
    ]
    drive = (Move(to_m=length_m, speed_m_s=rng.uniform(4, 20)),)
    return SurveyScenario(
        seed=seed, track=tuple(track), applicators=tuple(sites), drive=drive, grease=random_grease(rng, extinction_um)
    )


def listing(scenario: SurveyScenario) -> list[Listed]:
    """As a railway would have it: up to 25 m out, and silent on the rail."""
    errors_m = np.random.default_rng([scenario.seed, 4]).uniform(-25, 25, len(scenario.applicators))
    return [Listed(str(number), site.at_m + errors_m[number]) for number, site in enumerate(scenario.applicators)]


def surveyed(
    blocks: Iterable[Rows], calibrations: Sequence[Calibration | None], listed: Sequence[Listed] = (), **settings: Any
) -> list[Survey]:
    """Through a log file, once with each calibration."""
    surveys = []
    with tempfile.TemporaryDirectory() as folder:
        log, model = Path(folder, "log.csv"), Path(folder, "model.json")
        write_log(blocks, log)
        for calibration in calibrations:
            if calibration:
                calibration.save(model)
            config = Config().grease.model_copy(update={"model": str(model) if calibration else "", **settings})
            surveys.append(run_survey(GreaseLog(log, {}), config, listed))
    return surveys
