"""`railsense bench`: each fast path against its baselines, in one run on this computer."""

import json
from typing import Annotated

import typer

from railsense.cli.common import ConfigOption, JsonOption, configure, print_table
from railsense.core.errors import InputError, suggest
from railsense.evaluation.bench.comparisons import COMPARISONS, compare, machine

_COLUMNS = ("name", "mean_ms", "p99_ms", "times_first")


def bench(
    names: Annotated[
        list[str] | None, typer.Argument(help=f"Any of: {', '.join(COMPARISONS)}. Default: all.", metavar="[NAME]...")
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Time railsense against its baselines on this computer."""
    settings, computer = configure(config), machine()
    for name in names or ():
        if name not in COMPARISONS:
            raise InputError(f"{name}: no such comparison; {suggest(name, COMPARISONS)}")
    if not as_json:
        print(computer)
    for name in names or COMPARISONS:
        rows = compare(name, settings)
        if as_json:
            for row in rows:
                print(json.dumps({"comparison": name, **row, "machine": computer}), flush=True)
        elif rows:
            table = [
                [row["name"], *("" if row[key] is None else f"{row[key]:.2f}" for key in _COLUMNS[1:]), _facts(row)]
                for row in rows
            ]
            title = f"{name} (peak memory {rows[0]['peak_mb']} MB, baselines included)"
            print_table([title, "mean, ms", "99 %, ms", "times the first", ""], table)


def _facts(row: dict[str, object]) -> str:
    extra = {key: f"{value:.3g}" if isinstance(value, float) else value for key, value in row.items()}
    return "; ".join(f"{key}: {value}" for key, value in extra.items() if key not in (*_COLUMNS, "peak_mb"))
