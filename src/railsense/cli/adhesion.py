"""`railsense adhesion`: grip from axle signals alone."""

from pathlib import Path
from typing import Annotated

import typer

from railsense.cli.common import ColumnOption, ConfigOption, MethodOption, configure, progress

app = typer.Typer(help="Estimate adhesion from an axle log.")


@app.command()
def estimate(
    log: Annotated[Path, typer.Argument(help="An axle log as CSV.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The table to write.", metavar="OUT.csv")],
    method: MethodOption = None,
    column: ColumnOption = None,
    config: ConfigOption = None,
) -> None:
    """Write the adhesion in use and the adhesion available, a row an axle sample."""
    from railsense.pipeline.outputs import keep_input, write_tables
    from railsense.pipeline.replay import replay
    from railsense.recordings.results import ADHESION

    settings = configure(config, method, column)
    keep_input(log, output)
    with progress("Estimating") as advance, replay(log, settings, with_truth=False) as run:
        write_tables(run, {ADHESION: output}, advance)
    print(output.resolve())
