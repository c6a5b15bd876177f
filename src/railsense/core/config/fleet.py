import re

from pydantic import Field, field_validator

from railsense.core.config.base import Section


class FleetConfig(Section):
    map: str = ""
    """On board: the `map.json` that `railsense fleet` wrote, or its folder."""
    warning_m: float = Field(500, ge=0, le=2000)
    """On board: a hotspot this near is warned of."""
    warning_s: float = Field(20, ge=0, le=120)
    """On board: so is one that will be reached within this time."""
    limit_mu: float = Field(0.1, ge=0, le=0.5)
    """Rail with less adhesion than this is a hotspot, whatever lies round it."""
    contrast: float = Field(0.75, ge=0.1, le=0.9)
    """So is rail with less than this share of the adhesion of its surroundings."""
    surroundings_m: float = Field(2000, ge=200, le=20_000)
    """The longest stretch that can be worse than its surroundings. A longer one is taken for weather."""
    half_life_days: float = Field(7, ge=0.01, le=10_000)
    """Evidence counts half as much as evidence from the same place that is this much newer."""
    max_age_days: float = Field(0, ge=0, le=100_000)
    """Runs this much older than the newest are left out of the map. 0: none is."""
    min_runs: int = Field(1, ge=1, le=1000)
    """How many runs must have found a hotspot slippery."""
    vehicle_pattern: str = ""
    """A regular expression that finds the vehicle's name in a recording's path: its first group, if it has one."""

    @field_validator("vehicle_pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern
