import json

import numpy as np
import pytest

from railsense.evaluation.grease import scores as evaluation
from railsense.grease.calibration.calibrate import fit
from railsense.grease.calibration.model import load_calibration
from railsense.sim.grease.scenario import Grease, Sensors
from railsense.sim.grease.sensor import LAWS, intensity_v, lab_table
from railsense.sim.grease.tables import write_lab

# Table 1 of the flange-grease paper: inches, volts, micrometres.
TABLE_1 = np.array(
    [
        (4.8736, 4.8883, 4.9794, 5.1504, 5.1947, 4.6496, 4.7382, 4.8588, 5.2181, 4.8182, 4.8711),
        (1.1258, 1.1012, 1.00647, 0.84036, 0.8256, 0.83913, 0.82806, 0.79361, 0.56476, 1.4236, 1.3854),
        (50, 50, 50, 50, 50, 70, 70, 70, 70, 100, 100),
    ]
)


def at_nominal(model, grease, thickness_um):
    thickness_um, standoff_m = np.array(thickness_um, float), np.full(len(thickness_um), 0.127)
    read_v = intensity_v(grease, Sensors(noise=0, noise_v=0), thickness_um, standoff_m, np.random.default_rng(0))
    return model.estimate(read_v, standoff_m, 5)


@pytest.mark.parametrize(
    "header",
    [
        "standoff_in\tintensity_v\tthickness_um",
        "Lateral Distance \u2018d\u2019 (in)\tIntensity Voltage (V)\tThickness (um)",
    ],
)
def test_the_papers_rows_load_as_printed(railsense, tmp_path, header):
    np.savetxt(tmp_path / "lab.tsv", TABLE_1.T, "%g", "\t", header=header, comments="", encoding="utf-8")
    outcome = railsense("grease", "calibrate", tmp_path / "lab.tsv", "-o", tmp_path / "m")
    assert "70 um reads lower than 50 um" in outcome.err
    assert (tmp_path / "m-calibration.html").exists()
    model = load_calibration(tmp_path / "m")
    assert model.estimate(TABLE_1[1], TABLE_1[0] * 0.0254, 5).grade.tolist() == [1] * 9 + [2] * 2
    beyond = model.estimate(np.array([8.0, 1.0]), np.array([0.125, 0.14]), 5)
    assert (beyond.grade.tolist(), beyond.at_least.tolist()) == ([2, -1], [True, False])


@pytest.mark.parametrize("law", LAWS)
def test_thickness_comes_back_from_curves_of_other_families(law):
    grease, true_um = Grease(law=law), [0, 40, 150, 300, 500]
    found = at_nominal(fit(lab_table(grease, Sensors(), np.random.default_rng(1)), "physical", 5)[0], grease, true_um)
    assert found.grade.tolist() == [0, 1, 2, 2, 3]
    assert (found.low_um <= true_um).all()
    assert not (found.high_um < true_um).any()


@pytest.mark.parametrize(("extinction_um", "top"), [(25, 1), (150, 2), (300, 2)])
def test_a_saturating_grease_gives_at_least(extinction_um, top):
    grease = Grease(extinction_um=extinction_um)
    found = at_nominal(
        fit(lab_table(grease, Sensors(), np.random.default_rng(2)), "physical", 5)[0], grease, [350, 1500]
    )
    assert (found.grade.tolist(), found.at_least.all()) == ([top, top], True)
    assert (found.thickness_um < 350).all()


def test_a_mistyped_row_does_not_bend_the_curve():
    lab = lab_table(Grease(), Sensors(), np.random.default_rng(3))
    lab.intensity_v[12] *= 10
    assert at_nominal(fit(lab, "physical", 5)[0], Grease(), [60, 200]).thickness_um == pytest.approx(
        [60, 200], rel=0.12
    )


def test_one_thickness_gives_presence_but_no_index(railsense, tmp_path, cart, survey):
    write_lab(lab_table(Grease(), Sensors(), np.random.default_rng(0), [510]), tmp_path / "lab.csv")
    outcome = railsense("grease", "calibrate", tmp_path / "lab.csv", "-o", tmp_path / "m")
    assert (outcome.status, "only one thickness (510 um)" in outcome.err) == (0, True)
    result = survey(cart(), model=tmp_path / "m")
    assert (result.index == -1).all()
    assert result.metres.filter(distance_m=1600.5)["present"].to_list() == [True, False]
    assert railsense("grease", "calibrate", tmp_path / "lab.csv", "-o", tmp_path / "m", "--method", "svc").status == 2


def test_without_bare_rail_in_the_lab_dry_track_is_still_dry(railsense, tmp_path, cart, survey):
    grease = Grease(offset_v=0.25)
    lab = lab_table(grease, Sensors(), np.random.default_rng(0))
    write_lab(lab.rows(lab.thickness_um > 0), tmp_path / "lab.csv")
    railsense("grease", "calibrate", tmp_path / "lab.csv", "-o", tmp_path / "m")
    assert survey(cart(grease=grease.model_dump()), model=tmp_path / "m").right.min() > 0.93


def test_the_papers_svc_is_stored_as_plain_numbers(railsense, tmp_path):
    write_lab(lab_table(Grease(), Sensors(), np.random.default_rng(0)), tmp_path / "lab.csv")
    outcome = railsense("grease", "calibrate", tmp_path / "lab.csv", "-o", tmp_path / "m", "--method", "svc", "--json")
    assert 0.6 < json.loads(outcome.out)["accuracy"] <= 1
    assert json.loads((tmp_path / "m").read_text())["classifier"]["c"] in (0.01, 0.1, 1, 10)
    assert at_nominal(load_calibration(tmp_path / "m"), Grease(), [60, 230, 1500]).grade.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "content", [b"\x80\x04K\x01.", b"{}", b'{"format": "railsense-grease-calibration", "version": 2}']
)
def test_what_is_not_a_calibration_is_refused(tmp_path, cart, survey, content):
    (tmp_path / "m").write_bytes(content)
    outcome = survey(cart(seconds=2), model=tmp_path / "m")
    assert (outcome.status, str(tmp_path / "m") in outcome.err) == (2, True)


def test_accuracy_holds_and_beats_the_svc():
    scores = evaluation.index_accuracy(range(500, 503))
    for name in ("blind, the paper's", "survey"):
        assert scores[f"{name}: physical"]["mean"] >= max(0.95, scores[f"{name}: svc"]["mean"])


def test_applicators_and_curves_on_random_routes():
    scores = evaluation.applicators_and_curves(range(500, 504))
    assert scores["uncalibrated: broken called broken"] > 0
    wrong = ("broken called working", "broken called unknown", "working called broken", "curves missed")
    assert not [name for name in scores if name.endswith(wrong)]
