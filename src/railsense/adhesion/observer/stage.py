"""The wheelset observer stage: axle signals and ground speed in, adhesion in use and creep out."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from railsense.adhesion.observer.axle import AxleObserver
from railsense.adhesion.observer.joints import Joints
from railsense.adhesion.observer.speed import GroundSpeed
from railsense.adhesion.observer.stamps import JUMP_AHEAD_NS, JUMP_BACK_NS, Stamps
from railsense.core.config import Config
from railsense.core.config.vehicle import MAX_AXLES
from railsense.core.samples import (
    NS,
    AxleSample,
    AxleState,
    GnssFix,
    SpeedSample,
    VehicleStatus,
    WheelCalibration,
    WheelsetState,
)
from railsense.core.stage import Stage
from railsense.core.track import MAX_ODOMETRY_GAP_NS, is_fix

STRAY_STAMP = "stamp repeated, out of order or jumping"
UNKNOWN_JOINTS = "no joint has the name of an axle"
MAX_OTHER_MESSAGES = 100
FIX_LIFETIME_NS = 5 * NS


class _Gap(NamedTuple):
    """The latest in the stamps."""

    start_ns: int
    end_ns: int
    distance_m: float  # at its start


class WheelsetObserver(Stage):
    def __init__(self, config: Config) -> None:
        self._config = config
        self._ground = GroundSpeed(config)
        self._joints = Joints(config.observer.joints)
        self._unknown_joints = 0
        self._axles: list[AxleObserver] = []
        self._stored_m: Sequence[float] = ()
        self._status = VehicleStatus(0, False, False)
        self._fix = GnssFix(0, math.nan, math.nan)
        self._clock = Stamps()
        self._distance_m = 0.0
        self._gap = _Gap(0, 0, 0.0)

    def push(self, sample: Any) -> Sequence[WheelsetState]:
        kind = type(sample)
        if kind is AxleSample:
            if picked := self._joints.pick(sample):
                self._unknown_joints = 0
                return (self._observe(picked),)
            # A few in a row are another driver's, on a shared topic.
            self._unknown_joints += 1
            return (self._refuse(sample, UNKNOWN_JOINTS),) if self._unknown_joints > MAX_OTHER_MESSAGES else ()
        if kind is SpeedSample:
            self._ground.add(sample)
        elif kind is VehicleStatus:
            overtaken = 0 < self._status.stamp_ns - sample.stamp_ns < JUMP_BACK_NS
            if not overtaken or sample.friction_brake or sample.sanding:  # an older "off" must not cancel an "on"
                self._status = sample
        elif kind is GnssFix and is_fix(sample.latitude, sample.longitude):
            self._fix = sample
            self._ground.add_fix(sample)
        elif kind is WheelCalibration:
            self._stored_m, self._axles = sample.wheel_radius_m, []
        return ()

    def tick(self, now_ns: int) -> Sequence[WheelsetState]:
        self._clock.now_ns = now_ns
        return ()

    def calibration(self) -> WheelCalibration:
        radii_m = [axle.radius.learnt_m for axle in self._axles] if self._axles else self._stored_m
        return WheelCalibration(self._clock.last_ns or 0, radii_m)

    def status(self) -> dict[str, str]:
        radii = ", ".join(f"{axle.radius.radius_m:.4f}" for axle in self._axles)
        facts = {"speed source": self._ground.source, "wheel radii (m)": radii, "joints": ", ".join(self._joints.axles)}
        if any(axle.suspects_kilo for axle in self._axles):
            facts["warning"] = "the torque is steady but tiny: effort must be in N m, not kN m"
        return facts

    def _observe(self, sample: AxleSample) -> WheelsetState:
        stamp_ns, speeds, torques, _ = sample
        count = len(speeds)
        if not 0 < count <= MAX_AXLES or len(torques) != count:
            return self._refuse(sample, f"axles needs a velocity and an effort for each of 1 to {MAX_AXLES} axles")
        step_ns = self._clock.advance(stamp_ns)
        if step_ns is None:
            return self._refuse(sample, STRAY_STAMP)
        if count != len(self._axles):
            stored_m = self._stored_m if len(self._stored_m) == count else [math.nan] * count
            self._axles = [AxleObserver(self._config, radius_m) for radius_m in stored_m]
        dt_s = step_ns / NS
        ground, axles = self._ground, self._axles
        if not 0 <= dt_s <= MAX_ODOMETRY_GAP_NS / NS:
            dt_s, gap = 0.0, self._gap
            if gap.start_ns < stamp_ns < gap.end_ns and stamp_ns - step_ns - gap.end_ns < NS:  # it was a few strays
                self._distance_m = gap.distance_m + ground.speed_m_s * (stamp_ns - gap.start_ns) / NS
            ground.restart()
            for axle in axles:
                axle.restart()
        elif step_ns > JUMP_AHEAD_NS:
            self._gap = _Gap(stamp_ns - step_ns, stamp_ns, self._distance_m)

        total_mu, rims_m_s = 0.0, []
        for axle, wheel_rad_s, torque_nm in zip(axles, speeds, torques, strict=True):
            axle.measure(stamp_ns, wheel_rad_s, torque_nm)
            if abs(axle.mu) < 1:
                total_mu += axle.mu
                rims_m_s.append(axle.rim_m_s)
        least_slipping = min if total_mu >= 0 else max
        earlier_m_s = ground.speed_m_s
        fault = ground.step(stamp_ns, dt_s, total_mu / count, least_slipping(rims_m_s) if rims_m_s else math.nan)
        self._distance_m += (earlier_m_s + ground.speed_m_s) / 2 * dt_s

        _, braked, sanding = self._status
        fix_ns, latitude, longitude = self._fix
        if abs(stamp_ns - fix_ns) > FIX_LIFETIME_NS:
            latitude = longitude = math.nan
        states = [axle.state(stamp_ns, ground, fault, braked) for axle in axles]
        return WheelsetState(
            stamp_ns, states, self._distance_m, ground.speed_m_s, ground.source, braked, sanding, latitude, longitude
        )

    def _refuse(self, sample: AxleSample, fault: str) -> WheelsetState:
        count = len(self._axles) or min(max(len(sample.wheel_speed_rad_s), 1), MAX_AXLES)
        axles = [AxleState(math.nan, math.nan, math.nan, math.nan, fault)] * count
        return WheelsetState(sample.stamp_ns, axles, self._distance_m, self._ground.speed_m_s, self._ground.source)
