"""The one table of stages. Live nodes, replay and the table commands are all built from it."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

from railsense.core.config import Config
from railsense.core.samples import NS
from railsense.core.stage import Stage
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.pipeline.ordering import StampOrder


class StageSpec(NamedTuple):
    name: str  # also the node's
    stage: str  # by name, so that a process loads only what it runs
    inputs: tuple[Topic, ...]
    outputs: tuple[Topic, ...]
    sections: tuple[str, ...]  # of the config, which the node exposes as parameters
    either: bool = False  # the inputs carry the same thing, and one is enough

    @property
    def needs(self) -> tuple[Topic, ...]:
        """The stage can do nothing without one of these. Its other inputs are optional."""
        return self.inputs if self.either else self.inputs[-1:]


INGEST = StageSpec(
    "camera_ingest",
    "railsense.surface.ingest:CameraIngest",
    (topics.IMAGE, topics.COMPRESSED),
    (topics.PATCH,),
    ("camera",),
    either=True,
)
CLASSIFIER = StageSpec(
    "surface_classifier",
    "railsense.surface.classifier:SurfaceClassifier",
    (topics.PATCH,),
    (topics.SURFACE,),
    ("surface",),
)
OBSERVER = StageSpec(
    "wheelset_observer",
    "railsense.adhesion.observer.stage:WheelsetObserver",
    (topics.CALIBRATION, topics.STATUS, topics.GNSS, topics.SPEED, topics.AXLES),
    (topics.WHEELSET,),
    ("vehicle", "observer"),
)
FUSION = StageSpec(
    "adhesion_fusion",
    "railsense.adhesion.fusion:AdhesionFusion",
    (topics.SURFACE, topics.WHEELSET),
    (topics.ESTIMATE, topics.EVENT, topics.AHEAD, topics.HOTSPOT),
    ("vehicle", "camera", "adhesion", "fleet"),
)
WHEELSET = StageSpec(
    "wheelset_classifier",
    "railsense.wheelset.stage:WheelsetClassifier",
    (topics.ESTIMATE, topics.TWIST),
    (topics.CONDITION,),
    ("vehicle", "wheelset"),
)
GREASE = StageSpec(
    "grease_sensor",
    "railsense.grease.stage:GreaseSensor",
    (topics.GNSS, topics.READINGS),
    (topics.SEGMENT,),
    ("grease",),
)
CARRIAGE = StageSpec(
    "carriage_recognizer",
    "railsense.carriage.stage:CarriageRecognizer",
    (topics.STRIP,),
    (topics.RECOGNITION,),
    ("carriage",),
)
STAGES = (INGEST, CLASSIFIER, OBSERVER, FUSION, WHEELSET, GREASE, CARRIAGE)  # each after those that feed it


def build(spec: StageSpec, config: Config) -> Stage:
    return resolve_name(spec.stage)(config)


class Runner:
    """A stage behind its input ordering. `now_ns` is when the sample arrived, live or according to the bag."""

    def __init__(self, spec: StageSpec, config: Config) -> None:
        self.stage = build(spec, config)
        self._either = spec.either
        self._order = StampOrder([topic.sample for topic in spec.inputs])
        self._chosen: tuple[type, int] | None = None

    def feed(self, sample: Any, now_ns: int) -> Sequence[Any]:
        if not self._either:
            return self._push(self._order.add(sample, now_ns))
        # image_transport offers every frame both raw and compressed: stay with whichever came first.
        if self._chosen and self._chosen[0] is not type(sample) and abs(now_ns - self._chosen[1]) < NS:
            return ()
        self._chosen = (type(sample), now_ns)
        return self.stage.push(sample)

    def tick(self, now_ns: int) -> Sequence[Any]:
        return [*self._push(self._order.release(now_ns)), *self.stage.tick(now_ns)]

    def flush(self) -> Sequence[Any]:
        return [*self._push(self._order.release(2**63)), *self.stage.finish()]

    def _push(self, samples: Sequence[Any]) -> list[Any]:
        return [result for sample in samples for result in self.stage.push(sample)]
