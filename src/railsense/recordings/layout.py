"""The file names by which a bag, a survey or a folder of results is known. It loads none of their readers."""

from pathlib import Path

BAG_INDEX = "metadata.yaml"
BAG_ENDINGS = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
SURVEY_INDEX, SURVEY_LAYER = "survey.json", "survey.geojson"
REPORT = "report.html"


def is_bag_file(path: Path) -> bool:
    return path.name.lower().endswith(BAG_ENDINGS)


def is_bag(path: Path) -> bool:
    """As against a table."""
    return path.is_dir() or is_bag_file(path)


def is_survey(path: Path) -> bool:
    return (path / SURVEY_INDEX).is_file()
