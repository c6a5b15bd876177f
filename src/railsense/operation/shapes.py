"""What a scene is drawn with, and its colours."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

Colour = tuple[float, float, float]  # red, green and blue, 0 to 255
Triple = tuple[float, float, float]

WHITE, GREY, STEEL = (240, 240, 240), (110, 116, 124), (70, 110, 160)
RED, ORANGE, YELLOW, GREEN = (214, 40, 40), (245, 130, 30), (240, 215, 50), (50, 175, 80)
SCALE_MU, SCALE_COLOURS = (0.08, 0.14, 0.2, 0.3), np.array([RED, ORANGE, YELLOW, GREEN])


class Shape(NamedTuple):
    group: str  # rviz can hide each group
    kind: Literal["box", "tiles", "text"]
    centre_m: Triple
    size_m: Triple  # of each tile, for tiles
    colour: Colour = WHITE
    text: str = ""
    tiles: Sequence[tuple[Triple, Colour]] = ()


def label(group: str, centre_m: Triple, text: str, colour: Colour = WHITE) -> Shape:
    return Shape(group, "text", centre_m, (0, 0, 1), colour, text)


def adhesion_colour(mu: float) -> Colour:
    """Grey where it is not known."""
    if not math.isfinite(mu):
        return GREY
    red, green, blue = (float(np.interp(mu, SCALE_MU, channel)) for channel in SCALE_COLOURS.T)
    return red, green, blue
