"""`surface classify` and `surface eval`."""

import json
from contextlib import nullcontext

import av
import cv2
import numpy as np
import pytest

from railsense.sim.camera import RailCamera
from railsense.surface.labelled import labelled_files, read_notes
from tiny_models import BLUE, GREEN, RED, patch, write_model


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "m.onnx")


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), pixels)
    return path


def rows(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_a_folder_is_classified_and_an_unreadable_picture_named(railsense, model, tmp_path):
    first = save(tmp_path / "in/a.png", patch(RED))
    save(tmp_path / "in/deep/b.png", patch(BLUE))
    (tmp_path / "in/broken.jpg").write_text("no")
    (tmp_path / "in/.Trash").mkdir()
    (tmp_path / "in/.Trash/deleted.mp4").write_text("no")
    outcome = railsense("surface", "classify", tmp_path / "in", "--model", model, "--json")
    assert "deleted" not in outcome.err
    dry, oil = rows(outcome)
    assert (dry["file"], dry["label"], oil["label"]) == (str(first), "dry", "oil")
    assert dry["confidence"] == dry["probabilities"]["dry"]
    assert "broken.jpg" in outcome.err and "trained in simulation" in outcome.err


def test_rail_is_searched_for_unless_pictures_are_said_to_be_patches(railsense, model, tmp_path):
    save(tmp_path / "in/a.png", patch(GREEN, (300, 400)))
    command = ("surface", "classify", tmp_path / "in", "--model", model, "--json")
    (searched,) = rows(railsense(*command))
    assert searched["label"] == "unknown" and searched["reason"]
    assert rows(railsense(*command, "--patches"))[0]["label"] == "wet"
    (tmp_path / "in/dataset.json").write_text('{"version": 1, "patches": true}')
    assert rows(railsense(*command))[0]["label"] == "wet"


def test_saved_patches_keep_equal_names_apart_and_overwrite_nothing(railsense, model, tmp_path):
    pictures = [save(tmp_path / folder / "a.png", patch(RED)) for folder in "xy"]
    command = ("surface", "classify", *pictures, "--model", model, "--save-patches", tmp_path / "out")
    assert railsense(*command).status == 0
    assert len(list(tmp_path.glob("out/dry/*.png"))) == 2
    assert railsense(*command).status == 2


def test_the_shipped_model_classifies_each_frame_of_a_video(railsense, tmp_path, monkeypatch):
    shares = []
    monkeypatch.setattr("railsense.cli.surface.progress", lambda title: nullcontext(shares.append))
    camera = RailCamera(640, 360, 1)
    with av.open(str(tmp_path / "run.mkv"), "w") as container:
        stream = container.add_stream("ffv1", rate=10, width=640, height=360, pix_fmt="bgr0")
        for surface in (0, 0, 4):
            pixels = camera.render(5.0, lambda metres, surface=surface: np.full(metres.shape, surface))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())
    frames = rows(railsense("surface", "classify", tmp_path, "--json"))
    assert [(row["time_s"], row["label"]) for row in frames] == [(0, "dry"), (0.1, "dry"), (0.2, "leaves")]
    assert shares == pytest.approx([0, 1 / 3, 2 / 3])


@pytest.mark.parametrize("name", ["absent.png", "broken.png", "broken.mp4", "empty"])
def test_bad_input_is_one_line_and_status_2(railsense, model, tmp_path, name):
    (tmp_path / "broken.png").write_text("no")
    (tmp_path / "broken.mp4").write_text("no")
    (tmp_path / "empty").mkdir()
    status, out, err = railsense("surface", "classify", tmp_path / name, "--model", model)
    assert (status, out, err.count("\n")) == (2, "", 1) and name in err


def test_eval_counts_unknown_as_not_right(railsense, model, tmp_path):
    pictures = {"dry": [RED, RED, RED, (90, 90, 90)], "wet/run": [GREEN, RED], "unknown": [(90, 90, 90), BLUE]}
    for folder, colours in pictures.items():
        for i, colour in enumerate(colours):
            save(tmp_path / "set" / folder / f"{i}.png", patch(colour))
    (scores,) = rows(railsense("surface", "eval", tmp_path / "set", "--model", model, "--json"))
    assert (scores["accuracy"], scores["wrong"], scores["unknown"]) == (5 / 8, 2 / 8, 1 / 8)
    assert scores["confusion"] == [[3, 0, 0, 1], [1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 1, 1]]
    assert scores["per_class"]["wet"] == {"pictures": 2, "precision": 1, "recall": 0.5, "f1": 2 / 3, "specificity": 1}
    assert scores["per_class"]["dry"]["specificity"] == 3 / 4 and scores["per_class"]["oil"]["recall"] is None
    assert scores["calibration_error"] == pytest.approx(0.9867 - 4 / 6, abs=1e-3)
    assert "62.5% right" in railsense("surface", "eval", tmp_path / "set", "--model", model).out


def test_eval_refuses_a_class_that_the_model_lacks(railsense, model, tmp_path):
    save(tmp_path / "set/frost/a.png", patch(RED))
    status, _, err = railsense("surface", "eval", tmp_path / "set", "--model", model)
    assert status == 2 and "frost" in err and "dry, wet, oil" in err


def test_saved_patches_keep_their_runs_their_order_and_that_they_are_simulated(railsense, model, tmp_path):
    for name in ("b/frame10", "b/frame9", "a/frame1"):
        save(tmp_path / f"in/wet/{name}.png", patch(RED))
    (tmp_path / "in/dataset.json").write_text('{"version": 1, "simulated": true}')
    railsense("surface", "classify", tmp_path / "in", "--model", model, "--save-patches", tmp_path / "out")
    saved = [(file.run, file.path.stem) for file in labelled_files(tmp_path / "out")["dry"]]
    assert saved == [("a", "0001-frame1"), ("b", "0002-frame9"), ("b", "0003-frame10")]
    assert read_notes(tmp_path / "out").simulated
