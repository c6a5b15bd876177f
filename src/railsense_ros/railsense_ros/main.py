"""The programs: one node, as a launch file starts it, and `railsense-live`, a launch file's nodes in one process."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from railsense.cli.common import ConfigOption, exit_status, new_app
from railsense.core.errors import InputError, suggest
from railsense.core.files import package_path

ONBOARD = ("camera_ingest", "surface_classifier", "wheelset_observer", "adhesion_fusion")
# Each launch file's nodes and fixed parameters. Only a real vehicle's wheel radii are worth keeping.
LAUNCHES: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "onboard": (ONBOARD, ()),
    "sim": ((*ONBOARD, "simulator"), ("observer.keep_radii:=false",)),
    "survey": (("grease_sensor",), ()),
    "wayside": (("carriage_recognizer",), ()),
    "replay": ((*ONBOARD, "bag_player"), ("observer.keep_radii:=false", "use_sim_time:=true")),
}


def _spin(names: Sequence[str], ros_arguments: Sequence[str], record: Path | None = None) -> None:
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(package_path("config", "fastdds.xml")))
    from railsense_ros.process import spin

    spin(names, ros_arguments, record)


def one_node() -> None:
    sys.exit(exit_status(lambda: _spin([Path(sys.argv[0]).name], sys.argv[1:])))


def live() -> None:
    split = sys.argv.index("--ros-args") if "--ros-args" in sys.argv else len(sys.argv)
    app = new_app()

    @app.command()
    def command(
        launch: Annotated[str, typer.Argument(help=" or ".join(LAUNCHES))],
        record: Annotated[Path | None, typer.Option(help="Record every topic into a new bag.", metavar="BAG")] = None,
        config: ConfigOption = None,
    ) -> None:
        """Run a launch file's nodes in one process. Parameters and remappings follow --ros-args."""
        if launch not in LAUNCHES:
            raise InputError(f"{launch}: no such set of nodes; {suggest(launch, LAUNCHES)}")
        names, fixed = LAUNCHES[launch]
        parameters = [*fixed, *(["config:='" + str(config).replace("'", "''") + "'"] if config else [])]
        ours = [word for parameter in parameters for word in ("-p", parameter)]
        _spin(names, ["--ros-args", *ours, *sys.argv[split + 1 :]], record)

    sys.exit(exit_status(lambda: app(sys.argv[1:split], prog_name="railsense-live", standalone_mode=False)))
