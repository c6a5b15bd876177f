"""The commands that make or read a whole run: demo, sim, replay and report."""

from pathlib import Path
from typing import Annotated

import typer

from railsense.cli.common import (
    ColumnOption,
    ConfigOption,
    FolderOption,
    MethodOption,
    TopicOption,
    configure,
    progress,
)
from railsense.core.errors import InputError

SeedOption = Annotated[int | None, typer.Option(help="Instead of the scenario's seed.", metavar="N")]


def demo(
    output: FolderOption = Path("railsense-demo"),
    seed: SeedOption = None,
    method: MethodOption = None,
    config: ConfigOption = None,
) -> None:
    """Simulate a run, replay it and write a report. Needs no ROS."""
    from railsense.pipeline.chain import run_in_order
    from railsense.pipeline.outputs import write_folder
    from railsense.pipeline.replay import Run
    from railsense.sim.kinds import open_scenario

    settings = configure(config, method)
    simulation = open_scenario("demo", settings, seed)
    run = Run(run_in_order(simulation, simulation.topics, settings), lambda: simulation.progress)
    with progress("Simulating") as advance:
        report = write_folder(run, output, "Demo run", settings, advance)
    print(report.resolve())


def sim(
    scenario: Annotated[str, typer.Argument(help="A YAML file, or a shipped scenario's name such as demo.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The bag to make.", metavar="BAG")],
    seed: SeedOption = None,
    seconds: Annotated[float | None, typer.Option(help="Instead of the scenario's length.", metavar="S")] = None,
    config: ConfigOption = None,
) -> None:
    """Simulate a locomotive and its sensors into a bag."""
    from railsense.core.files import atomic
    from railsense.messages.codec import encode
    from railsense.messages.topics import BY_SAMPLE
    from railsense.recordings.bags import BagWriter, refuse_existing
    from railsense.sim.kinds import open_scenario

    refuse_existing(output)
    simulation = open_scenario(scenario, configure(config), seed, seconds)
    with progress("Simulating") as advance, atomic(output) as scratch, BagWriter(scratch) as bag:
        for sample in simulation:
            bag.write(BY_SAMPLE[type(sample)], sample.stamp_ns, encode(sample))
            advance(simulation.progress)
    print(output.resolve())


def replay(
    source: Annotated[Path, typer.Argument(help="A ROS 2 bag, or an axle log as CSV.", metavar="BAG_OR_LOG")],
    output: FolderOption,
    method: MethodOption = None,
    topic: TopicOption = None,
    column: ColumnOption = None,
    video: Annotated[list[Path] | None, typer.Option(help="A camera file that goes with it.", metavar="FILE")] = None,
    video_start: Annotated[
        list[str] | None,
        typer.Option(help="When each video begins, on the recording's clock: seconds or ISO time.", metavar="TIME"),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Run the onboard stages on a recording; write tables and a report."""
    from railsense.pipeline import replay as pipeline
    from railsense.pipeline.outputs import keep_input, write_folder
    from railsense.recordings.results import TABLES

    settings = configure(config, method, column, topic)
    if len(video or ()) != len(video_start or ()):
        raise InputError("each --video needs its own --video-start")
    videos = [pipeline.Video(path, _time(text)) for path, text in zip(video or (), video_start or (), strict=True)]
    keep_input(source, *(output / table.file_name for table in TABLES))
    with progress("Replaying") as advance, pipeline.replay(source, settings, videos) as run:
        report = write_folder(run, output, source.resolve().name, settings, advance)
    print(report.resolve())


def report(
    bag: Annotated[Path, typer.Argument(help="A recording made by railsense-live --record.")],
    output: FolderOption,
    topic: TopicOption = None,
    config: ConfigOption = None,
) -> None:
    """Write tables and a report of what the live nodes published."""
    from railsense.pipeline.outputs import write_folder
    from railsense.pipeline.replay import recorded_results

    settings = configure(config, topics=topic)
    with progress("Reading") as advance, recorded_results(bag, settings) as run:
        page = write_folder(run, output, f"Live run: {bag.resolve().name}", settings, advance)
    print(page.resolve())


def _time(text: str) -> int:
    from railsense.recordings.tables import parse_time

    try:
        return parse_time(text)
    except (ValueError, ArithmeticError):
        raise InputError(f"--video-start {text}: neither seconds nor an ISO date and time") from None
