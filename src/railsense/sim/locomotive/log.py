"""A simulated run as the axle log that a data logger would write."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from railsense.core.samples import NS, AxleSample, GnssFix, SpeedSample, VehicleStatus


def write_log(samples: Iterable[Any], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        speed, fix, status, header = "", ",", "0,0", ""
        for sample in samples:
            if type(sample) is SpeedSample:
                speed = f"{sample.speed_m_s:.4f}"
            elif type(sample) is GnssFix:
                fix = f"{sample.latitude:.7f},{sample.longitude:.7f}"
            elif type(sample) is VehicleStatus:
                status = f"{sample.friction_brake:d},{sample.sanding:d}"
            elif type(sample) is AxleSample:
                if not header:
                    file.write(header := _header(len(sample.torque_nm)))
                values = ",".join(f"{value:.4f}" for value in (*sample.wheel_speed_rad_s, *sample.torque_nm))
                file.write(f"{sample.stamp_ns / NS:.3f},{speed},{fix},{status},{values}\n")
                speed, fix = "", ","


def _header(axles: int) -> str:
    names = [f"{name}_{axle}" for name in ("wheel_speed_rad_s", "axle_torque_nm") for axle in range(axles)]
    return f"time_s,vehicle_speed_m_s,latitude,longitude,friction_brake,sanding,{','.join(names)}\n"
