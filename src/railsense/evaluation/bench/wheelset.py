"""The wheelset comparisons of `railsense bench`."""

import secrets
import tempfile
from collections import deque
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from railsense.core.config import Config
from railsense.core.notice import Warn
from railsense.core.samples.wheelset import TwistBatch
from railsense.evaluation.bench.timing import Row, command, family_time, race
from railsense.evaluation.wheelset.cases import NORMAL, write_windows
from railsense.pipeline.twist_windows import read_windows, write_classes
from railsense.sim.kinds import open_scenario
from railsense.sim.wheelset.runs import simulate_runs
from railsense.wheelset.stage import WINDOW_NS, WheelsetClassifier
from railsense.wheelset.windows import LENGTH, PERIOD_S


def twist_to_class(config: Config, warn: Warn) -> list[Row]:
    """One window through the live stage, in five batches, alarm included; then tables of windows to their classes."""
    seed = secrets.randbelow(2**31)
    batches = [each for each in open_scenario("wheelset", config, seed) if type(each) is TwistBatch]
    stage, numbers = WheelsetClassifier(config), count()
    per_window = LENGTH // len(batches[0].twist_rad)

    def live(_: int) -> None:
        for _, number in zip(range(per_window), numbers, strict=False):
            stamp_ns = (number + 1) * WINDOW_NS // per_window
            stage.push(batches[number % len(batches)]._replace(stamp_ns=stamp_ns, period_s=PERIOD_S))

    rows = race({"one window, live": live}, len(batches) // per_window)
    windows = simulate_runs(NORMAL, 70, 20, seed)[0]
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, "windows.csv"), Path(folder, "classes.csv")
        for copies in (1, 10):
            size = copies * windows.size
            write_windows(windows.take(np.arange(size) % windows.size), table)
            rivals = {
                f"{size} windows: reading alone": lambda _: deque(read_windows(table, config, _ignore), 0),
                f"{size} windows: classify": lambda _: write_classes(table, output, config, _ignore),
                f"{size} windows: the command": command("wheelset", "classify", table, "-o", output),
            }
            rows += race(rivals, 1, family_time)
    return rows


def simulator(config: Config, warn: Warn) -> list[Row]:
    """The wheelset scenario, to its samples."""

    def run(seconds: int, _: int) -> None:
        deque(open_scenario("wheelset", config, secrets.randbelow(2**31), seconds), 0)

    rows = []
    for seconds in (60, 600):
        (row,) = race({f"{seconds} s of running": partial(run, seconds)}, 1)
        rows.append(row | {"times real time": round(1000 * seconds / row["mean_ms"])})
    return rows


def _ignore(share: float) -> None:
    pass
