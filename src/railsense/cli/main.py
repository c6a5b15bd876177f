"""The command tree, and the one place where errors become exit statuses."""

import sys

import typer

from railsense.cli import surface
from railsense.cli.common import say
from railsense.core.errors import InputError

app = typer.Typer(
    help="Rail grip from a locomotive's camera and axle signals. Advisory only: not a certified safety function.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(surface.app, name="surface")


def run(arguments: list[str]) -> int:
    try:
        return app(arguments or ["--help"], prog_name="railsense", standalone_mode=False) or 0
    except typer.TyperException as error:
        say(error.format_message())
    except InputError as error:
        say(error)
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else error)
    return 2


def main() -> None:
    sys.exit(run(sys.argv[1:]))
