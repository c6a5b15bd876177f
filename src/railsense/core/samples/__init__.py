"""The values that flow between stages. Stamps are integer nanoseconds; everything else is SI.

A sample that travels as one of our own messages has that message's fields, and the .msg file documents them.
"""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NS = 1_000_000_000
LONG_AGO_NS = -(10**20)
SURFACES = ("dry", "wet", "oil", "snow", "leaves")
UNKNOWN = "unknown"
UNDER_WHEEL = "wheel"  # the frame_id of a label that is about the rail under the wheel, as in a log

Pixels = NDArray[np.uint8]


class Frame(NamedTuple):
    """A sensor_msgs/Image as it arrived: `data` is a flat view, neither checked nor converted."""

    stamp_ns: int
    frame_id: str
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: Pixels

    @classmethod
    def from_bgr(cls, stamp_ns: int, pixels: Pixels, frame_id: str = "camera") -> "Frame":
        height, width = pixels.shape[:2]
        return cls(stamp_ns, frame_id, height, width, "bgr8", 0, 3 * width, pixels.reshape(-1))


class CompressedFrame(NamedTuple):
    stamp_ns: int
    frame_id: str
    format: str
    data: Pixels


class RailPatch(NamedTuple):
    stamp_ns: int
    frame_id: str
    image: Pixels  # rows x columns x BGR, the rail running top to bottom; no rows when `reason` is set
    reason: str = ""  # why there is no patch
    head_width_px: float = 0.0  # in the camera's own picture


class SurfaceCondition(NamedTuple):
    stamp_ns: int
    frame_id: str
    label: str
    confidence: float
    reason: str = ""  # why the label is "unknown"
    classes: Sequence[str] = ()
    probabilities: Sequence[float] = ()  # one a class
    likelihoods: Sequence[float] = ()  # one a class: how often the model gave this label on that class, when tested
    class_mu_max: Sequence[float] = ()  # one a class, where the model carries measured adhesion
    simulated: bool = True  # the model was trained and tested on rendered frames only


class AxleSample(NamedTuple):
    stamp_ns: int
    wheel_speed_rad_s: Sequence[float]  # one an axle, front to back
    torque_nm: Sequence[float]
    names: Sequence[str] = ()  # of the joints; with names, the order may change from one sample to the next


class SpeedSample(NamedTuple):
    stamp_ns: int
    speed_m_s: float


class VehicleStatus(NamedTuple):
    stamp_ns: int
    friction_brake: bool
    sanding: bool


class GnssFix(NamedTuple):
    stamp_ns: int
    latitude: float
    longitude: float


class WheelCalibration(NamedTuple):
    stamp_ns: int
    wheel_radius_m: Sequence[float]


class AxleState(NamedTuple):
    mu: float
    creep_m_s: float
    creep_sigma_m_s: float
    wheel_radius_m: float
    fault: str = ""
    sampled: bool = True


class WheelsetState(NamedTuple):
    stamp_ns: int
    axles: Sequence[AxleState]
    distance_m: float
    speed_m_s: float
    speed_source: str = "ground"
    friction_brake: bool = False
    sanding: bool = False
    latitude: float = nan
    longitude: float = nan


class AxleAdhesion(NamedTuple):
    mu: float
    creep_m_s: float
    valid: bool
    reason: str
    mu_max: float = nan
    mu_max_low: float = nan
    mu_max_high: float = nan
    peak_creep_m_s: float = nan
    utilisation: float = nan
    max_effort_n: float = nan
    surface: str = UNKNOWN
    sampled: bool = True


class AdhesionEstimate(NamedTuple):
    stamp_ns: int
    mu_max: float
    mu_max_low: float
    mu_max_high: float
    valid: bool
    reason: str
    mu: float = nan
    creep_m_s: float = nan
    axles: Sequence[AxleAdhesion] = ()
    leading_axle: int = 0
    distance_m: float = nan
    speed_m_s: float = nan
    max_tractive_effort_n: float = nan
    max_braking_effort_n: float = nan


class AdhesionEvent(NamedTuple):
    stamp_ns: int
    kind: str
    axle: int
    distance_m: float
    latitude: float
    longitude: float
    speed_m_s: float
    mu_before: float
    mu: float
    surface: str


class SurfaceAhead(NamedTuple):
    stamp_ns: int
    label: str
    distance_m: float
    time_s: float
    warning: bool


class SimTruth(NamedTuple):
    stamp_ns: int
    distance_m: float
    speed_m_s: float
    mu: Sequence[float]
    mu_max: Sequence[float]
    surface: Sequence[str]
