"""`railsense surface train` and `ablate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from railsense.cli.common import ConfigOption, JsonOption, configure, print_table, progress, say
from railsense.cli.surface_shared import FolderArgument, PatchesOption, WholeFrameOption, print_scores
from railsense.core.errors import InputError, needs_train_extra
from railsense.recordings.guards import keep_input
from railsense.surface.training.switches import Attention, Augment, Device, Head, Recipe, Study


def _switch(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


FrameSizeOption = Annotated[int | None, _switch("The side of the square that a whole frame is resized to.")]


def train(
    context: typer.Context,
    folder: FolderArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The ONNX file to write.", metavar="MODEL")],
    recipe: Annotated[Recipe, typer.Option(help="Sets the switches below; each can be overridden.")] = "quick",
    whole_frame: WholeFrameOption = False,
    patches: PatchesOption = False,
    frame_size: FrameSizeOption = None,
    simulated: Annotated[bool, _switch("Mark the model as trained in simulation.", "--simulated")] = False,
    backbone: Annotated[str | None, _switch("A timm model, or googlenet.", metavar="NAME")] = None,
    weights: Annotated[Path | None, _switch("The backbone's weights, in place of a download.", metavar="FILE")] = None,
    pretrained: Annotated[bool | None, _switch("Start from ImageNet weights.", "--pretrained/--from-scratch")] = None,
    teacher: Annotated[str | None, _switch("A timm model, googlenet, small-sample or none.", metavar="NAME")] = None,
    teacher_weights: Annotated[Path | None, _switch("As --weights, for the teacher.", metavar="FILE")] = None,
    temperature: Annotated[float | None, _switch("Of distillation. Default: 10.")] = None,
    soft_share: Annotated[float | None, _switch("The teacher's share of the loss. Default: 0.5.")] = None,
    mixed_precision: Annotated[
        bool | None,
        _switch("FP16 on a GPU, bfloat16 on a CPU. Default: on a GPU only.", "--mixed-precision/--full-precision"),
    ] = None,
    augment: Annotated[Augment | None, _switch("Transformations of the training pictures.")] = None,
    generated: Annotated[float | None, _switch("Generated pictures for each real one; 0 for no generator.")] = None,
    generator_steps: Annotated[int | None, _switch("Of the generator's training.")] = None,
    attention: Annotated[Attention | None, _switch("The block after the backbone.")] = None,
    head: Annotated[Head | None, _switch("The layers that decide.")] = None,
    epochs: Annotated[int | None, _switch("Passes over the training split.")] = None,
    epoch_share: Annotated[float | None, _switch("Of the pictures in each epoch; hard ones come more often.")] = None,
    batch_size: Annotated[int | None, _switch("Default: 16 to 256, by the number of pictures.")] = None,
    learning_rate: Annotated[float | None, _switch("AdamW's highest.")] = None,
    min_confidence: Annotated[float | None, _switch("Below it, unknown. Default: from validation.")] = None,
    dry_confidence: Annotated[float | None, _switch("The same for the class of most grip. Default: 0.8.")] = None,
    novelty_margin: Annotated[float | None, _switch("Widens the limit on unfamiliar pictures.")] = None,
    seed: Annotated[int | None, _switch("Of the split and of training.")] = None,
    folds: Annotated[int | None, _switch("One tests and one validates. Default: 5, for 6:2:2.")] = None,
    fold: Annotated[int | None, _switch("The one that tests, from 0.")] = None,
    device: Annotated[Device | None, _switch("Default: a GPU if there is one.")] = None,
    threads: Annotated[int | None, _switch("CPU threads. Default: 1.")] = None,
    report: Annotated[bool, typer.Option(help="Write MODEL's name with .html beside it.")] = True,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Train a model on a folder for each class. Run it again to resume after an interruption."""
    from railsense.surface.training.settings import Settings, make_settings

    settings = make_settings(
        recipe, **{name: context.params.get(name) for name in {*Settings.model_fields} - {"recipe"}}
    )
    with needs_train_extra():
        from railsense.surface.training.run import train as run
    page = output.with_suffix(".html")
    if page == output:
        raise InputError(f"{output}: that is the report's name; end the model's in .onnx")
    keep_input((config, weights, teacher_weights), output, page)
    trained = run(folder, output, settings, configure(config), say, progress)
    if report:
        from railsense.report.training import write_training_report

        write_training_report(page, output.name, trained)
    print_scores({"model": str(output), **trained.scores.summary(), "simulated": trained.card.simulated}, as_json)
    say(f"wrote {output}{f' and {page}' if report else ''}; the scores are from the test split")


def ablate(
    folder: FolderArgument,
    study: Annotated[Study, typer.Option(help="A paper's ablations, or 16 bits against 32.")] = "distil",
    large: Annotated[str | None, _switch("The teacher, or small-sample's backbone.", metavar="NAME")] = None,
    whole_frame: WholeFrameOption = False,
    frame_size: FrameSizeOption = None,
    patches: PatchesOption = False,
    folds: Annotated[int, typer.Option(min=1, max=5, help="With 5, every picture is tested once.")] = 5,
    jobs: Annotated[int, typer.Option(min=1, max=5, help="Folds that run at the same time.")] = 1,
    epochs: Annotated[int | None, _switch("For every variant. Default: the recipe's.")] = None,
    generator_steps: Annotated[int | None, _switch("Of the generator's training.")] = None,
    seed: Annotated[int | None, _switch("Of the split and of training.")] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Measure what each of a paper's ideas gains on these pictures. It trains up to 55 networks: use a GPU."""
    with needs_train_extra():
        from railsense.evaluation.surface import ablations
        from railsense.surface.training.pictures.dataset import load_dataset
        from railsense.surface.training.settings import make_settings
    common = {
        "whole_frame": whole_frame,
        "frame_size": frame_size,
        "patches": patches,
        "epochs": epochs,
        "generator_steps": generator_steps,
        "seed": seed,
    }
    with progress("Reading pictures") as advance:
        dataset = load_dataset(folder, make_settings("distil", **common), configure(config).camera, say, advance)
    with progress("Training") as advance:
        rows = list(ablations.ablate(dataset, ablations.variants(study, large), common, folds, jobs, say, advance))
    if as_json:
        print(*map(json.dumps, rows), sep="\n")
        return
    gains = ["{:+.1%} ({:+.1%} to {:+.1%})".format(r["gain"], *r["gain_95"]) if r["against"] else "" for r in rows]
    table = [
        [r["variant"], f"{r['accuracy']:.1%}", r["against"], gain, f"{r['seconds']:.0f}"]
        for r, gain in zip(rows, gains, strict=True)
    ]
    print_table(["variant", "accuracy", "against", "gain (95 % interval)", "s a fold"], table)
