from typing import Literal

from pydantic import Field

from railsense.core.config.base import Section
from railsense.core.config.vehicle import MAX_AXLES

Method = Literal["bayes", "fuzzy", "fuzzy-vision"]


class ObserverConfig(Section):
    pole_rad_s: float = Field(25.0, ge=5, le=200)
    """The observer's double pole. Higher follows faster and passes more noise."""
    speed_latency_s: float = Field(0.0, ge=0, le=2)
    """How much older than its stamp the ground speed is."""
    joints: tuple[str, ...] = Field((), max_length=MAX_AXLES)
    """The names of the axles' joints, front to back. Empty: as the first message gives them."""
    keep_radii: bool = True
    """Live only: keep the learnt wheel radii between runs, in $ROS_HOME/railsense."""


class AdhesionConfig(Section):
    method: Method = "bayes"
    """How the maximum adhesion is estimated."""
    camera_latency_s: float = Field(0.0, ge=0, le=1)
    """How much older than its stamp a camera frame is."""
    max_delay_s: float = Field(0.5, ge=0, le=10)
    """Live only: an estimate that takes this much longer than usual is not valid. 0: no limit."""
