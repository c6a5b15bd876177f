"""The shipped model, from whole frames. Samples are small, so limits are wider than those in docs/results.md."""

import json
from collections import Counter

import numpy as np
import pytest

from railsense.core.config import Config
from railsense.core.samples import SURFACES
from railsense.evaluation.surface.drawn import STYLES, draw_over
from railsense.evaluation.surface.scores import blanks, from_photos, main, measure, rendered, summarise
from railsense.recordings.images.pictures import picture_files
from railsense.surface.model import SHIPPED_MODEL, SurfaceModel


def scores(cases):
    return {row["group"]: row for row in measure(cases, Config())}


def test_the_shipped_model_is_small_and_says_where_it_came_from():
    card = SurfaceModel(Config().surface).card
    assert SHIPPED_MODEL.stat().st_size < 10e6
    assert (card.classes, card.simulated) == (SURFACES, True)
    assert "mobilenetv3_small_100" in card.credit[0]
    assert "/" not in "".join(card.provenance.values())


def test_the_usual_camera_is_read_right_at_every_size():
    row = scores(rendered(range(8_000_000, 8_000_003), varied=False))["rendered, usual camera"]
    assert (row["frames"], row["right"]) == (15, 1.0)


def test_varied_cameras_are_read_right():
    assert scores(rendered(range(8_000_000, 8_000_012), varied=True))["rendered, varied"]["right"] >= 0.95


def test_blank_and_noisy_frames_are_unknown():
    assert scores(case for case in blanks(0) if len(case.frame) == 360)["junk"]["unknown"] == 1.0


def test_real_rail_is_dry_until_something_is_drawn_over_it(shared):
    rows = scores(from_photos(picture_files(shared / "real" / "rail-photos")[::8], "some", seed=0))
    assert rows["real dry, some"]["dry"] >= 0.75
    assert rows["real dry, some"]["other"] == 0
    assert rows["drawn over, some"]["dry"] <= 0.05
    assert rows["drawn over, fixed region, some"]["dry"] <= 0.05


@pytest.mark.parametrize("style", STYLES)
def test_a_style_covers_the_head_and_leaves_the_track(style):
    photo, head = np.full((200, 200, 3), 140, np.uint8), np.zeros((200, 200), np.uint8)
    head[:, 80:120] = 255
    changed = np.abs(draw_over(photo, head, 40, style, np.random.default_rng(0)).astype(int) - 140).max(axis=2) > 30
    assert changed[:, 80:120].mean() > 0.25
    assert not changed[:, :50].any()


def test_unknown_is_not_counted_as_right():
    row = summarise("rendered", {"dry": Counter(dry=6, unknown=2), "oil": Counter(oil=1, dry=1)})
    assert (row["right"], row["unknown"], row["wrong"]) == (0.7, 0.2, 0.1)


def test_the_command_prints_a_line_a_group(capsys):
    main(runs=1, seed=8_000_000)
    groups = [json.loads(line)["group"] for line in capsys.readouterr().out.splitlines()]
    assert groups == ["junk", "rendered, varied", "rendered, varied, fixed region"]
