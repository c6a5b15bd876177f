import csv
import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from railsense.carriage.library import Library
from railsense.sim.carriage.camera import scan_vehicle
from railsense.sim.carriage.dataset import write_pictures
from railsense.sim.carriage.designs import catalogue, symmetric
from railsense.sim.carriage.vehicle import Optics


def draw(path, design, view, distortion=0.0, seed=0):
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(path), scan_vehicle(design, view, np.random.default_rng(seed), distortion, Optics(256)).pixels)
    return path


def answers(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_one_view_gives_its_mirror_and_the_scan_is_laid_onto_it(railsense, tmp_path):
    design, library, out = catalogue()[0], tmp_path / "library", tmp_path / "out"
    reference = draw(tmp_path / "=my_type_RLAB.png", design, "RLAB")
    assert railsense("carriage", "enrol", reference, "-o", library).status == 0
    scan = draw(tmp_path / "scan.png", design, "RLBA", 0.4)  # the same dirt, so that the pictures can be compared
    (answer,) = answers(railsense("carriage", "recognise", scan, "--library", library, "--json", "-o", out))
    assert (answer["file"], answer["type"], answer["view"], answer["ties"]) == (str(scan), "=my_type", "RLBA", [])
    unwarped, wanted = (cv2.imread(str(path), 0).astype(float) for path in (out / "001_scan_unwarped.png", reference))
    assert np.corrcoef(unwarped[:, 20:-20].ravel(), wanted[:, ::-1][:, 20:-20].ravel())[0, 1] > 0.9
    assert len(cv2.imread(str(out / "001_scan_side_by_side.png"))) > 2 * len(wanted)
    assert next(csv.DictReader((out / "consist.csv").read_text().splitlines()))["type"] == "'=my_type"
    again = railsense("carriage", "recognise", reference, "--library", library, "-o", out)
    assert "also holds 2 pictures of an earlier train, such as 001_scan_" in again.err


def test_bad_files_are_named_and_the_rest_go_on(railsense, wagon_library, tmp_path):
    good = draw(tmp_path / "d.jpg", catalogue()[1], "LRBA", 0.3)
    draw(tmp_path / "e.png", catalogue(3)[1], "LRBA")
    (tmp_path / "a.jpg").write_bytes(good.read_bytes()[:9000])
    Image.new("1", (70_000, 2048)).save(tmp_path / "b.png")
    cv2.imwrite(str(tmp_path / "c.png"), np.full((256, 2000), 90, np.uint8))
    outcome = railsense("carriage", "recognise", tmp_path, "--library", wagon_library, "--json")
    assert outcome.status == 2
    assert ["a.jpg: damaged or cut off" in outcome.err, "b.png: 70000 x 2048 is over" in outcome.err] == [True, True]
    expected = [("unknown", "no detections"), (catalogue()[1].name, ""), ("unknown", "fits no reference")]
    assert [(one["type"], one["reason"]) for one in answers(outcome)] == expected


def test_enrol_warns_of_a_type_that_is_another_and_symmetric_views_tie(railsense, tmp_path):
    even, library = symmetric(catalogue()[0]), tmp_path / "library"
    assert "told" not in railsense("carriage", "enrol", draw(tmp_path / "A_LRAB.png", even, "LRAB"), "-o", library).err
    scan = draw(tmp_path / "scan.png", even, "LRAB", 0.2, seed=1)
    (answer,) = answers(railsense("carriage", "recognise", scan, "--library", library, "--json"))
    assert {f"A_{answer['view']}", *answer["ties"]} == {"A_LRAB", "A_LRBA"}
    assert "B cannot be told from A" in railsense("carriage", "enrol", scan, "--name", "B_LRAB", "-o", library).err


@pytest.mark.parametrize("method", ["align", "gmm"])
def test_another_detectors_boxes_come_in_as_coco(railsense, wagon_library, tmp_path, method):
    library = tmp_path / "library"
    for name, distortion in (("references", 0), ("scans", 0.1)):
        write_pictures(tmp_path / name, catalogue()[:2], 128, distortion)
    assert railsense("carriage", "enrol", tmp_path / "references/labels.json", "-o", library).status == 0
    options = ("--json", "--method", method, "--library")
    found = answers(railsense("carriage", "recognise", tmp_path / "scans/labels.json", *options, library))
    assert len(found) == 8
    assert all(one["file"] == f"{one['type']}_{one['view']}.png" for one in found)
    assert "made from COCO" in railsense("carriage", "recognise", tmp_path / "scans", *options, library).err
    assert "from pictures" in railsense("carriage", "enrol", tmp_path / "scans/labels.json", "-o", wagon_library).err


def test_a_failed_change_leaves_the_library_as_it_was(railsense, wagon_library, tmp_path, monkeypatch):
    library = shutil.copytree(wagon_library, tmp_path / "library")
    before, new = Library(library).index, draw(tmp_path / "NEW_LRAB.png", catalogue()[5], "LRAB")
    with monkeypatch.context() as patch:
        patch.setattr("railsense.carriage.enrol._warn_of_twins", lambda *_: open(tmp_path / "disk full"))  # noqa: PTH123, SIM115
        assert railsense("carriage", "enrol", new, "-o", library).status == 2
    assert Library(library).index == before
    assert railsense("carriage", "enrol", new, "-o", library).status == 0
    assert (Library(library).index.revision, len(Library(library).references)) == (before.revision + 1, 14)


def test_mistakes_get_one_line(railsense, wagon_library, tmp_path):
    scan, library = draw(tmp_path / "scan.png", catalogue()[0], "LRAB"), shutil.copytree(wagon_library, tmp_path / "l")
    next((library / "files").glob("*.npz")).write_bytes(b"x")
    for cause, arguments in {
        "TYPE_VIEW": ("enrol", scan, "-o", tmp_path / "new"),
        "is not a library": ("enrol", scan, "-o", tmp_path),
        "no library.json": ("recognise", scan, "--library", tmp_path),
        "is damaged": ("recognise", scan, "--library", library),
        "not a usable ONNX": ("recognise", scan, "--library", wagon_library, "--model", scan),
        "taken for input": ("recognise", tmp_path, "--library", wagon_library, "-o", tmp_path / "out"),
    }.items():
        outcome = railsense("carriage", *arguments)
        assert (outcome.status, outcome.err.count("\n"), cause in outcome.err) == (2, 1, True), outcome.err


def test_a_depots_own_detector_is_trained_and_recorded(railsense, wagon_library, tmp_path):
    pytest.importorskip("torch")
    write_pictures(tmp_path / "boxes", catalogue()[:2], 160)
    model, library = tmp_path / "depot.onnx", tmp_path / "library"
    (scores,) = answers(railsense("carriage", "train", tmp_path / "boxes", "-o", model, "--steps", 40, "--json"))
    assert scores["held_out"] == 1
    assert scores["recall"] > 0.1
    assert (
        "not the detector"
        in railsense("carriage", "enrol", tmp_path / "boxes", "-o", wagon_library, "--model", model).err
    )
    scan = next((tmp_path / "boxes").glob("*_LRAB.png"))
    assert railsense("carriage", "enrol", scan, "-o", library, "--model", model).status == 0
    model.unlink()
    (answer,) = answers(railsense("carriage", "recognise", scan, "--library", library, "--json"))
    assert f"{answer['type']}_{answer['view']}" == scan.stem


def test_a_picture_that_is_labelled_twice_is_not_both_learnt_and_tested(railsense, tmp_path):
    pytest.importorskip("torch")
    write_pictures(boxes := tmp_path / "boxes", catalogue()[:1], 160)
    (boxes / "again.json").write_bytes((boxes / "labels.json").read_bytes())
    assert "more than once" in railsense("carriage", "train", boxes, "-o", tmp_path / "m.onnx").err
