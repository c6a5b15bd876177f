"""Whether every stage starts with a config, and what it names is there."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from railsense.core.config import Config
from railsense.core.errors import InputError, suggest
from railsense.messages.topics import ALL
from railsense.operation.doctor.check import Check
from railsense.pipeline.stages import STAGES, build

_SHOWN = ("model", "backend", "method", "library", "map")  # of a stage's status


def check_stages(config: Config) -> Iterator[Check]:
    for spec in STAGES:
        try:
            status = build(spec, config).status()
        except (InputError, OSError) as error:
            sections = " or ".join(spec.sections)
            yield Check("error", f"{spec.name} cannot start: {error}", f"mend that under {sections} in the config")
        except ImportError as error:
            cure = "install again into a fresh environment; every package must fit one NumPy version"
            yield Check("error", f"{spec.name} cannot start: {error}", cure)
        else:
            facts = "".join(f"; {key} {status[key]}" for key in _SHOWN if status.get(key))
            yield Check("ok", f"{spec.name} starts{facts}")


def check_names(config: Config) -> Iterator[Check]:
    known = [topic.name for topic in ALL]
    for ours in config.topics:
        if ours.strip("/") not in known:
            yield Check("error", f"topics: {ours} is none of ours", f"write OURS: THEIRS; {suggest(ours, known)}")
    source = config.camera.source
    if source and not os.access(source, os.R_OK):
        if Path(source).exists():
            yield Check("error", f"camera.source {source} may not be read", "add this user to the group video")
        else:
            yield Check("warning", f"camera.source {source} is not there", "plug the camera in, or mend the path")
    if config.events.folder:
        folder = Path(config.events.folder).resolve()
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            yield Check("error", f"events.folder {folder} cannot be written", "choose a folder that this user owns")
        elif (size_mb := shutil.disk_usage(nearest).total / 1e6) < config.events.quota_mb:
            yield Check("warning", f"the disk of {folder} holds only {size_mb:,.0f} MB", "lower events.quota_mb")
