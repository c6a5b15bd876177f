"""Finds our quantities among a table's own column names and units."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from railsense.core.errors import InputError, suggest
from railsense.recordings.tables.reader import Table, normal

Units = Mapping[str, float]

PLAIN: Units = {}
TIME: Units = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600}
SPEED: Units = {"m/s": 1, "km/h": 1 / 3.6, "mph": 0.44704}
ROTATION: Units = {"rad/s": 1, "rpm": math.pi / 30, "Hz": math.tau, "deg/s": math.pi / 180}
FORCE: Units = {"N": 1, "daN": 10, "kN": 1e3, "lbf": 4.448222}
TORQUE: Units = {"Nm": 1, "kNm": 1e3}
RATIO: Units = {"%": 0.01, "1": 1}
LENGTH: Units = {"m": 1, "km": 1e3, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "mi": 1609.344, "ft": 0.3048, "in": 0.0254}
VOLTAGE: Units = {"V": 1, "mV": 1e-3}

# One config may map the columns of every kind of table, so a name of another kind's is no mistake.
NAMES = {
    "axle log": "time_s axle wheel_speed_rad_s motor_speed_rad_s vehicle_speed_m_s axle_torque_nm motor_torque_nm "
    "tractive_effort_n latitude longitude friction_brake sanding surface true_mu true_mu_max",
    "creep points": "creepage_pct creepage creep_m_s traction_coefficient mu",
    "twist": "run label twist twist_rad left_angle_rad right_angle_rad speed_m_s torque_nm",
    "grease": "tach_pulses left_intensity_v right_intensity_v left_standoff_m right_standoff_m intensity_v standoff_m "
    "standoff_in thickness_um name rail chainage_m km milepost",
}


class Found(NamedTuple):
    columns: list[int]  # one, or one an axle
    factor: float  # to our unit
    axles: tuple[int, ...] = ()  # the numbers in the columns' names, where they have them


def scaled(units: Units, factor: float) -> Units:
    return {unit: factor * size for unit, size in units.items()}


class Columns:
    def __init__(self, path: Path, units: Mapping[str, Units], mapping: Mapping[str, str]) -> None:
        """`mapping` is OURS to THEIRS[,THEIRS...][:UNIT]. OURS may end in an axle's number."""
        theirs = [name for spec in mapping.values() for name in (spec, *re.split("[,:]", spec))]
        self.table, self._units = Table(path, [*units, *theirs]), units
        self._mapping = {normal(ours): theirs for ours, theirs in mapping.items()}

    def refuse_unknown(self) -> None:
        known = {*self._units, *" ".join(NAMES.values()).split()}
        for ours in self._mapping:
            name = re.sub(r"_\d+$", "", ours)
            if name not in known or self._is_mistaken(name, self._mapping[ours]):
                raise InputError(f"column {ours} is none of ours; {suggest(ours, self._units)}")

    def _is_mistaken(self, name: str, spec: str) -> bool:
        """Another kind's name for a column of this table, such as speed_m_s where vehicle_speed_m_s is lacking."""
        if name in self._units or normal(re.split("[,:]", spec)[0]) not in self.table.header:
            return False
        alike = [ours for ours in self._units if ours.endswith(f"_{name}") or name.endswith(f"_{ours}")]
        return bool(alike) and not any(map(self.find, alike))

    def _is_mapped(self, ours: str) -> bool:
        return ours in self._mapping or bool(self._numbered(ours, self._mapping))

    def find(self, ours: str) -> Found | None:
        if self._is_mapped(ours):
            keys = [ours] if ours in self._mapping else self._numbered(ours, self._mapping)
            parts = [self._mapped(ours, self._mapping[key]) for key in keys]
            if len({part.factor for part in parts}) > 1:
                raise InputError(f"{self.table.path}: the columns for {ours} must share one unit")
            return Found([column for part in parts for column in part.columns], parts[0].factor)
        names = [ours] if ours in self.table.header else self._numbered(ours, self.table.header)
        numbers = tuple(int(name.removeprefix(ours).strip("_")) for name in names if name != ours)
        return Found([self._index(name) for name in names], 1.0, numbers) if names else None

    def first(self, **factors: float) -> Found | None:
        """The first of these quantities that the table has, one that the user named coming before the rest."""
        for name in sorted(factors, key=lambda name: not self._is_mapped(name)):
            if found := self.find(name):
                return found._replace(factor=found.factor * factors[name])
        return None

    def required(self, **factors: float) -> Found:
        if found := self.first(**factors):
            return found
        raise self.missing(next(iter(factors)))

    def missing(self, ours: str) -> InputError:
        return InputError(
            f"{self.table.path}: no column {ours} among {', '.join(self.table.header)[:300]}; "
            f"name it with --column {ours}=THEIRS[:UNIT]"
        )

    def _mapped(self, ours: str, spec: str) -> Found:
        if self.table.column(spec) is not None:
            return Found([self._index(spec)], 1.0)
        names, _, unit = spec.rpartition(":") if ":" in spec else (spec, "", "")
        units = {name.lower(): size for name, size in self._units[ours].items()}
        unit = re.sub(r"[\s.*]", "", unit.lower())
        if unit and unit not in units:
            raise InputError(f"column {ours} cannot be in {unit}; its units: {', '.join(self._units[ours]) or 'none'}")
        parts = [names] if self.table.column(names) is not None else names.split(",")
        return Found([self._index(name) for name in parts], units.get(unit, 1.0))

    def _index(self, name: str) -> int:
        index = self.table.column(name)
        if index is None:
            raise InputError(f"{self.table.path}: no column {name}; {suggest(normal(name), self.table.header)}")
        return index

    @staticmethod
    def _numbered(ours: str, names: Mapping[str, str] | list[str]) -> list[str]:
        matches = (re.fullmatch(rf"{ours}_?(\d+)", name) for name in names)
        return [match[0] for match in sorted(filter(None, matches), key=lambda match: int(match[1]))]
