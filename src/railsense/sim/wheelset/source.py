"""The wheelset as a source of samples: on a route of its own, or under the simulated locomotive."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from railsense.core.config import Config
from railsense.core.samples import LONG_AGO_NS, NS, SimTruth
from railsense.core.samples.wheelset import TwistBatch
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.sim.source import Motion
from railsense.sim.wheelset.rig import Rail, Rig, irregularity_m, rail_of
from railsense.sim.wheelset.scenario import Encoders, Wheelset, WheelsetScenario
from railsense.wheelset.classes import CLASSES, MU0, to_reference
from railsense.wheelset.windows import PERIOD_S

BATCH = 20
BATCH_NS = round(BATCH * PERIOD_S * NS)
PROBING_NS = 5 * NS // 2  # the locomotive's slip control touches the peak about every 2 s


class WheelsetSimulation:
    topics: Sequence[Topic] = (topics.TWIST, topics.TRUTH)

    def __init__(self, scenario: WheelsetScenario, config: Config, start_ns: int = 0) -> None:
        self._scenario, self.start_ns = scenario, start_ns
        self._batches, self._total = 0, math.ceil(scenario.seconds * NS / BATCH_NS)
        rng = np.random.default_rng(scenario.seed)
        track_m = scenario.roughness * irregularity_m(scenario.speed_m_s * scenario.seconds, rng)
        self._rig = Rig(scenario.wheelset, scenario.encoders, track_m, rng)
        self._ends_m = list(accumulate(stretch.length_m for stretch in scenario.route))
        self._rails = {name: rail_of(mu0, scenario.law) for name, mu0 in zip(CLASSES, MU0, strict=True)}
        self._peaks = {name: self._rig.peak_mu(rail, scenario.speed_m_s) for name, rail in self._rails.items()}
        self._rig.settle(self._rails[scenario.route[0].adhesion], scenario.speed_m_s, scenario.route[0].torque_nm)

    @property
    def progress(self) -> float:
        return self._batches / self._total

    def __iter__(self) -> Iterator[Any]:
        speed_m_s, rig = self._scenario.speed_m_s, self._rig
        while self.progress < 1:
            distance_m = speed_m_s * self._batches * BATCH_NS / NS
            stretch = self._scenario.route[bisect_right(self._ends_m, distance_m % self._ends_m[-1])]
            name = stretch.adhesion
            twist_rad, torques_nm = rig.measure(BATCH, self._rails[name], speed_m_s, stretch.torque_nm)
            self._batches += 1
            stamp_ns, torque_nm = self.start_ns + self._batches * BATCH_NS, float(torques_nm.mean())
            yield SimTruth(stamp_ns, distance_m, speed_m_s, [torque_nm / rig.torque_nm(1)], [self._peaks[name]], [name])
            yield TwistBatch(stamp_ns, PERIOD_S, twist_rad.tolist(), speed_m_s, torque_nm)


class TwistRider:
    """A wheelset that pulls with the locomotive's true mu, on a rail that peaks at its true mu_max.

    While the locomotive's slip control is at work, this wheelset too is asked for more than the rail gives, and its
    own limiter takes over.
    """

    topics: Sequence[Topic] = (topics.TWIST,)

    def __init__(self, seed: int, config: Config) -> None:
        rng = np.random.default_rng(seed)
        self._rig = Rig(Wheelset(), Encoders(), irregularity_m(4000, rng), rng)
        self._scaling = to_reference(config)
        self._zero_rad = config.wheelset.twist_zero_rad
        self._due_ns: int | None = None
        self._at_peak_ns = LONG_AGO_NS
        self._rig.settle(rail_of(MU0[0]), 15.0, 0.0)  # also loads the compiled code, before time matters

    def step(self, motion: Motion) -> Sequence[Any]:
        if abs(motion.mu) > 0.97 * motion.mu_max:
            self._at_peak_ns = motion.stamp_ns
        if self._due_ns is None:
            self._due_ns = motion.stamp_ns + BATCH_NS
        if motion.stamp_ns < self._due_ns:
            return ()
        self._due_ns += BATCH_NS
        slipping = motion.stamp_ns - self._at_peak_ns < PROBING_NS and abs(motion.mu) > 0.5 * motion.mu_max
        demand_nm = self._rig.torque_nm(math.copysign(1.5 * motion.mu_max, motion.mu) if slipping else motion.mu)
        twist_rad, torques_nm = self._rig.measure(BATCH, self._rail(motion), abs(motion.speed_m_s), demand_nm)
        read_rad = twist_rad / self._scaling.twist + self._zero_rad
        torque_nm = float(torques_nm.mean()) / self._scaling.torque
        return [TwistBatch(motion.stamp_ns, PERIOD_S, read_rad.tolist(), motion.speed_m_s, torque_nm)]

    def _rail(self, motion: Motion) -> Rail:
        mu_max = max(motion.mu_max, 0.005)
        return rail_of(mu_max**2 / self._rig.peak_mu(rail_of(mu_max), abs(motion.speed_m_s)))
