"""Lateral, yaw, spin and torsional motion of a coned wheelset, compiled. x is forward, y left, traction positive."""

import math
from collections import namedtuple
from typing import Any

import numpy as np
from numba import njit

from railsense.core import contact
from railsense.sim.wheelset.scenario import Wheelset
from railsense.wheelset.windows import PERIOD_S

# The state. A wheel's spin is what it has over pure rolling, so that a change of speed is no slip.
Y, Y_RATE, YAW, YAW_RATE, TWIST, SPIN_LEFT, SPIN_RIGHT, TORQUE, ANGLE, DISTANCE, INTEGRAL = range(11)
STATES = 11
TRACK_STEP_M = 0.125
MIN_SPEED_M_S = 2.0  # creepage is slip over speed, and the equations stiffen without limit towards a standstill
MAX_STEP_S = 0.00045

Parameters = namedtuple("Parameters", list(Wheelset.model_fields))  # type: ignore[misc]

_polach = njit(contact.polach)


@njit(cache=True)
def creep_forces(p: Any, rail: Any, along_m_s: float, across_m_s: float, speed_m_s: float) -> tuple[float, float]:
    """On one wheel, from its slip velocities. `rail` is Polach's mu0, A, B, kA and kS."""
    slip_m_s = math.sqrt(along_m_s**2 + across_m_s**2) + 1e-15
    mu0, ratio, decay_s_m, k_a, k_s = rail
    stiffness_n = math.pi / 4 * p.creep_coefficient_n
    mu = _polach(slip_m_s, speed_m_s, p.wheel_load_n, mu0, ratio, decay_s_m, k_a, k_s, stiffness_n)
    per_slip = mu * p.wheel_load_n / slip_m_s
    return per_slip * along_m_s, -per_slip * across_m_s


@njit(cache=True)
def _rates(x: Any, p: Any, rail: Any, track_m: Any, speed_m_s: float, command_nm: float, rate: Any) -> None:
    place = x[DISTANCE] / TRACK_STEP_M
    before, after = track_m[int(place) % len(track_m)], track_m[(int(place) + 1) % len(track_m)]
    cone_m = p.conicity * (x[Y] - before - (after - before) * (place - int(place)))
    rolling_rad_s = speed_m_s / p.radius_m
    # The paper's Eqs 6 and 7, with the yaw rate for its yaw angle, and opposite signs on the two wheels.
    swing_m_s = p.half_gauge_m * x[YAW_RATE]
    left_m_s = (rolling_rad_s + x[SPIN_LEFT]) * (p.radius_m + cone_m) - speed_m_s + swing_m_s
    right_m_s = (rolling_rad_s + x[SPIN_RIGHT]) * (p.radius_m - cone_m) - speed_m_s - swing_m_s
    across_m_s = x[Y_RATE] - speed_m_s * x[YAW]
    left_n, left_across_n = creep_forces(p, rail, left_m_s, across_m_s, speed_m_s)
    right_n, right_across_n = creep_forces(p, rail, right_m_s, across_m_s, speed_m_s)
    rate[TWIST] = x[SPIN_RIGHT] - x[SPIN_LEFT]
    shaft_nm = p.axle_stiffness_nm_rad * x[TWIST] + p.axle_damping_nm_s_rad * rate[TWIST]
    suspension_n = p.lateral_stiffness_n_m * x[Y] + p.lateral_damping_n_s_m * x[Y_RATE]
    suspension_nm = p.yaw_stiffness_nm_rad * x[YAW] + p.yaw_damping_nm_s_rad * x[YAW_RATE]
    rate[Y], rate[YAW] = x[Y_RATE], x[YAW_RATE]
    rate[Y_RATE] = (left_across_n + right_across_n - suspension_n) / p.mass_kg
    rate[YAW_RATE] = (p.half_gauge_m * (right_n - left_n) - suspension_nm) / p.yaw_inertia_kg_m2
    rate[SPIN_LEFT] = (shaft_nm - p.radius_m * left_n) / p.free_inertia_kg_m2
    rate[SPIN_RIGHT] = (x[TORQUE] - shaft_nm - p.radius_m * right_n) / p.driven_inertia_kg_m2
    rate[TORQUE] = (command_nm - x[TORQUE]) / p.torque_lag_s
    rate[ANGLE], rate[DISTANCE] = rolling_rad_s + x[SPIN_LEFT], speed_m_s


@njit(cache=True)
def _limited_nm(x: Any, p: Any, speed_m_s: float, demand_nm: float, noise: float) -> float:
    """One step of a PI slip limiter, which can only take torque away."""
    inertia = p.driven_inertia_kg_m2 + p.free_inertia_kg_m2
    spin_rad_s = (p.driven_inertia_kg_m2 * x[SPIN_RIGHT] + p.free_inertia_kg_m2 * x[SPIN_LEFT]) / inertia
    sign, most_nm = math.copysign(1.0, demand_nm), abs(demand_nm)
    room_m_s = p.creep_limit * speed_m_s - sign * spin_rad_s * p.radius_m + p.slip_noise_m_s * noise
    proportional_nm = inertia / p.radius_m * p.control_rad_s * room_m_s
    x[INTEGRAL] = min(max(x[INTEGRAL] + proportional_nm * p.control_rad_s / 4 * PERIOD_S, 0.0), most_nm)
    return sign * min(max(x[INTEGRAL] + proportional_nm, 0.0), most_nm)


def steps_a_period(p: Any, speed_m_s: float) -> int:
    """Enough to keep Runge-Kutta stable on the damping of linear creep, which is the fastest mode."""
    wheel = p.radius_m**2 / min(p.free_inertia_kg_m2, p.driven_inertia_kg_m2)
    give = max(wheel + 2 * p.half_gauge_m**2 / p.yaw_inertia_kg_m2, 2 / p.mass_kg)
    return math.ceil(PERIOD_S / min(MAX_STEP_S, 2.5 * speed_m_s / (p.creep_coefficient_n * give)))


@njit(cache=True)
def advance(x: Any, p: Any, rail: Any, track_m: Any, speed_m_s: float, demand_nm: float, noise: Any, steps: int) -> Any:
    """Move the state `x` on by a period for each entry of `noise`, and return the state after each."""
    history = np.empty((len(noise), STATES))
    rates, trial = np.zeros((4, STATES)), np.empty(STATES)
    k1, k2, k3, k4 = rates[0], rates[1], rates[2], rates[3]
    dt_s = PERIOD_S / steps
    for period in range(len(noise)):
        command_nm = _limited_nm(x, p, speed_m_s, demand_nm, noise[period])
        for _ in range(steps):
            _rates(x, p, rail, track_m, speed_m_s, command_nm, k1)
            for slope, share, following in ((k1, 0.5, k2), (k2, 0.5, k3), (k3, 1.0, k4)):
                for i in range(STATES):
                    trial[i] = x[i] + share * dt_s * slope[i]
                _rates(trial, p, rail, track_m, speed_m_s, command_nm, following)
            for i in range(STATES):
                x[i] += dt_s / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i])
        history[period] = x
    return history
