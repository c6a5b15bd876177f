"""What the simulators have in common."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from railsense.core.config.loading import locate, read_yaml
from railsense.messages.topics import Topic


class Source(Protocol):
    """A scenario as the samples that its sensors would publish, in stamp order. Built from (scenario, config)."""

    start_ns: int  # may be set until the first sample is taken
    topics: Sequence[Topic]

    @property
    def progress(self) -> float: ...

    def __iter__(self) -> Iterator[Any]: ...


class Motion(NamedTuple):
    """The simulated locomotive at one moment, at its first axle."""

    stamp_ns: int
    distance_m: float
    speed_m_s: float
    mu: float
    mu_max: float


class Rider(Protocol):
    """A further sensor that goes along with a locomotive's scenario. Built from (seed, config)."""

    topics: Sequence[Topic]

    def step(self, motion: Motion) -> Sequence[Any]:
        """Called at least 100 times a simulated second. The samples that are due, stamped as `motion` is."""
        ...


def read_scenario(name: str | Path, seed: int | None, seconds: float | None) -> tuple[dict[str, Any], Path]:
    """The values of a scenario file of any kind, or of a shipped one by name, and where they are from."""
    path = locate(name, "scenarios")
    changes = {key: value for key, value in {"seed": seed, "seconds": seconds}.items() if value is not None}
    return read_yaml(path) | changes, path
