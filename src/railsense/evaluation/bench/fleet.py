"""The fleet comparisons of `railsense bench`. They go by the clock, so they need an idle computer."""

import secrets
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from timeit import timeit

import distributed  # noqa: F401 - without the fleet extra, these comparisons are left out
import polars as pl
import psutil

from railsense.core.config import Config
from railsense.core.notice import Warn
from railsense.evaluation.bench.timing import Row, command, timed_rows
from railsense.sim.fleet.runs import Patch, Trip, drive
from railsense.sim.fleet.track import Track
from railsense.sim.locomotive.log import write_log

RESULTS = ("hotspots.csv", "hotspots.geojson", "history.csv", "track.csv", "map.json")
RUNS, FEW_RUNS = 32, 4
SAMPLING_S = 0.25

Call = Callable[[int], object]


def write_fleet(folder: Path, runs: int, length_m: float, config: Config) -> list[Path]:
    """One fresh run at 100 Hz, as if made again every hour."""
    track, patches = Track.straight(length_m), [Patch(length_m / 2, 120, "oil")]
    driver: list[Row] = [{"seconds": 3}, {"seconds": 1, "action": "traction", "notch": 0.5}]
    trip = Trip(secrets.randbelow(10**6), driver, start_s=1_760_000_000, rate_hz=100)
    paths = [folder / f"run-{number}.csv" for number in range(runs)]
    write_log(drive(track, patches, trip, config), paths[0])
    log = pl.read_csv(paths[0], infer_schema_length=None)
    for number, path in enumerate(paths):
        log.with_columns(pl.col("time_s") + 3600 * number).write_csv(path)
    (folder / "config.yaml").write_text(config.model_dump_json(), encoding="utf-8")
    return paths


def workers(config: Config, warn: Warn) -> list[Row]:
    """The command on 32 runs of two minutes, with two workers and with one, start-up included."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths, one, two = write_fleet(folder, RUNS, 2500, config), folder / "1", folder / "2"
        rows = _once({"two workers": _fleet(paths, two, 2), "one worker": _fleet(paths, one, 1)})
        if unlike := [each for each in RESULTS if (one / each).read_bytes() != (two / each).read_bytes()]:
            raise RuntimeError(f"two workers and one gave different results: {', '.join(unlike)}")
        runs = len(list(two.glob("runs/*.parquet")))
    return [row | {"runs": runs} for row in rows]


def growth(config: Config, warn: Warn) -> list[Row]:
    """The command with one worker on some runs, on ten times as many, and on those again."""
    peaks_mb: list[int] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = write_fleet(folder, 10 * FEW_RUNS, 800, config)
        few, many = _fleet(paths[:FEW_RUNS], folder / "few", 1), _fleet(paths, folder / "many", 1)
        calls = {f"{FEW_RUNS} runs": few, f"{len(paths)} runs": many, "the same again": many}
        rows = _once({label: partial(_noting_memory, call, peaks_mb) for label, call in calls.items()})
    return [row | {"all processes, MB": peak_mb} for row, peak_mb in zip(rows, peaks_mb, strict=True)]


def _fleet(paths: Sequence[Path], output: Path, count: int) -> Call:
    return command("fleet", *paths, "-o", output, "--config", paths[0].parent / "config.yaml", "--workers", count)


def _once(calls: Mapping[str, Call]) -> list[Row]:
    """No race of several rounds: a second call would find its work done."""
    return timed_rows({label: [1000 * timeit(partial(call, 0), number=1)] for label, call in calls.items()})


def _noting_memory(call: Call, peaks_mb: list[int], number: int) -> None:
    """The kernel keeps no peak for a family of processes, so it is sampled. What they share counts once."""
    peak_bytes = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(call, number)
        while wait([running], SAMPLING_S).not_done:
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process().children(recursive=True)
                peak_bytes = max(peak_bytes, sum(each.memory_full_info().pss for each in family))
        running.result()
    peaks_mb.append(round(peak_bytes / 1e6))
