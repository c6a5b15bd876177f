"""`railsense grease`: where flange grease is missing."""

import json
from pathlib import Path
from typing import Annotated

import typer

from railsense.cli.common import (
    ColumnOption,
    ConfigOption,
    FolderOption,
    JsonOption,
    SeedOption,
    TopicOption,
    configure,
    new_app,
    progress,
    say,
    time_ns,
)
from railsense.core.errors import InputError, suggest
from railsense.recordings.guards import keep_input

app = new_app("Survey flange grease by laser fluorescence.")


@app.command()
def calibrate(
    lab: Annotated[Path, typer.Argument(help="Standoff, intensity and thickness, as CSV.", metavar="LAB.csv")],
    output: Annotated[
        Path, typer.Option("-o", "--output", help="The model; its plot goes beside it.", metavar="MODEL")
    ],
    method: Annotated[str, typer.Option(help="physical, or the paper's svc.", metavar="NAME")] = "physical",
    as_json: JsonOption = False,
    column: ColumnOption = None,
    config: ConfigOption = None,
) -> None:
    """Fit one sensor and one grease from lab measurements; give a plot and the cross-validated accuracy."""
    from railsense.grease.calibration import calibrate as fitting
    from railsense.recordings.grease_tables import read_lab
    from railsense.report.grease_calibration import write_calibration_report

    settings, plot = configure(config, columns=column), output.parent / f"{output.stem}-calibration.html"
    if method not in fitting.METHODS:
        raise InputError(f"--method {method}: {suggest(method, fitting.METHODS)}")
    keep_input((lab, config), output, plot)
    notes: list[str] = []
    table = read_lab(lab, settings.columns, notes)
    try:
        with progress("Calibrating") as advance:
            result = fitting.calibrate(table, method, settings.grease.dry_below_um, advance)
    except InputError as error:
        raise InputError(f"{lab}: {error}") from None
    result = result._replace(
        calibration=result.calibration.model_copy(update={"source": lab.name}), notes=notes + result.notes
    )
    result.calibration.save(output)
    write_calibration_report(result, settings.grease.dry_below_um, plot)
    for note in result.notes:
        say(f"{lab}: {note}")
    summary = result.summary()
    if as_json:
        print(json.dumps(summary | {"model": str(output.resolve()), "plot": str(plot.resolve())}))
        return
    accuracy = "none" if summary["accuracy"] is None else f"{summary['accuracy']:.0%}"
    bounds = f', and {summary["true_lower_bounds"]:.0%} a true "at least"' if summary["true_lower_bounds"] else ""
    say(f"{method}, {summary['rows']} rows: cross-validated accuracy {accuracy}{bounds}; plot: {plot.resolve()}")
    print(output.resolve())


@app.command()
def survey(
    source: Annotated[Path, typer.Argument(help="A grease log as CSV, or a ROS 2 bag.", metavar="LOG_OR_BAG")],
    output: FolderOption,
    model: Annotated[
        Path | None, typer.Option(help="From calibrate. Without it: presence, but no thickness.", metavar="FILE")
    ] = None,
    metres_per_pulse: Annotated[
        float | None, typer.Option(help="Of the tachometer. Default: measured against GNSS.", metavar="X")
    ] = None,
    start_chainage: Annotated[
        str | None, typer.Option(help="12.5km, 12500m, 12+500 or MP7.25. A bare number is in --units.", metavar="X")
    ] = None,
    direction: Annotated[
        str | None,
        typer.Option(help="increasing or decreasing: the chainage that the cart faces at first.", metavar="WAY"),
    ] = None,
    units: Annotated[str | None, typer.Option(help="km (default), or mi for mileposts.", metavar="UNIT")] = None,
    applicators: Annotated[
        Path | None,
        typer.Option(help="A CSV of name, and chainage_m, km, milepost or latitude and longitude.", metavar="FILE"),
    ] = None,
    previous: Annotated[Path | None, typer.Option(help="An earlier survey's folder.", metavar="DIR")] = None,
    turned_at: Annotated[
        list[str] | None, typer.Option(help="When the cart was turned round, if there is no GNSS.", metavar="TIME")
    ] = None,
    column: ColumnOption = None,
    topic: TopicOption = None,
    config: ConfigOption = None,
) -> None:
    """Grade both rails along the track; list dry stretches and broken applicators; write a report."""
    from railsense.grease.folder import FILES, keep_own_tables
    from railsense.pipeline.grease_survey import survey_recording, write_survey
    from railsense.recordings.grease_tables import parse_chainage

    if not units and start_chainage and any(mark in start_chainage.lower() for mark in ("mp", "mi")):
        units = "mi"
    options: dict[str, object] = {"metres_per_pulse": metres_per_pulse, "direction": direction, "units": units}
    options |= {"model": model and str(model), "applicators": applicators and str(applicators)}
    settings = configure(config, columns=column, topics=topic).override({f"grease.{k}": v for k, v in options.items()})
    if start_chainage is not None:
        try:
            settings = settings.override(
                {"grease.start_chainage_m": parse_chainage(start_chainage, settings.grease.units)}
            )
        except InputError as error:
            raise InputError(f"--start-chainage {error}") from None
    inputs = [Path(each) for each in (source, previous, settings.grease.model, settings.grease.applicators) if each]
    keep_input(inputs, *(output / name for name in FILES))
    if output.resolve() in map(Path.resolve, inputs):  # a bag's folder
        raise InputError(f"{output}: writing the results here would overwrite the input")
    keep_own_tables(output)
    with progress("Surveying") as advance:
        turns_s = [time_ns("--turned-at", text) / 1e9 for text in turned_at or ()]
        result = survey_recording(source, settings, previous, turns_s, advance)
        report = write_survey(result, output)
    for note in result.notes:
        say(f"{source}: {note}")
    if broken := [site.name for site in result.applicators if site.state == "broken"]:
        say(f"broken applicators: {', '.join(broken[:20])}{' and more' * (len(broken) > 20)}")
    print(report.resolve())


@app.command()
def example(
    output: FolderOption,
    scenario: Annotated[str, typer.Option(help="A YAML file of kind survey.", metavar="FILE")] = "survey",
    seed: SeedOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a simulated lab.csv, log.csv and applicators.csv, to try the commands on and to copy the formats from."""
    from railsense.sim.grease import SurveySimulation
    from railsense.sim.grease.tables import EXAMPLE_FILES, write_example
    from railsense.sim.kinds import open_scenario

    simulation = open_scenario(scenario, configure(config), seed)
    if not isinstance(simulation, SurveySimulation):
        raise InputError(f"{scenario}: not a scenario of kind survey")
    for path in (output / name for name in EXAMPLE_FILES):
        if path.exists():
            raise InputError(f"{path}: already exists, and may be a measurement; choose another folder")
    with progress("Simulating") as advance:
        write_example(simulation, output, advance)
    print(output.resolve())
