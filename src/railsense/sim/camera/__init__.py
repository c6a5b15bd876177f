"""A procedural camera over the rail: seeded, with no stored pictures."""

from railsense.sim.camera.camera import RailCamera

__all__ = ["RailCamera"]
