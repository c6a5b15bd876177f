"""A scenario as the stream of samples that its sensors would publish."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from pkgutil import resolve_name
from typing import Any

import cv2
import numpy as np

from railsense.core.config import Config
from railsense.core.samples import NS, AxleSample, CompressedFrame, Frame, GnssFix, SpeedSample, VehicleStatus
from railsense.core.track import EARTH_RADIUS_M
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.sim.camera import RailCamera
from railsense.sim.locomotive.scenario import Scenario
from railsense.sim.locomotive.vehicle import Locomotive
from railsense.sim.source import Motion, Rider

ORIGIN = (39.4, 113.3)  # the track runs north from here
GNSS_NOISE_M = 1.5
STATUS_RATE_HZ = 10
# Resolution of wheel speed (rad/s), torque (N m) and ground speed (m/s).
WHEEL_STEP, TORQUE_STEP, SPEED_STEP = 0.01, 10.0, 0.005
RIDERS = {
    "wheelset": "railsense.sim.wheelset:TwistRider",
    "grease": "railsense.sim.grease:GreaseRider",
    "carriage": "railsense.sim.carriage:WaysideRider",
}


class Simulation:
    """Iterate for every sample in stamp order, or call `step` once every `step_ns`."""

    def __init__(self, scenario: Scenario, config: Config, start_ns: int = 0) -> None:
        self._scenario, self._config, self.start_ns = scenario, config, start_ns
        world, self._rng = np.random.default_rng(scenario.seed).spawn(2)
        sensors, camera = scenario.sensors, scenario.camera
        self._locomotive = Locomotive(scenario, config.vehicle, world)
        self._rate_hz = max(100, sensors.axle_rate_hz, sensors.speed_rate_hz)
        self.step_ns = round(NS / self._rate_hz)
        self._steps, self._total = 0, max(1, round(scenario.seconds * self._rate_hz))
        self._gain = 1 + sensors.torque_gain_error * self._rng.uniform(-1, 1, len(config.vehicle.axle_positions_m))
        delay = 0 if sensors.ideal else round(sensors.speed_latency_s * self._rate_hz)
        self._speeds_m_s = deque([self._locomotive.speed_m_s], maxlen=delay + 1)
        self._camera = RailCamera(camera.width, camera.height, scenario.seed) if camera.rate_hz else None
        self._status = (False, False)
        self._riders: list[Rider] = [resolve_name(RIDERS[name])(scenario.seed, config) for name in scenario.also]
        self.topics: Sequence[Topic] = [
            *([topics.COMPRESSED if camera.jpeg else topics.IMAGE] if self._camera else []),
            *(topics.AXLES, topics.SPEED, topics.STATUS, topics.GNSS, topics.TRUTH),
            *(topic for rider in self._riders for topic in rider.topics),
        ]

    @property
    def progress(self) -> float:
        return self._steps / self._total

    def __iter__(self) -> Iterator[Any]:
        while self.progress < 1:
            yield from self.step()

    def step(self) -> list[Any]:
        self._steps += 1
        stamp_ns = self.start_ns + self._steps * self.step_ns
        locomotive, sensors = self._locomotive, self._scenario.sensors
        locomotive.advance(self.step_ns / NS)
        self._speeds_m_s.append(locomotive.speed_m_s)
        samples: list[Any] = []
        status = (locomotive.driver.step.friction_brake > 0, locomotive.driver.step.sanding)
        if status != self._status or self._due(STATUS_RATE_HZ):
            self._status = status
            samples.append(VehicleStatus(stamp_ns, *status))
        if self._due(sensors.gnss_rate_hz):
            samples.append(self._fix(stamp_ns))
        if self._due(sensors.speed_rate_hz):
            speed_m_s = self._read(np.array([self._speeds_m_s[0]]), sensors.speed_noise_m_s, SPEED_STEP)[0]
            samples.append(SpeedSample(stamp_ns, speed_m_s))
        if self._due(sensors.axle_rate_hz):
            wheels = self._read(locomotive.wheel_rad_s, sensors.wheel_noise_rad_s, WHEEL_STEP)
            torques = self._read(locomotive.torque_nm, sensors.torque_noise_nm, TORQUE_STEP, self._gain)
            samples += [locomotive.truth(stamp_ns), AxleSample(stamp_ns, wheels, torques)]
        if self._camera and self._due(self._scenario.camera.rate_hz):
            samples.append(self._frame(stamp_ns, self._camera))
        if self._riders:
            truth = locomotive.truth(stamp_ns)
            motion = Motion(stamp_ns, truth.distance_m, truth.speed_m_s, truth.mu[0], truth.mu_max[0])
            samples += [sample for rider in self._riders for sample in rider.step(motion)]
        return samples

    def _due(self, rate_hz: float) -> bool:
        return math.ceil(self._steps * rate_hz / self._rate_hz) > math.ceil((self._steps - 1) * rate_hz / self._rate_hz)

    def _read(self, true: Any, noise: float, resolution: float, gain: Any = 1.0) -> list[float]:
        if self._scenario.sensors.ideal:
            return true.tolist()
        return (
            np.rint((gain * true + noise * self._rng.standard_normal(len(true))) / resolution) * resolution
        ).tolist()

    def _fix(self, stamp_ns: int) -> GnssFix:
        north_m, east_m = self._read(np.array([self._locomotive.distance_m, 0.0]), GNSS_NOISE_M, 0.01)
        east = math.degrees(east_m / EARTH_RADIUS_M) / math.cos(math.radians(ORIGIN[0]))
        return GnssFix(stamp_ns, ORIGIN[0] + math.degrees(north_m / EARTH_RADIUS_M), ORIGIN[1] + east)

    def _frame(self, stamp_ns: int, camera: RailCamera) -> Frame | CompressedFrame:
        locomotive = self._locomotive
        place_m = locomotive.distance_m + self._config.camera.lookahead_m
        pixels = camera.render(place_m, locomotive.route.surface_at, locomotive.speed_m_s)
        if self._scenario.camera.false_colour:
            pixels = np.invert(pixels[..., ::-1]).copy()
        if not self._scenario.camera.jpeg:
            return Frame.from_bgr(stamp_ns, pixels)
        data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
        return CompressedFrame(stamp_ns, "camera", "bgr8; jpeg compressed bgr8", data.reshape(-1))
