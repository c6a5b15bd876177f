from typing import Annotated

from pydantic import Field

from railsense.core.config.base import Section

GRAVITY_M_S2 = 9.81
MAX_AXLES = 64


class VehicleConfig(Section):
    """The defaults are one section of an HXD1."""

    name: str = "HXD1"
    """Shown in reports."""
    axle_load_kg: float = Field(23_000, ge=1_000, le=50_000)
    """Static mass on one driven axle."""
    wheel_radius_m: float = Field(0.625, ge=0.1, le=1.5)
    """Nominal radius. Each wheel's own is learnt while coasting."""
    axle_inertia_kg_m2: float = Field(872, gt=0, le=20_000)
    """Wheelset, gears and rotor, referred to the axle."""
    gear_ratio: float = Field(106 / 17, gt=0, le=50)
    """Motor turns to one turn of the axle. Used for logs that give motor speed or torque."""
    axle_positions_m: tuple[Annotated[float, Field(ge=0, le=1000)], ...] = Field(
        (0.0, 2.8, 8.9, 11.7), min_length=1, max_length=MAX_AXLES
    )
    """Each driven axle's distance behind the first, in the order of the input. Further axles count as at the last."""
    max_effort_n: float = Field(95_000, gt=0, le=500_000)
    """One axle's greatest tractive effort."""
    max_brake_effort_n: float = Field(57_600, gt=0, le=500_000)
    """One axle's greatest electric braking effort."""
    max_power_w: float = Field(1_200_000, gt=0, le=5_000_000)
    """One axle's power at the rail."""
    train_mass_per_axle_kg: float = Field(625_000, ge=1_000, le=5_000_000)
    """The whole train's mass, over the number of driven axles. The observer takes it as a first guess."""

    @property
    def axle_load_n(self) -> float:
        return self.axle_load_kg * GRAVITY_M_S2

    def position_m(self, axle: int) -> float:
        return self.axle_positions_m[min(axle, len(self.axle_positions_m) - 1)]

    def effort_limits_n(self, speed_m_s: float) -> tuple[float, float]:
        """One axle's traction and electric brake characteristics: constant force, then constant power."""
        by_power = self.max_power_w / (abs(speed_m_s) + 1e-9)
        return min(self.max_effort_n, by_power), min(self.max_brake_effort_n, by_power)
