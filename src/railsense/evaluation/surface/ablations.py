"""The two papers' ablations, cross-validated on one labelled folder."""

import multiprocessing
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.core.notice import Progress, Warn
from railsense.surface.training.fitting.job import start_job
from railsense.surface.training.fitting.recipes import fit_recipe, predict
from railsense.surface.training.networks.network import Network
from railsense.surface.training.pictures.dataset import Dataset
from railsense.surface.training.settings import MOBILENET_SMALL, NO_TEACHER, RECIPES, make_settings
from railsense.surface.training.switches import Recipe, Study

PAPER_GENERATED = 330 / 70  # Table 1 of Zuo et al.: 70 pictures a class become 400
RESAMPLES = 2000


class Variant(NamedTuple):
    name: str
    recipe: Recipe
    switches: dict[str, Any]
    against: str = ""  # the variant that it should beat
    teacher: str = ""  # an earlier variant, whose network teaches this one


class Outcome(NamedTuple):
    tested: NDArray[np.int64]
    right: NDArray[np.bool_]
    seconds: float


def variants(study: Study, large: str | None) -> list[Variant]:
    """`large` names the distillation study's teacher, or the small-sample study's backbone."""
    alone = {"teacher": NO_TEACHER}
    if study == "precision":
        return [
            Variant("FP32", "distil", {**alone, "mixed_precision": False}),
            Variant("mixed precision", "distil", {**alone, "mixed_precision": True}, "FP32"),
        ]
    if study == "distil":
        teacher = {**alone, "backbone": large or RECIPES["distil"]["teacher"]}
        return [
            Variant("teacher from scratch", "distil", {**teacher, "pretrained": False}),
            Variant("teacher", "distil", teacher, "teacher from scratch"),
            Variant("student from scratch", "distil", {**alone, "pretrained": False}),
            Variant("student", "distil", alone, "student from scratch"),
            *(Variant(f"T = {t}", "distil", {"temperature": t}, "student", "teacher") for t in (1, 2, 5, 10, 20)),
            Variant("student, frozen", "quick", {"backbone": MOBILENET_SMALL}, "student"),
        ]
    plain = {"backbone": large, "augment": "none", "generated": 0, "attention": "none", "head": "linear"}
    generated = {**plain, "generated": PAPER_GENERATED}
    return [
        Variant("plain", "small-sample", plain),
        *(Variant(kind, "small-sample", {**plain, "augment": kind}, "plain") for kind in ("geometric", "pixel")),
        Variant("GAN", "small-sample", generated, "plain"),
        *(Variant(f"GAN, {h}", "small-sample", {**generated, "head": h}, "GAN") for h in ("spinal", "spinal-res")),
        *(Variant(f"GAN, {a}", "small-sample", {**generated, "attention": a}, "GAN") for a in ("se", "cbam")),
        Variant("whole recipe", "small-sample", {"backbone": large}, "plain"),
        Variant("whole recipe, no GAN", "small-sample", {"backbone": large, "generated": 0}, "whole recipe"),
        Variant("its student", "distil", {}, "whole recipe", "whole recipe"),
    ]


def ablate(
    dataset: Dataset,
    plan: Sequence[Variant],
    common: dict[str, Any],
    folds: int,
    jobs: int,
    warn: Warn,
    progress: Progress = lambda _: None,
) -> Iterator[dict[str, Any]]:
    """A row a variant. As in the papers, the likeliest class is the answer: there is no "unknown"."""
    work = partial(_one_fold, dataset, plan, common, warn)
    results = []
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:  # CUDA does not survive a fork
        for result in map(work, range(folds)) if jobs == 1 else pool.map(work, range(folds)):
            results.append(result)
            progress(len(results) / folds)
    right = {variant.name: np.concatenate([result[variant.name].right for result in results]) for variant in plan}
    tested = np.concatenate([result[plan[0].name].tested for result in results])
    runs = np.unique([dataset.files[i].run or f"/{i}" for i in tested], return_inverse=True)[1]
    for variant in plan:
        gain = right[variant.name].astype(float) - right[variant.against] if variant.against else None
        yield {
            "variant": variant.name,
            "pictures": len(tested),
            "accuracy": float(right[variant.name].mean()),
            "against": variant.against,
            "gain": None if gain is None else float(gain.mean()),
            "gain_95": None if gain is None else interval(gain, runs),
            "seconds": float(np.mean([result[variant.name].seconds for result in results])),
        }


def interval(values: NDArray[np.float64], runs: NDArray[np.int64]) -> list[float]:
    """A 95 % bootstrap interval of the mean. Whole runs are drawn, as their pictures are not independent."""
    sums, sizes = np.bincount(runs, values), np.bincount(runs)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    return np.percentile([sums[drawn].sum() / sizes[drawn].sum() for drawn in draws], [2.5, 97.5]).tolist()


def _one_fold(
    dataset: Dataset, plan: Sequence[Variant], common: dict[str, Any], warn: Warn, fold: int
) -> dict[str, Outcome]:
    job = start_job(dataset, make_settings("quick", **common, fold=fold), warn)
    teachers: dict[str, Network | None] = {variant.teacher: None for variant in plan}
    outcomes = {}
    for variant in plan:
        start_s = time.perf_counter()
        settings = make_settings(variant.recipe, **common, **variant.switches, fold=fold)
        network = fit_recipe(job, settings, teachers[variant.teacher]).network
        if variant.name in teachers:
            teachers[variant.name] = network
        right = predict(network, job, job.split.test) == dataset.labels[job.split.test]
        outcomes[variant.name] = Outcome(job.split.test, right, time.perf_counter() - start_s)
        warn(f"fold {fold}, {variant.name}: {right.sum()} of {len(right)} in {outcomes[variant.name].seconds:.0f} s")
    return outcomes
