"""Wheel-rail contact laws: adhesion coefficient against slip velocity.

They take floats or arrays that broadcast, use only what Numba compiles, and are for slip of zero or more.
"""

from typing import Any

import numpy as np

KM_H = 3.6
MAX_MU = 0.8  # no rail gives more

# Table 7 of the fuzzy-adhesion paper: a, b and c (= d) of its four standard rails, best first.
STANDARD_RAILS = {
    "dry": (0.54, 1.20, 1.20),
    "wet": (0.27, 0.83, 0.50),
    "snow": (0.19, 0.54, 0.40),
    "oil": (0.09, 0.54, 0.20),
}
# The rails that the paper tests on: the same, but for a dry rail that peaks at 0.286.
TEST_RAILS = STANDARD_RAILS | {"dry": (0.54, 1.20, 1.00)}

TYPICAL_MU_MAX = {"dry": 0.32, "wet": 0.2, "snow": 0.15, "oil": 0.115, "leaves": 0.04}

# Polach, Wear 258 (2005): mu0, A, B (s/m), kA, kS.
POLACH_RAILS = {"dry": (0.55, 0.40, 0.60, 1.00, 0.40), "wet": (0.30, 0.40, 0.20, 0.30, 0.10)}
# pi G a b c11 / 4, with G = 84 GPa, a round contact of 7 mm radius, and Kalker's c11 = 4.12.
CONTACT_STIFFNESS_N = np.pi * 84e9 * 0.007 * 0.007 * 4.12 / 4


def exponential(slip_m_s: Any, a: Any, b: Any, c: Any) -> Any:
    """The paper's Eq. 8, whose a and b are per km/h."""
    return c * (np.exp(-a * KM_H * slip_m_s) - np.exp(-b * KM_H * slip_m_s))


def exponential_peak(a: float, b: float, c: float) -> tuple[float, float]:
    """Slip velocity and adhesion coefficient at the top of `exponential`."""
    slip_m_s = float(np.log(b / a)) / (b - a) / KM_H
    return slip_m_s, float(exponential(slip_m_s, a, b, c))


def polach(
    slip_m_s: Any,
    speed_m_s: Any,
    wheel_load_n: Any,
    mu0: Any,
    ratio: Any,
    decay_s_m: Any,
    k_a: Any,
    k_s: Any,
    stiffness_n: Any = CONTACT_STIFFNESS_N,
) -> Any:
    """`stiffness_n` is pi / 4 times Kalker's creep coefficient f11."""
    friction = mu0 * ((1 - ratio) * np.exp(-decay_s_m * slip_m_s) + ratio)
    gradient = stiffness_n * slip_m_s / (speed_m_s * wheel_load_n * friction)
    return 2 * friction / np.pi * (k_a * gradient / (1 + (k_a * gradient) ** 2) + np.arctan(k_s * gradient))
