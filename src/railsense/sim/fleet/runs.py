"""Drives one locomotive along a track, and records it as an axle log or a bag."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from railsense.core.config import Config
from railsense.core.samples import NS, AxleSample, GnssFix, SimTruth, SpeedSample
from railsense.sim.fleet.track import Track
from railsense.sim.locomotive.scenario import Scenario
from railsense.sim.locomotive.simulation import Simulation

GRADIENT = 0.002  # against the train either way, which keeps its speed within bounds


class Patch(NamedTuple):
    start_m: float
    length_m: float
    surface: str

    @property
    def middle_m(self) -> float:
        return self.start_m + self.length_m / 2


class Trip(NamedTuple):
    seed: int
    driver: Sequence[dict[str, Any]]  # a scenario's steps
    backwards: bool = False
    log: int = 0  # whose GNSS errors it has
    start_s: float = 0.0
    speed_m_s: float = 20.0
    weather: str = "dry"
    curves: str = "paper"
    from_m: float = 0.0  # after the track's end at which it starts
    odometer_gain: float = 1.0  # of the ground speed and the wheels alike, as when one is calibrated by the other
    rate_hz: float = 50.0


def drive(track: Track, patches: Sequence[Patch], trip: Trip, config: Config) -> Iterator[Any]:
    """The samples of a trip to the track's other end. The truth's `distance_m` is the track's chainage."""
    length_m, sense = track.length_m - trip.from_m, -1 if trip.backwards else 1
    origin_m = length_m if trip.backwards else trip.from_m
    route, at_m = [], 0.0
    for middle_m, patch in sorted((sense * (patch.middle_m - origin_m), patch) for patch in patches):
        if (clear_m := middle_m - patch.length_m / 2 - at_m) > 0:
            route += [(clear_m, trip.weather), (patch.length_m, patch.surface)]
            at_m += clear_m + patch.length_m
    scenario = {
        **{"seed": trip.seed, "speed_m_s": trip.speed_m_s, "curves": trip.curves, "driver": trip.driver},
        **{"seconds": length_m / 3, "variation": 0.04, "wheel_wear": 0.02, "camera": {"rate_hz": 0}},
        "route": [{"length_m": m, "surface": name, "gradient": GRADIENT} for m, name in (*route, (1, trip.weather))],
        "sensors": {"axle_rate_hz": trip.rate_hz, "speed_rate_hz": trip.rate_hz, "gnss_rate_hz": 2.5},
    }
    fix_due = False
    for sample in Simulation(Scenario.model_validate(scenario), config, round(trip.start_s * NS)):
        if type(sample) is GnssFix:
            fix_due = True
        elif type(sample) is SimTruth:
            if sample.distance_m > length_m:
                return
            chainage_m = origin_m + sense * sample.distance_m
            if fix_due:
                fix_due, (north, east) = False, track.fixes(np.array([chainage_m]), trip.log, backwards=trip.backwards)
                if np.isfinite(north[0]):
                    yield GnssFix(sample.stamp_ns, float(north[0]), float(east[0]))
            yield sample._replace(distance_m=chainage_m)
        elif type(sample) is SpeedSample:
            yield sample._replace(speed_m_s=trip.odometer_gain * sample.speed_m_s)
        elif type(sample) is AxleSample:
            yield sample._replace(wheel_speed_rad_s=[trip.odometer_gain * each for each in sample.wheel_speed_rad_s])
        else:
            yield sample


def random_driver(rng: np.random.Generator, seconds: float) -> list[dict[str, Any]]:
    """Mostly traction, from gentle to hard and now and then with sand; else coasting or the electric brake."""
    steps: list[dict[str, Any]] = [{"seconds": 3.0}]
    while sum(step["seconds"] for step in steps) < seconds:
        action = rng.choice(["traction", "coast", "brake"], p=[0.7, 0.2, 0.1])
        sanding = bool(action == "traction" and rng.random() < 0.1)
        span_s = rng.uniform(20, 60) if action == "traction" else rng.uniform(10, 25)
        steps.append({"seconds": span_s, "action": str(action), "notch": rng.uniform(0.2, 0.8), "sanding": sanding})
    return steps


def random_patches(rng: np.random.Generator, length_m: float) -> list[Patch]:
    patches, at_m = [], rng.uniform(300, 500)
    while (size_m := float(np.exp(rng.uniform(np.log(50), np.log(250))))) + at_m < length_m - 300:
        patches.append(
            Patch(at_m, size_m, str(rng.choice(["oil", "leaves", "snow", "wet"], p=[0.35, 0.35, 0.15, 0.15])))
        )
        at_m += size_m + rng.uniform(250, 600)
    return patches
