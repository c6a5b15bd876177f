"""The one exception that means "the user can mend this"."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(Exception):
    """Bad input. The message is one line that names the file and the cause; commands exit with status 2."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A clause that names the nearest known name, or lists them all when none is near."""
    names = sorted(known)
    near = difflib.get_close_matches(name, names, n=1)
    return f"did you mean {near[0]}?" if near else f"known: {', '.join(names)}"


def first_cause(error: "ValidationError") -> str:
    """A clause that says where a stored file first departs from its format, and how."""
    first = error.errors(include_input=False)[0]
    return ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))


@contextmanager
def needs_train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is not installed; run, in the clone: pip install '.[train]'") from None
