"""The harvest loop, in simulation: `python -m railsense.evaluation.surface.harvest`. It needs the train extra.

A false-colour camera defeats the shipped model. Runs that probe the peak are harvested and trained on, and both
models are then scored on new runs of gentle driving, where the wheel says little and the camera counts.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import typer
import yaml

from railsense.core.config import Config
from railsense.core.samples import UNKNOWN, AdhesionEstimate, SimTruth, SurfaceCondition
from railsense.evaluation.adhesion.cases import FAMILIES, GENTLE
from railsense.messages.topics import INPUTS
from railsense.pipeline.chain import run_in_order
from railsense.pipeline.harvest import band_of
from railsense.sim.locomotive.scenario import Scenario
from railsense.sim.locomotive.simulation import Simulation

SURFACES = ("dry", "wet", "oil")
HARVEST_SEEDS, TEST_SEEDS = range(100, 124), range(9000, 9036)


def scenario(seed: int, share_of_peak: float, seconds: float) -> dict[str, Any]:
    return {
        "seed": seed,
        "seconds": seconds,
        "curves": FAMILIES[seed // 3 % 3],
        "perturbation": 0.05,
        "route": [{"length_m": 1, "surface": SURFACES[seed % 3]}],
        "driver": [{"seconds": 2}, {"seconds": 60, "action": "traction", "share_of_peak": share_of_peak}],
        "camera": {"rate_hz": 5, "false_colour": True},
    }


def score(config: Config) -> str:
    errors: list[float] = []
    labels: Counter[str] = Counter()
    for seed in TEST_SEEDS:
        share = float(np.random.default_rng(seed).uniform(*GENTLE))
        simulation, truth = Simulation(Scenario.model_validate(scenario(seed, share, 20)), config), 0.0
        for sample in run_in_order(simulation, INPUTS, config):
            if type(sample) is SimTruth:
                truth = sample.mu_max[0]
            elif type(sample) is SurfaceCondition:
                own = band_of(truth)
                labels[UNKNOWN if sample.label == UNKNOWN else str(sample.label in (SURFACES[seed % 3], own))] += 1
            elif type(sample) is AdhesionEstimate and sample.valid and simulation.progress > 0.75:
                errors.append(abs(sample.mu_max / truth - 1))
    right, unknown = (labels[key] / labels.total() for key in ("True", UNKNOWN))
    return f"{right:.0%} of frames right, {unknown:.0%} unknown; mean error of mu_max {np.mean(errors):.1%}"


def railsense(*arguments: object) -> None:
    subprocess.run([Path(sys.executable).with_name("railsense"), *map(str, arguments)], check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bags = [folder / f"run{seed}" for seed in HARVEST_SEEDS]
        for seed, bag in zip(HARVEST_SEEDS, bags, strict=True):
            (folder / "scenario.yaml").write_text(yaml.safe_dump(scenario(seed, 1.3, 22)), encoding="utf-8")
            railsense("sim", folder / "scenario.yaml", "-o", bag)
        railsense("surface", "harvest", *bags, "-o", folder / "patches")
        railsense("surface", "train", folder / "patches", "-o", folder / "own.onnx")
        print("shipped model:", score(Config()))
        print("harvested model:", score(Config().override({"surface.model": str(folder / "own.onnx")})))


if __name__ == "__main__":
    typer.run(main)
