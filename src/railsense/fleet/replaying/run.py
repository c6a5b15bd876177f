"""A worker's task: one recording to its Parquet file."""

import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from railsense.core.config import Config, FleetConfig
from railsense.core.errors import InputError
from railsense.fleet.replaying import sources
from railsense.fleet.replaying.cells import Gatherer
from railsense.fleet.replaying.placing import CELL_M
from railsense.fleet.replaying.signature import Signature
from railsense.fleet.store import Replayed, RunFacts
from railsense.messages import topics
from railsense.pipeline.replay import CAMERA_AND_AXLES, open_bag, replay
from railsense.recordings.layout import is_bag, is_survey
from railsense.recordings.tables.columns import Columns


class Job(NamedTuple):
    path: Path
    digest: str


def replay_config(config: Config) -> Config:
    """Only `bayes` says how certain it is, and an earlier map must not pass for evidence."""
    return config.override({"adhesion.method": "bayes", "fleet": FleetConfig().model_dump()})


def settings_digest(config: Config) -> str:
    """Of all that a run's results depend on besides its recording."""
    files = (config.surface.model, config.grease.model, config.grease.applicators)
    contents = [sources.digest(Path(name)) for name in files if name]
    used = config.model_dump(include={"vehicle", "camera", "surface", "observer", "adhesion", "grease"})
    return sources.text_digest(json.dumps([version("railsense"), used, config.topics, config.columns, contents]))


def replay_run(job: Job, config: Config, settings: str) -> Replayed:
    gatherer, signature = Gatherer(config.vehicle), Signature()
    notes: list[str] = []
    namespace, has_axles, has_grease = _contents(job.path, config)
    if has_axles:
        with replay(job.path, config, with_truth=False, stages=CAMERA_AND_AXLES, warn=notes.append) as run:
            for sample in run.samples:
                gatherer.add(sample)
                signature.add(sample)
        if not signature.samples and not has_grease:
            raise InputError(f"{job.path}: has no axle speeds with torques, and the map rests on the wheels alone")
    start_ns = 0
    grease: list[dict[str, Any]] = []
    if has_grease:
        from railsense.fleet.replaying.surveys import grease_layer  # most fleets need none of its start-up time

        try:
            start_ns, grease = grease_layer(job.path, config, notes.append)
        except InputError as error:
            if not signature.samples:
                raise
            notes.append(f"no grease survey: {str(error).removeprefix(f'{job.path}: ')}")
    cells = gatherer.table()
    placed_m = CELL_M * cells["latitude"].count()
    if has_axles and not placed_m:
        option = "--topic gnss/fix=THEIRS" if is_bag(job.path) else "--column latitude=THEIRS, and longitude"
        cause = f"no usable GNSS fixes in degrees (for another name: {option})"
        notes.append(f"not on the map: {cause if len(cells) else 'the vehicle did not move'}")
    facts = RunFacts(
        source=sources.printable(job.path),
        digest=job.digest,
        settings=settings,
        namespace=namespace,
        start_ns=signature.start_ns or start_ns,
        samples=signature.samples,
        seconds=gatherer.seconds,
        metres=CELL_M * len(cells),
        placed_m=placed_m,
        evidence_m=CELL_M * cells["mu_max"].count(),
        position_error_m=cells.select(pl.col("position_error_m").mean()).item() or 0.0,
        slips=gatherer.slips,
        lack=max(gatherer.lacks, key=gatherer.lacks.__getitem__, default=""),
        survey=has_grease,
        surveyed=is_survey(job.path),
        notes=sources.printable(". ".join(dict.fromkeys(note.removeprefix(f"{job.path}: ") for note in notes))),
    )
    return Replayed.pack(facts, cells, signature.rows(), grease)


def _contents(path: Path, config: Config) -> tuple[str, bool, bool]:
    """The namespace of a recording's topics, whether to replay it for adhesion, and whether it is a grease survey."""
    if is_survey(path):
        return "", False, True
    if path.suffix.lower() == ".bag":
        raise InputError(f"{path}: a ROS 1 bag; convert it with rosbags-convert")
    if not is_bag(path):
        counter: Any = None
        with suppress(InputError):
            counter = Columns(path, {"tach_pulses": {}}, config.columns).find("tach_pulses")
        return "", not counter, bool(counter)
    with open_bag(path, config) as bag:
        has_grease = bag.has(topics.READINGS)
        name = bag.find(topics.AXLES, by_type=False) or ""
        namespace = name.removesuffix(topics.AXLES.name).strip("/") if not bag.is_mapped(topics.AXLES) else ""
        return namespace, bag.has(topics.AXLES) or not has_grease, has_grease
