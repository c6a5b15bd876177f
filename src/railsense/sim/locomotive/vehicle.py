"""The vehicle as it really is. Only the sensors and the truth topic look in here."""

import numpy as np

from railsense.core.config import VehicleConfig
from railsense.core.samples import SURFACES, SimTruth
from railsense.sim.locomotive import mechanics
from railsense.sim.locomotive.control import Driver, SlipControl
from railsense.sim.locomotive.route import Route
from railsense.sim.locomotive.scenario import Scenario

SAND_GAIN = 1.5
INERTIA_ERROR = 0.05
# Load that the last axle gains, and the first loses, per newton of mean rail force.
LOAD_TRANSFER = 0.12


class Locomotive:
    def __init__(self, scenario: Scenario, vehicle: VehicleConfig, rng: np.random.Generator) -> None:
        self._vehicle = vehicle
        self._behind_m = np.array(vehicle.axle_positions_m)
        count = len(self._behind_m)
        self.route = Route(scenario, rng)
        self.driver = Driver(scenario, vehicle)
        self._controls = [SlipControl() for _ in range(count)]
        self._radius_m = vehicle.wheel_radius_m * (1 - scenario.wheel_wear * rng.random(count))
        self._inertia = vehicle.axle_inertia_kg_m2 * (1 + INERTIA_ERROR * rng.uniform(-1, 1))
        self._transfer = LOAD_TRANSFER * np.linspace(-1, 1, count) if count > 1 else np.zeros(1)
        self.time_s = self.distance_m = 0.0
        self.speed_m_s = float(scenario.speed_m_s)
        self.wheel_rad_s = self.speed_m_s / self._radius_m
        self.torque_nm = np.zeros(count)
        self._force_n = np.zeros(count)
        self._survey()

    def advance(self, dt_s: float) -> None:
        static_n = self._vehicle.axle_load_n
        self._survey()
        demand = self.driver.demand(self.time_s, self.speed_m_s, self._peaks[0])
        rails = (self._force_n / static_n).tolist()
        slips = (self.wheel_rad_s * self._radius_m - self.speed_m_s).tolist()
        motors = [each.step(dt_s, demand, *state) for each, *state in zip(self._controls, rails, slips, strict=True)]
        self.torque_nm = static_n * self._radius_m * motors
        step, earlier_m_s = self.driver.step, self.speed_m_s
        self.speed_m_s = mechanics.advance(
            dt_s,
            self.speed_m_s,
            self.wheel_rad_s,
            self._force_n,
            self.torque_nm,
            step.friction_brake * static_n,
            self.route.family,
            self._curves,
            self._grip * SAND_GAIN if step.sanding else self._grip,
            self._load_n,
            self._radius_m,
            self._inertia,
            float(self._vehicle.train_mass_per_axle_kg),
            float(self.route.gradient_at(self.distance_m)),
        )
        self.distance_m += (earlier_m_s + self.speed_m_s) / 2 * dt_s
        self.time_s += dt_s

    def truth(self, stamp_ns: int) -> SimTruth:
        mu = (self._force_n / self._vehicle.axle_load_n).tolist()
        surfaces = [SURFACES[index] for index in self._surfaces]
        return SimTruth(stamp_ns, self.distance_m, self.speed_m_s, mu, self._peaks, surfaces)

    def _survey(self) -> None:
        """The rail under each axle, and the load on it."""
        places_m, static_n = self.distance_m - self._behind_m, self._vehicle.axle_load_n
        self._surfaces = self.route.surface_at(places_m)
        self._curves = self.route.curves[self._surfaces]
        self._grip = self.route.grip_at(places_m)
        self._load_n = static_n + self._transfer * (self._force_n.sum() / len(places_m))
        self._peaks = [
            grip * load_n / static_n * mechanics.peak(self.route.family, curve, self.speed_m_s, load_n)
            for curve, grip, load_n in zip(self._curves, self._grip.tolist(), self._load_n.tolist(), strict=True)
        ]
