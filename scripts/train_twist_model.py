"""Train the shipped twist model on simulated runs, in about four minutes: python scripts/train_twist_model.py MODEL"""

from itertools import product
from pathlib import Path

import typer

from railsense.cli.common import progress
from railsense.evaluation.wheelset.cases import UNCERTAIN
from railsense.sim.wheelset.runs import simulate_runs
from railsense.sim.wheelset.scenario import Encoders
from railsense.wheelset.alarm import SPAN
from railsense.wheelset.training.job import train
from railsense.wheelset.windows import Windows

# Load leans heavy, so that a wheelset that twists more than the reference is not taken to have more grip.
_BASE = UNCERTAIN._replace(speed_m_s=(7, 36), spread=UNCERTAIN.spread | {"wheel_load_n": (0.93, 1.13)})
_CLEAN = _BASE._replace(encoder_errors=(0, 0.3), spread=_BASE.spread | {"slip_noise_m_s": (0, 0.3)})
# Each with its weight.
SENSORS = (
    (_BASE, 11),
    (_BASE._replace(encoders=Encoders(noise_rad=2e-5, eccentricity_rad=5e-5)), 4),
    (_CLEAN, 3),
    (_CLEAN._replace(encoders=Encoders(bits=24)), 2),
)
TORQUES_NM = (((0, 10_000), 24), ((0, 3_000), 6), ((10_000, 50_000), 6))


def simulate() -> Windows:
    """10 080 runs. Scores use seeds from 1000 up."""
    mix = enumerate(product(SENSORS, TORQUES_NM))
    return Windows.join(
        [
            simulate_runs(case._replace(torque_nm=torque_nm), 14 * share * weight, SPAN, seed)[0]
            for seed, ((case, share), (torque_nm, weight)) in mix
        ]
    )


def main(output: Path) -> None:
    with progress("Training") as done:
        model = train(simulate(), "spectral", "simulated runs", progress=done).marked(simulated=True)
    model.save(output)
    print(model.card.model_dump_json(indent=1))


if __name__ == "__main__":
    typer.run(main)
