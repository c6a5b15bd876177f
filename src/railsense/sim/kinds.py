"""Opens a scenario file with the simulator that its `kind` names."""

from pathlib import Path
from pkgutil import resolve_name

from railsense.core.config import Config
from railsense.core.config.loading import validate
from railsense.core.errors import InputError, suggest
from railsense.sim.source import Source, read_scenario

# Each kind's scenario model and simulator.
KINDS = {
    "locomotive": ("railsense.sim.locomotive.scenario:Scenario", "railsense.sim.locomotive.simulation:Simulation"),
    "wheelset": ("railsense.sim.wheelset:WheelsetScenario", "railsense.sim.wheelset:WheelsetSimulation"),
    "survey": ("railsense.sim.grease:SurveyScenario", "railsense.sim.grease:SurveySimulation"),
    "wayside": ("railsense.sim.carriage:WaysideScenario", "railsense.sim.carriage:WaysideSimulation"),
}


def open_scenario(name: str | Path, config: Config, seed: int | None = None, seconds: float | None = None) -> Source:
    """A scenario file, or a shipped one by name."""
    values, path = read_scenario(name, seed, seconds)
    if (kind := str(values.pop("kind", "locomotive"))) not in KINDS:
        raise InputError(f"{path}: kind: {kind} is unknown; {suggest(kind, KINDS)}")
    model, simulator = map(resolve_name, KINDS[kind])
    return simulator(validate(model, values, path), config)
