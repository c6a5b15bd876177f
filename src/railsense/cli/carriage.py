"""`railsense carriage`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from railsense.cli.common import (
    ConfigOption,
    FolderOption,
    JsonOption,
    TrainingSeedOption,
    configure,
    new_app,
    progress,
    say,
)
from railsense.core.errors import InputError
from railsense.recordings.guards import keep_apart, keep_input

if TYPE_CHECKING:
    from railsense.carriage.matching.matcher import Verdict
    from railsense.carriage.sources import Wagon
    from railsense.core.config.carriage import CarriageConfig

app = new_app("Which wagon passed a wayside camera.")

SourceArgument = Annotated[
    list[Path], typer.Argument(help="Pictures of one wagon each, folders of them, or COCO files.", metavar="SOURCE...")
]
ModelOption = Annotated[
    str | None, typer.Option("--model", help="A detector from `train`. Default: the library's.", metavar="FILE")
]


def _settings(config: Path | None, **options: object) -> "CarriageConfig":
    return configure(config).override({f"carriage.{name}": value for name, value in options.items()}).carriage


class _Refusals:
    """A file that cannot be used is named, the rest go on, and the exit status tells."""

    status = 0

    def __call__(self, message: object) -> None:
        self.status = 2
        say(message)


@app.command()
def scan(
    source: Annotated[Path, typer.Argument(help="A video, a folder of strips or one long picture.", metavar="PASS")],
    output: FolderOption,
    lines: Annotated[str | None, typer.Option(help="Scan lines are rows or columns. Default: auto.")] = None,
    sky: Annotated[str | None, typer.Option(help="A line's highest pixel is first or last. Default: auto.")] = None,
    config: ConfigOption = None,
) -> int:
    """Split a passing train into a picture of each vehicle."""
    from railsense.carriage.outputs import write_vehicles
    from railsense.carriage.scanning.assembly import scan_pass

    keep_apart([source], output)
    refuse = _Refusals()
    with progress("Scanning") as done:
        count = write_vehicles(scan_pass(source, _settings(config, lines=lines, sky=sky), refuse, done), output)
    say(f"wrote {count} vehicle{'s' * (count != 1)}")
    print(output.resolve())
    return refuse.status


@app.command()
def train(
    source: Annotated[Path, typer.Argument(help="A COCO file, or a COCO or YOLO folder.", metavar="LABELLED")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The ONNX file to write.", metavar="MODEL")],
    steps: Annotated[int, typer.Option(help="Of eight crops each.", min=1, max=10**6)] = 400,
    seed: TrainingSeedOption = 0,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Train the component detector on your own boxes."""
    from railsense.core.errors import needs_train_extra

    settings = _settings(config)
    keep_input([config], output)
    with needs_train_extra():
        from railsense.carriage.training.run import train as run
    with progress("Training") as done:
        scores = {"model": str(output), **run(source, output, settings, steps, seed, say, done)}
    print(json.dumps(scores) if as_json else "\n".join(f"{name}: {value}" for name, value in scores.items()))


@app.command()
def enrol(
    sources: SourceArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to make or add to.", metavar="LIBRARY")],
    model: ModelOption = None,
    name: Annotated[str, typer.Option(help="For one picture that is not named so.", metavar="TYPE_VIEW")] = "",
    config: ConfigOption = None,
) -> int:
    """Add reference pictures, named TYPE_VIEW, to a library. Each also gives its mirror view."""
    from railsense.carriage.enrol import enrol as run
    from railsense.carriage.sources import wagons_in

    keep_apart(sources, output)
    refuse, settings, wagons = _Refusals(), _settings(config, model=model), list(wagons_in(sources))
    with progress("Enrolling") as done:
        added = run(wagons, output, settings, refuse, say, name, done)
    if added:
        say(f"enrolled {len(added)} view{'s' * (len(added) != 1)}")
        print(output.resolve())
    return refuse.status


@app.command()
def recognise(
    sources: SourceArgument,
    library: Annotated[str | None, typer.Option("--library", help="What `enrol` made.", metavar="LIBRARY")] = None,
    method: Annotated[str | None, typer.Option(help="align (default) or gmm.", metavar="NAME")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="For the consist and the unwarped scans.", metavar="DIR")
    ] = None,
    model: ModelOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> int:
    """Tell each wagon's type and view."""
    from railsense.carriage.recognise import recognise as run
    from railsense.carriage.sources import wagons_in

    refuse, settings = _Refusals(), _settings(config, library=library, method=method, model=model)
    if not settings.library:
        raise InputError("--library is missing; make one with `railsense carriage enrol`")
    if output:
        keep_apart([*sources, Path(settings.library)], output)
    with progress("Recognising") as done:
        run(list(wagons_in(sources)), output, settings, _print_json if as_json else _print_text, refuse, done)
    return refuse.status


def _print_json(wagon: "Wagon", verdict: "Verdict") -> None:
    kind, view, score, ties, reason, _ = verdict
    answer = {"file": wagon.name, "type": kind, "view": view, "score": round(score, 4), "ties": ties, "reason": reason}
    print(json.dumps(answer), flush=True)


def _print_text(wagon: "Wagon", verdict: "Verdict") -> None:
    kind, view, score, ties, reason, _ = verdict
    remark = f"  (ties with {', '.join(ties)})" if ties else f"  ({reason})" if reason else ""
    print(f"{wagon.name}  {f'{kind} {view}'.strip()}  {score:.2f}{remark}", flush=True)


@app.command()
def render(
    output: FolderOption,
    height: Annotated[int, typer.Option(help="Pixels in a scan line.", min=64, max=4096)] = 2048,
    types: Annotated[int, typer.Option(help="How many of the simulator's types.", min=1, max=19)] = 19,
    distortion: Annotated[float, typer.Option(help="The largest local stretch.", min=0, max=0.9)] = 0.0,
    seed: Annotated[int, typer.Option(help="Of loads, dirt, light and speed.", min=0)] = 0,
    config: ConfigOption = None,
) -> None:
    """Draw the simulator's wagons as TYPE_VIEW.png, with their boxes in labels.json."""
    from railsense.sim.carriage.dataset import write_pictures
    from railsense.sim.carriage.designs import catalogue

    configure(config)
    with progress("Drawing") as done:
        write_pictures(output, catalogue()[:types], height, distortion, seed, done=done)
    say(f"wrote {types} simulated wagon type{'s' * (types != 1)}")
    print(output.resolve())
