"""`railsense surface harvest`: a training set that the wheels have labelled."""

from pathlib import Path
from typing import Annotated

import typer

from railsense.cli.common import ConfigOption, FolderOption, TopicOption, configure, progress, say


def harvest(
    bags: Annotated[list[Path], typer.Argument(help="Recordings of the camera and the axles.", metavar="BAG...")],
    output: FolderOption,
    topic: TopicOption = None,
    config: ConfigOption = None,
) -> None:
    """Save the patches of rail where the wheel later reached its peak, by adhesion band, for `surface train`."""
    from railsense.pipeline import harvest as pipeline

    with progress("Harvesting") as advance:
        counts = pipeline.harvest(bags, output, configure(config, topics=topic), advance)
    for band, count in counts.items():
        print(f"{output / band}: {count} patches")
    if len(counts) < 2:
        say("training needs at least two bands: add recordings of other rail")
