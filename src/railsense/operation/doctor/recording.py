"""Whether a bag or an axle log can be replayed, and what is wrong with its signals."""

from collections.abc import Iterator
from pathlib import Path

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.notice import Progress
from railsense.core.samples import WheelsetState
from railsense.operation.doctor.check import Check
from railsense.pipeline.chain import stages_fed_by
from railsense.pipeline.replay import replay
from railsense.pipeline.stages import CLASSIFIER, FUSION, STAGES

# What these two give says nothing of the recording, and they take the most time.
_STAGES = [spec for spec in STAGES if spec not in (CLASSIFIER, FUSION)]
_DAMAGED = "replay uses what is readable; for other tools run `ros2 bag reindex`, or `mcap recover` on a cut file"


def check_recording(path: Path, config: Config, progress: Progress) -> Iterator[Check]:
    axles, speed_source = 0, "ground"
    try:
        with replay(path, config, stages=_STAGES, warn=lambda _: None) as run:
            for sample in run.reporting(progress):
                if type(sample) is WheelsetState:
                    axles, speed_source = len(sample.axles), sample.speed_source
    except InputError as error:
        yield Check("error", str(error), "do as that says; docs/recordings.md describes what can be read")
        return
    except OSError as error:
        yield Check("error", f"{path}: {error.strerror}", "name a bag's folder or file, or an axle log")
        return
    assert run.watch
    yield Check("ok", f"{path} feeds {', '.join(spec.name for spec in stages_fed_by(run.inputs))}")
    for topic, name in run.inputs.items():
        if rate := run.watch.rate(topic):
            yield Check("ok", f"{topic.name}{f' from {name}' * (name.strip('/') != topic.name)}: {rate}")
    if loss := run.loss():
        yield Check("warning", loss, _DAMAGED)
    yield from (Check("warning", *finding) for finding in run.watch.faults(every=True))
    if axles > (placed := len(config.vehicle.axle_positions_m)):
        text = f"there are {axles} axles, but the config places {placed}: the rest count as at the last"
        yield Check("warning", text, "give each in vehicle.axle_positions_m, or name the axles in observer.joints")
    if speed_source != "ground":
        text = f"there is no ground speed, so it comes from {speed_source}, and the bounds are wide"
        yield Check("warning", text, "record a radar's or an idler axle's speed, as vehicle/twist")
