"""`railsense fleet`: many recordings become one low-adhesion map."""

from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from railsense.cli.common import ColumnOption, ConfigOption, FolderOption, TopicOption, configure, progress, say
from railsense.core.errors import InputError


def fleet(
    recordings: Annotated[
        list[Path],
        typer.Argument(help="Bags, axle logs and grease surveys, or folders of them.", metavar="BAG_OR_FOLDER..."),
    ],
    output: FolderOption,
    scheduler: Annotated[
        str | None, typer.Option(help="A running Dask scheduler, instead of a cluster on loopback.", metavar="ADDRESS")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes of the cluster on loopback. Default: one a core.", min=1, metavar="N")
    ] = None,
    only: Annotated[bool, typer.Option("--only", help="Leave the runs of earlier calls out of the map.")] = False,
    topic: TopicOption = None,
    column: ColumnOption = None,
    config: ConfigOption = None,
) -> None:
    """Replay a fleet's recordings in parallel, and merge them into a map of low adhesion."""
    if not find_spec("distributed"):
        raise InputError("fleet needs Dask; run, in the clone: pip install '.[fleet]'")
    if scheduler and workers:
        raise InputError("--workers sizes the cluster on loopback, so it cannot go with --scheduler")
    if not scheduler:
        from railsense.fleet.replaying.workers import get_ready

        get_ready()  # on another core, while this one imports the rest
    from railsense.fleet.job import run_fleet

    settings = configure(config, columns=column, topics=topic)
    outcomes, hotspots, report = run_fleet(
        recordings, output, settings, scheduler=scheduler, workers=workers, only_named=only, bar=progress
    )
    failures = [f"{each.source}: {each.cause}" for each in outcomes if each.status == "failed"]
    if all(each.status in ("failed", "earlier") for each in outcomes):
        raise InputError(f"no recording could be used; {output / 'runs.csv'} has each cause. {failures[0]}")
    for source, status, cause, _ in outcomes:
        if status == "failed":
            say(f"failed: {source}: {cause}")
        elif status == "new" and cause:
            say(f"{source}: {cause}")
    counts = ", ".join(
        f"{count} {status}" for status, count in sorted(Counter(each.status for each in outcomes).items())
    )
    say(f"recordings: {counts}; hotspots: {hotspots}")
    print(report.resolve())
