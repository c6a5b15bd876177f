"""The adhesion comparisons of `railsense bench`."""

import secrets
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from railsense.adhesion.fuzzy import table
from railsense.core.config import Config
from railsense.core.notice import Warn
from railsense.evaluation.adhesion.cases import CASES
from railsense.evaluation.bench.timing import Row, race
from railsense.pipeline.outputs import write_tables
from railsense.pipeline.replay import replay
from railsense.recordings.results import ADHESION
from railsense.sim.locomotive.log import write_log
from railsense.sim.locomotive.simulation import Simulation


def fuzzy_fusion(config: Config, warn: Warn) -> list[Row]:
    """One estimate by both fuzzy controllers."""
    if not find_spec("skfuzzy"):
        warn("skipped: scikit-fuzzy comes with the fuzzy extra")
        return []
    from railsense.adhesion.fuzzy.rules import Controllers

    controllers, points = Controllers(), np.random.default_rng().uniform((0, 0.08), (4, 0.35), (30, 2)).tolist()
    rivals = {
        "railsense": lambda index: table.mu_max(points[index][0], points[index][1], "wet"),
        "scikit-fuzzy": lambda index: controllers.mu_max(points[index][0], points[index][1], ["wet"]),
    }
    return race(rivals, len(points))


def log_to_table(config: Config, warn: Warn) -> list[Row]:
    """A log of one axle at 100 Hz, probing the peak, to its table."""
    config = config.override({"vehicle.axle_positions_m": [0]})
    scenario = next(iter(CASES.values()))(24 * secrets.randbelow(10**6) + 1).scenario
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        log, output = Path(folder, "log.csv"), Path(folder, "out.csv")

        def estimate(_: int) -> None:
            with replay(log, config) as run:
                write_tables(run, {ADHESION: output}, lambda _: None)

        for seconds in (30, 300):
            write_log(Simulation(scenario.model_copy(update={"seconds": seconds}), config), log)
            (row,) = race({f"{seconds} s of log": estimate}, 1)
            rows.append(row | {"times real time": round(1000 * seconds / row["mean_ms"])})
    return rows
