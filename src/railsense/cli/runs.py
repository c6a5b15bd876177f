"""The commands that make or read a whole run: demo, sim, replay and report."""

from pathlib import Path
from typing import Annotated

import typer

from railsense.cli.common import (
    ColumnOption,
    ConfigOption,
    FolderOption,
    MethodOption,
    SeedOption,
    TopicOption,
    configure,
    progress,
    say,
    time_ns,
)
from railsense.core.errors import InputError


def demo(
    output: FolderOption = Path("railsense-demo"),
    seed: SeedOption = None,
    method: MethodOption = None,
    config: ConfigOption = None,
) -> None:
    """Simulate a run, replay it and write a report. Needs no ROS."""
    from railsense.pipeline.chain import run_in_order
    from railsense.pipeline.outputs import write_folder
    from railsense.pipeline.replay import Run, results_of
    from railsense.sim.kinds import open_scenario

    settings = configure(config, method)
    simulation = open_scenario("demo", settings, seed)
    samples = run_in_order(simulation, simulation.topics, settings)
    run = Run(samples, lambda: simulation.progress, results=results_of(simulation.topics, settings))
    with progress("Simulating") as advance:
        report = write_folder(run, output, "Demo run", settings, advance, inputs=[config])
    print(report.resolve())


def sim(
    scenario: Annotated[str, typer.Argument(help="A YAML file, or a shipped scenario's name such as demo.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The bag to make.", metavar="BAG")],
    seed: SeedOption = None,
    seconds: Annotated[float | None, typer.Option(help="Instead of the scenario's length.", metavar="S")] = None,
    compress: Annotated[bool, typer.Option("--compress", help="Pack the bag with zstd.")] = False,
    config: ConfigOption = None,
) -> None:
    """Simulate a scenario's sensors into a bag."""
    from railsense.pipeline.replay import Run
    from railsense.recordings.bags import write_samples
    from railsense.sim.kinds import open_scenario

    simulation = open_scenario(scenario, configure(config), seed, seconds)
    with progress("Simulating") as advance:
        write_samples(output, Run(iter(simulation), lambda: simulation.progress).reporting(advance), compress=compress)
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
    hotspots: Annotated[
        Path | None, typer.Option("--map", help="The fleet's map, to be warned of its hotspots.", metavar="FILE")
    ] = None,
    compare: Annotated[
        Path | None, typer.Option(help="Show what differs from the tables there, and then exit 1.", metavar="DIR")
    ] = None,
    tolerance: Annotated[
        list[str] | None, typer.Option(help="How far a field may differ in --compare.", metavar="FIELD=SIZE")
    ] = None,
    with_bag: Annotated[bool, typer.Option("--bag/--no-bag", help="Also write the results as a bag.")] = True,
    config: ConfigOption = None,
) -> None:
    """Run the onboard stages on a recording; write tables, a report and a bag of the results."""
    from railsense.messages import topics
    from railsense.pipeline import replay as pipeline
    from railsense.pipeline.compare import Comparison
    from railsense.pipeline.outputs import tables_of, write_folder
    from railsense.wheelset.judge import assumption

    settings = configure(config, method, column, topic).override({"fleet.map": hotspots and str(hotspots)})
    if len(video or ()) != len(video_start or ()):
        raise InputError("each --video needs its own --video-start")
    videos = [
        pipeline.Video(path, time_ns("--video-start", text))
        for path, text in zip(video or (), video_start or (), strict=True)
    ]
    if tolerance and not compare:
        raise InputError("--tolerance goes with --compare")
    comparison = Comparison(compare, output, tolerance or ()) if compare else None
    with progress("Replaying") as advance, pipeline.replay(source, settings, videos) as run:
        inputs = (source, config, *(video or ()))
        report = write_folder(run, output, source.resolve().name, settings, advance, with_bag=with_bag, inputs=inputs)
    if topics.CONDITION in run.results:
        say(assumption(settings))
    print(report.resolve())
    if comparison:
        if differences := list(comparison.differences([table.file_name for table in tables_of(run)])):
            print(*differences, sep="\n")
            raise typer.Exit(1)
        say(f"no difference from {compare} in {', '.join(comparison.tables)}")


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
        title = f"{'Replayed' if run.replayed else 'Live'} run: {bag.resolve().name}"
        page = write_folder(run, output, title, settings, advance, inputs=(bag, config))
    print(page.resolve())
