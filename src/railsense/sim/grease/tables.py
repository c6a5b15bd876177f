"""A simulated survey as the tables that a cart, a lab and a railway would supply."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars

from railsense.core.files import atomic
from railsense.core.notice import Progress
from railsense.recordings.grease_log import Rows
from railsense.recordings.grease_tables import LabTable
from railsense.sim.grease.sensor import lab_table
from railsense.sim.grease.simulation import SurveySimulation

EXAMPLE_FILES = ("lab.csv", "log.csv", "applicators.csv")


def write_log(blocks: Iterable[Rows], path: Path) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        for number, rows in enumerate(blocks):
            columns = {"time_s": rows.time_s.round(4), "tach_pulses": rows.pulses}
            for unit, side in enumerate(("left", "right")):
                columns[f"{side}_intensity_v"] = rows.intensity_v[unit].round(4)
                columns[f"{side}_standoff_m"] = rows.standoff_m[unit].round(5)
            columns |= {"latitude": rows.fixes[0].round(7), "longitude": rows.fixes[1].round(7)}
            frame = polars.DataFrame(columns, nan_to_null=True).cast({"tach_pulses": polars.Int64})
            frame.write_csv(file, include_header=not number)


def write_lab(lab: LabTable, path: Path) -> None:
    with atomic(path) as scratch:
        np.savetxt(scratch, np.column_stack(lab), "%.5g", ",", header=",".join(lab._fields), comments="")


def write_example(simulation: SurveySimulation, folder: Path, progress: Progress) -> None:
    def blocks() -> Iterator[Rows]:
        for rows in simulation.blocks():
            progress(simulation.progress)
            yield rows

    scenario, (lab, log, applicators) = simulation.scenario, (folder / name for name in EXAMPLE_FILES)
    write_lab(lab_table(scenario.grease, scenario.sensors, np.random.default_rng([scenario.seed, 2])), lab)
    write_log(blocks(), log)
    rows = (f"A{number},{site.at_m / 1000:.3f},{site.rail}\n" for number, site in enumerate(scenario.applicators, 1))
    with atomic(applicators) as scratch:
        scratch.write_text("name,km,rail\n" + "".join(rows), encoding="utf-8")
