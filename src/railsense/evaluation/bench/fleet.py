"""The fleet comparisons of `railsense bench`. They go by the clock, so they need an idle computer.

python -m railsense.evaluation.bench.fleet [--runs N] [--separate]      one worker against two, on more runs
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, NamedTuple

import polars as pl
import psutil
import typer

from railsense.core.config import Config
from railsense.core.notice import Warn
from railsense.evaluation.bench.timing import MAIN, Row, timed_rows
from railsense.sim.fleet.runs import Patch, Trip, drive, write_log
from railsense.sim.fleet.track import Track

COMMAND = (sys.executable, "-c", MAIN)
DASK = (sys.executable, "-m", "dask")
ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
RESULTS = ("hotspots.csv", "hotspots.geojson", "history.csv", "track.csv", "map.json")


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float  # of the command and the workers that it started
    peak_mb: int  # of those processes together


def write_fleet(folder: Path, runs: int, length_m: float, config: Config) -> list[Path]:
    """One fresh run at 100 Hz, as if made again every hour."""
    track, patches = Track.straight(length_m), [Patch(length_m / 2, 120, "oil")]
    driver: list[Row] = [{"seconds": 3}, {"seconds": 1, "action": "traction", "notch": 0.5}]
    trip = Trip(secrets.randbelow(10**6), driver, start_s=1_760_000_000, rate_hz=100)
    paths = [folder / f"run-{number}.csv" for number in range(runs)]
    write_log(drive(track, patches, trip, config), paths[0], len(config.vehicle.axle_positions_m))
    log = pl.read_csv(paths[0], infer_schema_length=None)
    for number, path in enumerate(paths):
        log.with_columns(pl.col("time_s") + 3600 * number).write_csv(path)
    (folder / "config.yaml").write_text(config.model_dump_json(), encoding="utf-8")
    return paths


def call(paths: Sequence[Path], output: Path, *options: object) -> Cost:
    arguments = ["fleet", *paths, "-o", output, "--config", paths[0].parent / "config.yaml", *options]
    start_s, before, peak_bytes = time.perf_counter(), os.times(), 0
    with psutil.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        while True:  # the kernel's own peak for a child starts at its parent's, so it is sampled
            try:
                said = run.communicate(timeout=0.25)[1]
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.NoSuchProcess):
                    family = (run, *run.children(recursive=True))
                    peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in family))
    if run.returncode or b"failed" in said:
        raise RuntimeError(said.decode())
    return Cost(time.perf_counter() - start_s, sum(os.times()[2:4]) - sum(before[2:4]), round(peak_bytes / 1e6))


@contextmanager
def separate_cluster(workers: int) -> Iterator[tuple[str, list[subprocess.Popen[bytes]]]]:
    """A scheduler's address and its workers, each a process of its own on loopback, as an operator starts them."""
    from distributed import Client

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*arguments: str) -> subprocess.Popen[bytes]:
            command = [*DASK, *arguments, *ON_LOOPBACK, "--scheduler-file", f"{folder}/scheduler.json"]
            alone = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, env=alone))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        started = [
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder) for _ in range(workers)
        ]
        with Client(scheduler_file=f"{folder}/scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
            address = client.scheduler.address
        yield address, started


def _rows(costs: dict[str, Cost]) -> list[Row]:
    rows = timed_rows({name: [1000 * cost.wall_s] for name, cost in costs.items()})
    return [
        row | {"CPU, s": cost.cpu_s, "all processes, MB": cost.peak_mb}
        for row, cost in zip(rows, costs.values(), strict=True)
    ]


def _has_dask(warn: Warn) -> bool:
    if not (found := find_spec("distributed")):
        warn("skipped: Dask comes with the fleet extra")
    return bool(found)


def workers(config: Config, warn: Warn, runs: int = 16, separate: bool = False) -> list[Row]:
    """The command on runs of two minutes, with two workers and with one, start-up included."""
    if not _has_dask(warn):
        return []
    with tempfile.TemporaryDirectory() as name:
        folder, costs = Path(name), {}
        paths = write_fleet(folder, runs, 2500, config)
        for count, label in ((2, "two workers"), (1, "one worker")):
            with separate_cluster(count) if separate else nullcontext() as cluster:
                options = ("--scheduler", cluster[0]) if cluster else ("--workers", count)
                costs[label] = call(paths, folder / str(count), *options)
        same = all((folder / "1" / each).read_bytes() == (folder / "2" / each).read_bytes() for each in RESULTS)
    return [row | {"identical results": same} for row in _rows(costs)]


def growth(config: Config, warn: Warn, runs: int = 4) -> list[Row]:
    """The command with one worker on some runs, on ten times as many, and on those again."""
    if not _has_dask(warn):
        return []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = write_fleet(folder, 10 * runs, 800, config)
        costs = {f"{n} runs": call(paths[:n], folder / str(n), "--workers", 1) for n in (runs, 10 * runs)}
        costs["the same again"] = call(paths, folder / str(10 * runs))
    return _rows(costs)


def main(
    runs: int = 28,
    separate: Annotated[bool, typer.Option(help="Start a scheduler and workers as processes of their own.")] = False,
) -> None:
    print(*map(json.dumps, workers(Config(), print, runs, separate)), sep="\n")


if __name__ == "__main__":
    typer.run(main)
