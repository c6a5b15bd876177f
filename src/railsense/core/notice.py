"""How the user is told of something that does not stop the work."""

import sys


def say(message: object) -> None:
    """One line for the user, on standard error."""
    print("railsense:", " ".join(str(message).split()), file=sys.stderr)
