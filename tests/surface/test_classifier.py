import numpy as np
import pytest

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import NS, RailPatch
from railsense.surface.card import Preprocessing
from railsense.surface.classifier import SurfaceClassifier
from tiny_models import GREEN, RED, card, patch, write_model


def classifier(folder, **changes):
    path = write_model(folder / "m.onnx", card(**changes).model_dump_json())
    return SurfaceClassifier(Config().override({"surface.model": str(path)}))


def test_every_field_is_filled(tmp_path):
    stage = classifier(tmp_path, class_mu_max={"oil": 0.1, "dry": 0.3, "wet": 0.2}, simulated=False)
    (condition,) = stage.push(RailPatch(7, "left", patch(RED)))
    assert condition[:3] == (7, "left", "dry")
    assert condition.confidence == condition.probabilities[0] == pytest.approx(np.e**5 / (np.e**5 + 2), abs=1e-4)
    assert (condition.classes, condition.class_mu_max) == (("dry", "wet", "oil"), (0.3, 0.2, 0.1))
    assert condition.likelihoods == pytest.approx((0.97, 0.10, 0.01))
    assert not condition.simulated


def test_a_patch_with_a_reason_is_unknown_and_favours_no_class(tmp_path):
    (condition,) = classifier(tmp_path).push(RailPatch(7, "left", patch(RED)[:0], "too dark"))
    assert condition[:5] == (7, "left", "unknown", 0, "too dark")
    assert len(set(condition.probabilities)) == len(set(condition.likelihoods)) == 1


def test_a_stray_dry_frame_on_wet_rail_is_smoothed_away(tmp_path):
    stage = classifier(tmp_path)
    frames = [RailPatch(i * NS // 30, "", patch(colour)) for i, colour in enumerate([GREEN, GREEN, RED, GREEN])]
    assert [stage.push(frame)[0].label for frame in frames] == ["wet"] * 4


def test_status_names_the_model_the_back_end_and_simulation(tmp_path):
    status = classifier(tmp_path).status()
    assert status["model"].startswith("m.onnx") and status["backend"].startswith("onnxruntime")
    assert status["training"] == "trained in simulation"
    assert "simulation" not in classifier(tmp_path, simulated=False).status()["training"]


def test_a_whole_frame_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="--whole-frame"):
        classifier(tmp_path, preprocessing=Preprocessing(whole_frame=True))
