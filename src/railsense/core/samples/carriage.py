"""The samples of carriage recognition."""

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
