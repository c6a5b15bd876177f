"""Refuses an axle log whose numbers cannot be in the units that they claim."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from railsense.core.config import VehicleConfig
from railsense.core.errors import InputError

ENOUGH_ROWS = 2000
FEWEST_ROWS = 5
SHORTEST_STEP_NS = 20_000  # a spreadsheet's date counts days: one second reads as 12 us
SPEED_TOLERANCE = 1.2  # worn wheels and hard slip together


class UnitCheck:
    """Judges by the first rows in which the vehicle moves, so that a wrong log is refused early."""

    def __init__(self, path: Path, vehicle: VehicleConfig) -> None:
        self._path, self._vehicle = path, vehicle
        self._ratios: list[float] = []
        self._judged = False

    def add(self, stamps: Sequence[int], wheels_rad_s: Any, torques_nm: Any, speeds_m_s: Any) -> None:
        steps = np.diff(stamps)
        if len(steps) >= FEWEST_ROWS and (steps < 0).sum() > (steps > 0).sum():
            raise InputError(f"{self._path}: time runs backwards; sort the rows by time, oldest first")
        if (steps > 0).sum() >= FEWEST_ROWS and steps.max() < SHORTEST_STEP_NS:
            raise InputError(
                f"{self._path}: rows are under {SHORTEST_STEP_NS // 1000} us apart, so time_s is not in seconds; "
                "give its unit with --column time_s=THEIRS:UNIT, or save dates as ISO text"
            )
        mu = np.abs(torques_nm[np.isfinite(torques_nm)]) / (self._vehicle.axle_load_n * self._vehicle.wheel_radius_m)
        if len(mu) >= FEWEST_ROWS and (typical := np.median(mu)) > 1:
            raise InputError(
                f"{self._path}: the torque would need an adhesion coefficient of {typical:.3g}; "
                "check its unit, that it is one axle's, and the vehicle's axle load"
            )
        if self._judged:
            return
        # Ground speed may be in rows of its own: pair each wheel speed with the last one before it.
        speeds_m_s = speeds_m_s[np.maximum.accumulate(np.isfinite(speeds_m_s) * np.arange(len(speeds_m_s)))]
        rims_m_s = wheels_rad_s * self._vehicle.wheel_radius_m
        speeds_m_s = np.broadcast_to(speeds_m_s[:, None], rims_m_s.shape)
        moving = (np.abs(speeds_m_s) > 3) & (np.abs(rims_m_s) > 0.1) & np.isfinite(speeds_m_s) & np.isfinite(rims_m_s)
        self._ratios += (rims_m_s[moving] / speeds_m_s[moving]).tolist()
        if len(self._ratios) >= ENOUGH_ROWS:
            self.finish()

    def finish(self) -> None:
        if self._judged or len(self._ratios) < FEWEST_ROWS:
            return
        self._judged = True
        ratio = float(np.median(self._ratios))
        if ratio < 0:
            raise InputError(f"{self._path}: wheel speed and ground speed have opposite signs")
        factor = max(ratio, 1 / ratio)
        if factor > SPEED_TOLERANCE:
            causes = {
                3.6: "one of them is in km/h",
                2.237: "one of them is in mph",
                30 / math.pi: "the wheel speed is in rpm",
                self._vehicle.wheel_radius_m**-1: "the wheel speed is in m/s",
                self._vehicle.gear_ratio: "the wheel speed is the motor's",
            }
            likely = [cause for size, cause in causes.items() if abs(factor / size - 1) < 0.08]
            raise InputError(
                f"{self._path}: wheel speed and ground speed are a factor {factor:.2g} apart"
                f"{', as if ' + likely[0] if likely else ''}; give units with --column OURS=THEIRS:UNIT, "
                f"or check the wheel radius ({self._vehicle.wheel_radius_m} m)"
            )
