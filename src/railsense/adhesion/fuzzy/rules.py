"""The paper's rule bases (Tables 1 and 2) and its Eqs 6 and 7, in scikit-fuzzy.

The estimator does not import this: it reads the table that scripts/fit_fuzzy.py makes of it.
"""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from skfuzzy import control

from railsense.adhesion.fuzzy.table import MAX_CREEP_KM_H
from railsense.core.contact import MAX_MU, STANDARD_RAILS, exponential_peak

PEAKS = np.array([exponential_peak(*rail)[1] for rail in STANDARD_RAILS.values()])

SMALL, MEDIUM, LARGE = range(3)
NOT, GENERALLY, SIMILAR, VERY = range(4)
# (creep, the standard rail that mu belongs to): similarity to each standard rail
TABLE_1 = {
    (SMALL, 1): (VERY, SIMILAR, NOT, NOT),
    (SMALL, 2): (SIMILAR, VERY, GENERALLY, NOT),
    (SMALL, 3): (NOT, GENERALLY, VERY, SIMILAR),
    (SMALL, 4): (NOT, NOT, SIMILAR, VERY),
    (MEDIUM, 1): (VERY, GENERALLY, NOT, NOT),
    (MEDIUM, 2): (SIMILAR, VERY, GENERALLY, GENERALLY),
    (MEDIUM, 3): (NOT, SIMILAR, VERY, SIMILAR),
    (MEDIUM, 4): (NOT, GENERALLY, SIMILAR, VERY),
    (LARGE, 1): (VERY, GENERALLY, NOT, NOT),
    (LARGE, 2): (GENERALLY, VERY, GENERALLY, NOT),
    (LARGE, 3): (NOT, GENERALLY, VERY, SIMILAR),
    (LARGE, 4): (NOT, NOT, GENERALLY, VERY),
}

DOWN, SAME, UP, FAR_UP = range(4)
# (u1, u4), each from 0 (very small) to 4 (very large), or None for any: correction of each similarity
TABLE_2: dict[str, dict[tuple[int | None, int | None], tuple[int, ...]]] = {
    "dry": {
        (0, None): (DOWN, SAME, SAME, UP),
        (1, None): (SAME, SAME, SAME, UP),
        (2, None): (UP, SAME, SAME, SAME),
        (3, None): (UP, SAME, SAME, SAME),
        (4, None): (UP, UP, SAME, DOWN),
    },
    "wet": {
        (0, None): (DOWN, SAME, SAME, UP),
        (1, None): (DOWN, SAME, SAME, UP),
        (3, None): (UP, SAME, SAME, SAME),
        (4, None): (UP, SAME, SAME, SAME),
        (None, 0): (UP, SAME, SAME, SAME),
        (None, 1): (SAME, SAME, UP, SAME),
        (None, 3): (SAME, SAME, SAME, UP),
        (None, 4): (DOWN, DOWN, SAME, UP),
        (2, 2): (SAME, SAME, SAME, SAME),  # the paper has no rule here
    },
    "oil": {
        (None, 0): (UP, SAME, SAME, SAME),
        (None, 1): (SAME, SAME, FAR_UP, SAME),
        (None, 2): (SAME, SAME, FAR_UP, FAR_UP),
        (None, 3): (DOWN, SAME, FAR_UP, FAR_UP),
        (None, 4): (DOWN, DOWN, FAR_UP, FAR_UP),
    },
}


class Memberships(NamedTuple):
    """Where each fuzzy set peaks, lowest first. Input sets are triangles that end at their neighbours' peaks."""

    creep_km_h: Sequence[float] = (0.407, 0.916, 1.417)
    mu: Sequence[float] = (0.093, 0.113, 0.195, 0.288)
    similarity: Sequence[float] = (0.01, 0.031, 0.698, 0.729)
    u1: Sequence[float] = (0.077, 0.246, 0.377, 0.538, 0.613)
    u4: Sequence[float] = (0.188, 0.377, 0.544, 0.587, 0.648)
    correction: Sequence[float] = (0.415, 1.0, 1.41, 3.978)


SIMILARITY_HALF_WIDTH = 0.01
CORRECTION_HALF_WIDTH = 0.05


def input_set(values: Any, peaks: Sequence[float], level: int) -> Any:
    return np.interp(values, peaks, np.eye(len(peaks))[level])


def _input(name: str, peaks: Sequence[float], top: float) -> Any:
    variable = control.Antecedent(np.unique([0, *peaks, top]), name)
    for level in range(len(peaks)):
        variable[str(level)] = input_set(variable.universe, peaks, level)
    return variable


def _controller(inputs: Sequence[Any], table: Any, peaks: Sequence[float], half_width: float) -> Any:
    """Mamdani inference with centre-of-area defuzzification, onto one output for each standard rail."""
    corners = np.add.outer(peaks, [-half_width, 0, half_width])
    outputs = [control.Consequent(np.unique(corners), f"rail{rail}") for rail in range(len(PEAKS))]
    for output in outputs:
        for level, triangle in enumerate(corners):
            output[str(level)] = np.interp(output.universe, triangle, [0, 1, 0])
    rules = []
    for condition, levels in table.items():
        terms = [each[str(level)] for each, level in zip(inputs, condition, strict=True) if level is not None]
        results = [output[str(level)] for output, level in zip(outputs, levels, strict=True)]
        rules.append(control.Rule(reduce(operator.and_, terms), results))
    return control.ControlSystemSimulation(control.ControlSystem(rules), cache=False)


def similarity_rules() -> dict[tuple[int, int], tuple[int, ...]]:
    """Table 1 by level of mu: rail 1 has the highest."""
    return {(creep, len(PEAKS) - rail): levels for (creep, rail), levels in TABLE_1.items()}


class Controllers:
    def __init__(self) -> None:
        sets = Memberships()
        inputs = [_input("creep", sets.creep_km_h, MAX_CREEP_KM_H), _input("mu", sets.mu, MAX_MU)]
        self._similarity = _controller(inputs, similarity_rules(), sets.similarity, SIMILARITY_HALF_WIDTH)
        self._corrections = {
            surface: _controller(
                [_input("u1", sets.u1, 1), _input("u4", sets.u4, 1)], table, sets.correction, CORRECTION_HALF_WIDTH
            )
            for surface, table in TABLE_2.items()
        }

    def mu_max(self, creep_km_h: float, mu: float, surfaces: Sequence[str] = tuple(TABLE_2)) -> dict[str, float]:
        """Eq. 6 under the name "unknown", and Eq. 7 under each surface's."""
        similarity = _compute(self._similarity, creep=creep_km_h, mu=mu)
        u1, *_, u4 = similarity / similarity.sum()
        weights = {"unknown": similarity}
        for surface in surfaces:
            weights[surface] = similarity * _compute(self._corrections[surface], u1=u1, u4=u4)
        return {surface: float(np.average(PEAKS, weights=weight)) for surface, weight in weights.items()}


def _compute(controller: Any, **values: float) -> Any:
    controller.inputs({variable.label: values[variable.label] for variable in controller.ctrl.antecedents})
    controller.compute()
    return np.array([controller.output[f"rail{rail}"] for rail in range(len(PEAKS))])
