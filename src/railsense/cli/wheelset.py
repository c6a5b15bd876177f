"""`railsense wheelset`: the adhesion class from the twist of an axle."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from railsense.cli.common import (
    ColumnOption,
    ConfigOption,
    JsonOption,
    TopicOption,
    TrainingSeedOption,
    configure,
    new_app,
    progress,
    say,
)
from railsense.core.errors import InputError, suggest
from railsense.recordings.guards import keep_input

app = new_app("Tell the adhesion class from the twist of an axle.")

_SOURCE = "A table of windows, a log of the two encoders, or a bag."


@app.command()
def train(
    sources: Annotated[list[Path], typer.Argument(help=_SOURCE, metavar="WINDOWS_OR_BAG...")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The model to write.", metavar="MODEL")],
    method: Annotated[
        str, typer.Option(help="spectral, or the paper's sgan, cnn or mlp.", metavar="NAME")
    ] = "spectral",
    labels: Annotated[
        Path | None, typer.Option(help="For a bag or a log: a table of start_s, end_s, label.", metavar="FILE")
    ] = None,
    seed: TrainingSeedOption = 0,
    as_json: JsonOption = False,
    column: ColumnOption = None,
    topic: TopicOption = None,
    config: ConfigOption = None,
) -> None:
    """Train on mostly unlabelled windows, and score on runs that were held out."""
    from railsense.pipeline.twist_windows import training_windows
    from railsense.wheelset.model import METHODS
    from railsense.wheelset.training import job

    if method not in METHODS:
        raise InputError(f"--method {method} is unknown; {suggest(method, METHODS)}")
    settings = configure(config, columns=column, topics=topic)
    keep_input((*sources, labels, config), output)
    if output.is_dir():
        raise InputError(f"{output}: is a folder, and a model is one file")
    with progress("Reading") as advance:
        windows, simulated = training_windows(sources, settings, labels, advance)
    with progress("Training") as advance:
        model = job.train(windows, method, ", ".join(map(str, sources)), seed, advance)
    model.marked(simulated=simulated, own_axle=simulated).save(output)
    scores = model.card.scores
    for warning in _warnings(scores):
        say(warning)
    print(json.dumps({"model": str(output.resolve()), "method": method, **scores}) if as_json else _summary(scores))
    if not as_json:
        print(output.resolve())


@app.command()
def classify(
    source: Annotated[Path, typer.Argument(help=_SOURCE, metavar="WINDOWS_OR_BAG")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The table to write.", metavar="OUT.csv")],
    model: Annotated[Path | None, typer.Option(help="Instead of the shipped model.", metavar="FILE")] = None,
    column: ColumnOption = None,
    topic: TopicOption = None,
    config: ConfigOption = None,
) -> None:
    """Write the class, C1 to C7 or unknown, a row a window."""
    from railsense.pipeline.twist_windows import write_classes
    from railsense.wheelset.judge import assumption
    from railsense.wheelset.model import SHIPPED

    settings = configure(config, columns=column, topics=topic).override({"wheelset.model": model and str(model)})
    keep_input((source, config, Path(settings.wheelset.model or SHIPPED)), output)
    with progress("Classifying") as advance:
        counts = write_classes(source, output, settings, advance)
    total, answered = sum(counts.values()), counts.pop("")
    commonest = max(counts, key=lambda reason: counts[reason])
    why = f"; {counts[commonest]} of the others: {commonest}" if answered < total else ""
    say(f"{answered} of {total} windows have a class{why}")
    say(assumption(settings))
    print(output.resolve())


def _summary(scores: dict[str, Any]) -> str:
    rows = {
        "accuracy": "accuracy",
        "null control": "null_control",
        "torque-only baseline": "torque_only",
        "chance": "chance",
        "confident enough to answer": "answered",
        "  of those, right": "right_when_answered",
        "  of those, grip overstated": "overstated_when_answered",
    }
    held_out = "parts of runs" if scores["single_run"] else "runs"
    title = "{windows} windows, {labels} labelled; runs: {runs}; classifier: {classifier}".format(**scores)
    lines = (f"  {name:28}{'-' if scores[key] is None else f'{scores[key]:.1%}':>7}" for name, key in rows.items())
    return "\n".join([title, f"On held-out {held_out}:", *lines])


def _warnings(scores: dict[str, Any]) -> list[str]:
    checks = {
        f"{scores['left_out']} windows were left out: they have gaps, or are unlike every labelled one": (
            scores["left_out"]
        ),
        f"only one run has labels of {', '.join(scores['single_run'])}, so it was split within itself. An encoder's "
        "error can give the run away, and the score with it: label two runs or more of each class": (
            scores["single_run"]
        ),
        "torque and speed alone score as well as the twist does": (scores["torque_only"] or 0) >= scores["accuracy"],
        "no confidence was right often enough on held-out windows: this model will always answer unknown": (
            not scores["answered"]
        ),
    }
    return [warning for warning, applies in checks.items() if applies]
