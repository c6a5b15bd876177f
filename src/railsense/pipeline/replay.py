"""Opens a recording as the stream of everything that the stages take and give."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import Frame, SurfaceCondition
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.pipeline.chain import run_as_recorded, run_in_order
from railsense.recordings.axle_log import AxleLog

if TYPE_CHECKING:
    from railsense.recordings.bags import BagReader


class Video(NamedTuple):
    path: Path
    start_ns: int  # of its first frame, on the recording's clock


class Run(NamedTuple):
    samples: Iterator[Any]
    progress: Callable[[], float]
    axle_names: Sequence[str] = ()

    def reporting(self, report: Callable[[float], None]) -> Iterator[Any]:
        """The samples, with the share done reported now and then."""
        for count, sample in enumerate(self.samples):
            yield sample
            if not count % 256:
                report(self.progress())


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".mcap", ".db3")


@contextmanager
def replay(path: Path, config: Config, videos: Sequence[Video] = (), *, with_truth: bool = True) -> Iterator[Run]:
    """Run the stages on a bag or an axle log."""
    with ExitStack() as stack:
        if not is_bag(path):
            log = AxleLog(path, config, with_truth=with_truth)
            samples: Iterator[Any] = iter(log)
            if videos:
                signals = (sample for sample in samples if type(sample) is not SurfaceCondition)
                samples = heapq.merge(signals, _frames(videos), key=attrgetter("stamp_ns"))
            inputs = [topics.AXLES, topics.IMAGE] if videos else [topics.AXLES]
            yield Run(run_in_order(samples, inputs, config), lambda: log.progress, log.axle_names)
            return
        bag = stack.enter_context(_open_bag(path, config))
        found = find_inputs(bag, with_camera=not videos)
        arrivals = bag.read(found)
        if videos:
            arrivals = _with_frames(arrivals, _frames(videos))
        inputs = [*found, topics.IMAGE] if videos else [*found]
        yield Run(run_as_recorded(arrivals, inputs, config), lambda: bag.progress)


@contextmanager
def recorded_results(path: Path, config: Config) -> Iterator[Run]:
    """What the live nodes published into a bag. Nothing is computed again."""
    with _open_bag(path, config) as bag:
        wanted = (*topics.RESULTS, topics.IMAGE, topics.COMPRESSED, topics.TRUTH)
        found = {topic: name for topic in wanted if (name := bag.find(topic, by_type=False))}
        if not found.keys() & {topics.ESTIMATE, topics.SURFACE}:
            raise InputError(f"{path}: holds no results of a live run, only {bag.contents()}; use railsense replay")
        yield Run((sample for _, sample in bag.read(found)), lambda: bag.progress)


def _open_bag(path: Path, config: Config) -> "BagReader":
    from railsense.recordings.bags import BagReader  # a log needs none of rosbags' start-up time

    return BagReader(path, config.topics)


def find_inputs(bag: "BagReader", *, with_camera: bool = True) -> dict[Topic, str]:
    found: dict[Topic, str] = {}
    cameras = sorted((topics.IMAGE, topics.COMPRESSED), key=lambda topic: not bag.is_mapped(topic))
    for by_type in (False, True):
        for topic in cameras:
            if with_camera and not found and (name := bag.find(topic, by_type=by_type)):
                found[topic] = name
    if bag.find(topics.AXLES):
        signals = (topics.AXLES, topics.SPEED, topics.STATUS, topics.GNSS, topics.CALIBRATION, topics.TRUTH)
        wheels = {topic: name for topic in signals if (name := bag.find(topic))}
        # Any robot has joint states: only a name, or a speed to go with them, makes them axles.
        if topics.SPEED in wheels or topics.GNSS in wheels or bag.find(topics.AXLES, by_type=False):
            found |= wheels
    if not found:
        image, compressed, axles, speed = (
            f"{topic.name} ({topic.message})" for topic in (topics.IMAGE, topics.COMPRESSED, topics.AXLES, topics.SPEED)
        )
        raise InputError(
            f"{bag.path}: nothing to replay. It has {bag.contents()}. Needed: {axles} with {speed}, "
            f"or {image} or {compressed}. Name topics with --topic OURS=THEIRS"
        )
    return found


def _with_frames(arrivals: Iterator[tuple[int, Any]], frames: Iterator[Frame]) -> Iterator[tuple[int, Any]]:
    """Frames go in by stamp, and arrive with the message before them: a bag's log times may be on another clock."""
    now_ns = 0
    for logged_ns, sample in heapq.merge(arrivals, ((0, frame) for frame in frames), key=lambda pair: pair[1].stamp_ns):
        now_ns = logged_ns or now_ns
        yield now_ns, sample


def _frames(videos: Sequence[Video]) -> Iterator[Frame]:
    from railsense.recordings.video import VideoReader

    for path, start_ns in sorted(videos, key=attrgetter("start_ns")):
        with VideoReader(path) as reader:
            for offset_ns, pixels in reader:
                yield Frame.from_bgr(start_ns + offset_ns, pixels)
