"""A driven wheelset on irregular track, with an encoder at each wheel."""

from railsense.sim.wheelset.scenario import WheelsetScenario
from railsense.sim.wheelset.source import TwistRider, WheelsetSimulation

__all__ = ["TwistRider", "WheelsetScenario", "WheelsetSimulation"]
