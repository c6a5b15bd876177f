"""The command tree."""

import gc
import signal
import sys

from railsense.cli import adhesion, bench, carriage, dataset, doctor, fleet, grease, harvest, runs, surface, wheelset
from railsense.cli.common import exit_status, new_app

app = new_app("Rail grip, flange grease and passing wagons. Advisory only: not a certified safety function.")
app.command()(runs.demo)
app.command()(runs.sim)
app.command()(runs.replay)
app.command()(runs.report)
app.command()(fleet.fleet)
app.command()(bench.bench)
app.command()(doctor.doctor)
app.add_typer(adhesion.app, name="adhesion")
app.add_typer(surface.app, name="surface")
app.add_typer(wheelset.app, name="wheelset")
app.add_typer(grease.app, name="grease")
app.add_typer(carriage.app, name="carriage")
surface.app.command()(dataset.render)
surface.app.command()(harvest.harvest)


def run(arguments: list[str]) -> int:
    return exit_status(lambda: app(arguments or ["--help"], prog_name="railsense", standalone_mode=False))


def _hang_up(*_: object) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a closing terminal sends a second, which would stop the clean-up
    raise KeyboardInterrupt


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch folders are removed
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _hang_up)
    status = run(sys.argv[1:])
    gc.freeze()  # or Python searches every module for cycles as it exits
    sys.exit(status)
