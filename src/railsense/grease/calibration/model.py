"""A calibration as it is stored, and what it makes of a reading."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, model_validator

from railsense.core.arrays import Floats
from railsense.core.config.base import Section
from railsense.core.config.loading import validate
from railsense.core.errors import InputError
from railsense.core.files import atomic, package_path
from railsense.core.samples.grease import SIMULATED_SENSOR

LIMITS_UM = (85.0, 385.0)  # between indices 1, 2 and 3
Z_90 = 1.645
DEAD_SHARE = 0.25  # of the offset
MAX_BYTES = 5_000_000
SHIPPED = package_path("grease", "calibration", "simulated.json")


def index_of(thickness_um: Any, dry_below_um: float) -> NDArray[np.int8]:
    thickness_um = np.asarray(thickness_um)
    return (
        (thickness_um >= dry_below_um).astype(np.int8) + (thickness_um >= LIMITS_UM[0]) + (thickness_um > LIMITS_UM[1])
    )


class Estimate(NamedTuple):
    grade: NDArray[np.int8]  # the thickness index; -1 where there is none
    at_least: NDArray[np.bool_]  # index and thickness are lower bounds
    confidence: Floats
    thickness_um: Floats
    low_um: Floats  # a 90 % interval
    high_um: Floats

    @classmethod
    def unknown(cls, shape: tuple[int, ...], kind: type = np.float64) -> Self:
        return cls(np.full(shape, -1, np.int8), np.zeros(shape, bool), *np.full((4, *shape), np.nan, kind))

    def put(self, where: Any, part: "Estimate") -> None:
        whole: Any
        for whole, values in zip(self, part, strict=True):
            whole[where] = values


class Response(Section):
    """Signal against thickness, at the reference standoff, up to where more grease gives no more light."""

    thickness_um: list[float] = Field(min_length=2)
    signal_v: list[float]
    error_v: list[float]  # of the curve itself: this part does not average out
    scatter: float = Field(ge=0)  # of one reading, as a share of its signal
    noise_v: PositiveFloat  # of one reading of bare rail
    saturates: bool  # false: the curve ends at the thickest sample
    top_index: int = Field(ge=1, le=3)  # the highest that can be told from those below it

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if not len(self.thickness_um) == len(self.signal_v) == len(self.error_v):
            raise ValueError("its lists differ in length")
        if (np.diff([self.thickness_um, self.signal_v]) <= 0).any():
            raise ValueError("thickness and signal must rise")
        return self

    def sigma_v(self, signal_v: Floats, readings: int) -> Floats:
        error_v = np.interp(signal_v, self.signal_v, self.error_v)
        return np.sqrt(error_v**2 + ((self.scatter * signal_v) ** 2 + self.noise_v**2) / readings)

    def estimate(self, signal_v: Floats, readings: int, dry_below_um: float) -> Estimate:
        thickness_um, curve_v = np.array(self.thickness_um), np.array(self.signal_v)
        sigma_v = self.sigma_v(signal_v, readings)
        low, best, high = (np.interp(signal_v + z * sigma_v, curve_v, thickness_um) for z in (-Z_90, 0, Z_90))
        index = np.minimum(index_of(best, dry_below_um), self.top_index)
        limits_um = np.array([0, dry_below_um, *LIMITS_UM])
        limits_v = np.r_[-np.inf, np.interp(limits_um[1 : self.top_index + 1], thickness_um, curve_v), np.inf]
        confidence = _normal((limits_v[index + 1] - signal_v) / sigma_v) - _normal(
            (limits_v[index] - signal_v) / sigma_v
        )
        at_least = high >= thickness_um[-1]
        best = np.where(at_least, np.maximum(low, limits_um[index]), best)
        return Estimate(index, at_least, confidence, best, low, np.where(at_least, np.nan, high))


def _normal(z: Floats) -> Floats:
    """The normal distribution function, to 2e-4, without SciPy's start-up time."""
    z = z.clip(-8, 8)
    return 0.5 + 0.5 * np.tanh(0.7978846 * z * (1 + 0.044715 * z * z))


class Classifier(Section):
    """The paper's SVC as its settings and its normalised points, from which scikit-learn rebuilds it exactly."""

    c: PositiveFloat
    gamma: PositiveFloat | Literal["scale"]
    lowest: tuple[float, float]  # standoff and intensity that are normalised to 0
    span: tuple[PositiveFloat, PositiveFloat]
    points: list[tuple[float, float]]
    indices: list[Literal[0, 1, 2, 3]]
    accuracy: float = Field(ge=0, le=1)  # in the grid search

    @model_validator(mode="after")
    def _can_be_fitted(self) -> Self:
        if len(self.points) != len(self.indices) or len(set(self.indices)) < 2:
            raise ValueError("it needs an index for each point, and two different ones")
        return self

    @cached_property
    def _svc(self) -> Any:
        from sklearn.svm import SVC

        return SVC(C=self.c, gamma=self.gamma).fit(self.points, self.indices)

    def estimate(self, standoff_m: Floats, signal_v: Floats) -> Estimate:
        result = Estimate.unknown(signal_v.shape)
        result.grade[:] = self._svc.predict((np.column_stack([standoff_m, signal_v]) - self.lowest) / self.span)
        result.confidence[:] = self.accuracy
        return result


class Calibration(Section):
    format: Literal["railsense-grease-calibration"] = "railsense-grease-calibration"
    version: Literal[1] = 1
    method: Literal["physical", "svc"]
    source: str = ""
    offset_v: float
    offset_measured: bool  # the table had bare rail
    standoff_m: tuple[PositiveFloat, PositiveFloat]  # the calibrated range
    reference_m: PositiveFloat
    falloff: tuple[float, float] = (0.0, 0.0)  # see `gain`
    response: Response | None = None  # neither this nor a classifier: the table had one thickness
    classifier: Classifier | None = None

    @property
    def grades(self) -> bool:
        return bool(self.response or self.classifier)

    @property
    def dead_v(self) -> float:
        """A unit with power reads its offset at least, so a reading this near to zero is none."""
        clear = self.offset_measured and self.response and self.offset_v > 6 * self.response.noise_v
        return DEAD_SHARE * self.offset_v if clear else 0.0

    def signal_v(self, intensity_v: Any, standoff_m: Any) -> Any:
        """The fluorescence alone, as it would read at the reference standoff."""
        return (intensity_v - self.offset_v) / gain(standoff_m / self.reference_m, *self.falloff)

    def estimate(self, intensity_v: Floats, standoff_m: Floats, dry_below_um: float, readings: int = 1) -> Estimate:
        """Each value is the mean of so many independent `readings`."""
        result = Estimate.unknown(intensity_v.shape)
        sound = np.isfinite(intensity_v) & (standoff_m >= self.standoff_m[0]) & (standoff_m <= self.standoff_m[1])
        if self.response:
            found = self.response.estimate(self.signal_v(intensity_v[sound], standoff_m[sound]), readings, dry_below_um)
        elif self.classifier and sound.any():
            found = self.classifier.estimate(standoff_m[sound], intensity_v[sound] - self.offset_v)
        else:
            return result
        result.put(sound, found)
        return result

    def save(self, path: Path) -> None:
        with atomic(path) as scratch:
            scratch.write_text(json.dumps(self.model_dump(exclude_none=True)) + "\n", encoding="utf-8")


def gain(relative_standoff: Any, power: float, bend: float) -> Any:
    """A power law, which may bend: the beam spreads, and the optics have a focus."""
    spread = np.log(relative_standoff)
    return np.exp(-spread * (power + bend * spread))


def load_calibration(path: Path) -> Calibration:
    try:
        content = json.loads(path.read_bytes()) if path.stat().st_size <= MAX_BYTES else None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("format") != Calibration.model_fields["format"].default:
        raise InputError(f"{path}: not a calibration; make one with railsense grease calibrate")
    return validate(Calibration, content, path)


def calibration_for(model: str, sensor: str) -> Calibration | None:
    """The user's. Without one, only readings that say they are the simulator's get the shipped calibration."""
    if model:
        return load_calibration(Path(model))
    return load_calibration(SHIPPED) if sensor == SIMULATED_SENSOR else None
