import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from railsense.adhesion.fuzzy import table
from railsense.adhesion.fuzzy.rules import Controllers
from railsense.core.contact import MAX_MU
from railsense.core.samples import NS, UNDER_WHEEL, AdhesionEstimate, SurfaceCondition
from runs import COAST, ONE_AXLE, against_truth, column, drive, only, pull, simulate

CONTROLLERS = Controllers()


def labelled(samples, label, method="fuzzy-vision"):
    labels = [SurfaceCondition(second * NS, UNDER_WHEEL, label, 1.0) for second in range(20)]
    merged = sorted(labels + samples, key=lambda sample: sample.stamp_ns)
    return drive(merged, ONE_AXLE.override({"adhesion.method": method}))


@settings(max_examples=200)
@given(st.floats(0, 4) | st.floats(0, table.MAX_CREEP_KM_H), st.floats(0.1, 0.32) | st.floats(0, MAX_MU))
def test_the_table_is_scikit_fuzzy_within_0_002(creep_km_h, mu):
    for surface, expected in CONTROLLERS.mu_max(creep_km_h, mu).items():
        assert table.mu_max(creep_km_h, mu, surface) == pytest.approx(expected, abs=0.002)


def test_vision_beats_plain_fuzzy_and_the_papers_error():
    errors = {"fuzzy": [], "fuzzy-vision": []}
    for surface in ("dry", "wet", "snow", "oil"):
        for share in (0.72, 0.81, 0.88):
            samples = simulate(COAST, pull(share), surface=surface, seconds=10, sensors={"ideal": True})
            for method, found in errors.items():
                found.append(np.abs(against_truth(labelled(samples, surface, method), 9) - 1).mean())
    assert np.mean(errors["fuzzy-vision"]) < min(np.mean(errors["fuzzy"]), 0.072)


def test_snow_counts_as_wet_and_unknown_corrects_nothing():
    samples = simulate(COAST, pull(0.8), seconds=7)
    snow, wet, unknown, plain = (
        only(AdhesionEstimate, labelled(samples, *how))[-1].mu_max
        for how in (["snow"], ["wet"], ["unknown"], ["wet", "fuzzy"])
    )
    assert snow == wet != unknown == plain


@pytest.mark.parametrize(
    ("surface", "label", "step", "reason"),
    [
        ("wet", "leaves", pull(0.8), "leaves"),
        ("leaves", "dry", pull(0.8), "below the lowest"),
        ("leaves", "dry", pull(1.3), "below the lowest"),
        ("dry", "dry", COAST, "coasting"),
    ],
)
def test_it_does_not_answer_outside_its_range(surface, label, step, reason):
    estimates = only(AdhesionEstimate, labelled(simulate(COAST, step, surface=surface, seconds=9), label), 5)
    assert not column(estimates, "valid").any()
    assert all(estimate.reason.startswith(reason) for estimate in estimates)
    assert np.isnan(column(estimates, "mu_max_low")).all()
