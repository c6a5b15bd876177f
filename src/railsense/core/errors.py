"""The one exception that means "the user can mend this"."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Bad input. The message is one line that names the file and the cause; commands exit with status 2."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A clause that names the nearest known name, or lists them all when none is near."""
    names = sorted(known)
    near = difflib.get_close_matches(name, names, n=1)
    return f"did you mean {near[0]}?" if near else f"known: {', '.join(names)}"


@contextmanager
def needs_train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is not installed; run, in the clone: pip install '.[train]'") from None
