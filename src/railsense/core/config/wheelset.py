from pydantic import Field

from railsense.core.config.base import Section


class WheelsetConfig(Section):
    model: str = ""
    """The twist classifier's file. Empty: the shipped model, which was trained in simulation."""
    axle_stiffness_nm_rad: float = Field(default=0.0, ge=0, le=1e9)
    """Torsional stiffness between the encoders. With it, the shipped model is scaled to the vehicle's axle load and
    wheel radius. 0: the axle is the one that the model was trained on."""
    twist_zero_rad: float = Field(default=0.0, ge=-7, le=7)
    """What the twist reads with no torque on the axle. It is subtracted from every reading."""
    encoder_counts: int = Field(default=2**18, ge=1, le=2**40)
    """Counts a turn, for a log whose angles are in `counts`."""
