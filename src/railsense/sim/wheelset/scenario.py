"""A wheelset scenario file. The paper gives no parameters, so every default here is assumed."""

from typing import Literal

from pydantic import Field

from railsense.core.config.base import Section
from railsense.sim.locomotive.scenario import MAX_SECONDS
from railsense.wheelset.classes import RADIUS_M, STIFFNESS_NM_RAD, WHEEL_LOAD_N

Law = Literal["paper", "polach"]


class Wheelset(Section):
    radius_m: float = Field(default=RADIUS_M, ge=0.2, le=1.2)
    half_gauge_m: float = Field(default=0.75, ge=0.3, le=1)
    conicity: float = Field(default=0.15, ge=0, le=0.5)
    wheel_load_n: float = Field(default=WHEEL_LOAD_N, ge=1e4, le=2.5e5)
    mass_kg: float = Field(default=1250, ge=300, le=1e4)
    yaw_inertia_kg_m2: float = Field(default=700, ge=100, le=1e4)
    driven_inertia_kg_m2: float = Field(default=133.2, ge=20, le=2000)
    """The right wheel, with the gear."""
    free_inertia_kg_m2: float = Field(default=62.8, ge=20, le=2000)
    axle_stiffness_nm_rad: float = Field(default=STIFFNESS_NM_RAD, ge=5e5, le=5e7)
    axle_damping_nm_s_rad: float = Field(default=160, ge=0, le=1e4)
    lateral_stiffness_n_m: float = Field(default=2e5, ge=0, le=2e7)
    lateral_damping_n_s_m: float = Field(default=2e4, ge=0, le=2e5)
    yaw_stiffness_nm_rad: float = Field(default=5e6, ge=0, le=5e7)
    yaw_damping_nm_s_rad: float = Field(default=2e3, ge=0, le=1e5)
    creep_coefficient_n: float = Field(default=12.46e6, ge=1e6, le=4e7)
    """Kalker's f11."""
    torque_lag_s: float = Field(default=0.02, ge=0.002, le=0.2)
    creep_limit: float = Field(default=0.015, gt=0, le=1)
    """Slip control cuts the torque to hold this creepage."""
    control_rad_s: float = Field(default=22, ge=1, le=60)
    """The bandwidth of slip control."""
    slip_noise_m_s: float = Field(default=0.01, ge=0, le=0.2)
    """Standard deviation of the slip that the controller is given."""


class Encoders(Section):
    bits: int = Field(default=18, ge=4, le=48)
    """Of each encoder, over a turn."""
    noise_rad: float = Field(default=1e-5, ge=0, le=0.01)
    """Standard deviation of each reading."""
    eccentricity_rad: float = Field(default=2e-5, ge=0, le=0.01)
    """Amplitude of each encoder's once-a-turn error, whose phase is drawn for the run."""
    offset_rad: float = Field(default=1e-5, ge=0, le=0.01)
    """Standard deviation of the twist's zero error, which is drawn for the run."""


class Stretch(Section):
    length_m: float = Field(gt=0, le=1e6)
    adhesion: Literal["C1", "C2", "C3", "C4", "C5", "C6", "C7"]
    torque_nm: float = Field(ge=-2e5, le=2e5)
    """What the driver asks for. Negative: the electric brake."""


class WheelsetScenario(Section):
    version: Literal[1] = 1
    """The format of the file."""
    seed: int = Field(default=0, ge=0)
    """Fixes everything that is random."""
    seconds: float = Field(default=60, gt=0, le=MAX_SECONDS)
    speed_m_s: float = Field(default=20, ge=2, le=100)
    """Constant: the train is heavy."""
    law: Law = "paper"
    """`paper` has kA = kS = 1. `polach` has Polach's dry values for C1, and his wet ones for the rest."""
    roughness: float = Field(default=1.0, ge=0, le=5)
    """Amplitude of the track's lateral irregularity, over that of the ERRI low-level spectrum."""
    route: tuple[Stretch, ...] = Field(min_length=1)
    """It repeats until the time is up."""
    wheelset: Wheelset = Wheelset()
    encoders: Encoders = Encoders()
