import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.made_up import NORTH, OIL, PLANE, path
from railsense.adhesion.fusion import AdhesionFusion
from railsense.adhesion.hotspot_watch import HotspotWatch
from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import NS, AdhesionEstimate, AxleState, WheelsetState
from railsense.core.samples.fleet import HotspotAhead
from railsense.messages.codec import decode, encode
from railsense.messages.topics import HOTSPOT
from railsense.recordings.hotspot_map import KnownHotspot, load_map, save_map
from runs import ONE_AXLE, column, drive, only, read_csv

PATCH = ((0, 2460), 120, OIL)
KNOWN = KnownHotspot(
    number=1,
    latitude=50.002,
    longitude=10.0,
    length_m=100,
    mu_max=0.06,
    mu_max_low=0.05,
    runs=3,
    approaches=[[(50 + north / 111_229, 10.0, 0.0, 200.0 - north, True) for north in range(0, 300, 20)]],
)


def ride(fleet, fixes, sense=1, config=ONE_AXLE):
    """What is said at each cell, at 20 m/s."""
    watch = HotspotWatch(load_map(fleet.folder), config)
    states = (
        WheelsetState(cell * NS // 2, (), sense * 10.0 * cell, sense * 20.0, latitude=north, longitude=east)
        for cell, (north, east) in enumerate(zip(*PLANE.degrees(fixes), strict=True))
    )
    return [ahead for state in states for ahead in watch.move(state)]


@pytest.fixture
def mapped(fleet):
    for _ in range(3):
        fleet.run(NORTH, PATCH)
    fleet.hotspots()
    return fleet


@pytest.mark.parametrize("sense", [1, -1])
def test_the_warning_counts_down_and_ends_whichever_cab_leads(mapped, sense):
    told = ride(mapped, NORTH, sense)
    assert told[100].distance_m == pytest.approx(1395, abs=10) and not told[100].warning
    assert told[200].time_s == pytest.approx(19.75, abs=0.5) and told[200].warning and told[200].mu_max == 0.11
    assert told[245].distance_m == 0 and told[245].warning
    assert not told[260].hotspot and not told[260].warning
    assert decode(HOTSPOT, encode(told[200])) == told[200]


def test_a_direction_is_warned_until_runs_have_cleared_it(mapped):
    assert ride(mapped, NORTH[::-1])[20].warning
    mapped.run(NORTH[::-1])
    mapped.hotspots()
    assert not any(column(ride(mapped, NORTH[::-1]), "warning"))


def test_the_odometer_carries_the_warning_through_an_outage(mapped):
    fixes = NORTH.copy()
    fixes[100:] = np.nan
    assert ride(mapped, fixes)[220].distance_m == pytest.approx(195, abs=10)


def test_a_train_on_another_line_is_not_warned(mapped):
    for fixes in (path((0, 0), (0, 1200), (1200, 2800)), NORTH + np.array([100, 0]), path((-900, 2200), (900, 2200))):
        assert not any(column(ride(mapped, fixes), "warning"))


def test_the_map_lowers_the_lower_bound_on_the_hotspot_and_changes_nothing_else(samples, tmp_path):
    results = []
    for low in (None, 0.05, 0.9):
        if low:
            save_map(tmp_path / "map.json", [KNOWN.model_copy(update={"mu_max_low": low})])
        config = ONE_AXLE.override({"fleet.map": str(tmp_path) if low else ""})
        results.append(drive(samples[0], config))
    plain, lowered, high = (only(AdhesionEstimate, each) for each in results)
    assert not only(HotspotAhead, results[0]) and any(column(only(HotspotAhead, results[1]), "warning"))
    assert repr(high) == repr(plain)
    away_m, before, after = abs(column(plain, "distance_m") - 250), *(column(e, "mu_max_low") for e in (plain, lowered))
    assert (before[away_m < 50] > 0.1).all() and (after[away_m < 50] == 0.05).all()
    assert (after[away_m > 100] == before[away_m > 100]).all()
    assert column(lowered, "max_tractive_effort_n")[away_m < 50] == pytest.approx(0.05 * 23_000 * 9.81)
    np.testing.assert_array_equal(column(plain, "mu_max"), column(lowered, "mu_max"))


def test_the_next_run_is_warned_of_what_the_fleet_found(railsense, cluster, logs, tmp_path):
    assert railsense("fleet", logs / "run1.csv", logs / "run2.csv", "-o", tmp_path / "fleet").status == 0
    (config := tmp_path / "loco.yaml").write_text("fleet: {map: fleet/map.json}")
    assert railsense("replay", logs / "run0.csv", "-o", tmp_path / "next", "--config", config).status == 0
    first = next(row for row in read_csv(tmp_path / "next" / "hotspots_ahead.csv") if row["warning"] == "true")
    assert float(first["time_to_go_s"]) > 15
    assert float(first["time_s"]) - 1_760_000_000 + float(first["time_to_go_s"]) == pytest.approx(20, abs=1.5)


@pytest.mark.parametrize("content", [None, b"", b"latitude,longitude", b'{"version": 2}', b"\x80\x04\x95", b"[" * 9999])
def test_a_map_that_cannot_be_read_is_refused_by_name(tmp_path, content):
    if content is not None:
        (tmp_path / "map.json").write_bytes(content)
    with pytest.raises(InputError, match=r"map\.json"):
        AdhesionFusion(Config().override({"fleet.map": str(tmp_path)}))


def test_an_empty_map_warns_of_nothing(fleet):
    fleet.run(NORTH)
    assert not fleet.hotspots()
    assert not any(column(ride(fleet, NORTH), "hotspot"))


NUMBERS = st.floats() | st.floats(0, 300)
STATES = st.tuples(
    st.integers(-NS, 9 * NS), NUMBERS, NUMBERS, st.floats() | st.floats(50, 50.003), st.just(10.0) | NUMBERS
)


@given(st.lists(STATES, max_size=40))
def test_garbage_states_raise_nothing_and_give_no_impossible_warning(states):
    watch = HotspotWatch([KNOWN], ONE_AXLE)
    for stamp_ns, distance_m, speed_m_s, north, east in states:
        axles = [AxleState(0.1, 0.1, 0.01, 0.625)]
        for ahead in watch.move(WheelsetState(stamp_ns, axles, distance_m, speed_m_s, latitude=north, longitude=east)):
            assert ahead.distance_m >= 0 if ahead.hotspot else math.isnan(ahead.distance_m) and not ahead.warning
        assert watch.ceiling(0.0) in (0.05, math.inf)
