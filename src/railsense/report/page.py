"""What every report shares: one HTML file that needs no network, in which users' text stays text."""

import base64
from pathlib import Path
from typing import Any

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from railsense.core.files import atomic
from railsense.core.samples import Pixels

Chart = dict[str, Any]  # a Plotly figure or trace


def picture_uri(pixels: Pixels) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(cv2.imencode(".jpg", pixels)[1].tobytes()).decode()


def write_page(template: str, path: Path, title: str, **values: Any) -> None:
    """`template` extends base.html. Charts, as plain Plotly dictionaries, go in `charts` by their element's id."""
    environment = Environment(loader=PackageLoader("railsense.report"), autoescape=True, undefined=StrictUndefined)
    environment.filters["picture_uri"] = picture_uri
    charts = values.pop("charts", {})
    plotly = Markup(get_plotlyjs()) if charts else ""
    page = environment.get_template(template).render(title=title, charts=charts, plotly=plotly, **values)
    with atomic(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
