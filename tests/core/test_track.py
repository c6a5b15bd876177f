import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.samples import NS, GnssFix
from railsense.core.thinned import Thinned
from railsense.core.track import Strip, Trail, separation_m


def test_separation_across_the_date_line():
    assert separation_m(GnssFix(0, 60, 179.9995), GnssFix(0, 60, -179.9995)) == pytest.approx(55.6, abs=0.1)


def test_a_trail_places_recent_moments_only():
    trail = Trail(1.0)
    for step in range(500):
        trail.add(step * NS // 100, -0.2 * step, -20.0)
    assert trail.distance_at(round(4.555 * NS)) == pytest.approx(-91.1)
    assert trail.distance_at(2 * NS) is None
    assert trail.distance_at(7 * NS) is None


@pytest.mark.parametrize("sign", [1, -1])
def test_a_strip_fills_short_gaps_and_forgets(sign):
    strip = Strip(lifetime_s=10)
    for place_m, value in ((0.2, "a"), (3.2, "b"), (50.2, "c")):
        strip.put(0, sign * place_m, value)
    assert [strip.at(0, sign * place_m) for place_m in (0.2, 1.2, 3.2, 20, 50.2)] == ["a", "b", "b", None, "c"]
    assert strip.at(11 * NS, sign * 0.2) is None


@given(st.lists(st.integers(), min_size=1, max_size=300))
def test_thinning_is_bounded_and_keeps_the_least(values):
    thinned = Thinned(8, key=lambda value: value)
    for value in values:
        thinned.add(value)
    assert min(len(values), 4) <= len(thinned.items) <= 8
    assert min(thinned.items) == min(values)
