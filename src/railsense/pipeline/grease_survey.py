"""From a grease log or bag to the survey's folder."""

from collections.abc import Sequence
from pathlib import Path

from railsense.core.config import Config
from railsense.core.notice import Progress
from railsense.grease.folder import read_earlier, write_files
from railsense.grease.places import records
from railsense.grease.survey import Survey, run_survey
from railsense.recordings.grease_log import GreaseBag, GreaseLog
from railsense.recordings.grease_tables import read_applicators
from railsense.recordings.layout import REPORT, is_bag
from railsense.report.grease_survey import write_survey_report


def survey_recording(
    source: Path,
    config: Config,
    previous: Path | None = None,
    turned_at_s: Sequence[float] = (),
    progress: Progress = lambda _: None,
) -> Survey:
    grease = config.grease
    listed = read_applicators(Path(grease.applicators), config.columns, grease.units) if grease.applicators else ()
    earlier = read_earlier(previous) if previous else None
    recording = GreaseBag(source, config.topics) if is_bag(source) else GreaseLog(source, config.columns)
    return run_survey(recording, grease, listed, earlier, turned_at_s, progress)


def write_survey(survey: Survey, folder: Path) -> Path:
    """The tables and the report, whose path this returns."""
    tables = records(survey)
    write_files(survey, tables, folder)
    write_survey_report(survey, tables, folder / REPORT)
    return folder / REPORT
