"""Nodes that stand in for the vehicle: the simulator, and a bag's sensors."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from rclpy.time import Time
from rosgraph_msgs.msg import Clock as ClockMessage

from railsense.core.errors import InputError
from railsense.core.samples import NS
from railsense.messages.topics import Topic
from railsense.pipeline.replay import find_inputs
from railsense.pipeline.stages import STAGES
from railsense.recordings.bags import BagReader
from railsense.sim.kinds import open_scenario
from railsense_ros.base import RailsenseNode

PERIOD_S = 0.005
DISCOVERY_S = 15.0  # the longest wait for the other nodes
SETTLE_S = 1.0  # for them to find each other too, and at the end for the last results
MAX_BURST = 12
WARM_UP_SAMPLES = 100


class SourceNode(RailsenseNode):
    """Publishes timed samples in real time, and with use_sim_time also /clock."""

    finished = False  # once true, the process ends
    _behind_s = 0.0

    def start(self, offered: list[Topic]) -> None:
        self.offer(offered)
        self._awaited = [topic for topic in offered if any(topic in spec.needs for spec in STAGES)]
        self.drives_clock = self.get_parameter("use_sim_time").value
        self._clock_publisher = self.create_publisher(ClockMessage, "/clock", 10) if self.drives_clock else None
        self._playing = self._play()
        self.every(PERIOD_S, lambda: next(self._playing, None))

    def status(self) -> dict[str, str]:
        return {"done": f"{self.progress():.0%}", "behind real time (s)": f"{self._behind_s:.2f}"}

    def arrivals(self) -> Iterator[tuple[int, Any]]:
        raise NotImplementedError

    def progress(self) -> float:
        raise NotImplementedError

    def _play(self) -> Iterator[None]:
        """Yields whenever it has to wait, which hands the thread back to the executor."""
        deadline_s = time.monotonic() + DISCOVERY_S
        while time.monotonic() < deadline_s and not all(map(self.is_heard, self._awaited)):
            yield
        yield from self._wait_until(time.monotonic() + SETTLE_S)
        origin_s, clock_ns = None, 0
        for count, (at_ns, sample) in enumerate(self.arrivals()):
            origin_s = time.monotonic() - at_ns / NS if origin_s is None else origin_s
            yield from self._wait_until(origin_s + at_ns / NS)
            self._behind_s = time.monotonic() - origin_s - at_ns / NS
            if not count % MAX_BURST:  # when behind, still let the other nodes of this process run
                yield
            if self._clock_publisher and at_ns - clock_ns >= PERIOD_S * NS:
                clock_ns = at_ns
                self._clock_publisher.publish(ClockMessage(clock=Time(nanoseconds=at_ns).to_msg()))
            self.send([sample])
        yield from self._wait_until(time.monotonic() + SETTLE_S / 2)
        self.finished = True

    @staticmethod
    def _wait_until(moment_s: float) -> Iterator[None]:
        while time.monotonic() < moment_s:
            yield


class SimulatorNode(SourceNode):
    def __init__(self) -> None:
        super().__init__("simulator", ["vehicle"])
        seed, seconds = self.plain_parameter("seed", -1), self.plain_parameter("seconds", 0.0)
        name = str(self.plain_parameter("scenario", "demo"))
        self._open = partial(open_scenario, name, self.config, None if seed == -1 else seed, seconds or None)
        first, *_ = islice(self._open(), WARM_UP_SAMPLES)  # compiles, before the clock runs
        self._first_ns = first.stamp_ns
        self._simulation = self._open()
        self.start(list(self._simulation.topics))

    def arrivals(self) -> Iterator[tuple[int, Any]]:
        self._simulation.start_ns = 0 if self.drives_clock else self.now_ns() - self._first_ns
        return ((sample.stamp_ns, sample) for sample in self._simulation)

    def progress(self) -> float:
        return self._simulation.progress


class PlayerNode(SourceNode):
    def __init__(self) -> None:
        super().__init__("bag_player")
        if not (path := str(self.plain_parameter("bag", ""))):
            raise InputError("parameter bag: name the bag to play")
        self._bag = BagReader(Path(path), self.config.topics)
        self._found = find_inputs(self._bag)
        self.start(list(self._found))

    def arrivals(self) -> Iterator[tuple[int, Any]]:
        with self._bag:
            yield from self._bag.read(self._found)

    def progress(self) -> float:
        return self._bag.progress
