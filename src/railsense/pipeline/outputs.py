"""Writes a run's results as it goes."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.notice import Progress
from railsense.messages import topics
from railsense.pipeline.replay import Run, is_bag
from railsense.recordings.results import TABLES, ResultTable

REPORT, RESULT_BAG = "report.html", "results_bag"
# Beside TABLES, which go together. By name, so that a run loads only what it writes.
FURTHER_TABLES = {
    topics.HOTSPOT: "railsense.recordings.results.fleet:HOTSPOTS_AHEAD",
    topics.CONDITION: "railsense.recordings.results.wheelset:WHEELSET",
    topics.SEGMENT: "railsense.recordings.results.grease:GREASE",
    topics.RECOGNITION: "railsense.recordings.results.carriage:CONSIST",
}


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
    run: Run, folder: Path, title: str, config: Config, progress: Progress, *, with_bag: bool = False
) -> Path:
    """The tables and the report, whose path this returns."""
    from railsense.report.run.page import write_run_report  # table commands need none of its start-up time
    from railsense.report.run.summary import RunSummary

    summary = RunSummary(config, run.axle_names)
    with ExitStack() as stack:
        watchers: list[Callable[[Any], None]] = [summary.add]
        if with_bag:
            from railsense.pipeline.result_bag import result_bag

            watchers.append(stack.enter_context(result_bag(run, folder / RESULT_BAG)))
        write_tables(run, {table: folder / table.file_name for table in tables_of(run)}, progress, *watchers)
    write_run_report(summary, title, folder / REPORT, run.warnings())
    return folder / REPORT


def keep_input(sources: Iterable[Path | None], *outputs: Path) -> None:
    """Refuse an output that is an input, a folder that holds one, or a file of a bag that is one."""
    given = [source for source in sources if source and source.exists()]
    inputs = [path for source in given for path in (source, *source.resolve().parents, *_bag_files(source))]
    for output in outputs:
        if output.exists() and any(map(output.samefile, inputs)):
            raise InputError(f"{output}: writing the results here would overwrite the input")


def _bag_files(source: Path) -> list[Path]:
    files = source.iterdir() if source.is_dir() else ()
    return [file for file in files if file.is_file() and (is_bag(file) or file.name == "metadata.yaml")]
