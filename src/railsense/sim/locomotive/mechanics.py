"""Wheel and train motion, compiled: the creep region is stiff, so it is stepped implicitly at 1 kHz."""

import math
from typing import Any

import numpy as np
from numba import njit

from railsense.core import contact
from railsense.core.config.vehicle import GRAVITY_M_S2

PAPER, POLACH, MAGIC = range(3)
STEP_S = 0.001

_exponential = njit(contact.exponential)
_polach = njit(contact.polach)


@njit(cache=True)
def adhesion(family: int, curve: Any, slip_m_s: float, speed_m_s: float, load_n: float) -> float:
    """The coefficient at a slip of zero or more. `curve` holds the family's parameters."""
    if family == POLACH:
        speed_m_s = max(abs(speed_m_s), 1.0)
        return _polach(slip_m_s, speed_m_s, load_n / 2, curve[0], curve[1], curve[2], curve[3], curve[4])
    if family == MAGIC:
        return curve[0] * math.sin(curve[1] * math.atan(curve[2] * slip_m_s))
    # Eq. 8 falls to zero, where a spinning wheel would never grip again. Real sliding friction does not.
    sliding = 0.05 * curve[2] * min(slip_m_s, 1.0)
    return max(_exponential(slip_m_s, curve[0], curve[1], curve[2]), sliding)


@njit(cache=True)
def peak(family: int, curve: Any, speed_m_s: float, load_n: float) -> float:
    low, high = math.log(0.002), math.log(4.0)
    for _ in range(16):
        middle = (low + high) / 2
        here = adhesion(family, curve, math.exp(middle), speed_m_s, load_n)
        if adhesion(family, curve, math.exp(middle + 1e-4), speed_m_s, load_n) > here:
            low = middle
        else:
            high = middle
    return adhesion(family, curve, math.exp(low), speed_m_s, load_n)


@njit(cache=True)
def resistance_m_s2(speed_m_s: float) -> float:
    """Of the usual form for loaded freight wagons, in N/kN against km/h, and fading out at a standstill."""
    km_h = abs(speed_m_s) * contact.KM_H
    return GRAVITY_M_S2 * (0.92 + 0.0048 * km_h + 0.000125 * km_h**2) / 1000 * math.tanh(speed_m_s / 0.02)


@njit(cache=True)
def advance(
    dt_s: float,
    speed_m_s: float,
    wheel_rad_s: Any,
    force_n: Any,
    torque_nm: Any,
    brake_n: float,
    family: int,
    curves: Any,
    grip: Any,
    load_n: Any,
    radius_m: Any,
    inertia_kg_m2: float,
    mass_kg: float,
    gradient: float,
) -> float:
    """Step `wheel_rad_s` and `force_n` in place, and return the new speed. `mass_kg` is per driven axle."""
    steps = max(1, round(dt_s / STEP_S))
    dt_s /= steps
    for _ in range(steps):
        for axle in range(len(wheel_rad_s)):
            radius, load = radius_m[axle], load_n[axle]
            give = dt_s * radius**2 / inertia_kg_m2  # slip per newton, over one step
            rim = wheel_rad_s[axle] * radius + give * torque_nm[axle] / radius
            rim -= math.copysign(min(give * brake_n, abs(rim)), rim)
            free_slip = abs(rim - speed_m_s)
            low, high = 0.0, min(free_slip / give, load)
            for _ in range(18):
                force = (low + high) / 2
                if force < grip[axle] * load * adhesion(
                    family, curves[axle], free_slip - give * force, speed_m_s, load
                ):
                    low = force
                else:
                    high = force
            force_n[axle] = math.copysign(low, rim - speed_m_s)
            wheel_rad_s[axle] = (rim - give * force_n[axle]) / radius
        speed_m_s += dt_s * (np.mean(force_n) / mass_kg - resistance_m_s2(speed_m_s) - GRAVITY_M_S2 * gradient)
    return speed_m_s
