"""The programs: one node, as a launch file starts it, and `railsense-live`, a launch file's nodes in one process."""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from railsense.cli.common import ConfigOption, exit_status, new_app
from railsense.core.errors import InputError, suggest
from railsense_ros.dds import confine, free_orphaned_memory

ONBOARD = ("camera_ingest", "surface_classifier", "wheelset_observer", "adhesion_fusion")
# A launch argument, and the node that it starts.
SWITCHES = {
    "wheelset": "wheelset_classifier",
    "grease": "grease_sensor",
    "carriage": "carriage_recognizer",
    "record_events": "event_recorder",
    "markers": "marker_publisher",
}


class Launch(NamedTuple):
    nodes: tuple[str, ...]
    switches: dict[str, bool]
    parameters: tuple[str, ...] = ()


_ON_VEHICLE = dict.fromkeys(SWITCHES, False) | {"record_events": True, "markers": True}
_AT_DESK = dict.fromkeys(SWITCHES, True) | {"record_events": False}
# Only a real vehicle's wheel radii are worth keeping, and only there does anyone act on an estimate.
_NO_VEHICLE = ("observer.keep_radii:=false", "adhesion.max_delay_s:=0.0")
LAUNCHES = {
    "onboard": Launch(ONBOARD, _ON_VEHICLE, ("config:=hxd1",)),
    "sim": Launch((*ONBOARD, "simulator"), _AT_DESK, _NO_VEHICLE),
    "replay": Launch((*ONBOARD, "bag_player"), _AT_DESK, (*_NO_VEHICLE, "use_sim_time:=true")),
    "survey": Launch(("grease_sensor",), {"markers": True}),
    "wayside": Launch(("carriage_recognizer",), {"markers": True}),
}


def node_names(launch: str, arguments: Sequence[str] = ()) -> list[str]:
    """`arguments` are the launch file's switches, such as grease:=true."""
    if launch not in LAUNCHES:
        raise InputError(f"{launch}: no such set of nodes; {suggest(launch, LAUNCHES)}")
    switches = dict(LAUNCHES[launch].switches)
    for argument in arguments:
        name, _, value = argument.partition(":=")
        if name not in switches:
            raise InputError(f"{argument}: no such switch of {launch}; {suggest(name, switches)}")
        if value.lower() not in ("true", "false"):
            raise InputError(f"{argument}: expected {name}:=true or {name}:=false")
        switches[name] = value.lower() == "true"
    return [*LAUNCHES[launch].nodes, *(SWITCHES[name] for name, on in switches.items() if on)]


def _spin(names: Sequence[str], ros_arguments: Sequence[str], record: Path | None = None) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # while the imports run there is nothing to close
        signal.signal(number, lambda *_: os._exit(0))
    confine()
    free_orphaned_memory()
    from railsense_ros.process import spin

    spin(names, ros_arguments, record)


def one_node() -> None:
    sys.exit(exit_status(lambda: _spin([Path(sys.argv[0]).name], sys.argv[1:])))


def guard() -> None:
    """Ends at once if a launch file's config is bad, which ends the launch. Else it waits to be stopped."""
    stops = {signal.SIGINT, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)

    def check() -> None:
        from railsense.core.config import load_config

        load_config(os.environ.get("RAILSENSE_CONFIG"))
        signal.sigwait(stops)

    sys.exit(exit_status(check))


def live() -> None:
    split = sys.argv.index("--ros-args") if "--ros-args" in sys.argv else len(sys.argv)
    app = new_app()

    @app.command()
    def command(
        launch: Annotated[str, typer.Argument(help=", ".join(LAUNCHES))],
        switches: Annotated[
            list[str] | None, typer.Argument(help=f"Of {', '.join(SWITCHES)}.", metavar="[SWITCH:=true|false]...")
        ] = None,
        record: Annotated[Path | None, typer.Option(help="Record every topic into a new bag.", metavar="BAG")] = None,
        config: ConfigOption = None,
    ) -> None:
        """Run a launch file's nodes in one process. Parameters and remappings follow --ros-args."""
        names = node_names(launch, switches or ())
        given = ["config:='" + str(config).replace("'", "''") + "'"] if config else []
        ours = [word for parameter in (*LAUNCHES[launch].parameters, *given) for word in ("-p", parameter)]
        _spin(names, ["--ros-args", *ours, *sys.argv[split + 1 :]], record)

    sys.exit(exit_status(lambda: app(sys.argv[1:split], prog_name="railsense-live", standalone_mode=False)))
