"""A survey as the samples that the cart would publish."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.config import Config
from railsense.core.samples import NS, GnssFix
from railsense.core.samples.grease import PAPER_PULSE_M, SIMULATED_SENSOR, GreaseReadings
from railsense.core.track.plane import Plane
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.recordings.grease_log import Rows
from railsense.sim.grease.route import Route
from railsense.sim.grease.scenario import Grease, Piece, Sensors, Site, SurveyScenario
from railsense.sim.grease.sensor import read_units, sway_m
from railsense.sim.source import Motion

ORIGIN = (37.13, -80.41)
BATCH_S = 0.1
BLOCK_BATCHES = 200
RAMP_S = 4.0


def _batch(
    stamp_ns: int, period_s: float, pulses: Floats, intensity_v: Floats, standoff_m: Floats, sensor: str
) -> GreaseReadings:
    (left_v, right_v), (left_m, right_m) = intensity_v.tolist(), standoff_m.tolist()
    return GreaseReadings(stamp_ns, period_s, pulses.astype(int).tolist(), left_v, left_m, right_v, right_m, sensor)


class SurveySimulation:
    def __init__(self, scenario: SurveyScenario, config: Config) -> None:
        self.scenario, self.start_ns, self.progress = scenario, 0, 0.0
        self.topics: Sequence[Topic] = [topics.READINGS, *([topics.GNSS] if scenario.sensors.gnss_rate_hz else [])]
        self.route = Route(
            scenario.track, scenario.applicators, scenario.patchiness, np.random.default_rng(scenario.seed)
        )
        self.plane = Plane(*ORIGIN)
        # Knots of time, chainage, the cart's own forward travel, and the way that it faces.
        knots = [(0.0, scenario.start_m, 0.0, 1 if scenario.facing == "increasing" else -1)]
        for move in scenario.drive:
            time_s, at_m, forward_m, facing = knots[-1]
            length_m = move.to_m - at_m
            ramp_s = min(RAMP_S, abs(length_m) / move.speed_m_s)
            span_s = abs(length_m) / move.speed_m_s + ramp_s
            rise = np.linspace(0, 1, 9)
            gone = rise**2 * ramp_s * move.speed_m_s / 2 / max(abs(length_m), 1e-9)
            for after_s, share in zip(
                np.r_[rise * ramp_s, span_s - rise[::-1] * ramp_s], np.r_[gone, 1 - gone[::-1]], strict=True
            ):
                knots.append((time_s + after_s, at_m + share * length_m, forward_m + facing * share * length_m, facing))
            for turned in (False, move.turn):
                knots.append((knots[-1][0] + move.wait_s / 2, *knots[-1][1:3], -facing if turned else facing))
        self._knots = np.array(knots).T
        self.seconds = scenario.seconds or float(self._knots[0, -1])

    def chainage_m(self, time_s: Floats) -> Floats:
        return np.interp(time_s, self._knots[0], self._knots[1])

    def blocks(self, size: int = 50_000) -> Iterator[Rows]:
        scenario, sensors = self.scenario, self.scenario.sensors
        rng, total = np.random.default_rng([scenario.seed, 1]), max(round(self.seconds * sensors.rate_hz), 1)
        drift = rng.uniform(0, 7, (3, 2))
        for first in range(0, total, size):
            numbers = np.arange(first, min(first + size, total)) + 1
            time_s = numbers / sensors.rate_hz
            chainage_m = self.chainage_m(time_s)
            facing = np.where(np.interp(time_s, self._knots[0], self._knots[3]) > 0, 1, -1)
            pulses = np.floor(np.interp(time_s, self._knots[0], self._knots[2]) / sensors.metres_per_pulse)
            thickness_um = self.route.thickness_um(chainage_m)
            sway = facing * sway_m(chainage_m, self.route.curvature(chainage_m))
            read = read_units(
                scenario.grease, sensors, np.where(facing > 0, thickness_um, thickness_um[::-1]), sway, rng
            )
            fixes = np.full((2, len(time_s)), np.nan)
            due = np.diff(np.floor(np.r_[first, numbers] * sensors.gnss_rate_hz / sensors.rate_hz)) > 0
            slow = 0.8 * np.sin(time_s[due, None, None] / np.array([[23], [71], [190]]) + drift).sum(axis=1)
            errors_m = sensors.gnss_noise_m * (slow + rng.standard_normal(slow.shape))
            fixes[:, due] = self.plane.degrees(self.route.points(chainage_m[due]) + errors_m)
            self.progress = numbers[-1] / total
            yield Rows(time_s, pulses % 2**sensors.counter_bits if sensors.counter_bits else pulses, *read, fixes)

    def __iter__(self) -> Iterator[Any]:
        rate_hz, total_s = self.scenario.sensors.rate_hz, self.seconds
        size = max(round(BATCH_S * rate_hz), 1)
        # Another grease is another sensor, for which the shipped calibration is wrong.
        sensor = SIMULATED_SENSOR if self.scenario.grease == Grease() else "simulated, with another grease"
        for rows in self.blocks(size * BLOCK_BATCHES):
            for first in range(0, len(rows.time_s), size):
                time_s, pulses, intensity_v, standoff_m, fixes = (each[..., first : first + size] for each in rows)
                for row in np.flatnonzero(np.isfinite(fixes[0])):
                    yield GnssFix(self.start_ns + round(time_s[row] * NS), *fixes[:, row].tolist())
                self.progress = min(time_s[-1] / total_s, 1.0)
                yield _batch(
                    self.start_ns + round(time_s[-1] * NS), 1 / rate_hz, pulses, intensity_v, standoff_m, sensor
                )
        self.progress = 1.0


class GreaseRider:
    """Two units under the locomotive, on a line with an applicator every 900 m."""

    PERIOD_M = 900
    topics: Sequence[Topic] = (topics.READINGS,)

    def __init__(self, seed: int, config: Config) -> None:
        self._rng = np.random.default_rng([seed, 6])
        sites = [Site(at_m=at_m, decay_m=70) for at_m in (200, 200 + self.PERIOD_M)]
        self._route = Route([Piece(length_m=self.PERIOD_M)], sites, 0.15, self._rng)
        self._metres_per_pulse = config.grease.metres_per_pulse or PAPER_PULSE_M
        self._grease, self._sensors = Grease(), Sensors()
        self._last: Motion | None = None

    def step(self, motion: Motion) -> Sequence[Any]:
        last = self._last = self._last or motion
        if motion.stamp_ns - last.stamp_ns < BATCH_S * NS:
            return ()
        self._last, count = motion, 12
        chainage_m = np.linspace(last.distance_m, motion.distance_m, count + 1)[1:]
        thickness_um = self._route.thickness_um(chainage_m % self.PERIOD_M)
        read = read_units(self._grease, self._sensors, thickness_um, sway_m(chainage_m, 0.0), self._rng)
        period_s, pulses = (motion.stamp_ns - last.stamp_ns) / NS / count, np.floor(chainage_m / self._metres_per_pulse)
        return [_batch(motion.stamp_ns, period_s, pulses, *read, SIMULATED_SENSOR)]
