"""The grease comparisons of `railsense bench`."""

import secrets
import tempfile
from functools import partial
from pathlib import Path

import polars

from railsense.core.config import Config
from railsense.core.notice import Warn
from railsense.evaluation.bench.timing import MAIN, Row, family_time, own_peak_mb, race
from railsense.evaluation.grease.cases import random_route
from railsense.grease.calibration.model import SHIPPED
from railsense.messages.codec import decode, encode
from railsense.messages.topics import BY_SAMPLE
from railsense.pipeline.grease_survey import survey_recording, write_survey
from railsense.pipeline.stages import GREASE, Runner
from railsense.sim.grease import SurveySimulation
from railsense.sim.grease.scenario import Grease, Move, Sensors
from railsense.sim.grease.tables import write_log


def drive(seconds: float, speed_m_s: float, sensors: Sensors, config: Config) -> SurveySimulation:
    length_m = seconds * speed_m_s
    changes = {
        "drive": (Move(to_m=length_m, speed_m_s=speed_m_s),),
        "seconds": seconds,
        "sensors": sensors,
        "grease": Grease(),
    }
    return SurveySimulation(random_route(secrets.randbelow(10**6), length_m).model_copy(update=changes), config)


def survey_log(config: Config, warn: Warn) -> list[Row]:
    """A grease log at 125 Hz and 10 mph to its tables and report, against only reading it."""
    config, rows = Config().override({"grease.model": str(SHIPPED)}), []

    def library(_: int) -> None:
        write_survey(survey_recording(log, config), output)

    def launch(code: str, arguments: list[object], _: int) -> None:
        peaks_mb.append(own_peak_mb(*arguments, code=code))

    with tempfile.TemporaryDirectory() as folder:
        log, output = Path(folder, "log.csv"), Path(folder, "out")
        for count in (200_000, 2_000_000):
            write_log(drive(count / 125, 4.4, Sensors(), config).blocks(), log)
            rows += race(
                {f"Polars reads {count:,} rows": lambda _: polars.read_csv(log), "survey, library": library}, 1
            )
            peaks_mb: list[int] = []
            commands = {
                "a script that reads them": partial(launch, "import polars, sys; polars.read_csv(sys.argv[1])", [log]),
                "survey, command": partial(
                    launch,
                    MAIN,
                    ["grease", "survey", log, "-o", output, "--model", SHIPPED],
                ),
            }
            timed = race(commands, 1, family_time)
            rows += [row | {"own peak, MB": peak_mb} for row, peak_mb in zip(timed, peaks_mb[-2:], strict=True)]
    return rows


def live_stage(config: Config, warn: Warn) -> list[Row]:
    """The grease stage at 160 km/h and 1 kHz, from serialised messages to serialised segments."""

    def run(_: int) -> None:
        runner = Runner(GREASE, config)
        for topic, data in messages:
            sample = decode(topic, data)
            for segment in runner.feed(sample, sample.stamp_ns):
                encode(segment)

    rows = []
    for seconds in (20, 200):
        simulation = drive(seconds, 160 / 3.6, Sensors(rate_hz=1000, gnss_rate_hz=10), config)
        messages = [(BY_SAMPLE[type(sample)], encode(sample)) for sample in simulation]
        (row,) = race({f"{seconds} s of readings": run}, 1)
        rows.append(row | {"share of a core": row["mean_ms"] / 1000 / seconds})
    return rows
