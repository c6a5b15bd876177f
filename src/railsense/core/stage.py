"""What live nodes, replay and the table commands all drive."""

from collections.abc import Sequence
from typing import Any


class Stage:
    """Stamped samples in, stamped results out. A stage has no clock, thread or I/O."""

    def push(self, sample: Any) -> Sequence[Any]:
        """Take one sample of any of the stage's input types, and return the results that it completes."""
        raise NotImplementedError

    def tick(self, now_ns: int) -> Sequence[Any]:
        """Let the stage notice silence. `now_ns` is the driver's clock, which need not be the stamps' clock."""
        return ()

    def finish(self) -> Sequence[Any]:
        """The input has ended: the results that were still being gathered."""
        return ()

    def status(self) -> dict[str, str]:
        """Facts for diagnostics, such as the model in use. One named `warning` raises the level."""
        return {}
