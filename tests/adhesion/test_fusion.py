import numpy as np
import pytest

from railsense.adhesion.fusion import AdhesionFusion
from railsense.core.config import Config
from railsense.core.samples import (
    NS,
    UNDER_WHEEL,
    AdhesionEstimate,
    AdhesionEvent,
    AxleState,
    SimTruth,
    SurfaceAhead,
    SurfaceCondition,
    WheelsetState,
)
from runs import COAST, column, drive, only, pull, simulate

AXLES = [AxleState(0.0, 0.0, 0.01, 0.625)] * 4


def surface_at(place_m):
    return "oil" if 40 <= place_m < 48 else "dry"


def travel(speeds_m_s, *, late_steps=0, stamp_error_ns=0, config=None):
    """Drive over a patch of oil. Each picture arrives `late_steps` after it was taken."""
    fusion, results = AdhesionFusion(config or Config()), []
    places_m = np.cumsum(speeds_m_s) / 100
    for step, (place_m, speed_m_s) in enumerate(zip(places_m, speeds_m_s, strict=True)):
        results += fusion.push(WheelsetState(step * NS // 100, AXLES, place_m, speed_m_s))
        if (taken := step - late_steps) >= 0 and not step % 3:
            label = surface_at(places_m[taken] + 6)
            results += fusion.push(SurfaceCondition(taken * NS // 100 + stamp_error_ns, "camera", label, 1.0))
    return fusion, results


def oily_places(results, axle):
    behind_m = Config().vehicle.axle_positions_m[axle]
    return [each.distance_m - behind_m for each in only(AdhesionEstimate, results) if each.axles[axle].surface == "oil"]


@pytest.mark.parametrize(
    ("speeds", "options"),
    [
        ([10.0] * 800, {}),
        ([10.0] * 800, {"late_steps": 30}),
        ([10.0] * 380 + [0.0] * 6000 + [10.0] * 400, {}),
        ([10.0] * 450 + [-5.0] * 400 + [10.0] * 500, {}),
        (
            [10.0] * 800,
            {
                "late_steps": 30,
                "stamp_error_ns": 3 * NS // 10,
                "config": Config().override({"adhesion.camera_latency_s": 0.3}),
            },
        ),
    ],
    ids=["steady", "late", "stop", "reversal", "stamped on arrival"],
)
def test_each_axle_gets_the_label_when_it_gets_there(speeds, options):
    _, results = travel(speeds, **options)
    for axle in range(4):
        places_m = oily_places(results, axle)
        assert (min(places_m), max(places_m)) == pytest.approx((40, 48), abs=0.75)


def test_worse_rail_ahead_is_a_warning_with_metres_and_seconds():
    _, results = travel([10.0] * 800)
    warnings = [each for each in only(SurfaceAhead, results) if each.warning]
    assert {each.label for each in warnings} == {"oil"}
    assert (warnings[0].stamp_ns / NS, warnings[0].distance_m, warnings[0].time_s) == pytest.approx((3.4, 6, 0.6), 0.1)
    assert warnings[-1].distance_m <= 1


def test_a_camera_on_another_clock_is_named_and_not_applied():
    fusion, results = travel([10.0] * 800, stamp_error_ns=-3 * NS)
    assert {each.axles[0].surface for each in only(AdhesionEstimate, results)} == {"unknown"}
    assert "-3.0 s" in fusion.status()["warning"]


def test_silent_axles_give_an_invalid_estimate_within_half_a_second():
    fusion, _ = travel([10.0] * 10)
    ticks = {step: fusion.tick(77 * NS + step * NS // 20) for step in range(10)}
    assert not ticks[1]
    assert [(each.valid, each.reason) for tick in ticks.values() for each in tick] == [
        (False, "nothing (axle signals silent)")
    ]


def test_the_last_axle_leads_in_reverse():
    assert only(AdhesionEstimate, travel([-5.0] * 3)[1])[-1].leading_axle == 3


@pytest.mark.parametrize(("action", "kind"), [("traction", "slip"), ("brake", "slide")])
def test_a_drop_is_one_event_of_each_kind_with_its_place(action, kind):
    route = [{"length_m": 150, "surface": "dry"}, {"length_m": 1, "surface": "oil"}]
    run = drive(simulate(COAST, pull(0.8, action=action), route=route, config=Config()), Config())
    events = only(AdhesionEvent, run)
    assert sorted(column(events, "kind")) == sorted([kind, "low_adhesion"])
    assert column(events, "distance_m") == pytest.approx([151.5, 151.5], abs=2)
    assert column(events, "latitude") == pytest.approx([39.4013] * 2, abs=2e-4)


def test_leaf_film_raises_the_alarm_without_a_drop():
    assert "low_adhesion" in column(only(AdhesionEvent, drive(simulate(COAST, pull(1.3), surface="leaves"))), "kind")


def test_no_axle_makes_up_for_another_beyond_its_own_limit():
    fusion, axles = AdhesionFusion(Config()), [AxleState(0.17, 0.2, 0.01, 0.625)] * 3
    for step in range(50):
        state = WheelsetState(step * NS // 100, [*axles, axles[0]._replace(fault="no torque")], step / 2, 50.0)
        estimate = fusion.push(state)[0]
    limit_n = Config().vehicle.max_power_w / 50
    assert [axle.max_effort_n > limit_n for axle in estimate.axles] == [True, True, True, False]
    assert [estimate.max_tractive_effort_n, estimate.max_braking_effort_n] == pytest.approx([3 * limit_n] * 2)

    fusion.tick(0)
    (silent,) = fusion.tick(NS)
    assert (silent.max_tractive_effort_n, silent.max_braking_effort_n) == (0, 0)


@pytest.mark.parametrize(
    ("step", "speed_m_s", "kind"),
    [({}, 0, "slip"), ({"sanding": True}, 15, "slip"), ({"action": "brake", "friction_brake": 0.01}, 15, "slide")],
)
def test_a_runaway_is_an_event_where_the_force_is_no_evidence(step, speed_m_s, kind):
    def events(surface, notch):
        driver = {"seconds": 8, "action": "traction", "notch": notch} | step
        return only(AdhesionEvent, drive(simulate(COAST, driver, surface=surface, speed_m_s=speed_m_s, seconds=9)))

    first = events("leaves", 1)[0]
    assert first.kind == kind and 0 < first.mu_before < 0.15
    assert not events("wet", 0.3)


def test_a_peak_is_not_of_the_next_surface():
    route = [{"length_m": 170, "surface": "wet"}, {"length_m": 500, "surface": "oil"}]
    samples = []
    for sample in simulate(COAST, pull(1.3, 8), {"seconds": 9, "action": "traction", "notch": 0.07}, route=route):
        if type(sample) is SimTruth:
            samples.append(SurfaceCondition(sample.stamp_ns, UNDER_WHEEL, sample.surface[0], 1.0))
        samples.append(sample)
    axles = [each.axles[0] for each in only(AdhesionEstimate, drive(samples)) if each.valid]
    assert [axle.reason for axle in axles if axle.surface == "wet"][-1] == "peak seen"
    assert {axle.reason for axle in axles if axle.surface == "oil"} == {"extrapolated"}
