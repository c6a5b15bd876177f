"""`railsense surface`: the state of the rail head, from pictures."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from railsense.cli.common import ConfigOption, JsonOption, progress, say
from railsense.core.errors import InputError
from railsense.surface.training.switches import Attention, Augment, Device, Head, Recipe

if TYPE_CHECKING:
    from railsense.core.config import Config
    from railsense.surface.files import Classified
    from railsense.surface.model import SurfaceModel

app = typer.Typer(help="Tell the state of the rail head from pictures and video.")

ModelOption = Annotated[Path | None, typer.Option(help="A trained model. Default: the shipped one.", metavar="FILE")]
PatchesOption = Annotated[bool, typer.Option("--patches", help="The pictures are already patches of rail head.")]
FolderArgument = Annotated[Path, typer.Argument(help="DIR/<class>/<picture> or DIR/<class>/<run>/<picture>.")]


@app.command()
def classify(
    paths: Annotated[list[Path], typer.Argument(help="Pictures, videos, or folders of them.", metavar="PATH...")],
    model: ModelOption = None,
    patches: PatchesOption = False,
    save_patches: Annotated[
        Path | None, typer.Option(help="Write what the model saw to a new DIR/<label>/.", metavar="DIR")
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Name the surface in each picture, and in each frame of a video."""
    from railsense.surface.files import PatchFolder, classify_file, find_sources

    sources = find_sources(paths, patches=patches)
    settings, judge = _open(config, model)
    saved = PatchFolder(save_patches, judge.card) if save_patches else None
    failures = 0
    for source in sources:
        try:
            for result in classify_file(source, judge, settings):
                _print_result(source.path, result, judge, as_json)
                if saved:
                    saved.add(source.path, result)
        except InputError as error:
            failures += 1
            say(f"skipped {error}" if len(sources) > 1 else error)
    if failures == len(sources):
        raise typer.Exit(2)
    _note_simulation(judge)


@app.command("eval")
def evaluate(
    folder: FolderArgument,
    model: ModelOption = None,
    patches: PatchesOption = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Score a model on labelled pictures."""
    from railsense.surface.files import score_folder

    settings, judge = _open(config, model)
    with progress("Scoring") as advance:
        summary = score_folder(folder, judge, settings, patches=patches, warn=say, progress=advance).summary()
    _print_scores({**summary, "simulated": judge.card.simulated}, as_json)
    _note_simulation(judge)


def _switch(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


@app.command()
def train(
    context: typer.Context,
    folder: FolderArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The ONNX file to write.", metavar="MODEL")],
    recipe: Annotated[Recipe, typer.Option(help="Sets the switches below; each can be overridden.")] = "quick",
    whole_frame: Annotated[bool, _switch("Learn from whole pictures; look for no rail.", "--whole-frame")] = False,
    patches: PatchesOption = False,
    simulated: Annotated[bool, _switch("Mark the model as trained in simulation.", "--simulated")] = False,
    backbone: Annotated[str | None, _switch("A timm model, or googlenet.", metavar="NAME")] = None,
    weights: Annotated[Path | None, _switch("The backbone's weights, in place of a download.", metavar="FILE")] = None,
    pretrained: Annotated[bool | None, _switch("Start from ImageNet weights.", "--pretrained/--from-scratch")] = None,
    teacher: Annotated[str | None, _switch("A timm model, googlenet, small-sample or none.", metavar="NAME")] = None,
    teacher_weights: Annotated[Path | None, _switch("As --weights, for the teacher.", metavar="FILE")] = None,
    temperature: Annotated[float | None, _switch("Of distillation. Default: 10.")] = None,
    soft_share: Annotated[float | None, _switch("The teacher's share of the loss. Default: 0.5.")] = None,
    mixed_precision: Annotated[
        bool | None, _switch("FP16 with loss scaling, on a GPU.", "--mixed-precision/--full-precision")
    ] = None,
    augment: Annotated[Augment | None, _switch("Transformations of the training pictures.")] = None,
    generated: Annotated[float | None, _switch("Generated pictures for each real one; 0 for no generator.")] = None,
    generator_steps: Annotated[int | None, _switch("Of the generator's training.")] = None,
    attention: Annotated[Attention | None, _switch("The block after the backbone.")] = None,
    head: Annotated[Head | None, _switch("The layers that decide.")] = None,
    epochs: Annotated[int | None, _switch("Passes over the training split.")] = None,
    batch_size: Annotated[int | None, _switch("Default: 16 to 256, by the number of pictures.")] = None,
    learning_rate: Annotated[float | None, _switch("AdamW's highest.")] = None,
    min_confidence: Annotated[float | None, _switch("Below it, unknown. Default: from validation.")] = None,
    dry_confidence: Annotated[float | None, _switch("The same for the class of most grip. Default: 0.8.")] = None,
    novelty_margin: Annotated[float | None, _switch("Widens the limit on unfamiliar pictures.")] = None,
    seed: Annotated[int | None, _switch("Of the split and of training.")] = None,
    fold: Annotated[int | None, _switch("Which fifth is the test split, 0 to 4.")] = None,
    device: Annotated[Device | None, _switch("Default: a GPU if there is one.")] = None,
    threads: Annotated[int | None, _switch("CPU threads. Default: 1.")] = None,
    report: Annotated[bool, typer.Option(help="Write MODEL's name with .html beside it.")] = True,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Train a model on a folder for each class. Run it again to resume after an interruption."""
    from railsense.core.config import load_config
    from railsense.surface.training.settings import Settings, make_settings

    settings = make_settings(
        recipe, **{name: context.params.get(name) for name in {*Settings.model_fields} - {"recipe"}}
    )
    with needs_train_extra():
        from railsense.surface.training.run import train as run
    trained = run(folder, output, settings, load_config(config), say, progress)
    _print_scores({"model": str(output), **trained.scores.summary(), "simulated": trained.card.simulated}, as_json)
    say(f"wrote {output}; the scores are from the fifth of the pictures that was held back")


@contextmanager
def needs_train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is not installed; run: pip install 'railsense[train]'") from None


def _open(config: Path | None, model: Path | None) -> tuple["Config", "SurfaceModel"]:
    from railsense.core.config import load_config
    from railsense.surface.model import SurfaceModel

    settings = load_config(config).override({"surface.model": model and str(model)})
    return settings, SurfaceModel(settings.surface)


def _note_simulation(model: "SurfaceModel") -> None:
    if model.card.simulated:
        say(f"{model.file.path.name} was trained in simulation; `railsense surface train` makes one for your camera")


def _print_result(path: Path, result: "Classified", model: "SurfaceModel", as_json: bool) -> None:
    verdict = result.verdict
    if as_json:
        row = {
            "file": str(path),
            **({} if result.frame is None else {"frame": result.frame, "time_s": result.time_s}),
            **verdict._asdict(),
            "probabilities": dict(zip(model.card.classes, verdict.probabilities, strict=True)),
            "simulated": model.card.simulated,
        }
        print(json.dumps(row))
    else:
        moment = "" if result.time_s is None else f" at {result.time_s:.3f} s"
        print(f"{path}{moment}: {verdict.label} ({verdict.reason or format(verdict.confidence, '.2f')})")


def _print_scores(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary))
        return
    print("{pictures} pictures: {accuracy:.1%} right, {wrong:.1%} wrong, {unknown:.1%} unknown".format(**summary))
    rows = [
        [name, scores["pictures"], *("-" if v is None else f"{v:.1%}" for k, v in scores.items() if k != "pictures")]
        for name, scores in summary["per_class"].items()
    ]
    print_table(["class", "pictures", "precision", "recall", "F1", "specificity"], rows)
    counts = zip(summary["labels"], summary["confusion"], strict=True)
    print_table(["truth / label", *summary["labels"]], [[name, *row] for name, row in counts if any(row)])


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, emoji=False, highlight=False, width=200).print(table)
