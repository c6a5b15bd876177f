"""The live rows of `railsense bench`. Times are on the wall clock, so they need an otherwise idle computer."""

import heapq
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from operator import itemgetter
from typing import Any

import numpy as np

from railsense.core.config import Config
from railsense.core.notice import Warn
from railsense.core.samples import NS, Frame
from railsense.evaluation.bench.timing import Row, timed_rows
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.sim.camera import RailCamera
from railsense.sim.faults import on_time
from railsense.sim.kinds import open_scenario
from railsense.sim.locomotive.scenario import Camera, load_scenario
from railsense.sim.locomotive.simulation import Simulation
from railsense_ros.main import node_names
from railsense_ros.trials.rig import Rig, open_rig, stop

SECONDS, WARM_UP_S = 20, 2
CLIP_FRAMES = 12
Arrivals = Iterable[tuple[int, Any]]


def _trial(
    rig: Rig, command: Sequence[str], nodes: Sequence[str], arrivals: Arrivals, asked: Topic, answers: list[Any]
) -> tuple[list[float], dict[str, float]]:
    """Milliseconds from stamping an `asked` sample to hearing its answer, and what the process took.

    An answer that is gathered from many samples counts from the last one sent.
    """
    rig.statuses.clear()
    process = rig.start(*command)
    rig.await_nodes(nodes)
    sent_ns, epoch_ns, start = [], time.time_ns(), None
    for at_ns, sample in rig.paced(arrivals):
        if start is None and at_ns > WARM_UP_S * NS:
            start = (time.monotonic(), sum(process.cpu_times()[:2]))
        # A frame is stamped as it is sent, so that the wait for this process's other work is not counted.
        stamp_ns = time.time_ns() if type(sample) is Frame else epoch_ns + at_ns
        if start and type(sample) is asked.sample:
            sent_ns.append(time.time_ns() if asked != topics.IMAGE else stamp_ns)
        rig.node.send([sample._replace(stamp_ns=stamp_ns)])
    assert start
    cores = (sum(process.cpu_times()[:2]) - start[1]) / (time.monotonic() - start[0])
    facts = {"cores": cores, "MB": process.memory_info().rss // 10**6}
    rig.wait(0.25)
    if asked == topics.IMAGE:
        delays_ns = [heard_ns - stamp_ns for heard_ns, stamp_ns in answers if stamp_ns >= sent_ns[0]]
        facts["lost, %"] = 100 * (1 - len(delays_ns) / len(sent_ns))
    else:
        heard = np.array([heard_ns for heard_ns, _ in answers if heard_ns > sent_ns[0]])
        delays_ns = list(heard - np.array(sent_ns)[np.searchsorted(sent_ns, heard) - 1])
    stop(process)
    return [delay_ns / 1e6 for delay_ns in delays_ns], facts


def _answers(rig: Rig, topic: Topic) -> list[tuple[int, int]]:
    answers: list[tuple[int, int]] = []
    rig.hear(topic, lambda sample: answers.append((time.time_ns(), sample.stamp_ns)))
    return answers


def _frames(clip: Sequence[Frame], rate_hz: int) -> Iterator[tuple[int, Frame]]:
    return ((number * NS // rate_hz, clip[number % len(clip)]) for number in range(SECONDS * rate_hz))


def onboard(config: Config, warn: Warn) -> list[Row]:
    """A 1080p frame published to its class received, beside four axles at 100 Hz, with the default config."""
    seed = int(np.random.default_rng().integers(10**6))
    camera = RailCamera(1920, 1080, seed)
    pictures = [camera.render(step / 2, lambda places: np.zeros(len(places), int), 15) for step in range(CLIP_FRAMES)]
    clip = [Frame.from_bgr(0, pixels) for pixels in (*pictures, *pictures[-2:0:-1])]
    scenario = load_scenario("demo", seed, SECONDS).model_copy(update={"camera": Camera(rate_hz=0), "also": ()})
    simulation = Simulation(scenario, Config())
    signals = [pair for pair in on_time(simulation) if type(pair[1]) is not topics.TRUTH.sample]
    stack = (["railsense-live", "onboard"], node_names("onboard"))
    trials = {
        "a node that only receives, 30 Hz": ([sys.executable, "-m", "railsense_ros.trials.echo"], ["echo"], 30),
        "railsense-live onboard, 30 Hz": (*stack, 30),
        "railsense-live onboard, 60 Hz": (*stack, 60),
    }
    times_ms, facts = {}, {}
    with open_rig([topics.IMAGE, *simulation.topics]) as rig:
        answers = _answers(rig, topics.SURFACE)
        for name, (command, nodes, rate_hz) in trials.items():
            arrivals = heapq.merge(signals, _frames(clip, rate_hz), key=itemgetter(0))
            times_ms[name], facts[name] = _trial(rig, command, nodes, arrivals, topics.IMAGE, answers)
    return [row | facts[row["name"]] for row in timed_rows(times_ms)]


def other_nodes(config: Config, warn: Warn) -> list[Row]:
    """The last input published to its result received, for axles, twist, grease and wagons, on shipped scenarios."""
    trials = {
        "demo": (["onboard"], topics.AXLES, topics.ESTIMATE),
        "wheelset": (["onboard", "wheelset:=true"], topics.TWIST, topics.CONDITION),
        "survey": (["survey"], topics.READINGS, topics.SEGMENT),
        "wayside": (["wayside"], topics.STRIP, topics.RECOGNITION),
    }
    times_ms, facts = {}, {}
    with open_rig(topics.INPUTS) as rig:
        for name, (arguments, asked, answer) in trials.items():
            simulation = open_scenario(name, Config(), int(np.random.default_rng().integers(10**6)))
            early = takewhile(lambda pair: pair[0] < SECONDS * NS, on_time(simulation))
            arrivals = [pair for pair in early if type(pair[1]) is not topics.TRUTH.sample]
            command, nodes = ["railsense-live", *arguments], node_names(arguments[0], arguments[1:])
            times_ms[name], facts[name] = _trial(rig, command, nodes, arrivals, asked, _answers(rig, answer))
    return [row | facts[name] for name in trials for row in timed_rows({name: times_ms[name]})]
