"""Opens a recording as the stream of everything that the stages take and give."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from railsense.core.config import Config
from railsense.core.config.vehicle import MAX_AXLES
from railsense.core.errors import InputError
from railsense.core.notice import Progress, Warn, say
from railsense.core.samples import Frame, SurfaceCondition
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.pipeline.chain import run_as_recorded, run_in_order, stages_fed_by
from railsense.pipeline.findings import Finding, Watch
from railsense.pipeline.stages import CLASSIFIER, FUSION, INGEST, OBSERVER, STAGES, StageSpec
from railsense.recordings.axle_log import AxleLog
from railsense.recordings.layout import is_bag

if TYPE_CHECKING:
    from railsense.recordings.bags import BagReader

CAMERA_AND_AXLES = (INGEST, CLASSIFIER, OBSERVER, FUSION)
# What a replay's result bag says of itself.
REPLAY_NOTE, SIMULATED_NOTE, AXLE_NOTE = "written_by_railsense_replay", "railsense_simulated", "railsense_axle_"
NOT_AXLES = Finding(
    "with no speed or GNSS beside them, the joint states are not taken for axles",
    "if they are, give --topic axles=THEIRS",
)


class Video(NamedTuple):
    path: Path
    start_ns: int  # of its first frame, on the recording's clock


class Run(NamedTuple):
    samples: Iterator[Any]
    progress: Callable[[], float]
    axle_names: Sequence[str] = ()
    results: Collection[Topic] = ()  # that it can give
    inputs: Mapping[Topic, str] = {}  # by the recording's names
    watch: Watch | None = None
    loss: Callable[[], str] = str  # of a damaged bag
    replayed: bool = False  # recorded results are a replay's, and not live nodes'
    simulated: bool = False  # even if it has no truth to show it

    def warnings(self) -> list[str]:
        """Once the samples are used up: what was lost, and what is wrong with the signals."""
        faults = [f"{text}; {cure}" for text, cure in self.watch.faults()] if self.watch else []
        return [loss, *faults] if (loss := self.loss()) else faults

    def reporting(self, report: Progress) -> Iterator[Any]:
        """The samples, with the share done reported now and then."""

        def batches() -> Iterator[Iterable[Any]]:
            for first in self.samples:
                yield (first,)
                report(self.progress())
                yield islice(self.samples, 255)

        return chain.from_iterable(batches())


def results_of(inputs: Collection[Topic], config: Config, stages: Sequence[StageSpec] = STAGES) -> set[Topic]:
    results = {topic for spec in stages_fed_by(inputs, stages) for topic in spec.outputs}
    return results if config.fleet.map else results - {topics.HOTSPOT}


@contextmanager
def replay(
    path: Path,
    config: Config,
    videos: Sequence[Video] = (),
    *,
    with_truth: bool = True,
    stages: Sequence[StageSpec] = STAGES,
    warn: Warn = say,
) -> Iterator[Run]:
    """Run the stages on a bag or an axle log. At the end, `warn` hears what was lost or is wrong with the signals."""
    watch, filmed = Watch(), [topics.IMAGE] if videos else []
    if is_bag(path):
        with open_bag(path, config) as bag:
            found = find_inputs(bag, with_camera=not videos, stages=stages)
            if topics.AXLES not in found and OBSERVER in stages and bag.has(topics.AXLES):
                watch.known.append(NOT_AXLES)
            arrivals = bag.read(found)
            if topics.COMPRESSED in found:
                from railsense.recordings.images.jpeg import decoding_ahead  # only pictures need OpenCV's start-up time

                arrivals = decoding_ahead(arrivals)
            arrivals = watch.arrivals(arrivals)
            if videos:
                arrivals = _with_frames(arrivals, _frames(videos, watch))
            inputs = [*found, *filmed]
            samples = watch.results(run_as_recorded(arrivals, inputs, config, stages))
            run = Run(samples, lambda: bag.progress, (), results_of(inputs, config, stages), found, watch, bag.loss)
            yield run
    else:
        log = AxleLog(path, config, with_truth=with_truth)
        samples, inputs = iter(log), [topics.AXLES, *filmed]
        if videos:
            signals = (sample for sample in samples if type(sample) is not SurfaceCondition)
            samples = heapq.merge(signals, _frames(videos, watch), key=attrgetter("stamp_ns"))
        samples = watch.results(run_in_order(samples, inputs, config, stages))
        results = results_of(inputs, config, stages)
        run = Run(samples, lambda: log.progress, log.axle_names, results, {topics.AXLES: path.name}, watch)
        yield run
    for warning in run.warnings():
        warn(f"{path}: {warning}")


@contextmanager
def recorded_results(path: Path, config: Config) -> Iterator[Run]:
    """What the live nodes published into a bag. Nothing is computed again."""
    with open_bag(path, config) as bag:
        wanted = (*topics.RESULTS, topics.IMAGE, topics.COMPRESSED, topics.TRUTH)
        found = {topic: name for topic in wanted if (name := bag.find(topic, by_type=False))}
        if not found.keys() & ({*topics.RESULTS} - {topics.PATCH, topics.WHEELSET}):
            raise InputError(f"{path}: holds no results of a live run, only {bag.contents()}; use railsense replay")
        samples, notes = (sample for _, sample in bag.read(found)), bag.notes
        names = [notes[key] for index in range(MAX_AXLES) if (key := f"{AXLE_NOTE}{index}") in notes]
        replayed, simulated = REPLAY_NOTE in notes, SIMULATED_NOTE in notes
        yield Run(
            samples, lambda: bag.progress, names, found.keys(), loss=bag.loss, replayed=replayed, simulated=simulated
        )
    if loss := bag.loss():
        say(f"{path}: {loss}")


def open_bag(path: Path, config: Config, warn: Warn = lambda _: None) -> "BagReader":
    """By default it does not warn of damage, which a run gives among its own warnings."""
    from railsense.recordings.bags import BagReader  # a log needs none of rosbags' start-up time

    return BagReader(path, config.topics, warn)


def find_inputs(
    bag: "BagReader", *, with_camera: bool = True, stages: Sequence[StageSpec] = STAGES
) -> dict[Topic, str]:
    """The bag's names for the inputs of those stages that it can feed."""
    needed = [topic for spec in stages for topic in spec.needs if topic in topics.INPUTS]
    found: dict[Topic, str] = {}
    cameras = sorted((topics.IMAGE, topics.COMPRESSED), key=lambda topic: not bag.is_mapped(topic))
    for by_type in (False, True):
        for topic in cameras:
            if with_camera and topic in needed and not found and (name := bag.find(topic, by_type=by_type)):
                found[topic] = name
    for topic in (topic for topic in needed if topic not in cameras):
        # Any picture has the type of a strip, and any robot has joint states: only a speed makes them axles.
        by_type = topic != topics.STRIP and (topic != topics.AXLES or bag.has(topics.SPEED) or bag.has(topics.GNSS))
        if name := bag.find(topic, by_type=by_type):
            found[topic] = name
    if not found:
        wanted = [f"{topic.name} ({topic.message})" for topic in sorted(needed, key=lambda one: one != topics.AXLES)]
        raise InputError(
            f"{bag.path}: nothing to replay. It has {bag.contents()}. Needed: {', or '.join(wanted)}. "
            + ("Note: " + "; ".join(NOT_AXLES) if bag.has(topics.AXLES) else "Name topics with --topic OURS=THEIRS")
        )
    others = [topic for spec in stages_fed_by(found, stages) if not spec.either for topic in spec.inputs]
    others = [topic for topic in (*others, topics.TRUTH) if topic not in topics.RESULTS]
    return found | {topic: name for topic in others if topic not in found and (name := bag.find(topic))}


def _with_frames(arrivals: Iterator[tuple[int, Any]], frames: Iterator[Frame]) -> Iterator[tuple[int, Any]]:
    """Frames go in by stamp, and arrive with the message before them: a bag's log times may be on another clock."""
    now_ns = 0
    for logged_ns, sample in heapq.merge(arrivals, ((0, frame) for frame in frames), key=lambda pair: pair[1].stamp_ns):
        now_ns = logged_ns or now_ns
        yield now_ns, sample


def _frames(videos: Sequence[Video], watch: Watch) -> Iterator[Frame]:
    from railsense.recordings.images.video import VideoReader

    for path, start_ns in sorted(videos, key=attrgetter("start_ns")):
        with VideoReader(path) as reader:
            for offset_ns, pixels in reader:
                watch.videos[path] = (start_ns, start_ns + offset_ns)
                yield Frame.from_bgr(start_ns + offset_ns, pixels)
