"""Scores the twist classifier in simulation: `python -m railsense.evaluation.wheelset [PART]...`."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import typer

from railsense.core.config import Config
from railsense.evaluation.parts import chosen
from railsense.evaluation.wheelset import methods as wheelset_methods
from railsense.evaluation.wheelset.cases import (
    AT_THE_LIMIT,
    GENTLE,
    NORMAL,
    OTHER_VEHICLE,
    PAPER,
    UNCERTAIN,
    keep_labels,
    twist_only,
)
from railsense.sim.wheelset.runs import Conditions, simulate_runs
from railsense.sim.wheelset.scenario import Encoders
from railsense.wheelset.alarm import SPAN
from railsense.wheelset.classes import FIRST_ALARMING
from railsense.wheelset.judge import NO_CLASS, Judge
from railsense.wheelset.training.job import train

Table = Iterator[list[Any]]  # the header, then the rows. A float is a share.

_OTHER = OTHER_VEHICLE.wheelset
OTHER_CONFIG = Config().override({"wheelset.axle_stiffness_nm_rad": _OTHER.axle_stiffness_nm_rad})


def _scaled(name: str, factor: float) -> Conditions:
    return NORMAL._replace(spread={name: (factor, factor)})


HEAVY = _scaled("wheel_load_n", 1.5)
_LOADED = Config().override({"vehicle.axle_load_kg": 23_000})
SHIPPED_CASES = {
    "Normal running": (NORMAL, Config()),
    "Vehicle and track uncertain": (UNCERTAIN, Config()),
    "At the limit": (AT_THE_LIMIT._replace(laws=NORMAL.laws), Config()),
    "Another vehicle, stiffness configured": (OTHER_VEHICLE, OTHER_CONFIG),
    "Another vehicle, not configured": (OTHER_VEHICLE, Config()),
    "Axle 15 % softer, not configured": (_scaled("axle_stiffness_nm_rad", 0.85), Config()),
    "Axle 30 % softer, not configured": (_scaled("axle_stiffness_nm_rad", 0.7), Config()),
    "Axle 30 % stiffer, not configured": (_scaled("axle_stiffness_nm_rad", 1.3), Config()),
    "Load 20 % higher, not configured": (_scaled("wheel_load_n", 1.2), Config()),
    "Load 50 % higher, not configured": (HEAVY, Config()),
    "The same, only `axle_load_kg: 23000` configured": (HEAVY, _LOADED),
    "The same, the radius too": (HEAVY, _LOADED.override({"vehicle.wheel_radius_m": NORMAL.wheelset.radius_m})),
    "18 bits, and no other error": (NORMAL._replace(wheelset=PAPER.wheelset, encoder_errors=(0, 0)), Config()),
    "Ideal sensors": (NORMAL._replace(wheelset=PAPER.wheelset, encoders=PAPER.encoders), Config()),
    "Encoder errors four times as large": (NORMAL._replace(encoder_errors=(4, 4)), Config()),
    "14-bit encoders": (NORMAL._replace(encoders=Encoders(bits=14)), Config()),
}


def few_labels(seed: int, draws: int = 10) -> Table:
    """`spectral` with 50 labels among 1400 windows at the limit, twist only, as `train` and `classify` run it."""
    yield ["Case", "right", "right, worst draw", "gentle: unknown", "worst draw", "null control", "torque only"]
    cases = {
        "The paper's contact law": AT_THE_LIMIT,
        "Both laws": AT_THE_LIMIT._replace(laws=NORMAL.laws),
        "Another vehicle": OTHER_VEHICLE._replace(laws=("paper",), torque_nm=(90_000, 90_000)),
    }
    for name, case in cases.items():
        test = twist_only(simulate_runs(case, 280, 5, seed)[0])
        gentle = twist_only(simulate_runs(case._replace(share_of_peak=GENTLE.share_of_peak), 280, 5, seed + 1)[0])
        scores = []
        for draw in range(seed + 2, seed + 2 + draws):
            # Torque and speed reach only the baseline and the guards, which `test` gives nothing to check.
            model = train(keep_labels(simulate_runs(case, 70, 20, draw)[0], 50, draw), "spectral", name, draw)
            right = np.mean(Judge(model).answer(test).label == test.label)
            unknown = np.mean(Judge(model).answer(gentle).label == NO_CLASS)
            scores.append([right, unknown, model.card.scores["null_control"], model.card.scores["torque_only"]])
        mean, worst = np.mean(scores, axis=0), np.min(scores, axis=0)
        yield [name, mean[0], worst[0], mean[1], worst[1], *mean[2:]]


def shipped(seed: int, runs: int = 700) -> Table:
    """The shipped model. Each cell gives twist alone, then twist with speed and torque."""
    yield ["Case", "answered", "of those, right", "of those, overstated", "unknown under 40 % of the adhesion"]
    for name, (case, config) in SHIPPED_CASES.items():
        windows, used = simulate_runs(case, runs, 3, seed)
        both = []
        for given in (twist_only(windows), windows):
            label = Judge.configured(config).answer(given).label
            answered = label != NO_CLASS
            both.append(
                [answered, (label == windows.label)[answered], (label < windows.label)[answered], ~answered[used < 0.4]]
            )
        yield [name, *(" / ".join(map(_percent, pair)) for pair in zip(*both, strict=True))]


def alarms(seed: int, runs: int = 2100) -> Table:
    """Whether the shipped model's alarm is up after 6.3 s of normal running."""
    yield ["Case", "recall", "false alarms"]
    for name in ("Vehicle and track uncertain", "Another vehicle, stiffness configured"):
        case, config = SHIPPED_CASES[name]
        windows = simulate_runs(case, runs, SPAN, seed)[0]
        raised = Judge.configured(config).answer(windows).alarm[SPAN - 1 :: SPAN]
        alarming = windows.label[::SPAN] >= FIRST_ALARMING
        yield [name, raised[alarming].mean(), raised[~alarming].mean()]


def _percent(outcomes: Any) -> str:
    return f"{100 * np.mean(outcomes):.1f}" if np.size(outcomes) else "-"


PARTS = {"few-labels": few_labels, "shipped": shipped, "alarm": alarms, "methods": wheelset_methods.side_by_side}


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=f"Any of: {', '.join(PARTS)}.")] = None, seed: int = 6000
) -> None:
    """Print a table for each part, in %. Nothing was tuned on seeds from 6000 up. `methods` needs torch."""
    for part in chosen(parts, PARTS):
        print(f"\n{PARTS[part].__doc__}\n")
        for number, row in enumerate(PARTS[part](seed)):
            print("|", " | ".join(cell if isinstance(cell, str) else _percent(cell) for cell in row), "|", flush=True)
            if not number:
                print(f"|---{'|--:' * (len(row) - 1)}|")
