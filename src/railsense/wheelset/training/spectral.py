"""The `spectral` method: scikit-learn models on physical features, from the simplest up."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from railsense.core.arrays import Floats, Ints
from railsense.wheelset.classes import CLASSES, UNLABELLED
from railsense.wheelset.features import LEVEL, NAMES
from railsense.wheelset.network import ABSENT, Layer, Network

Learner = Callable[[Floats, Ints, int], Network]  # from inputs, labels (some UNLABELLED) and a seed

SELF_TRAINING_ROUNDS = 3
MAX_UNLABELLED = 4000
FEW_LABELS = 400


def level_alone(inputs: Floats, labels: Ints, seed: int) -> Network:
    """At the limit the mean twist is the friction, and other features only add noise to a few labels."""
    return _discriminant(inputs, labels, [LEVEL], seed)


def level_and_mode(inputs: Floats, labels: Ints, seed: int) -> Network:
    """A rail past its peak gives about its friction, and one short of it less. The torsional mode tells which."""
    return _discriminant(inputs, labels, [LEVEL, NAMES.index("mode")], seed)


def linear(inputs: Floats, labels: Ints, seed: int) -> Network:
    return _discriminant(inputs, labels, list(range(inputs.shape[1])), seed)


def perceptron(inputs: Floats, labels: Ints, seed: int, alpha: float = 0.02) -> Network:
    scaler = StandardScaler().fit(inputs)
    x, y = scaler.transform(inputs[labels != UNLABELLED]), labels[labels != UNLABELLED]
    if len(y) < FEW_LABELS:
        learner = MLPClassifier((24,), solver="lbfgs", alpha=0.1, max_iter=150, random_state=seed)
    else:
        batch = min(max(len(y) // 50, 64), 512)
        learner = MLPClassifier((48, 48), alpha=alpha, batch_size=batch, max_iter=60, random_state=seed)
        learner.set_params(learning_rate_init=0.003)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        learner.fit(x, y)
    return _as_network(scaler, learner.coefs_, learner.intercepts_, learner.classes_)


def level_and_track(inputs: Floats, labels: Ints, seed: int) -> Network:
    """Short of the limit, the mean is a floor under the friction, and the slow part says how near the floor it is."""
    columns = [LEVEL, NAMES.index("slow")]
    first, *rest = perceptron(inputs[:, columns], labels, seed).layers
    return Network((first._replace(weight=np.eye(inputs.shape[1])[:, columns] @ first.weight), *rest))


CANDIDATES: dict[str, Learner] = {
    "mean twist": level_alone,
    "mean twist and mode": level_and_mode,
    "linear": linear,
    "mean twist and track": level_and_track,
    "perceptron": perceptron,
}


def _discriminant(inputs: Floats, labels: Ints, columns: list[int], seed: int) -> Network:
    """Self-trained: unlabelled windows settle the class means that a few labels only place roughly."""
    rng, scaler = np.random.default_rng(seed), StandardScaler().fit(inputs)
    labelled = np.flatnonzero(labels != UNLABELLED)
    others = rng.permutation(np.flatnonzero(labels == UNLABELLED))[:MAX_UNLABELLED]
    scaled = scaler.transform(inputs)[:, columns]
    # Twice over and jittered, so that even a class with one label, or no spread, has a covariance.
    x, y = np.tile(scaled[labelled], (2, 1)), np.tile(labels[labelled], 2)
    x += rng.normal(0, 0.01, x.shape)
    count = len(set(y))
    learner = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.003, priors=np.full(count, 1 / count)).fit(x, y)
    # Where the classes overlap, guessed labels would only draw them apart falsely.
    if len(others) and learner.score(x, y) >= 0.9:
        for _ in range(SELF_TRAINING_ROUNDS):
            learner.fit(np.vstack([x, scaled[others]]), np.concatenate([y, learner.predict(scaled[others])]))
    weight = np.zeros((inputs.shape[1], len(learner.intercept_)))
    weight[columns] = learner.coef_.T
    return _as_network(scaler, [weight], [learner.intercept_], learner.classes_)


def _as_network(scaler: Any, weights: list[Floats], biases: list[Floats], classes: Ints) -> Network:
    """With the scaling folded into the first layer, and an output for each of the seven classes."""
    weights, biases = list(weights), list(biases)
    weights[0] = weights[0] / scaler.scale_[:, None]
    biases[0] = biases[0] - scaler.mean_ @ weights[0]
    weight, bias = np.zeros((len(weights[-1]), len(CLASSES))), np.full(len(CLASSES), ABSENT)
    bias[classes] = 0
    outputs = classes[-len(biases[-1]) :]  # of two classes, scikit-learn scores only the second
    weight[:, outputs], bias[outputs] = weights[-1], biases[-1]
    pairs = zip([*weights[:-1], weight], [*biases[:-1], bias], strict=True)
    return Network(tuple(Layer("dense", *pair) for pair in pairs))
