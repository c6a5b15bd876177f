from pydantic import Field

from railsense.core.config.base import Section


class WheelsetConfig(Section):
    model: str = ""
    """The twist classifier's file. Empty: the shipped model, which was trained in simulation."""
    axle_stiffness_nm_rad: float = Field(default=0.0, ge=0, le=1e9)
    """Torsional stiffness between the encoders. The shipped model is scaled to it, and to the vehicle's load and
    radius. 0: the model's own axle, under the vehicle's load if that is given and is greater."""
    twist_zero_rad: float = Field(default=0.0, ge=-7, le=7)
    """What the twist reads with no torque on the axle. It is subtracted from every reading."""
    encoder_counts: int = Field(default=2**18, ge=1, le=2**40)
    """Counts a turn, for a log whose angles are in `counts`."""
