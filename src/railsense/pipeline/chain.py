"""The stages joined by their topics in one thread, as the live nodes are joined by DDS."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from railsense.core.config import Config
from railsense.messages.topics import Topic
from railsense.pipeline.stages import STAGES, Runner, StageSpec, build

TICK_NS = 50_000_000


def stages_fed_by(topics: Collection[Topic], stages: Sequence[StageSpec] = STAGES) -> list[StageSpec]:
    available, specs = set(topics), []
    for spec in stages:
        if available.intersection(spec.needs):
            specs.append(spec)
            available.update(spec.outputs)
    return specs


def _by_input(takers: Mapping[StageSpec, Any]) -> dict[type, list[Any]]:
    by_input: dict[type, list[Any]] = {}
    for spec, taker in takers.items():
        for topic in spec.inputs:
            by_input.setdefault(topic.sample, []).append(taker)
    return by_input


def run_as_recorded(
    arrivals: Iterable[tuple[int, Any]], topics: Collection[Topic], config: Config, stages: Sequence[StageSpec] = STAGES
) -> Iterator[Any]:
    """Every input and result, from samples that come with the time at which they arrived."""
    runners = {spec: Runner(spec, config) for spec in stages_fed_by(topics, stages)}
    takers = _by_input(runners)

    def spread(samples: Iterable[Any], now_ns: int) -> Iterator[Any]:
        for sample in samples:
            yield sample
            for runner in takers.get(type(sample), ()):
                yield from spread(runner.feed(sample, now_ns), now_ns)

    now_ns = ticked_ns = 0
    for now_ns, sample in arrivals:
        if abs(now_ns - ticked_ns) >= TICK_NS:
            ticked_ns = now_ns
            for runner in runners.values():
                yield from spread(runner.tick(now_ns), now_ns)
        yield from spread([sample], now_ns)
    for runner in runners.values():
        yield from spread(runner.flush(), now_ns)


def run_in_order(
    samples: Iterable[Any], topics: Collection[Topic], config: Config, stages: Sequence[StageSpec] = STAGES
) -> Iterator[Any]:
    """The same for samples that are already in stamp order, as a table's are."""
    built = {spec: build(spec, config) for spec in stages_fed_by(topics, stages)}
    takers = _by_input({spec: stage.push for spec, stage in built.items()})
    for first in chain(samples, (result for stage in built.values() for result in stage.finish())):
        queue = [first]
        for sample in queue:
            for push in takers.get(type(sample), ()):
                queue += push(sample)
        yield from queue
