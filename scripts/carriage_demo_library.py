"""Make the library of the demo's wagons again, as is needed after the shipped detector has changed."""

import shutil

import typer

from railsense.carriage.library import DEMO_LIBRARY
from railsense.sim.carriage.dataset import write_demo_library


def main() -> None:
    shutil.rmtree(DEMO_LIBRARY, ignore_errors=True)
    write_demo_library(DEMO_LIBRARY)


if __name__ == "__main__":
    typer.run(main)
