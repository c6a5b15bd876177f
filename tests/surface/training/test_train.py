# ruff: noqa: E402 - these imports need torch
import json
import pickle
from contextlib import contextmanager

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import timm
from safetensors.torch import save_file

from railsense.core.config.surface import SurfaceConfig
from railsense.core.errors import InputError
from railsense.surface.model import UNFAMILIAR, SurfaceModel
from railsense.surface.training.fitting import checkpoint
from railsense.surface.training.run import train
from railsense.surface.training.settings import make_settings

TINY = "test_resnet"
SMALL = {"backbone": TINY, "pretrained": False, "epochs": 8, "batch_size": 4, "learning_rate": 0.003, "device": "cpu"}


def test_quick_writes_one_model_and_a_report_from_local_weights(railsense, colours, tmp_path):
    torch.manual_seed(0)
    save_file(timm.create_model(TINY).state_dict(), tmp_path / "w.safetensors")
    mu_max = {"dry": 0.3, "<b>frost": 0.1}
    (colours / "dataset.json").write_text(json.dumps({"version": 1, "simulated": True, "class_mu_max": mu_max}))
    output = tmp_path / "out/m.onnx"
    options = ("--backbone", TINY, "--weights", tmp_path / "w.safetensors", "--json")
    status, out, err = railsense("surface", "train", colours, "-o", output, *options)
    assert status == 0, err
    assert json.loads(out)["wrong"] == 0 and json.loads(out)["accuracy"] > 0.6
    assert sorted(path.name for path in output.parent.iterdir()) == ["m.html", "m.onnx"]

    model = SurfaceModel(SurfaceConfig(model=str(output)))
    assert (model.card.classes, model.card.class_mu_max, model.card.simulated) == (("dry", "<b>frost"), mu_max, True)
    assert [list(row) for row in model.card.confusion] == json.loads(out)["confusion"][:-1]
    assert model.judge(np.random.default_rng(0).integers(0, 256, (224, 96, 3), np.uint8)).reason == UNFAMILIAR
    assert str(tmp_path).encode() not in output.read_bytes() and b"site-packages" not in output.read_bytes()
    page = output.with_suffix(".html").read_text()
    assert "&lt;b&gt;frost" in page and "<b>frost" not in page and "Specificity" in page


def test_a_student_learns_from_its_teacher_alone(colours, tmp_path):
    settings = make_settings("distil", **SMALL, teacher=TINY, soft_share=1)
    assert train(colours, tmp_path / "m.onnx", settings).history[-1].validation_accuracy == 1


def test_a_folder_named_unknown_becomes_the_reject_output(colours, tmp_path):
    import cv2

    (colours / "unknown").mkdir()
    for number in range(15):
        cv2.imwrite(str(colours / f"unknown/{number}.png"), np.full((224, 96, 3), (60, 180 + number, 60), np.uint8))
    trained = train(colours, tmp_path / "m.onnx", make_settings("distil", **SMALL, teacher="none", novelty_margin=100))
    assert trained.card.reject_output and "unknown" not in trained.card.classes
    assert trained.scores.confusion()[-1].tolist() == [0, 0, 3]


@pytest.mark.parametrize(
    ("recipe", "phase", "switches"),
    [
        ("quick", "model", {}),
        ("quick", "head", {}),
        ("distil", "teacher", {"teacher": TINY}),
        ("distil", "model", {"teacher": TINY, "mixed_precision": True}),
        ("distil", "model", {"teacher": "none", "epoch_share": 0.5, "augment": "shadows"}),
        ("small-sample", "generator", {}),
        ("small-sample", "model", {}),
    ],
)
def test_an_interrupted_run_resumes_to_the_same_file(colours, tmp_path, monkeypatch, recipe, phase, switches):
    monkeypatch.setattr(checkpoint, "EVERY_S", 0)
    monkeypatch.setattr("railsense.surface.training.pictures.generator.ROUND", 2)
    settings = make_settings(recipe, **{**SMALL, "epochs": 2}, generator_steps=4, **switches)

    @contextmanager
    def interrupting(title):
        def advance(share):
            if phase in title and share > 0.6:
                raise KeyboardInterrupt

        yield advance

    with pytest.raises(KeyboardInterrupt):
        train(colours, tmp_path / "broken.onnx", settings, bar=interrupting)
    assert not (tmp_path / "broken.onnx").exists()
    warnings = []
    train(colours, tmp_path / "broken.onnx", settings, warn=warnings.append)
    train(colours, tmp_path / "whole.onnx", settings)
    assert any("resuming" in text and f"{phase}.safetensors" in text for text in warnings)
    assert (tmp_path / "broken.onnx").read_bytes() == (tmp_path / "whole.onnx").read_bytes()


def test_a_cpu_trains_in_16_bits_only_when_asked(colours, tmp_path):
    def losses(mixed):
        settings = make_settings("distil", **{**SMALL, "epochs": 1}, teacher="none", mixed_precision=mixed)
        return train(colours, tmp_path / "m.onnx", settings).history[0][0]

    default, full, mixed = map(losses, (None, False, True))
    assert default == full != mixed == pytest.approx(full, rel=0.1)


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_not_used(tmp_path):
    path, warnings = tmp_path / "c.safetensors", []
    checkpoint.Checkpoint(path, "one", {}).save({"steps": 3}, final=True)
    assert checkpoint.Checkpoint(path, "one", {}).restore(warnings.append) == {"steps": 3}
    assert checkpoint.Checkpoint(path, "two", {}).restore(warnings.append) == {}
    path.write_bytes(path.read_bytes()[:20])
    assert checkpoint.Checkpoint(path, "one", {}).restore(warnings.append) == {}
    assert "other pictures or settings" in warnings[1] and "damaged" in warnings[2]


@pytest.mark.parametrize("backbone", [TINY, "googlenet"])
def test_a_weights_file_that_holds_other_objects_is_refused(colours, tmp_path, backbone):
    (tmp_path / "w.pth").write_bytes(pickle.dumps(tmp_path, protocol=2))
    with pytest.raises(InputError, match=r"w\.pth: not a file of weights"):
        train(colours, tmp_path / "m.onnx", make_settings("quick", backbone=backbone, weights=tmp_path / "w.pth"))


def test_ablate_compares_each_variant_with_its_baseline(railsense, colours, monkeypatch):
    from railsense.evaluation.surface import ablations

    plans = {study: ablations.variants(study, TINY) for study in ("distil", "precision", "small-sample")}
    for plan in plans.values():
        for place, variant in enumerate(plan):
            make_settings(variant.recipe, **variant.switches)
            assert {variant.against, variant.teacher} <= {"", *(earlier.name for earlier in plan[:place])}
    tiny = {"backbone": TINY, "pretrained": False, "batch_size": 4, "teacher": "none"}
    plan = [
        ablations.Variant("a", "distil", {**tiny, "learning_rate": 1e-9}),
        ablations.Variant("b", "distil", tiny, "a"),
    ]
    monkeypatch.setattr(ablations, "variants", lambda study, large: plan)
    out = railsense("surface", "ablate", colours, "--folds", "2", "--epochs", "6", "--json").out
    first, second = map(json.loads, out.splitlines())
    assert second["pictures"] == 12 and second["gain"] == pytest.approx(second["accuracy"] - first["accuracy"])
    assert second["gain_95"][0] <= second["gain"] <= second["gain_95"][1]


def test_a_model_may_go_beside_the_classes_but_not_among_them(colours):
    settings = make_settings("distil", **{**SMALL, "epochs": 1}, teacher="none")
    (colours / "m.onnx.checkpoints").mkdir()
    assert len(train(colours, colours / "m.onnx", settings).card.classes) == 2
    with pytest.raises(InputError, match="is inside"):
        train(colours, colours / "models/m.onnx", settings)
    assert not (colours / "models").exists()
