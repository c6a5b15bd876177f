"""Writes a run's results as it goes."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from railsense.core.config import Config
from railsense.core.notice import Progress, say
from railsense.messages import topics
from railsense.pipeline.replay import Run
from railsense.recordings.guards import keep_input, keep_survey
from railsense.recordings.layout import REPORT
from railsense.recordings.results import TABLES, ResultTable

RESULT_BAG = "results_bag"
# Beside TABLES, which go together. By name, so that a run loads only what it writes.
FURTHER_TABLES = {
    topics.HOTSPOT: "railsense.recordings.results.fleet:HOTSPOTS_AHEAD",
    topics.CONDITION: "railsense.recordings.results.wheelset:WHEELSET",
    topics.SEGMENT: "railsense.recordings.results.grease:GREASE",
    topics.RECOGNITION: "railsense.recordings.results.carriage:CONSIST",
}


def every_table() -> list[ResultTable]:
    return [*TABLES, *map(resolve_name, FURTHER_TABLES.values())]


def tables_of(run: Run) -> list[ResultTable]:
    """Those that the run has inputs for."""
    further = [resolve_name(name) for topic, name in FURTHER_TABLES.items() if topic in run.results]
    has_grip = topics.ESTIMATE in run.results or topics.SURFACE in run.results
    return [*TABLES, *further] if has_grip or not further else further


def write_tables(
    run: Run, paths: Mapping[ResultTable, Path], progress: Progress, *watchers: Callable[[Any], None]
) -> None:
    with ExitStack() as stack:
        writers = {
            table.sample: stack.enter_context(table.writer(path, run.axle_names)) for table, path in paths.items()
        }
        for sample in run.reporting(progress):
            if write := writers.get(type(sample)):
                write(sample)
            for watcher in watchers:
                watcher(sample)


def write_folder(
    run: Run,
    folder: Path,
    title: str,
    config: Config,
    progress: Progress,
    *,
    with_bag: bool = False,
    inputs: Sequence[Path | None] = (),
) -> Path:
    """The tables and the report, whose path this returns. None of `inputs` is overwritten."""
    from railsense.report.run.page import write_run_report  # table commands need none of its start-up time
    from railsense.report.run.summary import RunSummary

    paths = {table: folder / table.file_name for table in tables_of(run)}
    written = [*paths.values(), folder / REPORT, *[folder / RESULT_BAG] * with_bag]
    keep_input(inputs, *written)
    keep_survey(folder)
    had_results = (folder / REPORT).exists()
    summary = RunSummary(config, run.axle_names)
    summary.simulated = run.simulated
    with ExitStack() as stack:
        watchers: list[Callable[[Any], None]] = [summary.add]
        if with_bag:
            from railsense.pipeline.result_bag import result_bag

            watchers.append(stack.enter_context(result_bag(run, folder / RESULT_BAG, lambda: summary.simulated)))
        write_tables(run, paths, progress, *watchers)
    write_run_report(summary, title, folder / REPORT, run.warnings())
    if had_results:
        _name_leftovers(folder, [*written, *filter(None, inputs)])
    return folder / REPORT


def _name_leftovers(folder: Path, current: Sequence[Path]) -> None:
    ours = [*(folder / table.file_name for table in every_table()), folder / RESULT_BAG]
    present = [path for path in current if path.exists()]
    if names := [path.name for path in ours if path.exists() and not any(map(path.samefile, present))]:
        say(f"{folder}: left as they were, and not of this run: {', '.join(names)}")
