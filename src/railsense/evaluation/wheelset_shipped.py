"""Makes the shipped twist model: `python -m railsense.evaluation.wheelset_shipped [MODEL]`. About three minutes."""

import sys
from pathlib import Path

from railsense.evaluation.wheelset_cases import UNCERTAIN
from railsense.sim.wheelset.runs import simulate_runs
from railsense.wheelset.alarm import SPAN
from railsense.wheelset.model import SHIPPED
from railsense.wheelset.training.job import train
from railsense.wheelset.windows import Windows

# Load leans heavy, so that a wheelset that twists more than the reference is not taken to have more grip.
_BASE = UNCERTAIN._replace(speed_m_s=(7, 36), spread=UNCERTAIN.spread | {"wheel_load_n": (0.93, 1.13)})
# Conditions and runs. Scores use seeds from 1000 up.
MIX = (
    (_BASE._replace(torque_nm=(0, 10_000)), 5600),
    (_BASE._replace(torque_nm=(0, 3_000)), 1400),
    (_BASE._replace(torque_nm=(10_000, 50_000)), 1400),
)


def simulate() -> Windows:
    return Windows.join([simulate_runs(conditions, runs, SPAN, seed)[0] for seed, (conditions, runs) in enumerate(MIX)])


if __name__ == "__main__":
    model = train(simulate(), "spectral", "simulated runs")
    model._replace(card=model.card.model_copy(update={"simulated": True})).save(
        Path(sys.argv[1]) if sys.argv[1:] else SHIPPED
    )
    print(model.card.model_dump_json(indent=1))
