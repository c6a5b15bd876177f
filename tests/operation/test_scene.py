from math import nan

from railsense.core.config import Config
from railsense.core.samples import NS, AdhesionEstimate, SurfaceCondition
from railsense.operation.scene import Scene
from railsense.operation.shapes import GREEN, GREY, RED, adhesion_colour


def driven():
    """Dry rail, then a slippery stretch, then coasting, with oil in view."""
    scene = Scene(Config())
    for metre in range(40):
        mu = 0.4 if metre < 20 else 0.05 if metre < 30 else nan
        estimate = AdhesionEstimate(metre * NS // 10, mu, mu / 2, mu * 2, metre < 30, "coasting")
        scene.add(estimate._replace(distance_m=metre, speed_m_s=10.0), metre)
        scene.add(SurfaceCondition(estimate.stamp_ns, "", "oil", 1.0), metre)
    return scene


def test_the_rail_is_coloured_by_place():
    (rails,) = (shape for shape in driven().shapes(40) if shape.group == "rail")
    colours = {place[0]: colour for place, colour in rails.tiles}
    assert [colours[x_m] for x_m in (-29.5, -14.5, -4.5, 9.5)] == [GREEN, RED, GREY, GREY]
    assert colours[3.5] not in (GREY, adhesion_colour(0.4))


def test_an_old_estimate_is_not_shown_as_the_present():
    scene = Scene(Config())
    scene.add(AdhesionEstimate(0, 0.4, 0.3, 0.5, True, "", distance_m=0.0), 0)
    assert "adhesion 0.40, at least 0.30" in [shape.text for shape in scene.shapes(0)]
    assert "adhesion unknown: no estimate comes" in [shape.text for shape in scene.shapes(2 * NS)]
