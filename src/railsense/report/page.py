"""What every report shares: one HTML file that needs no network, in which users' text stays text."""

import base64
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from railsense.core.files import atomic
from railsense.core.samples import Pixels

Chart = dict[str, Any]  # a Plotly figure or trace
PLOTLY_MARK = b"<!--plotly-->"  # in base.html; users' text is escaped, so it never holds this


def picture_uri(pixels: Pixels) -> str:
    import cv2  # most pages have no picture, and need none of its start-up time

    return "data:image/jpeg;base64," + base64.b64encode(cv2.imencode(".jpg", pixels)[1].tobytes()).decode()


def write_page(template: str, path: Path, title: str, **values: Any) -> None:
    """`template` extends base.html. Charts, as plain Plotly dictionaries, go in `charts` by their element's id."""
    page = _environment().get_template(template).render({"title": title, "charts": {}} | values)
    before, mark, after = page.encode(errors="replace").partition(PLOTLY_MARK)
    with atomic(path) as scratch, scratch.open("wb") as file:
        file.writelines(filter(None, (before, mark and get_plotlyjs(), after)))


@cache
def _environment() -> Environment:
    """It keeps the compiled templates."""
    environment = Environment(loader=PackageLoader("railsense.report"), autoescape=True, undefined=StrictUndefined)
    environment.filters["picture_uri"] = picture_uri
    return environment


@cache
def get_plotlyjs() -> bytes:
    """As bytes, since decoding its 5 MB and encoding them again takes longer than the rest of a page."""
    return files("plotly").joinpath("package_data", "plotly.min.js").read_bytes()
