"""A row of the table of stages, as a node."""

import traceback
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from railsense.core.samples import NS
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.operation.health import Need
from railsense.pipeline.chain import TICK_NS
from railsense.pipeline.stages import Runner, StageSpec
from railsense_ros.base import RailsenseNode

WANTED = (topics.SPEED, topics.SURFACE)
MAX_WAITING_PICTURES = 4


class StageNode(RailsenseNode):
    def __init__(self, spec: StageSpec) -> None:
        super().__init__(spec.name, spec.sections)
        self._spec = spec
        self.runner = Runner(spec, self.config)
        self._failures, self._failure, self._failed_ns = 0, "", 0
        self._pictures: deque[tuple[Topic, bytes]] = deque(maxlen=MAX_WAITING_PICTURES)
        self._standing: dict[Topic, Any] = {}
        self.offer(spec.outputs)
        for topic in self.inputs():
            need: Need = "required" if topic in spec.needs else "wanted" if topic in WANTED else "optional"
            self.listen(topic, self._queue_picture if topic in topics.PICTURES else self._receive, need)
        self.diagnostics.alternatives = self.inputs() if spec.either else ()
        self.every(TICK_NS / NS, lambda: self._run(lambda: self.runner.tick(self.steady_ns())))

    def inputs(self) -> tuple[Topic, ...]:
        return self._spec.inputs

    def feed(self, topic: Topic, sample: Any) -> None:
        taken_ns = self.now_ns()
        if topic in topics.STANDING:
            self._standing[topic] = sample
        self._run(lambda: self.runner.feed(sample, self.steady_ns()))
        self.diagnostics.inputs[topic].answered(sample.stamp_ns, taken_ns, self.now_ns())

    def finish(self) -> None:
        self._run(self.runner.flush)

    def status(self) -> dict[str, str]:
        facts = self.runner.stage.status()
        if self._failures:
            facts = facts | {"restarts": str(self._failures), "last failure": self._failure}
            if self.steady_ns() - self._failed_ns < 10 * NS:
                facts["error"] = f"restarted after {self._failure}"
        return facts

    def _receive(self, topic: Topic, data: bytes) -> None:
        if (sample := self.decoded(topic, data)) is not None:
            self.feed(topic, sample)

    def _queue_picture(self, topic: Topic, data: bytes) -> None:
        """A picture waits behind whatever else has come, so that slow work on pictures never starves the signals."""
        if len(self._pictures) == MAX_WAITING_PICTURES:
            self.diagnostics.inputs[self._pictures[0][0]].drop("overload")
        elif not self._pictures:
            self.executor.create_task(self._take_picture)
        self._pictures.append((topic, data))

    def _take_picture(self) -> None:
        if self._pictures:
            self._receive(*self._pictures.popleft())
        if self._pictures:
            self.executor.create_task(self._take_picture)

    def _run(self, work: Callable[[], Sequence[Any]]) -> None:
        """A stage that fails starts afresh, as a respawned process would, and the process's other nodes go on."""
        try:
            self.send(work())
        except Exception as error:
            self.get_logger().error(traceback.format_exc(), throttle_duration_sec=5)
            self._failures, self._failure, self._failed_ns = self._failures + 1, repr(error), self.steady_ns()
            self.runner = Runner(self._spec, self.config)
            for sample in self._standing.values():  # or a brake that is still on would count as grip
                self.runner.stage.push(sample)
