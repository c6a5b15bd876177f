"""Every command as a user calls it, in a new process, on a small input and on one ten times as large."""

import json
import secrets
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from railsense.core.config import Config
from railsense.core.notice import Warn
from railsense.evaluation.bench.timing import Row, command, own_peak_mb, timed_rows
from railsense.recordings.images.scans import write_scan
from railsense.sim.kinds import open_scenario

EXTRAS = {"surface train": "timm", "carriage train": "timm", "fleet": "distributed"}


def _script(folder: Path, scale: int, seed: int) -> Iterator[tuple[str, str]]:
    """Commands, each with the size of its input. Each reads what an earlier one wrote."""
    seconds = 12 * scale
    for words in (
        f"sim demo -o runs/drive --seed {seed} --seconds {seconds}",
        "doctor runs/drive",
        "replay runs/drive -o replayed",
        "report replayed/results_bag -o reported",
        "adhesion estimate runs/drive -o adhesion.csv",
        "adhesion fit runs/drive",
        "fleet runs -o map",
    ):
        yield words, f"{seconds} s of the demo"

    probing = {"seconds": 1, "action": "traction", "share_of_peak": 1.2}
    route = [{"length_m": 120, "surface": surface} for surface in ("wet", "oil") * 20]
    _write(folder / "probing.yaml", seed=seed, seconds=seconds, route=route, driver=[probing])
    command("sim", "probing.yaml", "-o", "probing", folder=str(folder))(0)
    yield "surface harvest probing -o harvested", f"{seconds} s"
    for words in (
        f"surface render -o patches --seed {seed} --pictures 1 --runs {8 * scale}",
        "surface classify patches",
        "surface eval patches",
        "surface train patches -o surface.onnx",
    ):
        yield words, f"{8 * scale} patches a class"

    for words in (
        f"sim wheelset -o twist --seed {seed} --seconds {60 * scale}",
        "wheelset classify twist -o classes.csv",
        "wheelset train twist -o twist-model",
    ):
        yield words, f"{scale} min"

    track = [{"length_m": 700}, {"length_m": 300, "radius_m": 400}] * scale
    drive = [{"to_m": 1000 * scale, "speed_m_s": 4.4}]
    _write(folder / "survey.yaml", kind="survey", track=track, applicators=[{"at_m": 600}], drive=drive)
    yield f"grease example -o cart --seed {seed} --scenario survey.yaml", f"{scale} km"
    yield "grease calibrate cart/lab.csv -o grease.json", "one lab table"
    yield "grease survey cart/log.csv -o surveyed --model grease.json", f"{scale} km"

    _write(folder / "train.yaml", kind="wayside", seed=seed, wagons=2 * scale, seconds=4 * scale, height_px=256)
    strips = open_scenario(folder / "train.yaml", Config())
    write_scan(folder / "train.png", np.vstack([strip.data.reshape(strip.height, -1) for strip in strips]))
    yield "carriage scan train.png -o pass", f"{2 * scale} wagons"
    for words in (
        f"carriage render -o wagons --seed {seed} --height 256 --types {scale}",
        "carriage enrol wagons -o library",
        "carriage recognise wagons --library library",
        f"carriage train wagons -o detector.onnx --steps {4 * scale}",
    ):
        yield words, f"{4 * scale} pictures"


def _write(path: Path, **values: object) -> None:
    path.write_text(json.dumps(values), encoding="utf-8")


def _timed(scale: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for words, size in _script(Path(folder), scale, secrets.randbelow(10**6)):
            if any(words.startswith(name) and not find_spec(package) for name, package in EXTRAS.items()):
                continue
            start_s = time.perf_counter()
            peak_mb = own_peak_mb(*words.split(), folder=folder)
            name = f"{words.split(' -')[0]}, {size}"
            (row,) = timed_rows({name: [1000 * (time.perf_counter() - start_s)]})
            yield row | {"MB": peak_mb}


def every_command(config: Config, warn: Warn) -> list[Row]:
    """Every command from its start to its end, by the clock, on a small input and on ten times as much."""
    if missing := [name for name, package in EXTRAS.items() if not find_spec(package)]:
        warn(f"{' and '.join(missing)}: left out, as an extra is needed; see docs/install.md")
    list(_timed(1))  # fills the caches of compiled code and of weights
    rows = []
    for small, large in zip(list(_timed(1)), _timed(10), strict=True):
        rows += [small, large | {"times_first": large["mean_ms"] / small["mean_ms"]}]
    return rows
