"""Opens a table or a bag as windows of twist, for the wheelset commands."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from railsense.core.arrays import Floats
from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.files import atomic
from railsense.core.notice import Progress, say
from railsense.core.samples import NS, SimTruth
from railsense.messages import topics
from railsense.pipeline.replay import open_bag
from railsense.recordings.layout import is_bag
from railsense.recordings.results import text_cell
from railsense.recordings.results.wheelset import answer_cells
from railsense.wheelset.classes import CLASSES, UNLABELLED
from railsense.wheelset.cutter import BatchCutter
from railsense.wheelset.judge import REASONS, Judge
from railsense.wheelset.tables import TwistTable, read_intervals
from railsense.wheelset.windows import PERIOD_S, WINDOW_S, Windows

MAX_TRAINING_WINDOWS = 300_000  # 52 hours
_AT_A_TIME = 500


def read_windows(
    path: Path, config: Config, progress: Progress, *, with_labels: bool = False, simulated: list[Path] | None = None
) -> Iterator[Windows]:
    """Some at a time, in order. A bag that has the simulator's truth is added to `simulated`."""
    if is_bag(path):
        yield from _from_bag(path, config, progress, with_labels, simulated)
        return
    table, count = TwistTable(path, config, with_labels=with_labels), 0
    for windows in table:
        progress(table.table.progress)
        count += windows.size
        yield windows
    if not count:
        raise InputError(f"{path}: holds no whole window of {WINDOW_S:g} s")


def training_windows(
    paths: Sequence[Path], config: Config, labels: Path | None, progress: Progress
) -> tuple[Windows, bool]:
    """Of all the sources, and whether any is known to be simulated."""
    intervals, parts, count = read_intervals(labels) if labels else None, [], 0
    sources: list[tuple[Path, Windows]] = []
    simulated: list[Path] = []
    for path in paths:
        for windows in read_windows(path, config, progress, with_labels=not labels, simulated=simulated):
            if (count := count + windows.size) > MAX_TRAINING_WINDOWS:
                raise InputError(f"{path}: more than the limit of {MAX_TRAINING_WINDOWS:,} windows to train on")
            parts.append(windows if intervals is None else _labelled(windows, intervals))
        sources.append((path, Windows.join(parts)))
        parts.clear()
    _refuse_repeats(sources)
    if labels:
        _refuse_shared_times(sources, labels)
    return Windows.join([windows for _, windows in sources]), bool(simulated)


def _refuse_repeats(sources: Sequence[tuple[Path, Windows]]) -> None:
    seen: dict[bytes, Path] = {}
    for path, windows in sources:
        if (digest := hashlib.sha256(np.ascontiguousarray(windows.twist_rad).data).digest()) in seen:
            raise InputError(f"{path}: the same readings as {seen[digest]}, so they would be learnt and then tested")
        seen[digest] = path


def _refuse_shared_times(sources: Sequence[tuple[Path, Windows]], labels: Path) -> None:
    times_s = [(windows.time_s[windows.label != UNLABELLED], path) for path, windows in sources]
    spans = sorted((each.min(), each.max(), path) for each, path in times_s if len(each))
    for (_, end_s, one), (start_s, _, other) in pairwise(spans):
        if start_s <= end_s:
            raise InputError(f"{labels}: its times fit both {one} and {other}; give each its own times or label column")


def write_classes(source: Path, output: Path, config: Config, progress: Progress) -> dict[str, int]:
    """A row a window. Returns how many windows had each reason for `unknown`, and under "" how many had none."""
    judge, counts = Judge.configured(config), np.zeros(len(REASONS), int)
    with atomic(output) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write("run,label,confidence,reason,mu_max_low,mu_max_high,alarm,time_s\n")
        for windows in read_windows(source, config, progress):
            answers = judge.answer(windows)
            counts += np.bincount(answers.reason, minlength=len(REASONS))
            rows = zip(windows.run, windows.time_s, answers.names, *answers, strict=True)
            for run, time_s, name, label, confidence, reason, alarm in rows:
                cells = answer_cells(name, confidence, REASONS[reason], *judge.band(label), alarm)
                file.write(f"{text_cell(run)},{cells},{f'{time_s:.4f}'.replace('nan', '')}\n")
    return dict(zip(REASONS, counts.tolist(), strict=True))


def _from_bag(
    path: Path, config: Config, progress: Progress, with_labels: bool, simulated: list[Path] | None
) -> Iterator[Windows]:
    """A bag is one run. A simulated one carries its own labels."""
    cutter, count = BatchCutter(str(path), config.wheelset.twist_zero_rad), 0
    held: list[Windows] = []
    stretches: list[list[float]] = []
    with open_bag(path, config, say) as bag:
        if simulated is not None and bag.has(topics.TRUTH):
            simulated.append(path)
        wanted = (topics.TWIST, topics.TRUTH) if with_labels else (topics.TWIST,)
        found = {topic: name for topic in wanted if (name := bag.find(topic))}
        if topics.TWIST not in found:
            raise InputError(f"{path}: no {topics.TWIST.message} on {topics.TWIST.name}; the bag has {bag.contents()}")
        for _, sample in bag.read(found):
            if type(sample) is SimTruth:
                _extend(stretches, sample)
                continue
            if len(held) >= _AT_A_TIME:
                progress(bag.progress)
                yield _labelled(Windows.join(held), np.array(stretches))
                held = []
            windows = cutter.add(sample)
            held += windows
            count += len(windows)
    if not count:
        raise InputError(f"{path}: holds no whole window of {WINDOW_S:g} s{f': {cutter.fault}' * bool(cutter.fault)}")
    yield _labelled(Windows.join(held), np.array(stretches))


def _extend(stretches: list[list[float]], truth: SimTruth) -> None:
    """The truth is about the time since the one before it."""
    time_s, name = truth.stamp_ns / NS, next(iter(truth.surface), "")
    label = CLASSES.index(name) if name in CLASSES else UNLABELLED
    if not stretches or stretches[-1][2] != label:
        stretches.append([stretches[-1][1] if stretches else -np.inf, time_s, label])
    stretches[-1][1] = time_s


def _labelled(windows: Windows, intervals: Floats) -> Windows:
    """Each window takes the label of an interval that holds all of it. The intervals are in order."""
    if not len(intervals):
        return windows
    start_s, end_s, label = intervals.T
    first_s = windows.time_s - WINDOW_S + PERIOD_S
    index = np.searchsorted(start_s, first_s + 1e-4) - 1
    inside = (index >= 0) & (windows.time_s <= end_s[index] + 1e-4)
    return windows._replace(label=np.where(inside, label[index], UNLABELLED).astype(np.int64))
