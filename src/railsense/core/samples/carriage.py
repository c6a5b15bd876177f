"""The samples of carriage recognition."""

from collections.abc import Sequence
from typing import NamedTuple

from railsense.core.samples import Frame


class ScanStrip(Frame):
    """Some consecutive lines of a line-scan camera, as a sensor_msgs/Image."""

    __slots__ = ()


class CarriageRecognition(NamedTuple):
    stamp_ns: int
    position: int
    type: str
    view: str
    score: float
    train: int = 1
    length_px: int = 0
    ties: Sequence[str] = ()
    reason: str = ""
