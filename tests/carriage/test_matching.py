from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.carriage.landmarks import Landmarks
from railsense.carriage.library import VIEWS
from railsense.carriage.matching import align
from railsense.carriage.matching.matcher import Matcher
from railsense.evaluation.carriage.cases import points, references
from railsense.sim.carriage.designs import catalogue, symmetric

KNOWN = references(catalogue())


@pytest.mark.parametrize(
    ("method", "faults", "types", "least"),
    [("align", (0.5, 0, 0), 19, 0.99), ("align", (0.3, 0.25, 0.25), 19, 0.97), ("gmm", (0.1, 0, 0), 4, 0.9)],
)
def test_type_and_view_survive_distortion_and_detection_errors(method, faults, types, least):
    matcher, rng = Matcher(KNOWN, method), np.random.default_rng(1)
    cases = product(catalogue()[:types], VIEWS)
    assert (
        np.mean([matcher.match(points(one, view, rng, faults))[:2] == (one.name, view) for one, view in cases]) >= least
    )


def test_strangers_are_unknown():
    matcher, rng = Matcher(KNOWN), np.random.default_rng(1)
    cases = product(catalogue(7) + catalogue(8), VIEWS)
    assert np.mean([matcher.match(points(*case, rng, (0.2, 0, 0))).type == "unknown" for case in cases]) >= 0.97


def test_only_a_symmetric_wagons_views_tie():
    even, rng = symmetric(catalogue()[0]), np.random.default_rng(1)
    matcher = Matcher(references([even, catalogue()[1]]))
    verdict = matcher.match(points(even, "RLBA", rng, (0.3, 0, 0)))
    assert {f"{verdict.type}_{verdict.view}", *verdict.ties} == {f"{even.name}_{view}" for view in VIEWS}
    assert matcher.match(points(catalogue()[1], "RLBA", rng, (0.3, 0, 0))).ties == ()


def test_the_warp_undoes_a_stretch():
    reference = KNOWN[0].landmarks
    bent = reference.points.copy()
    bent[:, 0] += 0.4 * np.sin(np.pi * bent[:, 0] / reference.width)
    score, warp = align.refine(reference._replace(points=bent), reference)
    assert score == 1
    assert np.interp(bent[:, 0], warp.scan, warp.reference) == pytest.approx(reference.points[:, 0], abs=0.01)


@given(st.lists(st.tuples(st.floats(-1e4, 4e4), st.floats(-100, 3000)), max_size=12), st.sampled_from(["align", "gmm"]))
def test_any_points_get_a_score_and_a_few_are_no_wagon(centres, method):
    centres = np.reshape(centres, (-1, 2))
    scan = Landmarks.from_boxes(np.hstack([centres, centres]), np.ones(len(centres)), 20000, 2048)
    verdict = Matcher(KNOWN[:8], method).match(scan)
    assert 0 <= verdict.score <= 1
    assert method == "gmm" or verdict.type == "unknown"
