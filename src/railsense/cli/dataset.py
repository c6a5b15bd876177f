"""`railsense surface render`: a training set from the simulated camera."""

from pathlib import Path
from typing import Annotated

import typer

from railsense.cli.common import ConfigOption, configure, progress, say


def render(
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder.", metavar="DIR")],
    runs: Annotated[int, typer.Option(min=1, help="Each has its own camera, light and rail.")] = 100,
    pictures: Annotated[int, typer.Option(min=1, help="Of each class in each run.")] = 2,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The first run's; the others count up from it.")] = 0,
    frames: Annotated[bool, typer.Option("--frames", help="Write whole frames, not patches of rail head.")] = False,
    jobs: Annotated[int, typer.Option(min=1, max=256, help="Processes.")] = 1,
    config: ConfigOption = None,
) -> None:
    """Render simulated rail as DIR/<class>/<run>/<picture>, ready for `surface train` and `surface eval`."""
    from railsense.sim.camera.dataset import render_dataset

    configure(config)  # no setting changes the pictures, but a faulty file is refused here as everywhere
    with progress("Rendering") as advance:
        seeds = range(seed, seed + runs)
        written = render_dataset(output, seeds, pictures, whole_frames=frames, jobs=jobs, progress=advance)
    say(f"wrote {written} simulated pictures")
    print(output.resolve())
