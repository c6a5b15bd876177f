"""Options, messages and progress bars that all commands share."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from railsense.core.errors import InputError
from railsense.core.notice import say

if TYPE_CHECKING:
    from railsense.core.config import Config

ConfigOption = Annotated[
    Path | None, typer.Option("--config", help="A YAML config file, or a shipped vehicle's name.", metavar="FILE")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")]
FolderOption = Annotated[Path, typer.Option("-o", "--output", help="Where the results go.", metavar="DIR")]
SeedOption = Annotated[int | None, typer.Option(help="Instead of the scenario's seed.", metavar="N")]
TrainingSeedOption = Annotated[int, typer.Option(min=0, max=2**31, help="Fixes all that is random.", metavar="N")]
MethodOption = Annotated[
    str | None, typer.Option("--method", help="bayes (default), fuzzy or fuzzy-vision.", metavar="NAME")
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        help="A table's own name, and unit, for one of our columns. Give one name an axle with commas between.",
        metavar="OURS=THEIRS[:UNIT]",
    ),
]
TopicOption = Annotated[
    list[str] | None, typer.Option("--topic", help="A bag's own name for one of our topics.", metavar="OURS=THEIRS")
]


def new_app(description: str | None = None) -> typer.Typer:
    return typer.Typer(help=description, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def exit_status(work: Callable[[], int | None]) -> int:
    """The one place where bad input becomes a line on standard error and status 2."""
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):  # on our small arrays, more threads only spin
        os.environ.setdefault(name, "1")
    gc.set_threshold(50_000)  # samples come in millions and form no cycles
    try:
        return work() or 0
    except typer.TyperException as error:
        say(error.format_message())
    except InputError as error:
        say(error)
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else error)
    return 2


def configure(
    path: Path | None, method: str | None = None, columns: list[str] | None = None, topics: list[str] | None = None
) -> "Config":
    """The config file with the command line's options laid over it."""
    from railsense.core.config import load_config

    config = load_config(path)
    return config.override(
        {
            "adhesion.method": method,
            "columns": config.columns | _pairs("--column", columns),
            "topics": config.topics | _pairs("--topic", topics),
        }
    )


def time_ns(option: str, text: str) -> int:
    from railsense.recordings.tables.reader import parse_time

    try:
        return parse_time(text)
    except (ValueError, ArithmeticError):
        raise InputError(f"{option} {text}: neither seconds nor an ISO date and time") from None


def _pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        ours, _, theirs = text.partition("=")
        if not ours or not theirs:
            raise InputError(f"{option} {text}: expected OURS=THEIRS")
        if ours in pairs:
            raise InputError(f"{option} {ours} is given twice")
        pairs[ours] = theirs
    return pairs


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal's standard error. Call the result with the share done, 0 to 1."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return

    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(title, total=1.0)
        yield lambda share: bar.update(task, completed=share)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, emoji=False, highlight=False, width=200).print(table)
