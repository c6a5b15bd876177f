"""A replay's results as a bag, for Foxglove, rviz or `railsense report`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from railsense.core.errors import InputError
from railsense.core.files import SCRATCH_PREFIX
from railsense.core.notice import say
from railsense.core.samples import NS
from railsense.messages import topics
from railsense.messages.codec import encode
from railsense.pipeline.replay import AXLE_NOTE, REPLAY_NOTE, SIMULATED_NOTE, Run
from railsense.recordings.bags import BagWriter
from railsense.recordings.layout import BAG_INDEX

MAX_STAMP_NS = 2**31 * NS  # a message holds its seconds in an int32
# Patches would make the bag as large as the recording.
_TOPICS = {topic.sample: topic for topic in topics.RESULTS if topic != topics.PATCH}


def _refuse_foreign(path: Path) -> None:
    metadata = path / BAG_INDEX
    ours = metadata.is_file() and REPLAY_NOTE.encode() in metadata.read_bytes() and not path.is_symlink()
    if path.exists() and not (ours and {file.name for file in path.iterdir()} <= {metadata.name, f"{path.name}.mcap"}):
        raise InputError(f"{path}: is not just what an earlier replay wrote; move it, or give --no-bag")


@contextmanager
def result_bag(run: Run, path: Path, is_simulated: Callable[[], bool]) -> Iterator[Callable[[Any], None]]:
    """Takes every sample of the run. On success, the bag replaces that of an earlier replay, and nothing else."""
    unfit = 0
    _refuse_foreign(path)

    def write(sample: Any) -> None:
        nonlocal unfit
        if topic := _TOPICS.get(type(sample)):
            if abs(sample.stamp_ns) < MAX_STAMP_NS:
                logged_ns = run.watch.logged_ns if run.watch else None
                bag.write(topic, max(sample.stamp_ns if logged_ns is None else logged_ns, 0), encode(sample))
            else:
                unfit += 1

    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=path.parent) as scratch:
        with BagWriter(Path(scratch, path.name), compress=True, durable=False) as bag:
            yield write
            names = {f"{AXLE_NOTE}{index}": name for index, name in enumerate(run.axle_names)}
            bag.note({REPLAY_NOTE: "1", **names, **({SIMULATED_NOTE: "1"} if is_simulated() else {})})
        if path.exists():
            path.rename(Path(scratch, "earlier"))
        Path(scratch, path.name).rename(path)
    if unfit:
        say(f"{path}: lacks {unfit:,} results, whose times are beyond what a ROS message can hold")
