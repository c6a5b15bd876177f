"""Splits pictures into training, validation and test so that no run is on two sides."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.core.errors import InputError
from railsense.core.notice import Warn
from railsense.surface.labelled import LabelledFile

FOLDS = 5
ATTEMPTS = 20

Indices = NDArray[np.int64]


class Split(NamedTuple):
    train: Indices
    validation: Indices
    test: Indices


def split_files(files: Sequence[LabelledFile], seed: int, fold: int, warn: Warn, folds: int = FOLDS) -> Split:
    """One fold tests and the next validates. The folds of one seed test on different pictures: a cross-validation."""
    names = sorted({file.label for file in files})
    labels = np.array([names.index(file.label) for file in files])
    groups = [f"run {file.run}" if file.run else f"picture {i}" for i, file in enumerate(files)]
    rng = np.random.default_rng(seed)
    cut: set[int] = set()
    while True:
        for _ in range(ATTEMPTS):
            turn = (_deal(groups, labels, folds, rng) - fold) % folds
            split = Split(np.flatnonzero(turn > 1), np.flatnonzero(turn == 1), np.flatnonzero(turn == 0))
            lacking = {label for part in split for label in set(range(len(names))) - set(labels[part].tolist())}
            if not lacking:
                return split
        # Neighbouring frames look alike, so stretches of consecutive pictures leak least.
        for label in sorted(lacking - cut):
            warn(
                f"class {names[label]} has too few runs to split by run, so its pictures were cut into {folds} "
                "stretches in order of name; expect a lower accuracy on new runs than the test shows"
            )
            for number, stretch in enumerate(np.array_split(np.flatnonzero(labels == label), folds)):
                for i in stretch:
                    groups[i] = f"stretch {label} {number}"
        if lacking <= cut:
            raise InputError(f"class {names[min(lacking)]} has too few pictures for {folds} folds")
        cut |= lacking


def _deal(groups: Sequence[str], labels: Indices, folds: int, rng: np.random.Generator) -> Indices:
    """Give each group, largest first, to the fold that has least of its classes."""
    members = defaultdict(list)
    for i, group in enumerate(groups):
        members[group].append(i)
    totals = np.bincount(labels)
    filled = np.zeros((folds, len(totals)))
    dealt = np.empty(len(labels), np.int64)
    lists = list(members.values())
    order = rng.permutation(folds)
    for indices in sorted((lists[i] for i in rng.permutation(len(lists))), key=len, reverse=True):
        shares = np.bincount(labels[indices], minlength=len(totals)) / totals
        emptiest = order[(filled[order] @ shares).argmin()]
        filled[emptiest] += shares
        dealt[indices] = emptiest
    return dealt
