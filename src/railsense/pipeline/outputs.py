"""Writes a run's results as it goes."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.pipeline.replay import Run
from railsense.recordings.results import TABLES, ResultTable

Progress = Callable[[float], None]


def write_tables(
    run: Run, paths: Mapping[ResultTable, Path], progress: Progress, watcher: Callable[[Any], None] | None = None
) -> None:
    with ExitStack() as stack:
        writers = {
            table.sample: stack.enter_context(table.writer(path, run.axle_names)) for table, path in paths.items()
        }
        for sample in run.reporting(progress):
            if write := writers.get(type(sample)):
                write(sample)
            if watcher:
                watcher(sample)


def write_folder(run: Run, folder: Path, title: str, config: Config, progress: Progress) -> Path:
    """The tables and the report, whose path this returns."""
    from railsense.report.run_page import write_run_report  # table commands need none of its start-up time
    from railsense.report.run_summary import RunSummary

    summary = RunSummary(config, run.axle_names)
    write_tables(run, {table: folder / table.file_name for table in TABLES}, progress, summary.add)
    write_run_report(summary, title, folder / "report.html")
    return folder / "report.html"


def keep_input(source: Path, *outputs: Path) -> None:
    for output in outputs:
        if output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"{output}: writing the results here would overwrite the input")
