"""Holds a regression bag's tables against what the simulator knew. Each check gives its figures and their limits."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from railsense.core.config import Config
from railsense.core.samples import NS, UNKNOWN, SimTruth
from railsense.messages import topics
from railsense.recordings.bags import BagReader

SETTLE_S = 1.0  # after the rail changes, a window of twist still holds some of the old one


class Figure(NamedTuple):
    name: str
    value: Any
    least: float
    most: float

    @property
    def holds(self) -> bool:
        return self.least <= self.value <= self.most


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _numbers(rows: Sequence[dict[str, str]], name: str) -> Any:
    return np.array([float(row[name] or "nan") for row in rows])


class Truth:
    def __init__(self, bag: Path) -> None:
        with BagReader(bag, {}) as reader:
            self.samples: list[SimTruth] = [one for _, one in reader.read({topics.TRUTH: f"/{topics.TRUTH.name}"})]
        self._times_s = np.array([one.stamp_ns / NS for one in self.samples])
        self._distances_m = np.array([one.distance_m for one in self.samples])

    def at(self, time_s: float) -> SimTruth:
        return self.samples[np.abs(self._times_s - time_s).argmin()]

    def surface_at(self, distance_m: float) -> str:
        return self.samples[np.abs(self._distances_m - distance_m).argmin()].surface[0]


def locomotive(bag: Path, tables: Path, simulation: Any) -> Iterator[Figure]:
    truth, rows = Truth(bag), _rows(tables / "adhesion.csv")
    valid = [row for row in rows if row["valid"] == "true"]
    true = np.array([truth.at(float(row["time_s"])).mu_max[int(row["axle"])] for row in valid])
    peak_seen = np.array([row["reason"] == "peak seen" for row in valid])
    errors = np.abs(_numbers(valid, "mu_max") / true - 1)
    yield Figure("share of rows that are valid", len(valid) / len(rows), 0.5, 1)
    yield Figure("share with the lower bound too high", np.mean(_numbers(valid, "mu_max_low") > true), 0, 0.05)
    yield Figure("share with the upper bound too low", np.mean(_numbers(valid, "mu_max_high") < true), 0, 0.05)
    yield Figure("median error of mu_max at the peak", np.median(errors[peak_seen]), 0, 0.06)
    yield Figure("error of distance, m", abs(float(rows[-1]["distance_m"]) - truth.samples[-1].distance_m), 0, 1.5)

    events = _rows(tables / "events.csv")
    yield Figure("slips and slides", sum(row["kind"] != "low_adhesion" for row in events), 1, 2)
    surfaces = [one.surface[0] for one in truth.samples]
    change_s = next((one.stamp_ns / NS for one in truth.samples if one.surface[0] != surfaces[0]), None)
    alarms_s = _numbers([row for row in events if row["kind"] == "low_adhesion"], "time_s")
    if change_s is None:
        yield Figure("false alarms", len(alarms_s), 0, 0)
    else:
        yield Figure("delay of the alarm, s", alarms_s.min(initial=np.inf) - change_s, 0, 0.25)
    if seen := _rows(tables / "surface.csv"):
        places_m = [truth.at(time_s).distance_m + Config().camera.lookahead_m for time_s in _numbers(seen, "time_s")]
        right = [row["label"] == truth.surface_at(place_m) for row, place_m in zip(seen, places_m, strict=True)]
        yield Figure("share of frames labelled right", np.mean(right), 0.9, 1)


def wheelset(bag: Path, tables: Path, simulation: Any) -> Iterator[Figure]:
    truth, right, wrong = Truth(bag), [], 0
    for row in _rows(tables / "wheelset.csv"):
        now, before = (truth.at(float(row["time_s"]) - ago_s).surface[0] for ago_s in (0, SETTLE_S))
        if now == before:
            right.append(row["label"] == now)
            wrong += row["label"] not in (now, UNKNOWN)
    yield Figure("share of windows labelled right", np.mean(right), 0.9, 1)
    yield Figure("windows with a wrong class", wrong, 0, 0)


def survey(bag: Path, tables: Path, simulation: Any) -> Iterator[Figure]:
    rows = _rows(tables / "grease.csv")
    left_um, right_um = simulation.route.thickness_um(_numbers(rows, "distance_m"))
    true_um = np.where([row["rail"] == "left" for row in rows], left_um, right_um)
    found_um, measurable = _numbers(rows, "thickness_um"), (true_um > 20) & (true_um < 500)
    yield Figure("error of distance, m", abs(float(rows[-1]["distance_m"]) - simulation.scenario.drive[-1].to_m), 0, 5)
    yield Figure("median error of thickness", np.median(np.abs(found_um[measurable] / true_um[measurable] - 1)), 0, 0.2)
    yield Figure(
        "share of bare rail with index 0", np.mean(_numbers(rows, "thickness_index")[true_um == 0] == 0), 0.9, 1
    )


def wayside(bag: Path, tables: Path, simulation: Any) -> Iterator[Figure]:
    consist = [(design.name, view) for design, view in simulation.train.consist]
    rows = _rows(tables / "consist.csv")
    yield Figure("wagons", len(rows), len(consist), len(consist))
    right = [
        row["type"] == name and (name == UNKNOWN or view in (row["view"], *(tie[-4:] for tie in row["ties"].split())))
        for row, (name, view) in zip(rows, consist, strict=False)
    ]
    yield Figure("wagons of the right type and view", sum(right), len(consist), len(consist))
