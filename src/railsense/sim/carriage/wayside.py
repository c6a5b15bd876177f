"""A train passing the wayside camera, as strips."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from railsense.carriage.library import DEMO_FRAME, VIEWS
from railsense.core.config import Config
from railsense.core.config.base import Section
from railsense.core.samples import NS, Pixels
from railsense.core.samples.carriage import ScanStrip
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.sim.carriage.camera import LineCamera
from railsense.sim.carriage.designs import Design, catalogue
from railsense.sim.carriage.vehicle import Optics, draw_vehicle
from railsense.sim.source import Motion

LEAD_M = 6.0  # the train's front starts this far from the camera


class WaysideScenario(Section):
    version: Literal[1] = 1
    seed: int = Field(default=1, ge=0)
    seconds: float = Field(default=14.0, gt=0, le=3600)
    wagons: int = Field(default=8, ge=1, le=200)
    types: int = Field(default=4, ge=1, le=19)
    """The wagons are of the catalogue's first so many types."""
    strangers: list[int] = []  # noqa: RUF012 - pydantic copies defaults
    """The positions, from 1, of wagons that are in no catalogue."""
    height_px: int = Field(default=256, ge=64, le=4096)
    speed_m_s: float = Field(default=15.0, gt=0, le=100)
    """The speed that the camera's line rate is set for."""
    unevenness: float = Field(default=0.2, ge=0, le=0.9)
    """The share by which the train's speed swings."""
    speeds: list[tuple[float, float]] = []  # noqa: RUF012
    """Times, and shares of the speed at them: 0 is a stop, and less a roll-back."""
    noise: float = Field(default=2.5, ge=0, le=20)
    strip_s: float = Field(default=0.1, ge=0.01, le=1)


RIDER = WaysideScenario(wagons=6, types=3, strangers=[4], height_px=160)


class Train:
    """`consist` is the truth. Only the wagons near the camera are kept drawn."""

    def __init__(self, scenario: WaysideScenario) -> None:
        rng = np.random.default_rng(scenario.seed)
        self.optics = optics = Optics(scenario.height_px)
        self.consist: list[tuple[Design, str]] = [
            (
                catalogue(1)[rng.integers(15)]._replace(name="unknown")
                if position in scenario.strangers
                else catalogue()[rng.integers(scenario.types)],
                str(rng.choice(VIEWS)),
            )
            for position in range(1, scenario.wagons + 1)
        ]
        self._joints_m = LEAD_M + np.cumsum([0, *(design.length_m for design, _ in self.consist)])
        self._camera = camera = LineCamera(optics, rng, scenario.noise)

        @lru_cache(maxsize=2)
        def side(index: int) -> Pixels:
            own = np.random.default_rng([scenario.seed, index])
            return camera.against_background(draw_vehicle(*self.consist[index], optics, own))

        self._side = side

    def lines(self, places_m: NDArray) -> Pixels:
        """A column for each distance that the train has gone."""
        lines = np.repeat(self._camera.background[:, None], len(places_m), axis=1)
        wagons = np.searchsorted(self._joints_m, places_m) - 1
        for index in np.unique(wagons[(wagons >= 0) & (wagons < len(self.consist))]).tolist():
            columns = (places_m[wagons == index] - self._joints_m[index]) * self.optics.lines_per_m
            lines[:, wagons == index] = self._side(index).take(columns.astype(int), axis=1, mode="clip")
        return self._camera.expose(lines)

    def strip(self, stamp_ns: int, places_m: NDArray, frame_id: str = "wayside") -> ScanStrip:
        lines = self.lines(places_m)
        return ScanStrip(stamp_ns, frame_id, len(lines), len(places_m), "mono8", 0, len(places_m), lines.reshape(-1))


class WaysideSimulation:
    """A camera with a fixed line rate: a slow wagon comes out long, and a standing one as one line repeated."""

    topics: Sequence[Topic] = (topics.STRIP,)

    def __init__(self, scenario: WaysideScenario, config: Config | None = None) -> None:
        self._scenario, self.train = scenario, Train(scenario)
        self.start_ns, self.progress = 0, 0.0

    def __iter__(self) -> Iterator[ScanStrip]:
        scenario, place_m = self._scenario, 0.0
        count = max(1, round(scenario.seconds / scenario.strip_s))
        lines = max(1, round(scenario.strip_s * scenario.speed_m_s * self.train.optics.lines_per_m))
        times_s, shares = zip(*sorted(scenario.speeds or [(0.0, 1.0)]), strict=True)
        for number in range(count):
            at_s = (number + np.arange(lines) / lines) * scenario.strip_s
            swing = 1 + scenario.unevenness * np.sin(2.3 * at_s + scenario.seed) * np.cos(0.7 * at_s)
            speeds_m_s = scenario.speed_m_s * swing * np.interp(at_s, times_s, shares)
            places_m = place_m + np.cumsum(speeds_m_s) * scenario.strip_s / lines
            place_m, self.progress = places_m[-1], (number + 1) / count
            yield self.train.strip(self.start_ns + round((number + 1) * scenario.strip_s * NS), places_m)


class WaysideRider:
    """A short train passes the camera at the simulated locomotive's own speed."""

    topics: Sequence[Topic] = (topics.STRIP,)
    STRIP_M = 3.0

    def __init__(self, seed: int, config: Config | None = None) -> None:
        self.train, self._place_m = Train(RIDER.model_copy(update={"seed": seed})), 0.0

    def step(self, motion: Motion) -> Sequence[ScanStrip]:
        if motion.distance_m < self._place_m + self.STRIP_M:
            return ()
        lines = round(self.STRIP_M * self.train.optics.lines_per_m)
        places_m = self._place_m + self.STRIP_M * np.arange(lines) / lines
        self._place_m += self.STRIP_M
        return [self.train.strip(motion.stamp_ns, places_m, DEMO_FRAME)]
