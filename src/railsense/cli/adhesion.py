"""`railsense adhesion`: grip from axle signals alone."""

import json
from pathlib import Path
from typing import Annotated

import typer

from railsense.cli.common import (
    ColumnOption,
    ConfigOption,
    JsonOption,
    MethodOption,
    TopicOption,
    configure,
    new_app,
    progress,
    say,
)
from railsense.core.errors import InputError
from railsense.recordings.guards import keep_input

app = new_app("Estimate adhesion from an axle log.")


@app.command()
def estimate(
    log: Annotated[Path, typer.Argument(help="An axle log as CSV, or a bag.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The table to write.", metavar="OUT.csv")],
    method: MethodOption = None,
    column: ColumnOption = None,
    topic: TopicOption = None,
    config: ConfigOption = None,
) -> None:
    """Write the adhesion in use and the adhesion available, a row an axle sample."""
    from railsense.messages import topics
    from railsense.pipeline.outputs import write_tables
    from railsense.pipeline.replay import CAMERA_AND_AXLES, replay
    from railsense.recordings.results import ADHESION

    settings = configure(config, method, column, topic)
    keep_input((log, config), output)
    with progress("Estimating") as advance, replay(log, settings, with_truth=False, stages=CAMERA_AND_AXLES) as run:
        if topics.ESTIMATE not in run.results:
            raise InputError(f"{log}: has no axle signals; name their topic with --topic axles=THEIRS")
        write_tables(run, {ADHESION: output}, advance)
    print(output.resolve())


@app.command()
def fit(
    source: Annotated[Path, typer.Argument(help="An axle log, a bag, or measured points.", metavar="LOG_OR_POINTS")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="The plot; by default NAME-fit.html here.", metavar="HTML")
    ] = None,
    speed: Annotated[float, typer.Option(min=0.1, max=200, help="In m/s, for points that give none.")] = 10.0,
    as_json: JsonOption = False,
    column: ColumnOption = None,
    topic: TopicOption = None,
    config: ConfigOption = None,
) -> None:
    """Fit Polach's law, a curve for each surface: its parameters, mu_max and a plot."""
    from railsense.adhesion.fit import PARAMETERS, fit_polach
    from railsense.pipeline.creep_points import read_points
    from railsense.report.fit_page import write_fit_report

    settings = configure(config, columns=column, topics=topic)
    output = output or Path(f"{source.stem}-fit.html")
    keep_input((source, config), output)
    with progress("Reading") as advance:
        curves = read_points(source, settings, speed, advance)
    with progress("Fitting") as advance:
        fits = []
        for points in curves:
            fits.append(fit_polach(points, settings.vehicle.axle_load_n / 2))
            advance(len(fits) / len(curves))
    write_fit_report(fits, source.name, output)
    for result in (each.summary() for each in fits):
        if as_json:
            print(json.dumps(result))
        else:
            peak = result["mu_max"] or f"unknown (the points stop at {result['mu_reached']}, before the peak)"
            values = ", ".join(f"{name} {result[name]}" for name in (*PARAMETERS, "speed_m_s", "rms"))
            print(f"{result['surface'] or source.name}: mu_max {peak}; {values}")
    say(f"plot: {output.resolve()}")
