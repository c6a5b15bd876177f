from typing import Literal

from pydantic import Field

from railsense.core.config.base import Section


class GreaseConfig(Section):
    model: str = ""
    """A file from `grease calibrate`. Empty: presence and relative intensity only, except for the simulated sensor."""
    applicators: str = ""
    """A table of the line's applicators."""
    metres_per_pulse: float = Field(default=0.0, ge=0, le=10)
    """Of the tachometer. 0: measured against GNSS, and without GNSS the paper's 1.868 in."""
    start_chainage_m: float | None = Field(default=None, ge=-1e7, le=1e7)
    """Where the survey starts. Unset: at 0, or where the earlier survey puts it."""
    direction: Literal["auto", "increasing", "decreasing"] = "auto"
    """The chainage that the cart faces at the start. `auto`: increasing, or as the earlier survey has it."""
    units: Literal["km", "mi"] = "km"
    """Of chainage: kilometres or mileposts."""
    window_m: int = Field(default=5, ge=1, le=200)
    """Length of the moving average, and of a live segment."""
    dry_below_um: float = Field(default=5.0, gt=0, lt=85)
    """A thinner film has index 0."""
    enough_index: int = Field(default=2, ge=1, le=3)
    """Rail with a lower index is under-greased."""
    shortest_stretch_m: int = Field(default=20, ge=1, le=1000)
    """Shorter stretches are not listed as work or as change."""
    widest_curve_m: float = Field(default=1500.0, ge=200, le=5000)
    """Track of a larger radius counts as straight."""
    applicator_reach_m: float = Field(default=50.0, ge=10, le=500)
    """How far an applicator may be from its listed place."""
