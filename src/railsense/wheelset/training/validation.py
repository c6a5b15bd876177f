"""Scores on runs that were held out of training, and the controls that show a leak."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.ensemble import ExtraTreesClassifier

from railsense.core.arrays import Floats, Ints
from railsense.core.probability import softmax
from railsense.wheelset.classes import CLASSES, UNLABELLED
from railsense.wheelset.model import NEVER
from railsense.wheelset.training.spectral import Learner
from railsense.wheelset.windows import Windows

RIGHT_WHEN_ANSWERING = 0.975
MIN_CONFIDENCE = 0.5
MIN_ANSWERED = 12


class Split(NamedTuple):
    fold: Ints  # of each window
    run: Ints  # or stretch, in a run that had to be split
    single_run: list[str]  # the classes that are labelled in one run only


def split_by_run(windows: Windows, folds: int, seed: int) -> Split:
    """A run stays whole, with its unlabelled windows, unless it is the only one labelled with some class.

    Then it is cut where its label changes. If a class still has only one stretch, that is cut by time.
    """
    labels, run = windows.label, np.unique(windows.run.astype(str), return_inverse=True)[1]
    single_run = _in_one(run, labels)
    for lone in np.unique(run[np.isin(labels, single_run)]):
        rows = np.flatnonzero(run == lone)
        labelled = rows[labels[rows] != UNLABELLED]
        run[rows] = run.max() + 1 + np.searchsorted(labelled[1:][np.diff(labels[labelled]) != 0], rows, "right")
    fold = _deal(run, labels, folds, np.random.default_rng(seed))
    for index in _in_one(run, labels):
        rows = np.flatnonzero(labels == index)
        fold[rows] = (index + np.arange(len(rows)) * folds // len(rows)) % folds
    return Split(fold, run, [CLASSES[index] for index in single_run])


def _in_one(run: Ints, labels: Ints) -> list[int]:
    return [index for index in range(len(CLASSES)) if len(np.unique(run[labels == index])) == 1]


def _deal(run: Ints, labels: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """The runs of each class go to the folds in turn, and then those without labels."""
    run_fold, dealt = np.full(run.max() + 1, -1), 0
    for index in (*range(len(CLASSES)), UNLABELLED):
        runs = rng.permutation(np.unique(run[labels == index]))
        runs = runs[run_fold[runs] < 0]
        run_fold[runs] = (dealt + np.arange(len(runs))) % folds
        dealt += len(runs)
    return run_fold[run]


def held_out(fit: Callable[[Any], Callable[[Any], Floats]], labels: Ints, fold: Ints) -> Floats:
    """The logits of each labelled window, from a model that saw nothing of its fold. `fit` takes and gives masks."""
    logits, labelled = np.zeros((len(labels), len(CLASSES))), labels != UNLABELLED
    for number in np.unique(fold[labelled]):
        train, test = fold != number, (fold == number) & labelled
        if len(np.unique(labels[train & labelled])) > 1:
            logits[test] = fit(train)(test)
    return logits[labelled]


def held_out_logits(learner: Learner, inputs: Floats, labels: Ints, fold: Ints, seed: int) -> Floats:
    def fit(train: Any) -> Callable[[Any], Floats]:
        network = learner(inputs[train], labels[train], seed)
        return lambda test: network.logits(inputs[test])

    return held_out(fit, labels, fold)


def accuracy(logits: Floats, labels: Ints) -> float:
    return float(np.mean(logits.argmax(axis=1) == labels[labels != UNLABELLED]))


def null_control(learner: Learner, inputs: Floats, labels: Ints, split: Split, seeds: range) -> float:
    """The score when each run has the classes renamed at random. Over chance, the model can tell runs apart."""
    present, scores = np.unique(labels[labels != UNLABELLED]), []
    for seed in seeds:
        names = np.random.default_rng(seed).permuted(np.tile(present, (split.run.max() + 1, 1)), axis=1)
        renamed = np.where(labels == UNLABELLED, UNLABELLED, names[split.run, np.searchsorted(present, labels)])
        scores.append(accuracy(held_out_logits(learner, inputs, renamed, split.fold, seed), renamed))
    return float(np.mean(scores))


def torque_learner(seed: int) -> Any:
    return ExtraTreesClassifier(40, min_samples_leaf=2, max_leaf_nodes=200, random_state=seed)


def torque_inputs(windows: Windows) -> Floats:
    return np.clip(np.nan_to_num(np.abs(np.c_[windows.torque_nm, windows.speed_m_s])), 0, 1e9)


def torque_only(windows: Windows, fold: Ints, seed: int) -> float | None:
    """What torque and speed score without any twist."""
    labels, inputs = windows.label, torque_inputs(windows)
    labelled = labels != UNLABELLED
    if not np.isfinite(windows.torque_nm[labelled]).any():
        return None

    def fit(train: Any) -> Callable[[Any], Floats]:
        forest = torque_learner(seed).fit(inputs[train & labelled], labels[train & labelled])
        return lambda test: np.eye(len(CLASSES))[forest.predict(inputs[test])]

    return accuracy(held_out(fit, labels, fold), labels)


def calibrate(logits: Floats, truth: Ints) -> tuple[float, float]:
    """The temperature that fits held-out windows best, never a sharpening one, and the log loss at it."""

    def loss(log_temperature: float) -> float:
        return -float(np.log(softmax(logits / np.exp(log_temperature))[np.arange(len(truth)), truth] + 1e-3).mean())

    best = minimize_scalar(loss, bounds=(0, 5), method="bounded")
    return float(np.exp(best.x)), float(best.fun)


def confidence_threshold(confidence: Floats, right: Any) -> float:
    """The lowest above which held-out answers are right often enough. Few labels get the benefit of doubt."""
    order = np.argsort(-confidence, kind="stable")
    count, errors = np.arange(1, len(order) + 1), np.cumsum(~right[order])
    last_of_equals = np.append(np.diff(confidence[order]) < 0, True)
    expected = (1 - RIGHT_WHEN_ANSWERING) * count
    good = (errors <= expected + 1.6 * np.sqrt(expected)) & (count >= MIN_ANSWERED) & last_of_equals
    if not good.any():
        return NEVER
    return MIN_CONFIDENCE if good[-1] else max(float(confidence[order][good][-1]), MIN_CONFIDENCE)
