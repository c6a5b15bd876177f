"""The wheelset on its track, as its two encoders see it."""

import math
from typing import Any, NamedTuple

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.contact import POLACH_RAILS
from railsense.sim.wheelset import dynamics
from railsense.sim.wheelset.dynamics import ANGLE, MIN_SPEED_M_S, TORQUE, TRACK_STEP_M, TWIST
from railsense.sim.wheelset.scenario import Encoders, Law, Wheelset
from railsense.wheelset.classes import MU0

SETTLING_PERIODS = 250
WAVELENGTHS_M = (1.0, 80.0)


class Rail(NamedTuple):
    mu0: float
    ratio: float
    decay_s_m: float
    k_a: float
    k_s: float


def rail_of(mu0: float, law: Law = "paper") -> Rail:
    """The paper's A and B fall from C1 to C7; even steps are assumed."""
    poorer = float(np.interp(-mu0, np.negative(MU0), np.linspace(0, 1, len(MU0))))
    k_a, k_s = (1.0, 1.0) if law == "paper" else POLACH_RAILS["dry" if mu0 > 0.4 else "wet"][3:]
    return Rail(mu0, 0.4 - 0.3 * poorer, 0.6 - 0.4 * poorer, k_a, k_s)


def track_psd(wavenumber_rad_m: Floats) -> Floats:
    """ERRI's low-level spectrum of alignment, in m^2 per rad/m."""
    squared = wavenumber_rad_m**2
    return 2.119e-7 * 0.8246**2 / ((squared + 0.0206**2) * (squared + 0.8246**2))


def irregularity_m(length_m: float, rng: np.random.Generator) -> Floats:
    """The track's lateral position every TRACK_STEP_M. It joins up with itself, after 512 m to 131 km."""
    count = 2 ** min(max(math.ceil(math.log2(length_m / TRACK_STEP_M)), 12), 20)
    wavenumber = math.tau * np.fft.rfftfreq(count, TRACK_STEP_M)
    inside = (wavenumber >= math.tau / WAVELENGTHS_M[1]) & (wavenumber <= math.tau / WAVELENGTHS_M[0])
    amplitude_m = np.sqrt(2 * track_psd(wavenumber) * wavenumber[1]) * inside
    return np.fft.irfft(amplitude_m * np.exp(1j * rng.uniform(0, math.tau, len(wavenumber)))) * count / 2


class Rig:
    def __init__(self, wheelset: Wheelset, encoders: Encoders, track_m: Floats, rng: np.random.Generator) -> None:
        self.parameters: Any = dynamics.Parameters(*(float(value) for _, value in wheelset))
        self.state = np.zeros(dynamics.STATES)
        self._encoders, self._track_m, self._rng = encoders, track_m, rng
        self._phases, self._offset_rad = rng.uniform(0, math.tau, (2, 1)), rng.normal(0, encoders.offset_rad)

    def peak_mu(self, rail: Rail, speed_m_s: float) -> float:
        """The most that the rail gives at any creepage that slip control allows."""
        p, speed_m_s = self.parameters, max(speed_m_s, MIN_SPEED_M_S)
        slips_m_s = speed_m_s * p.creep_limit * np.linspace(0.1, 1, 10)
        return max(dynamics.creep_forces(p, rail, slip, 0.0, speed_m_s)[0] for slip in slips_m_s) / p.wheel_load_n

    def torque_nm(self, mu: float) -> float:
        return 2 * mu * self.parameters.wheel_load_n * self.parameters.radius_m

    def settle(self, rail: Rail, speed_m_s: float, demand_nm: float) -> None:
        """Run up to the start, so that a recording begins in steady running."""
        self.state[dynamics.INTEGRAL] = min(abs(demand_nm), self.torque_nm(self.peak_mu(rail, speed_m_s)))
        self.move(SETTLING_PERIODS, rail, speed_m_s, demand_nm)

    def move(self, periods: int, rail: Rail, speed_m_s: float, demand_nm: float) -> Floats:
        """The true state after each period."""
        speed_m_s = max(float(speed_m_s), MIN_SPEED_M_S)
        noise, steps = self._rng.standard_normal(periods), dynamics.steps_a_period(self.parameters, speed_m_s)
        return dynamics.advance(
            self.state, self.parameters, rail, self._track_m, speed_m_s, float(demand_nm), noise, steps
        )

    def angles_rad(self, states: Floats) -> Floats:
        """What the left and the right encoder read."""
        encoders, step_rad = self._encoders, math.tau / 2**self._encoders.bits
        true = np.stack([states[:, ANGLE], states[:, ANGLE] + states[:, TWIST] + self._offset_rad])
        error = encoders.eccentricity_rad * np.sin(true + self._phases)
        return np.rint((true + error + self._rng.normal(0, encoders.noise_rad, true.shape)) / step_rad) * step_rad

    def measure(self, periods: int, rail: Rail, speed_m_s: float, demand_nm: float) -> tuple[Floats, Floats]:
        """The twist as read, and the torque delivered, after each period."""
        states = self.move(periods, rail, speed_m_s, demand_nm)
        left, right = self.angles_rad(states)
        return right - left, states[:, TORQUE]
