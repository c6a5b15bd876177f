"""map.json: the hotspots that a fleet has found, each with the track that leads to it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from railsense.core.config.base import Section
from railsense.core.errors import InputError, first_cause
from railsense.core.files import atomic

FILE_NAME = "map.json"
MAX_BYTES = 500_000_000

Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Metres = Annotated[float, Field(ge=-1e7, le=1e7)]
# A place, the heading there, the way from it to the hotspot's start, and whether GNSS can be relied on there.
Signpost = tuple[Latitude, Longitude, float, Metres, bool]


class KnownHotspot(Section):
    number: int = Field(ge=1, lt=2**32)
    latitude: Latitude
    longitude: Longitude
    length_m: float = Field(gt=0, le=1e7)
    mu_max: float = Field(ge=0, le=1)
    mu_max_low: float = Field(ge=0, le=1)
    runs: int = Field(ge=1, lt=2**32)
    approaches: list[list[Signpost]]  # one for each direction in which it is warned of


class HotspotMap(Section):
    format: Literal["railsense-hotspot-map"]
    version: Literal[1]
    hotspots: list[KnownHotspot]


def load_map(path: Path) -> list[KnownHotspot]:
    """`path` is the file, or the folder that holds it."""
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path}: no such file; fleet.map names the {FILE_NAME} that railsense fleet writes")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        return HotspotMap.model_validate_json(path.read_bytes()).hotspots
    except ValidationError as error:
        cause = first_cause(error)
        raise InputError(f"{path}: not a {FILE_NAME} of version 1, as railsense fleet writes it: {cause}") from None


def save_map(path: Path, hotspots: list[KnownHotspot]) -> None:
    content = HotspotMap(format="railsense-hotspot-map", version=1, hotspots=hotspots)
    with atomic(path) as scratch:
        scratch.write_text(content.model_dump_json(), encoding="utf-8")
