"""Times rival implementations of one job, in one run."""

import platform
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

ROUNDS = 3
TAIL_TIMINGS = 100  # fewer have no 99th percentile
MAIN = "from railsense.cli.main import main; main()"

Row = dict[str, Any]


def race(
    rivals: Mapping[str, Callable[[int], object]], calls: int, clock: Callable[[], float] = time.process_time
) -> list[Row]:
    """Call each rival with 0 to `calls` - 1, in turns, so that all of them meet the same load and clock speed.

    The default clock is CPU time, which other programs disturb least. The first round warms up and is not counted.
    `times_first` is a rival's mean over the first rival's.
    """
    spent_ms: dict[str, list[float]] = {name: [] for name in rivals}
    for counted in [False] + [True] * ROUNDS:
        for name, rival in rivals.items():
            for number in range(calls):
                start_s = clock()
                rival(number)
                if counted:
                    spent_ms[name].append(1000 * (clock() - start_s))
    return timed_rows(spent_ms)


def timed_rows(spent_ms: Mapping[str, Sequence[float]]) -> list[Row]:
    first_ms = float(np.mean(next(iter(spent_ms.values()))))
    return [
        {
            "name": name,
            "mean_ms": float(np.mean(times_ms)),
            "p99_ms": float(np.percentile(times_ms, 99)) if len(times_ms) >= TAIL_TIMINGS else None,
            "times_first": float(np.mean(times_ms)) / first_ms,
        }
        for name, times_ms in spent_ms.items()
    ]


def command(*arguments: object, code: str = MAIN, folder: str | None = None) -> Callable[[int], str]:
    """A rival that runs `railsense`, or other Python code, in a new process, and gives what it printed."""
    words = [sys.executable, "-c", code, *map(str, arguments)]
    return lambda _: subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def own_peak_mb(*arguments: object, code: str = MAIN, folder: str | None = None) -> int:
    """Run a `command`. The peak that the kernel reports for a child starts at its parent's, so it looks up its own."""
    report = "import atexit, pathlib; atexit.register(lambda: print(pathlib.Path('/proc/self/status').read_text()))"
    printed = command(*arguments, code=f"{report}; {code}", folder=folder)(0)
    return round(int(printed.rpartition("VmHWM:")[2].split()[0]) * 1024 / 1e6)


def family_time() -> float:
    """The clock for commands: the CPU time of this process and of its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cpu_name() -> str:
    facts = Path("/proc/cpuinfo")
    lines = facts.read_text().splitlines() if facts.is_file() else []
    return next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
