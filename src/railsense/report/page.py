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
LEGEND = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}
PLOTLY_MARK = b"<!--plotly-->"  # in base.html; users' text is escaped, so it never holds this


def picture_uri(pixels: Pixels, quality: int = 95) -> str:
    import cv2  # most pages have no picture, and need none of its start-up time

    _, jpeg = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, quality))
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()


def write_page(template: str, path: Path, title: str, **values: Any) -> None:
    """`template` extends base.html. Charts, as plain Plotly dictionaries, go in `charts` by their element's id."""
    # In parts: a page with many pictures, joined and then encoded, takes four times their memory.
    parts = _environment().get_template(template).generate({"title": title, "charts": {}} | values)
    with atomic(path) as scratch, scratch.open("wb") as file:
        for part in parts:
            before, mark, after = part.encode(errors="replace").partition(PLOTLY_MARK)
            file.writelines((before, mark and get_plotlyjs(), after))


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
