"""A simulated line-scan camera beside the track."""

from railsense.sim.carriage.wayside import WaysideRider, WaysideScenario, WaysideSimulation

__all__ = ["WaysideRider", "WaysideScenario", "WaysideSimulation"]
