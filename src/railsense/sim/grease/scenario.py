"""A survey's scenario file: the track, its applicators, the grease, the sensors and the drive."""

from typing import Literal

from pydantic import Field

from railsense.core.config.base import Section
from railsense.core.samples.grease import PAPER_PULSE_M
from railsense.sim.locomotive.scenario import MAX_SECONDS

Law = Literal["beer", "tanh", "two-layer", "knee", "log"]


class Piece(Section):
    length_m: float = Field(gt=0, le=1e6)
    radius_m: float = Field(0.0, ge=-1e5, le=1e5)
    """Positive bends left. 0: straight."""


class Site(Section):
    at_m: float = Field(ge=-1e6, le=1e7)
    working: bool = True
    rail: Literal["left", "right", "both"] = "both"
    thickness_um: float = Field(900, gt=0, le=5000)
    """At the applicator."""
    decay_m: float = Field(150, gt=0, le=5000)
    """Over which the film thins by a factor e, towards increasing chainage."""
    back_share: float = Field(0.8, gt=0, le=5)
    """The same towards decreasing chainage, as a share of it: traffic is seldom even."""


class Move(Section):
    to_m: float = Field(ge=-1e6, le=1e7)
    """The cart stops here."""
    speed_m_s: float = Field(4.0, gt=0.01, le=90)
    wait_s: float = Field(0.0, ge=0, le=1e5)
    turn: bool = False
    """It is lifted and turned round while it waits."""


class Grease(Section):
    law: Law = "beer"
    """How the signal saturates with thickness."""
    extinction_um: float = Field(900, ge=10, le=1e4)
    """Where it reaches 90 % of its plateau."""
    plateau_v: float = Field(8.0, gt=0, le=40)
    """At the nominal standoff of 5 in."""
    offset_v: float = Field(0.06, ge=0, le=2)
    """The electronics' reading of bare rail."""


class Sensors(Section):
    rate_hz: float = Field(125, ge=10, le=5000)
    noise: float = Field(0.08, ge=0, le=0.5)
    """Of one reading, as a share of it."""
    noise_v: float = Field(0.004, ge=0, le=1)
    dropouts: float = Field(0.01, ge=0, le=0.5)
    """The share of readings that each channel loses."""
    metres_per_pulse: float = Field(PAPER_PULSE_M, gt=1e-4, le=10)
    counter_bits: int = Field(0, ge=0, le=32)
    """The count wraps at 2 to this power. 0: never."""
    gnss_rate_hz: float = Field(1, ge=0, le=10)
    gnss_noise_m: float = Field(1.0, ge=0, le=20)
    """From fix to fix, and as much again in slow drift."""


class SurveyScenario(Section):
    version: Literal[1] = 1
    """The format of the file."""
    seed: int = Field(0, ge=0)
    seconds: float | None = Field(None, gt=0, le=MAX_SECONDS)
    """Unset: until the drive ends."""
    start_m: float = Field(0.0, ge=-1e6, le=1e7)
    facing: Literal["increasing", "decreasing"] = "increasing"
    patchiness: float = Field(0.15, ge=0, le=1)
    """Relative standard deviation of thickness along the rail."""
    track: tuple[Piece, ...] = Field(min_length=1)
    applicators: tuple[Site, ...] = ()
    drive: tuple[Move, ...] = Field(min_length=1)
    grease: Grease = Grease()
    sensors: Sensors = Sensors()
