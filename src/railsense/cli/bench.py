"""`railsense bench`: each fast path against its baselines, in one run on this computer."""

import json
from pkgutil import resolve_name
from typing import Annotated

import typer

from railsense.cli.common import ConfigOption, JsonOption, say
from railsense.cli.surface_shared import print_table
from railsense.core.errors import InputError, suggest

# Each is a function of (config, warn) that returns the rows of `evaluation.timing.race`, with any further facts.
COMPARISONS = {
    "surface": "railsense.evaluation.bench_surface:frame_to_class",
    "backends": "railsense.evaluation.bench_surface:back_ends",
    "fuzzy": "railsense.evaluation.bench_adhesion:fuzzy_fusion",
    "log": "railsense.evaluation.bench_adhesion:log_to_table",
}
_COLUMNS = ("name", "mean_ms", "p99_ms", "times_first")


def bench(
    names: Annotated[
        list[str] | None, typer.Argument(help=f"Any of: {', '.join(COMPARISONS)}. Default: all.", metavar="[NAME]...")
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Time railsense against its baselines on this computer."""
    from railsense.core.config import load_config

    settings = load_config(config)
    for name in names or ():
        if name not in COMPARISONS:
            raise InputError(f"{name}: no such comparison; {suggest(name, COMPARISONS)}")
    for name in names or COMPARISONS:
        comparison = resolve_name(COMPARISONS[name])
        say(f"timing {name}: {comparison.__doc__}")
        rows = comparison(settings, say)
        if as_json:
            print(*(json.dumps({"comparison": name, **row}) for row in rows), sep="\n")
            continue
        table = [[row["name"], *(f"{row[key]:.2f}" for key in _COLUMNS[1:]), _facts(row)] for row in rows]
        print_table([name, "mean, ms", "99 %, ms", "times the first", ""], table)


def _facts(row: dict[str, object]) -> str:
    extra = {key: f"{value:.2g}" if isinstance(value, float) else value for key, value in row.items()}
    return "; ".join(f"{key}: {value}" for key, value in extra.items() if key not in _COLUMNS)
