import importlib
import itertools
import json

import pytest

from railsense.core.config import Config
from railsense.evaluation.bench import surface as bench_surface
from railsense.evaluation.bench.comparisons import COMPARISONS
from railsense.evaluation.bench.timing import race


def test_rivals_take_turns_and_the_warm_up_is_not_counted():
    now_s, order, costs = [0.0], [], itertools.chain([9.0, 9.0], itertools.repeat(0.001))

    def spend(name, seconds):
        order.append(name)
        now_s[0] += seconds

    rivals = {"a": lambda n: spend("a", next(costs)), "b": lambda n: spend("b", 0.004)}
    first, second = race(rivals, 2, lambda: now_s[0])
    assert "".join(order).startswith("aabbaabb")
    assert (first["mean_ms"], second["mean_ms"], second["times_first"]) == pytest.approx((1, 4, 4))


def test_bench_prints_a_row_a_rival_with_memory_and_machine(railsense):
    status, out, _ = railsense("bench", "fuzzy", "--json")
    ours, theirs = map(json.loads, out.splitlines())
    assert (status, ours["comparison"], ours["name"], theirs["name"]) == (0, "fuzzy", "railsense", "scikit-fuzzy")
    assert theirs["times_first"] == pytest.approx(theirs["mean_ms"] / ours["mean_ms"])
    assert ours["peak_mb"] > 20 and "Python 3" in ours["machine"]


def test_a_rival_that_is_not_installed_is_named(monkeypatch):
    monkeypatch.setattr(bench_surface, "CLIP_FRAMES", 1)
    warnings = []
    rows = [
        *bench_surface.frame_to_class(Config(), warnings.append),
        *bench_surface.back_ends(Config(), warnings.append),
    ]
    names, said = {row["name"] for row in rows}, " ".join(warnings)
    assert {"railsense", "ONNX Runtime"} <= names
    assert "paper's pipeline, PyTorch" in names or "paper's pipeline needs" in said
    assert "TensorRT FP16" in names or "TensorRT is left out" in said


@pytest.mark.parametrize("name", COMPARISONS)
def test_every_comparison_exists_and_says_what_it_times(name):
    module, _, function = COMPARISONS[name].partition(":")
    pytest.importorskip(module.partition(".")[0])
    assert getattr(importlib.import_module(module), function).__doc__


def test_an_unknown_comparison_is_refused(railsense):
    status, _, err = railsense("bench", "surfaces")
    assert status == 2 and "did you mean surface?" in err
