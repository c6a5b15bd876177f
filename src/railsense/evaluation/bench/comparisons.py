"""Every comparison of `railsense bench`, each run in a process of its own."""

import multiprocessing
import os
import platform
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from railsense.core.notice import say

if TYPE_CHECKING:
    from railsense.core.config import Config

# Each is a function of (config, warn) that returns the rows of `timing.race`, with any further facts.
COMPARISONS = {
    "surface": "railsense.evaluation.bench.surface:frame_to_class",
    "classify": "railsense.evaluation.bench.surface:pictures_to_classes",
    "backends": "railsense.evaluation.bench.surface:back_ends",
    "fuzzy": "railsense.evaluation.bench.adhesion:fuzzy_fusion",
    "log": "railsense.evaluation.bench.adhesion:log_to_table",
    "replay": "railsense.evaluation.bench.replay:replay_bag",
    "twist": "railsense.evaluation.bench.wheelset:twist_to_class",
    "wheelset-sim": "railsense.evaluation.bench.wheelset:simulator",
    "survey": "railsense.evaluation.bench.grease:survey_log",
    "grease": "railsense.evaluation.bench.grease:live_stage",
    "matching": "railsense.evaluation.bench.carriage:matching",
    "wagon": "railsense.evaluation.bench.carriage:picture_to_answer",
    "fleet": "railsense.evaluation.bench.fleet:workers",
    "fleet-growth": "railsense.evaluation.bench.fleet:growth",
    "start": "railsense.evaluation.bench.replay:start_up",
    "commands": "railsense.evaluation.bench.commands:every_command",
    "live": "railsense_ros.trials.bench:onboard",
    "live-others": "railsense_ros.trials.bench:other_nodes",
}


def machine() -> str:
    from railsense.evaluation.bench.timing import cpu_name

    return f"{cpu_name()}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def compare(name: str, config: "Config") -> list[dict[str, Any]]:
    """A fresh process gives the comparison its own peak memory, and no other's threads or caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_compare, name, config).result()


def _compare(name: str, config: "Config") -> list[dict[str, Any]]:
    try:
        comparison: Callable[..., list[dict[str, Any]]] = resolve_name(COMPARISONS[name])
    except ModuleNotFoundError as error:
        say(f"{name} is left out: it needs {error.name}; see docs/install.md")
        return []
    say(f"timing {name}: {(comparison.__doc__ or '').splitlines()[0]}")
    rows = comparison(config, say)
    peak_kb = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return [{**row, "peak_mb": round(peak_kb * 1024 / 1e6)} for row in rows]
