"""From windows, mostly unlabelled, to a validated model."""

from typing import Any

import numpy as np

from railsense.core.arrays import Floats, Ints
from railsense.core.errors import InputError, needs_train_extra
from railsense.core.notice import Progress
from railsense.core.probability import softmax
from railsense.wheelset import alarm, novelty
from railsense.wheelset.classes import CLASSES, FIRST_ALARMING, UNLABELLED
from railsense.wheelset.features import compressed, features, informed
from railsense.wheelset.model import NEVER, Card, Model
from railsense.wheelset.network import Network
from railsense.wheelset.training import limits, spectral, validation
from railsense.wheelset.training.spectral import Learner
from railsense.wheelset.windows import MAX_TWIST_RAD, Windows

MIN_LABELS = 14
MANY_LABELS = 2000
MIN_ALARM_SPANS = 300  # of each side
FALSE_ALARMS = 0.012
CLEARLY_BETTER = 0.05  # in log loss, for a less simple candidate to be chosen


def learners(method: str) -> dict[str, Learner]:
    if method == "spectral":
        return spectral.CANDIDATES
    with needs_train_extra():
        from railsense.wheelset.training import networks
    return {method: getattr(networks, method)}


def train(windows: Windows, method: str, source: object, seed: int = 0, progress: Progress = lambda _: None) -> Model:
    """`source` names the windows in messages."""
    given, candidates = windows.size, learners(method)
    if np.any(windows.label != UNLABELLED) and np.all(windows.label[windows.readable] == UNLABELLED):
        raise InputError(
            f"{source}: every labelled window has gaps, or twists over {MAX_TWIST_RAD} rad; "
            "check the unit, and wheelset.twist_zero_rad"
        )
    windows = windows.take(windows.readable)
    _check_labels(windows.label, source)
    found = features(windows.twist_rad)
    few = method == "spectral" and np.sum(windows.label != UNLABELLED) < MANY_LABELS
    split = validation.split_by_run(windows, 5 if few else 3, seed)
    like = limits.like_the_labelled(found, windows.label, split.fold)
    windows, found, split = windows.take(like), found[like], split._replace(fold=split.fold[like], run=split.run[like])
    inputs, labels = found if method == "spectral" else compressed(windows.twist_rad), windows.label
    truth = labels[labels != UNLABELLED]

    progress(0.05)
    name, logits, temperature = _choose(candidates, inputs, labels, split.fold, seed)
    progress(0.45)
    null = validation.null_control(candidates[name], inputs, labels, split, range(seed, seed + (8 if few else 1)))
    progress(0.85)
    network = candidates[name](inputs, labels, seed).cooled(temperature)

    confidence, guess = softmax(logits / temperature).max(axis=1), logits.argmax(axis=1)
    threshold = validation.confidence_threshold(confidence, guess == truth)
    answered = confidence >= threshold
    sure = softmax(network.logits(inputs)).max(axis=1)
    alarm_network, alarm_threshold = _train_alarm(windows, found, split.fold, seed)
    informed_network, informed_threshold = (
        _train_informed(windows, found, split.fold, answered.mean(), seed) if method == "spectral" else (None, NEVER)
    )
    scores: dict[str, Any] = {
        "classifier": name,
        "windows": windows.size,
        "left_out": given - windows.size,
        "labels": len(truth),
        "runs": len(set(windows.run)),
        "single_run": split.single_run,
        "accuracy": validation.accuracy(logits, labels),
        "null_control": null,
        "torque_only": validation.torque_only(windows, split.fold, seed),
        "chance": 1 / len(np.unique(truth)),
        "answered": float(answered.mean()),
        "right_when_answered": float(np.mean((guess == truth)[answered])) if answered.any() else None,
        "overstated_when_answered": float(np.mean((guess < truth)[answered])) if answered.any() else None,
    }
    learnt = limits.signal_limits(windows, found, split.fold) | limits.torque_limits(windows.take(sure >= threshold))
    thresholds = {"confidence": threshold, "informed_confidence": informed_threshold, "alarm": alarm_threshold}
    card = Card.model_validate({"method": method, "limits": learnt | thresholds, "scores": scores})
    return Model(card, network, limits.thinned(novelty.places(found)), alarm_network, informed_network)


def _check_labels(labels: Ints, source: object) -> None:
    truth = labels[labels != UNLABELLED]
    if not len(truth):
        raise InputError(f"{source}: no labels: give some complete windows a label, C1 to C7")
    if len(np.unique(truth)) < 2:
        raise InputError(f"{source}: every label is {CLASSES[truth[0]]}; training needs two classes or more")
    if len(truth) < MIN_LABELS:
        raise InputError(f"{source}: {len(truth)} labelled windows are too few to validate on; give {MIN_LABELS}")


def _choose(
    candidates: dict[str, Learner], inputs: Floats, labels: Ints, fold: Ints, seed: int
) -> tuple[str, Floats, float]:
    """The first candidate that no later one clearly beats, with its held-out logits and temperature."""
    chosen, best_loss = None, np.inf
    for name, learner in candidates.items():
        logits = validation.held_out_logits(learner, inputs, labels, fold, seed)
        temperature, loss = validation.calibrate(logits, labels[labels != UNLABELLED])
        if loss < best_loss - CLEARLY_BETTER * min(1.0, (200 / len(logits)) ** 0.5):
            chosen, best_loss = (name, logits, temperature), loss
    assert chosen
    return chosen


def _train_informed(
    windows: Windows, found: Floats, fold: Ints, to_beat: float, seed: int
) -> tuple[Network | None, float]:
    """A second classifier for windows that come with speed and torque, if it can answer a larger share."""
    usable = windows.has_drive & (windows.label != UNLABELLED)
    if usable.sum() < MANY_LABELS:
        return None, NEVER
    inputs, labels = informed(found, windows.speed_m_s, windows.torque_nm)[usable], windows.label[usable]
    _, logits, temperature = _choose({"perceptron": spectral.perceptron}, inputs, labels, fold[usable], seed)
    confidence = softmax(logits / temperature).max(axis=1)
    threshold = validation.confidence_threshold(confidence, logits.argmax(axis=1) == labels)
    if np.mean(confidence >= threshold) <= to_beat:
        return None, NEVER
    return spectral.perceptron(inputs, labels, seed).cooled(temperature), threshold


def _train_alarm(windows: Windows, found: Floats, fold: Ints, seed: int) -> tuple[Network | None, float]:
    same_label = np.append(False, np.diff(windows.label) == 0)
    ends = alarm.span_ends(windows.follows() & same_label & (windows.label != UNLABELLED))
    ends = ends[np.unique(ends // alarm.SPAN, return_index=True)[1]]  # overlapping spans teach nothing more
    labels, spans = windows.label[ends], alarm.spans(ends)
    alarming = labels >= FIRST_ALARMING
    if min(alarming.sum(), (~alarming).sum()) < MIN_ALARM_SPANS:
        return None, NEVER
    inputs = alarm.span_features(windows.twist_rad[spans], found[spans])

    def learner(x: Floats, y: Ints, seed: int) -> Network:
        return spectral.perceptron(x, y, seed, alpha=0.2)

    scores = softmax(validation.held_out_logits(learner, inputs, labels, fold[ends], seed))[:, FIRST_ALARMING:]
    threshold = max(float(np.quantile(scores.sum(axis=1)[~alarming], 1 - FALSE_ALARMS)), 0.5)
    return learner(inputs, labels, seed), threshold
