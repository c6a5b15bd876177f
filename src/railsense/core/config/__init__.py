"""Every parameter, declared once with its unit and range."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from railsense.core.config.adhesion import AdhesionConfig, ObserverConfig
from railsense.core.config.base import FILE_KEYS, Section
from railsense.core.config.camera import CameraConfig
from railsense.core.config.carriage import CarriageConfig
from railsense.core.config.events import EventsConfig
from railsense.core.config.fleet import FleetConfig
from railsense.core.config.grease import GreaseConfig
from railsense.core.config.loading import locate, read_yaml, validate
from railsense.core.config.surface import SurfaceConfig
from railsense.core.config.vehicle import VehicleConfig
from railsense.core.config.wheelset import WheelsetConfig


class Config(Section):
    version: Literal[1] = 1
    """The format of the file."""
    vehicle: VehicleConfig = VehicleConfig()
    camera: CameraConfig = CameraConfig()
    surface: SurfaceConfig = SurfaceConfig()
    observer: ObserverConfig = ObserverConfig()
    adhesion: AdhesionConfig = AdhesionConfig()
    wheelset: WheelsetConfig = WheelsetConfig()
    grease: GreaseConfig = GreaseConfig()
    carriage: CarriageConfig = CarriageConfig()
    fleet: FleetConfig = FleetConfig()
    events: EventsConfig = EventsConfig()
    topics: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    """A bag's topic names, as `ours: theirs`."""
    columns: dict[str, str] = {}  # noqa: RUF012
    """A table's column names and units, as `ours: theirs` or `ours: "theirs:unit"`."""

    @field_validator("topics", "columns")
    @classmethod
    def _ours_in_lower_case(cls, names: dict[str, str]) -> dict[str, str]:
        return {ours.lower(): theirs for ours, theirs in names.items()}

    def override(self, values: Mapping[str, Any], source: str = "option") -> "Config":
        """A copy with values replaced by dotted name, such as `vehicle.wheel_radius_m`. None changes nothing."""
        merged = self.model_dump(exclude_unset=True)  # so that `model_fields_set` stays what the user has set
        for name, value in values.items():
            if value is not None:
                section, _, key = name.rpartition(".")
                target = merged.setdefault(section, {}) if section else merged
                target[key] = value
        return validate(Config, merged, source)


def load_config(name: str | Path | None = None) -> Config:
    """Read a config file, or a shipped vehicle by name. With neither, the defaults."""
    if not name:
        return Config()
    path = locate(name, "vehicles")
    config = validate(Config, read_yaml(path), path)
    # A launch file's nodes run in whatever folder it was started from.
    files = {
        f"{section}.{key}": value
        for section, values in config
        if isinstance(values, Section)
        for key, value in values
        if key in FILE_KEYS
    }
    return config.override({key: str(path.parent / Path(name).expanduser()) for key, name in files.items() if name})
