import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.config.surface import SurfaceConfig
from railsense.core.errors import InputError
from railsense.surface.card import Calibration
from railsense.surface.model import BROKEN, UNFAMILIAR, UNSURE, SurfaceModel, decide
from tiny_models import BLUE, GREEN, RED, card, patch, write_model


def load(path):
    return SurfaceModel(SurfaceConfig(model=str(path)))


def test_channels_reach_the_graph_as_rgb_at_any_size(tmp_path):
    model = load(write_model(tmp_path / "m.onnx"))
    assert [model.judge(patch(colour, (500, 77))).label for colour in (RED, GREEN, BLUE)] == ["dry", "wet", "oil"]


def test_unfamiliar_and_ambiguous_pictures_are_unknown_with_the_reason(tmp_path):
    model = load(write_model(tmp_path / "m.onnx"))
    striped = patch(RED)
    striped[::2] = 0
    assert model.judge(striped)[::3] == ("unknown", UNFAMILIAR)
    assert model.judge(patch((90, 90, 90)))[::3] == ("unknown", UNSURE)


def test_temperature_divides_the_logits():
    warm = card(calibration=Calibration(temperature=2, max_novelty=1))
    assert decide(warm, np.log([64.0, 1, 1]), 0).probabilities == pytest.approx((0.8, 0.1, 0.1))


def test_dry_can_need_more_confidence_than_the_others():
    strict = card(calibration=Calibration(max_novelty=1, min_confidence_of={"dry": 0.8}))
    assert decide(strict, np.log([0.7, 0.2, 0.1]), 0).label == "unknown"
    assert decide(strict, np.log([0.2, 0.7, 0.1]), 0).label == "wet"


def test_the_reject_output_takes_confidence_from_the_classes():
    rejecting = card(reject_output=True)
    assert decide(rejecting, np.log([0.3, 0.01, 0.01, 0.68]), 0).reason == UNFAMILIAR
    assert decide(rejecting, np.log([0.45, 0.1, 0.05, 0.4]), 0).reason == UNSURE
    assert decide(rejecting, np.log([0.9, 0.02, 0.02, 0.06]), 0).label == "dry"


@given(st.lists(st.floats(width=32), min_size=3, max_size=3), st.floats(min_value=0, width=32) | st.just(np.nan))
def test_any_output_gives_a_distribution_and_a_label_or_a_reason(logits, novelty):
    verdict = decide(card(), np.array(logits), novelty)
    assert sum(verdict.probabilities) == pytest.approx(1)
    assert (verdict.label == "unknown") == bool(verdict.reason) == (verdict.confidence == 0)
    assert (verdict.reason == BROKEN) == (not np.isfinite([*logits, novelty]).all())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "format 2"),
        ({"classes": ["dry", "dry", "oil"]}, "must differ"),
        ({"classes": ["dry", "../wet", "oil"]}, "name of a folder"),
        ({"confusion": [[1]]}, "3 rows of 4"),
        ({"class_mu_max": {"dry": 0.3}}, "every class"),
        ({"reject_output": True}, "needs a graph"),
        ({"preprocessing": {"rows": 128}}, "needs a graph"),
    ],
)
def test_a_card_that_does_not_fit_is_refused(tmp_path, change, cause):
    path = write_model(tmp_path / "m.onnx", json.dumps({**card().model_dump(), **change}))
    with pytest.raises(InputError, match=rf"m\.onnx.*{cause}"):
        load(path)


def test_files_that_are_no_surface_model_are_refused(tmp_path):
    (tmp_path / "text.onnx").write_text("hello")
    write_model(tmp_path / "other.onnx", "[]")
    for name, cause in {"absent": "no such", "text": "not a usable ONNX", "other": "not a surface model"}.items():
        with pytest.raises(InputError, match=cause):
            load(tmp_path / f"{name}.onnx")


def test_running_imports_neither_torch_nor_onnx():
    code = (
        "import sys, railsense.cli.main, railsense.surface.files as f, railsense.core.config as c;"
        "f.SurfaceModel(c.Config().surface); sys.exit(bool({'torch', 'onnx'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
