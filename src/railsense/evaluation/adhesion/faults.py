"""Whether a failing sensor makes the lower bound overstate: `python -m railsense.evaluation.adhesion.faults`."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import typer

from railsense.core.config import Config
from railsense.core.samples import AxleSample, SpeedSample
from railsense.evaluation.adhesion.cases import CASES
from railsense.evaluation.adhesion.scores import simulate, trace
from railsense.sim.faults import Fault, inject, on_time

RATES_HZ = (100, 20, 10)
WATCHED_S = 8.0
TOLERANCE = 1.05

WHEEL, TORQUE, SPEED = "wheel_speed_rad_s", "torque_nm", "speed_m_s"
# From a true reading, the last one before the fault, how many the fault has met, and the fault's size, from -1 to 1.
Misreading = Callable[[float, float, int, float], float]

FAULTS: dict[str, tuple[str, Misreading]] = {
    "None": (WHEEL, lambda true, *_: true),
    "Wheel speed: one wild sample, up to 20 rad/s off": (
        WHEEL,
        lambda true, _, n, size: true + 20 * size**3 * (n == 0),
    ),
    "Wheel speed: a step of up to 2 rad/s": (WHEEL, lambda true, _, n, size: true + 2 * size),
    "Wheel speed: a step of up to 20 rad/s": (WHEEL, lambda true, _, n, size: true + 20 * size),
    "Wheel speed: zero": (WHEEL, lambda *_: 0.0),
    "Wheel speed: frozen": (WHEEL, lambda _, last, *__: last),
    "Torque: one wild sample, up to 100 kN m off": (TORQUE, lambda true, _, n, size: true + 1e5 * size * (n == 0)),
    "Torque: stuck at up to 60 kN m": (TORQUE, lambda _, __, n, size: 6e4 * size),
    "Torque: frozen": (TORQUE, lambda _, last, *__: last),
    "Torque: a step of up to 20 kN m": (TORQUE, lambda true, _, n, size: true + 2e4 * size),
    "Ground speed: a step of up to 3 m/s": (SPEED, lambda true, _, n, size: true + 3 * size),
    "Ground speed: frozen": (SPEED, lambda _, last, *__: last),
}


class Harm(NamedTuple):
    ratio: float  # of the lower bound to the truth, at its highest
    seconds: float  # for which that was over TOLERANCE


def _fault(field: str, misread: Misreading, size: float) -> Fault:
    """On the first axle's sensor, or on the vehicle's."""

    def change(sample: Any, before: Any, count: int) -> Sequence[Any]:
        true, last = getattr(sample, field), getattr(before, field)
        read = (
            misread(true, last, count, size) if field == SPEED else [misread(true[0], last[0], count, size), *true[1:]]
        )
        return [sample._replace(**{field: read})]

    return Fault((SpeedSample if field == SPEED else AxleSample,), change)


def harms(seed: int, rate_hz: int, names: Sequence[str] = tuple(FAULTS)) -> dict[str, Harm]:
    """One run of any driver, camera and curve, with each fault in turn from one random moment on."""
    config, trial = Config(), CASES["Any driver, camera and curve"](seed)
    start_s, size = np.random.default_rng([seed, 6]).uniform([5, -1], [25, 1]).tolist()
    sensors = trial.scenario.sensors.model_copy(update={"axle_rate_hz": rate_hz, "speed_rate_hz": rate_hz})
    scenario = trial.scenario.model_copy(update={"seconds": start_s + WATCHED_S, "sensors": sensors})
    clean = list(on_time(simulate(trial._replace(scenario=scenario), config)))
    found = {}
    for name in names:
        faulty = inject(clean, _fault(*FAULTS[name], size), start_s)
        run = trace((sample for _, sample in faulty), config, ["bayes"])["bayes"]
        ratio = run.low / run.truth
        found[name] = Harm(ratio.max(), (ratio > TOLERANCE).sum() / rate_hz)
    return found


def cell(runs: Sequence[Harm]) -> str:
    harmed, (ratio, seconds) = sum(run.seconds > 0 for run in runs), np.max(runs, axis=0)
    return f"{harmed}; {ratio:.2f}x, {seconds:.2f} s" if harmed else "0"


def main(seeds: int = 120, first_seed: int = 21_024, workers: int = 2) -> None:
    """Print the runs that overstate, with the worst ratio and the longest time. Tuning used seeds below 10 000."""
    chosen = range(first_seed, first_seed + seeds)
    with ProcessPoolExecutor(workers) as pool:
        by_rate = [list(pool.map(partial(harms, rate_hz=rate_hz), chosen)) for rate_hz in RATES_HZ]
    print(f"| Fault | {' | '.join(f'{rate_hz} Hz' for rate_hz in RATES_HZ)} |\n|---{'|--:' * len(RATES_HZ)}|")
    for name in FAULTS:
        print(f"| {name} | {' | '.join(cell([run[name] for run in runs]) for runs in by_rate)} |")


if __name__ == "__main__":
    typer.run(main)
