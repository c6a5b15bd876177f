"""Scores the adhesion methods against the truth: `python -m railsense.evaluation.adhesion [LOG...]`."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer

from railsense.adhesion.fusion import AdhesionFusion
from railsense.adhesion.observer.stage import WheelsetObserver
from railsense.core import samples
from railsense.core.config import Config
from railsense.core.samples import NS, UNDER_WHEEL, SimTruth, SurfaceCondition, WheelsetState
from railsense.evaluation.adhesion.cases import CASES, SURFACES, Trial
from railsense.recordings.axle_log import AxleLog
from railsense.sim.locomotive.simulation import Simulation

METHODS = ("bayes", "fuzzy-vision", "fuzzy")
AFTER_S = 15.0
RUNNING_WINDOW_S = 8


class Trace(NamedTuple):
    """The leading axle, a value a sample."""

    time_s: Any
    truth: Any
    mu: Any
    mu_max: Any  # NaN where not valid
    low: Any
    high: Any
    alarms_s: list[float]  # of any axle


def simulate(trial: Trial, config: Config) -> Iterator[Any]:
    """The run's samples, with the labels that such a camera would give the rail under the wheel."""
    shift = 1 + trial.scenario.seed // 4 % 3
    for sample in Simulation(trial.scenario, config):
        if type(sample) is SimTruth and trial.camera != "absent" and sample.stamp_ns % (NS // 10) <= NS // 100:
            surface = sample.surface[0]
            wrong = SURFACES[(SURFACES.index(surface) + shift) % 4] if surface in SURFACES else "dry"
            label = {"right": surface, "wrong": wrong}.get(trial.camera, trial.camera)
            yield SurfaceCondition(sample.stamp_ns, UNDER_WHEEL, label, 1.0)
        yield sample


def trace(stream: Iterable[Any], config: Config, methods: Sequence[str] = METHODS) -> dict[str, Trace]:
    observer = WheelsetObserver(config)
    fusions = {method: AdhesionFusion(config.override({"adhesion.method": method})) for method in methods}
    rows: dict[str, list[tuple[float, ...]]] = {method: [] for method in methods}
    alarms: dict[str, list[float]] = {method: [] for method in methods}
    truth = math.nan
    given: Any
    for sample in stream:
        if type(sample) is SimTruth:
            truth = sample.mu_max[0]
            continue
        for given in [sample] if type(sample) is SurfaceCondition else observer.push(sample):
            for method, fusion in fusions.items():
                # Only `bayes` is scored on its alarms, which come from every axle.
                first_only = method != "bayes" and type(given) is WheelsetState
                for result in fusion.push(given._replace(axles=given.axles[:1]) if first_only else given):
                    if type(result) is samples.AdhesionEstimate:
                        axle = result.axles[0]
                        estimate = (axle.mu_max if axle.valid else math.nan, axle.mu_max_low, axle.mu_max_high)
                        rows[method].append((result.stamp_ns / NS, truth, abs(axle.mu), *estimate))
                    elif result.kind == "low_adhesion":
                        alarms[method].append(result.stamp_ns / NS)
    return {method: Trace._make([*np.transpose(rows[method]), alarms[method]]) for method in methods}


def _mean(values: Any) -> float:
    values = np.asarray(values, float)
    return float(np.nanmean(values)) if np.isfinite(values).any() else math.nan


def score(traces: dict[str, Trace]) -> dict[str, float]:
    run = traces["bayes"]
    late = run.time_s >= run.time_s[0] + AFTER_S
    valid = late & np.isfinite(run.mu_max)
    window = round(RUNNING_WINDOW_S / np.median(np.diff(run.time_s)))
    running = np.lib.stride_tricks.sliding_window_view(np.pad(np.nan_to_num(run.mu), (window - 1, 0)), window)
    scores = {method: _mean(np.abs(each.mu_max / each.truth - 1)[late]) for method, each in traces.items()}
    scores |= {
        "running maximum": _mean(np.abs(running[valid][::5].max(axis=1, initial=0) / run.truth[valid][::5] - 1)),
        "valid": _mean(valid[late]),
        "width": _mean(((run.high - run.low) / run.truth)[valid]),
        "inside": _mean(((run.low <= run.truth) & (run.truth <= run.high))[valid]),
        "low above truth": _mean((run.low > run.truth)[late]),
        "high below truth": _mean((run.high < run.truth)[np.isfinite(run.mu_max)]),  # the first climb included
        "low / truth": _mean((run.low / run.truth)[valid]),
    }
    changes = np.flatnonzero(np.abs(np.diff(np.log(run.truth))) > 0.05)
    if len(changes) == 1 and run.truth[-1] < run.truth[0]:
        fall_s = run.time_s[changes[0] + 1]
        unsafe = run.time_s[(run.low > run.truth) & (run.time_s >= fall_s) & (run.time_s < fall_s + 3)]
        scores["alarm_s"] = min((at_s - fall_s for at_s in run.alarms_s if at_s >= fall_s), default=math.inf)
        scores["safe_s"] = unsafe.max(initial=fall_s) - fall_s
        scores["false alarms"] = sum(at_s < fall_s for at_s in run.alarms_s)
    elif not len(changes) and run.truth.min() > 0.07:  # on leaf film, an alarm is right
        scores["false alarms"] = len(run.alarms_s)
    return scores


def score_trial(case: str, seed: int, config: Config, methods: Sequence[str] = METHODS) -> dict[str, float]:
    return score(trace(simulate(CASES[case](seed), config), config, methods))


BOUNDS = ("width", "inside", "low above truth", "high below truth", "low / truth")
COLUMNS = (*METHODS, "running maximum", "valid", *BOUNDS)


def row(name: str, runs: Sequence[dict[str, float]]) -> str:
    means = (_mean([run.get(column, math.nan) for run in runs]) for column in COLUMNS)
    cells = [f"{100 * mean:.1f}" if math.isfinite(mean) else "" for mean in means]
    false_alarms = [run["false alarms"] for run in runs if "false alarms" in run]
    alarms = f"{sum(false_alarms):.0f} false" if false_alarms else ""
    if all("alarm_s" in run for run in runs):
        alarm_s, safe_s = (max(run[key] for run in runs) for key in ("alarm_s", "safe_s"))
        in_time = sum(run["alarm_s"] <= 0.25 for run in runs)
        alarms += f"; {in_time} of {len(runs)} within 0.25 s, slowest {alarm_s:.2f} s, bound safe in {safe_s:.2f} s"
    return f"| {name} | {' | '.join(cells)} | {alarms} |"


def main(
    logs: Annotated[list[Path] | None, typer.Argument(help="Axle logs with a true_mu_max column.")] = None,
    seeds: int = 36,
    first_seed: int = 10_008,
    workers: int = 2,
) -> None:
    """Print one table, in %. The estimator was tuned on seeds below 10 000."""
    config = Config()
    print(f"| Case | {' | '.join(COLUMNS)} | alarms |\n|---{'|--:' * len(COLUMNS)}|---|")
    with ProcessPoolExecutor(workers) as pool:
        for case in CASES:
            runs = pool.map(partial(score_trial, case, config=config), range(first_seed, first_seed + seeds))
            print(row(case, list(runs)), flush=True)
    for log in logs or ():
        print(row(f"`{log.name}`", [score(trace(AxleLog(log, config, with_truth=True), config))]))
