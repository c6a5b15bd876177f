"""A scenario file: the route, its surfaces, the driver and the sensors."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from railsense.core.config.base import Section
from railsense.core.config.loading import validate
from railsense.sim.source import read_scenario

MAX_SECONDS = 7 * 86_400


class Stretch(Section):
    length_m: float = Field(gt=0, le=1e6)
    """The first and the last stretch also go on for ever."""
    surface: Literal["dry", "wet", "oil", "snow", "leaves"] = "dry"
    """What lies on the rail."""
    gradient: float = Field(0.0, ge=-0.1, le=0.1)
    """Rise over distance."""


class Step(Section):
    seconds: float = Field(gt=0)
    """The last step goes on to the end."""
    action: Literal["coast", "traction", "brake"] = "coast"
    """`brake` is the electric brake."""
    notch: float = Field(1.0, ge=0, le=1)
    """Share of the vehicle's characteristic."""
    share_of_peak: float | None = Field(None, gt=0, le=3)
    """Instead of a notch, this share of the rail's peak at the step's start. Over 1, slip control probes the peak."""
    reverse: bool = False
    """Traction towards the rear."""
    friction_brake: float = Field(0.0, ge=0, le=0.5)
    """Friction brake force at the rim, over axle load."""
    sanding: bool = False
    """Sand raises adhesion by half."""


class Sensors(Section):
    ideal: bool = False
    """No noise, delay, quantisation or gain error."""
    axle_rate_hz: float = Field(100, ge=1, le=1000)
    """Of wheel speed and torque."""
    speed_rate_hz: float = Field(100, ge=0, le=1000)
    """Of ground speed. 0: the vehicle has no such sensor."""
    gnss_rate_hz: float = Field(1, ge=0, le=20)
    """0: no receiver."""
    wheel_noise_rad_s: float = Field(0.02, ge=0, le=10)
    """Standard deviation."""
    torque_noise_nm: float = Field(300, ge=0, le=10_000)
    """Standard deviation."""
    speed_noise_m_s: float = Field(0.03, ge=0, le=10)
    """Standard deviation."""
    speed_latency_s: float = Field(0.05, ge=0, le=2)
    """How much older than its stamp the ground speed is."""
    torque_gain_error: float = Field(0.03, ge=0, le=0.5)
    """Each axle's torque reads high or low by up to this share."""


class Camera(Section):
    rate_hz: float = Field(15, ge=0, le=30)
    """0: no camera."""
    width: int = Field(640, ge=160, le=1920)
    """In pixels."""
    height: int = Field(360, ge=90, le=1080)
    """In pixels."""
    jpeg: bool = True
    """Publish CompressedImage rather than Image."""
    false_colour: bool = False
    """Red and blue swapped and the contrast reversed, as a stand-in for a camera that no model was trained on."""


class Scenario(Section):
    version: Literal[1] = 1
    """The format of the file."""
    seed: int = Field(0, ge=0)
    """Fixes everything that is random."""
    seconds: float = Field(40, gt=0, le=MAX_SECONDS)
    """Length of the run."""
    speed_m_s: float = Field(15, ge=-100, le=100)
    """At the start."""
    curves: Literal["paper", "polach", "magic"] = "paper"
    """The paper's Eq. 8, Polach's law, or Pacejka's magic formula, which no estimator here knows."""
    perturbation: float = Field(0.1, ge=0, le=0.3)
    """Each curve parameter is drawn with this relative standard deviation."""
    variation: float = Field(0.0, ge=0, le=0.2)
    """Relative standard deviation of adhesion along the rail, over wavelengths of 30 to 300 m."""
    wheel_wear: float = Field(0.0, ge=0, le=0.1)
    """Each wheel's radius is under the nominal by up to this share."""
    route: tuple[Stretch, ...] = Field(min_length=1)
    driver: tuple[Step, ...] = Field(min_length=1)
    sensors: Sensors = Sensors()
    camera: Camera = Camera()
    also: tuple[Literal["wheelset", "grease", "carriage"], ...] = ()
    """Further sensors: axle twist, flange grease, and a wayside camera that watches the train go by."""


def load_scenario(name: str | Path, seed: int | None = None, seconds: float | None = None) -> Scenario:
    """A locomotive's scenario."""
    return validate(Scenario, *read_scenario(name, seed, seconds))
