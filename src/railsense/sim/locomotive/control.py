"""The driver, and each axle's slip and slide control. Forces are over static axle load."""

import math
from itertools import accumulate

from railsense.core.config import VehicleConfig
from railsense.sim.locomotive.scenario import Scenario

RISE_PER_S = 0.05
FALL_PER_S = 0.25


class Driver:
    def __init__(self, scenario: Scenario, vehicle: VehicleConfig) -> None:
        self._steps = scenario.driver
        self._ends_s = list(accumulate(step.seconds for step in self._steps))
        self._vehicle = vehicle
        self._index = -1
        self._peak = 0.0
        self.step = self._steps[0]

    def demand(self, time_s: float, speed_m_s: float, peak: float) -> float:
        while self._index < 0 or (self._index + 1 < len(self._steps) and time_s >= self._ends_s[self._index]):
            self._index += 1
            self.step, self._peak = self._steps[self._index], peak
        step = self.step
        if step.action == "coast":
            return 0.0
        braking = step.action == "brake"
        if step.share_of_peak is None:
            force = step.notch * self._vehicle.effort_limits_n(speed_m_s)[braking] / self._vehicle.axle_load_n
        else:
            force = step.share_of_peak * self._peak
        if braking:
            return -force * math.tanh(speed_m_s)  # an electric brake fades near a standstill
        return -force if step.reverse else force


class SlipControl:
    """Ramps towards the demand, and cuts back when more slip brings less force."""

    CUT_TO = 0.7
    HOLD_S = 0.4
    MAX_SLIP_M_S = 2.0
    LAG_S = 0.02

    def __init__(self) -> None:
        self._command = self._top = self._slip_m_s = self._hold_s = 0.0
        self.motor = 0.0

    def step(self, dt_s: float, demand: float, rail: float, slip_m_s: float) -> float:
        rail, slip_m_s = abs(rail), abs(slip_m_s)
        growing, self._slip_m_s = slip_m_s > self._slip_m_s, slip_m_s
        self._top = max(self._top, rail) if growing else rail
        self._hold_s -= dt_s
        if growing and slip_m_s > 0.1 and (rail < 0.985 * self._top or slip_m_s > self.MAX_SLIP_M_S):
            self._command = math.copysign(min(abs(self._command), self.CUT_TO * rail), self._command)
            self._hold_s = self.HOLD_S
        change = demand - self._command
        easing = change * self._command < 0
        if easing or self._hold_s <= 0:
            self._command += math.copysign(min(abs(change), (FALL_PER_S if easing else RISE_PER_S) * dt_s), change)
        self.motor += (self._command - self.motor) * -math.expm1(-dt_s / self.LAG_S)
        return self.motor
