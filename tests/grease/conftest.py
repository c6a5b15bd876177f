import csv
import json
from types import SimpleNamespace

import numpy as np
import polars
import pytest

from railsense.core.config import Config
from railsense.core.samples.grease import PAPER_PULSE_M
from railsense.grease.calibration.model import SHIPPED, index_of
from railsense.sim.grease import SurveyScenario, SurveySimulation
from railsense.sim.grease.tables import write_log

# A left-hand curve, dry because the applicator before it is broken; and grease that differs between the rails.
ROUTE = {
    "track": [{"length_m": 900}, {"length_m": 300, "radius_m": 300}, {"length_m": 800}],
    "applicators": [
        {"at_m": 250, "decay_m": 80},
        {"at_m": 870, "working": False},
        {"at_m": 1600, "decay_m": 60, "rail": "left"},
    ],
    "drive": [{"to_m": 2000, "speed_m_s": 12}],
}


@pytest.fixture
def cart():
    return lambda **changes: SurveySimulation(SurveyScenario.model_validate(ROUTE | changes), Config())


@pytest.fixture
def survey(railsense, tmp_path):
    """Runs the command on a simulation's log, which `spoil` may change first, as a Polars frame."""

    def run(simulation, *options, spoil=None, model=SHIPPED, pulse_m=PAPER_PULSE_M, name="out"):
        log, folder = tmp_path / f"{name}.csv", tmp_path / name
        write_log(simulation.blocks(), log)
        if spoil:
            spoil(polars.read_csv(log, infer_schema_length=1000)).write_csv(log)
        options += ("--model", model) * bool(model) + ("--metres-per-pulse", pulse_m) * bool(pulse_m)
        outcome = railsense("grease", "survey", log, "-o", folder, *options)
        if outcome.status:
            return outcome
        metres = polars.read_csv(folder / "grease.csv", schema_overrides={"thickness_index": polars.Int8})
        index = metres["thickness_index"].fill_null(-1).to_numpy().reshape(-1, 2).T
        at_m = metres["distance_m"].to_numpy()[::2]
        return SimpleNamespace(
            **outcome._asdict(),
            folder=folder,
            metres=metres,
            index=index,
            at_m=at_m,
            right=np.mean(index == index_of(simulation.route.thickness_um(at_m), 5), axis=1),
            facts=json.loads((folder / "survey.json").read_text()),
            table=lambda name: list(csv.DictReader((folder / f"{name}.csv").read_text().splitlines())),
        )

    return run


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "list.csv").write_text("name,km\nA,0.25\nB,0.87\nC,1.6\n")
    return "--applicators", tmp_path / "list.csv"
