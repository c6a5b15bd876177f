"""Which parts of an evaluation to run."""

from collections.abc import Collection

import typer

from railsense.core.errors import suggest


def chosen(named: Collection[str] | None, known: Collection[str]) -> Collection[str]:
    for name in named or ():
        if name not in known:
            raise typer.BadParameter(f"{name}: {suggest(name, known)}")
    return named or known
