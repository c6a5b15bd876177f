"""The four methods side by side, under the paper's protocol and under a split by run."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from railsense.evaluation.wheelset.cases import AT_THE_LIMIT, NORMAL, PAPER, keep_labels
from railsense.sim.wheelset.runs import Conditions, simulate_runs
from railsense.wheelset.classes import CLASSES, UNLABELLED
from railsense.wheelset.features import compressed, features
from railsense.wheelset.model import METHODS
from railsense.wheelset.training import job, validation
from railsense.wheelset.windows import Windows

LABELS = 50
_COARSE = PAPER._replace(encoders=PAPER.encoders.model_copy(update={"bits": 14, "offset_rad": 4e-4}))
_NULL_CLASS = CLASSES.index("C4")


def shuffled(case: Conditions, seed: int) -> tuple[Windows, Windows]:
    """The paper's protocol: one run of 470 windows a class, shuffled by window."""
    windows = simulate_runs(case, len(CLASSES), 470, seed)[0]
    tested = np.random.default_rng(seed).random(windows.size) < 0.3
    return windows.take(~tested), windows.take(tested)


def by_run(case: Conditions, seed: int) -> tuple[Windows, Windows]:
    return simulate_runs(case, 231, 10, seed)[0], simulate_runs(case, 700, 2, seed + 1)[0]


# The split, the running, and the number of labels.
CASES = {
    "Paper's protocol, 1 kN m": (shuffled, PAPER, LABELS),
    "The same, every window labelled": (shuffled, PAPER, None),
    "Paper's protocol, at the limit": (shuffled, PAPER._replace(torque_nm=AT_THE_LIMIT.torque_nm), LABELS),
    "Paper's protocol, 14-bit encoders with a zero error": (shuffled, _COARSE, LABELS),
    "The same, null control": (shuffled, _COARSE._replace(only_class=_NULL_CLASS), LABELS),
    "By run, at the limit": (by_run, AT_THE_LIMIT, LABELS),
    "By run, at the limit, null control": (by_run, AT_THE_LIMIT._replace(only_class=_NULL_CLASS), LABELS),
    "By run, normal running": (by_run, NORMAL, LABELS),
    "By run, normal running, every window labelled": (by_run, NORMAL, None),
}


def side_by_side(seed: int, draws: int = 2) -> Iterator[list[Any]]:
    """Accuracy of the likeliest class, with no `unknown`, from 50 labels unless the row says otherwise."""
    yield ["Case", *METHODS, "torque only"]
    for name, (split, case, labels) in CASES.items():
        scores = []
        for draw in range(seed, seed + 2 * draws, 2):
            taught, tested = split(case, draw)
            taught = keep_labels(taught, labels, draw) if labels else taught
            labelled = taught.take(taught.label != UNLABELLED)
            forest = validation.torque_learner(draw).fit(validation.torque_inputs(labelled), labelled.label)
            guesses = [_guess(method, taught, tested, draw) for method in METHODS]
            guesses.append(forest.predict(validation.torque_inputs(tested)))
            scores.append(np.mean(np.array(guesses) == tested.label, axis=1))
        yield [name, *np.mean(scores, axis=0)]


def _guess(method: str, taught: Windows, tested: Windows, seed: int) -> Any:
    if method == "spectral":
        return job.train(taught, method, "simulated runs", seed).network.logits(features(tested.twist_rad)).argmax(1)
    network = job.learners(method)[method](compressed(taught.twist_rad), taught.label, seed)
    return network.logits(compressed(tested.twist_rad)).argmax(axis=1)
