"""How the user is told of progress, and of something that does not stop the work."""

import sys
from collections.abc import Callable

Warn = Callable[[str], None]
Progress = Callable[[float], None]  # is given the share that is done, from 0 to 1


def say(message: object) -> None:
    """One line for the user, on standard error."""
    print("railsense:", " ".join(str(message).split()), file=sys.stderr)
