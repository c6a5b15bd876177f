"""Checks or renews the regression bags: `python -m railsense.evaluation.regression [--renew] [--record] [NAME...]`."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from railsense.carriage.library import DEMO_FRAME
from railsense.core.config import Config
from railsense.core.config.loading import read_yaml
from railsense.core.samples.carriage import ScanStrip
from railsense.evaluation.regression import truth as regression_truth
from railsense.evaluation.regression.truth import Figure
from railsense.pipeline.compare import Comparison
from railsense.pipeline.outputs import tables_of, write_tables
from railsense.pipeline.replay import replay
from railsense.recordings.bags import write_samples
from railsense.sim.kinds import open_scenario

SCENARIO, BAG, EXPECTED = "scenario.yaml", "bag", "expected"


def cases(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"*/{SCENARIO}"))


def record_case(case: Path, bag: Path) -> None:
    """Strips are marked as the demo's, so that the shipped library applies and the matcher is covered too."""
    samples = open_scenario(case / SCENARIO, Config())
    marked = (one._replace(frame_id=DEMO_FRAME) if type(one) is ScanStrip else one for one in samples)
    write_samples(bag, marked, compress=True)


def replay_case(bag: Path, tables: Path) -> None:
    with replay(bag, Config()) as run:
        write_tables(run, {table: tables / table.file_name for table in tables_of(run)}, lambda _: None)


def against_truth(case: Path, bag: Path, tables: Path) -> list[Figure]:
    check = getattr(regression_truth, read_yaml(case / SCENARIO).get("kind", "locomotive"))
    return list(check(bag, tables, open_scenario(case / SCENARIO, Config())))


def differences(case: Path, tables: Path) -> list[str]:
    return list(Comparison(case / EXPECTED, tables, ()).differences([path.name for path in tables.iterdir()]))


def _replace(target: Path, source: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    shutil.move(source, target)


def main(
    names: Annotated[list[str] | None, typer.Argument(help="Folders in bags/. Default: all.")] = None,
    renew: Annotated[
        bool, typer.Option("--renew", help="Keep the new tables, if they hold against the truth.")
    ] = False,
    record: Annotated[bool, typer.Option("--record", help="Simulate the bags again too.")] = False,
    folder: Path = Path("bags"),
) -> None:
    """Replay each bag, hold its tables against the simulator's truth, and show how they differ from the expected."""
    chosen = [case for case in cases(folder) if not names or case.name in names]
    if len(chosen) < max(len(names or ()), 1):
        raise typer.BadParameter(f"{folder} has {', '.join(case.name for case in cases(folder)) or 'no scenarios'}")
    failed = False
    for case in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            bag, tables = Path(scratch, BAG) if record else case / BAG, Path(scratch, EXPECTED)
            if record:
                record_case(case, bag)
            replay_case(bag, tables)
            figures = against_truth(case, bag, tables)
            changes = differences(case, tables) if (case / EXPECTED).is_dir() else ["no expected tables"]
            print(case.name)
            for one in figures:
                print(
                    f"  {one.name}: {one.value:.3g}" + f", NOT within {one.least:g} to {one.most:g}" * (not one.holds)
                )
            print(*(f"  {change}" for change in changes or ["as expected"]), sep="\n")
            sound = all(figure.holds for figure in figures)
            if sound and (renew or record):
                _replace(case / EXPECTED, tables)
                if record:
                    _replace(case / BAG, bag)
                print("  renewed")
            else:
                failed = failed or not sound or bool(changes)
    raise typer.Exit(failed)
