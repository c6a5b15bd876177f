"""The replay and start-up comparisons of `railsense bench`."""

import secrets
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2
from rosbags.highlevel import AnyReader

from railsense.core.config import Config
from railsense.core.notice import Warn
from railsense.core.samples import NS, CompressedFrame, SimTruth
from railsense.evaluation.bench.timing import Row, command, race
from railsense.messages import topics
from railsense.messages.codec import encode
from railsense.pipeline.outputs import write_folder
from railsense.pipeline.replay import replay
from railsense.recordings.bags import BagWriter
from railsense.sim.locomotive.log import write_log
from railsense.sim.locomotive.scenario import Camera, Scenario, load_scenario
from railsense.sim.locomotive.simulation import Simulation

FRAME_NS = NS // 30
RENDERED_S = 1.0  # rendering takes far longer than replaying, so these frames are shown again and again


def _scenario(seconds: float, camera: Camera) -> Scenario:
    return load_scenario("demo", secrets.randbelow(10**6), seconds).model_copy(update={"camera": camera, "also": ()})


def write_bag(path: Path, seconds: float, config: Config) -> None:
    """1080p JPEG frames at 30 Hz, and the demo's signals at 100 Hz."""
    filmed = Simulation(_scenario(RENDERED_S, Camera(rate_hz=30, width=1920, height=1080)), config)
    frames, due_ns = cycle([sample for sample in filmed if type(sample) is CompressedFrame]), 0
    with BagWriter(path, durable=False) as bag:
        for sample in Simulation(_scenario(seconds, Camera(rate_hz=0)), config):
            if type(sample) is not SimTruth:
                bag.write(topics.BY_SAMPLE[type(sample)], sample.stamp_ns, encode(sample))
            if sample.stamp_ns >= due_ns:
                due_ns += FRAME_NS
                bag.write(topics.COMPRESSED, sample.stamp_ns, encode(next(frames)._replace(stamp_ns=sample.stamp_ns)))


def read_and_decode(path: Path) -> None:
    """The baseline: every message through rosbags, and every frame through OpenCV."""
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            if connection.msgtype == topics.COMPRESSED.message:
                cv2.imdecode(vars(message)["data"], cv2.IMREAD_COLOR)


def replay_bag(config: Config, warn: Warn) -> list[Row]:
    """A bag of 1080p JPEG frames and four axles to tables, report and result bag, against reading and decoding it."""

    def replayed(bag: Path) -> None:
        with replay(bag, config, warn=warn) as run:
            write_folder(run, bag.with_name("out"), "", config, lambda _: None, with_bag=True)

    def clocked(work: Callable[[Path], None], bag: Path, spent_s: list[float], _: int) -> None:
        start_s = time.process_time()
        work(bag)
        spent_s.append(time.process_time() - start_s)

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for seconds in (2, 20):
            write_bag(bag := Path(folder, f"{seconds}s"), seconds, config)
            cpu_s: tuple[list[float], list[float]] = ([], [])
            rivals = {
                f"read and decode, {seconds} s": partial(clocked, read_and_decode, bag, cpu_s[0]),
                f"replay, {seconds} s": partial(clocked, replayed, bag, cpu_s[1]),
            }
            # Replay decodes on a second core, so the time that passes and the CPU time differ.
            baseline, ours = race(rivals, 1, time.perf_counter)
            rows += [baseline, ours | {"times the first in CPU time": sum(cpu_s[1][1:]) / sum(cpu_s[0][1:])}]
    return rows


def start_up(config: Config, warn: Warn) -> list[Row]:
    """Whole commands on a moment of input, each in a new process, against a Python that does nothing."""
    with tempfile.TemporaryDirectory() as folder:
        write_log(Simulation(_scenario(6, Camera(rate_hz=0)), Config()), Path(folder, "log.csv"))
        filmed = Simulation(_scenario(0.1, Camera()), Config())
        Path(folder, "rail.jpg").write_bytes(next(one for one in filmed if type(one) is CompressedFrame).data.tobytes())
        write_bag(Path(folder, "bag"), 1, Config())
        commands = (
            "--help",
            "adhesion estimate log.csv -o out.csv",
            "adhesion fit log.csv",
            "surface classify rail.jpg",
            "replay bag -o out",
            "doctor",
        )
        rivals = {f"railsense {words}": command(*words.split(), folder=folder) for words in commands}
        return race({"python": command(code=""), **rivals}, 1, time.perf_counter)
