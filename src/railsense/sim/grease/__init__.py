"""A survey cart's sensors over greased track."""

from railsense.sim.grease.scenario import SurveyScenario
from railsense.sim.grease.simulation import GreaseRider, SurveySimulation

__all__ = ["GreaseRider", "SurveyScenario", "SurveySimulation"]
