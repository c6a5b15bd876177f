import itertools
import json

import pytest

from railsense.evaluation import bench_surface
from railsense.evaluation.timing import race


def test_rivals_take_turns_and_the_warm_up_is_not_counted():
    now_s, order, costs = [0.0], [], itertools.chain([9.0, 9.0], itertools.repeat(0.001))

    def spend(name, seconds):
        order.append(name)
        now_s[0] += seconds

    rivals = {"a": lambda n: spend("a", next(costs)), "b": lambda n: spend("b", 0.004)}
    first, second = race(rivals, 2, lambda: now_s[0])
    assert "".join(order).startswith("aabbaabb")
    assert (first["mean_ms"], second["mean_ms"], second["times_first"]) == pytest.approx((1, 4, 4))


def test_bench_prints_a_row_a_rival(railsense, monkeypatch):
    monkeypatch.setattr(bench_surface, "CLIP_FRAMES", 1)
    status, out, err = railsense("bench", "surface", "backends", "--json")
    rows = {row["name"]: row for row in map(json.loads, out.splitlines())}
    assert status == 0 and rows["railsense"]["mean_ms"] > 0 and rows["ONNX Runtime"]["comparison"] == "backends"
    assert "paper's pipeline, PyTorch" in rows or "paper's pipeline needs" in err
    assert "TensorRT FP16" in rows or "TensorRT is left out" in err


def test_an_unknown_comparison_is_refused(railsense):
    status, _, err = railsense("bench", "surfaces")
    assert status == 2 and "did you mean surface?" in err
