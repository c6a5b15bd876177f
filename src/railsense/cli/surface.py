"""`railsense surface`: the state of the rail head, from pictures."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from railsense.cli.common import ConfigOption, JsonOption, configure, new_app, progress, say
from railsense.cli.surface_shared import FolderArgument, PatchesOption, print_scores
from railsense.cli.surface_training import ablate, train
from railsense.core.errors import InputError

if TYPE_CHECKING:
    from railsense.core.config import Config
    from railsense.surface.files import Classified
    from railsense.surface.model import SurfaceModel

app = new_app("Tell the state of the rail head from pictures and video.")

ModelOption = Annotated[Path | None, typer.Option(help="A trained model. Default: the shipped one.", metavar="FILE")]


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
    saved = PatchFolder(save_patches, judge.card, sources) if save_patches else None
    failures = 0
    with progress("Classifying") as advance:
        for done, source in enumerate(sources):
            try:
                for result in classify_file(source, judge, settings):
                    _print_result(source.path, result, judge, as_json)
                    if saved:
                        saved.add(source, result)
                    advance((done + result.share_done) / len(sources))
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
    print_scores({**summary, "simulated": judge.card.simulated}, as_json)
    _note_simulation(judge)


app.command()(train)
app.command()(ablate)


def _open(config: Path | None, model: Path | None) -> tuple["Config", "SurfaceModel"]:
    import cv2

    from railsense.surface.model import SurfaceModel

    settings = configure(config).override({"surface.model": model and str(model)})
    cv2.setNumThreads(settings.surface.threads)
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
