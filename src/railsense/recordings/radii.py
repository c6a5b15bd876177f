"""The file in which a live run leaves its learnt wheel radii."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import yaml

from railsense.core.config.base import Section
from railsense.core.config.loading import read_yaml, validate
from railsense.core.files import atomic


class _Radii(Section):
    version: Literal[1]
    wheel_radius_m: list[float | None]


def load_radii(path: Path) -> list[float]:
    return [radius_m or math.nan for radius_m in validate(_Radii, read_yaml(path), path).wheel_radius_m]


def save_radii(path: Path, radii_m: Sequence[float]) -> None:
    """A run that learnt nothing leaves the file as it is."""
    known = [radius_m if math.isfinite(radius_m) else None for radius_m in radii_m]
    if any(known):
        with atomic(path) as scratch:
            scratch.write_text(yaml.safe_dump(_Radii(version=1, wheel_radius_m=known).model_dump()), encoding="utf-8")
