import json

import pytest

from railsense.core.samples import NS, RailPatch, SimTruth
from railsense.pipeline.harvest import labelled_patches
from runs import COAST, ONE_AXLE, drive, only, pull, simulate

ROUTE = [{"length_m": 200, "surface": "dry"}, {"length_m": 1, "surface": "oil"}]


def harvested(step):
    """The place that each labelled patch shows, and its label."""
    samples = simulate(COAST, step, route=ROUTE, seconds=22)
    places_m = {truth.stamp_ns: truth.distance_m + 6 for truth in only(SimTruth, samples)}
    patches = [RailPatch(stamp_ns, "", None) for stamp_ns in places_m if not stamp_ns % (NS // 10)]
    run = drive(sorted(samples + patches, key=lambda sample: sample.stamp_ns))
    return [(places_m[patch.stamp_ns], mu_max) for patch, mu_max in labelled_patches(run, ONE_AXLE)]


def test_patches_get_the_adhesion_of_the_rail_that_they_show():
    labels = harvested(pull(1.3))
    assert sum(place_m < 200 for place_m, _ in labels) > 20 < sum(place_m > 200 for place_m, _ in labels)
    for place_m, mu_max in labels:
        assert mu_max == pytest.approx(0.286 if place_m < 200 else 0.117, rel=0.06)


def test_rail_whose_peak_was_not_reached_is_not_labelled():
    assert harvested(pull(0.3)) == []


def test_the_command_writes_a_folder_for_training(railsense, tmp_path):
    railsense("sim", "demo", "--seconds", 33, "-o", tmp_path / "bag")
    assert railsense("surface", "harvest", tmp_path / "bag", "-o", tmp_path / "set").status == 0
    notes = json.loads((tmp_path / "set/dataset.json").read_text())
    assert notes["simulated"]
    assert notes["class_mu_max"] == pytest.approx({"mu_0.07-0.14": 0.125, "mu_0.14-0.24": 0.16}, abs=0.015)
    assert all(len(list((tmp_path / "set" / band).rglob("*.png"))) > 10 for band in notes["class_mu_max"])
