import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from railsense.adhesion.bayes.camera import opinion
from railsense.adhesion.fusion import AdhesionFusion
from railsense.core.config import load_config
from railsense.core.contact import TEST_RAILS, exponential
from railsense.core.samples import (
    NS,
    SURFACES,
    UNDER_WHEEL,
    AdhesionEstimate,
    AdhesionEvent,
    AxleSample,
    AxleState,
    SpeedSample,
    SurfaceCondition,
    WheelsetState,
)
from railsense.evaluation.adhesion.cases import CASES
from railsense.evaluation.adhesion.scores import score, score_trial, trace
from railsense.recordings.axle_log import AxleLog
from runs import COAST, ONE_AXLE, against_truth, column, drive, only, pull, simulate

DRY_TO_OIL = [{"length_m": 150, "surface": "dry"}, {"length_m": 1, "surface": "oil"}]


def scores(words, seeds):
    (case,) = (name for name in CASES if words in name)
    runs = [score_trial(case, seed, ONE_AXLE, ["bayes"]) for seed in seeds]
    return {key: [run[key] for run in runs] for key in runs[0]}


def with_labels(samples, labels):
    """A label every half second."""
    seen = [SurfaceCondition(step * NS // 2, UNDER_WHEEL, label, 1.0) for step, label in enumerate(labels)]
    return sorted(seen + samples, key=lambda sample: sample.stamp_ns)


@pytest.mark.parametrize("case", ["to the peak", "same: Polach", "same: curves in no bank"])
def test_probing_is_accurate_with_a_narrow_honest_interval(case):
    found = scores(case, range(2008, 2016))
    assert np.mean(found["bayes"]) < 0.025
    assert np.mean(found["width"]) < 0.15
    assert np.mean(found["inside"]) > 0.9
    assert not any(found["false alarms"])


@pytest.mark.parametrize(("case", "limit", "runs"), [("ideal sensors", 0.036, 4), ("perturbed", 0.055, 24)])
def test_steady_traction_is_extrapolated(case, limit, runs):
    found = scores(case, range(2000, 2000 + runs))
    assert np.mean(found["bayes"]) < limit
    assert min(found["low / truth"]) > 0.6


@pytest.mark.parametrize("case", ["worn", "same, adhesion varying", "leaf film", "new surface", "dragging"])
def test_the_bounds_hold(case):
    found = scores(case, range(2000, 2036, 5))
    assert np.mean(found["low above truth"]) < 0.05
    assert case == "dragging" or np.nanmean(found["high below truth"]) < 0.05


def test_the_knee_of_a_wet_curve_is_not_taken_for_its_top():
    run = drive(simulate(COAST, pull(1.3), curves="polach", speed_m_s=20, seconds=8))
    assert np.mean(against_truth(run, 3, "mu_max_high") < 1) < 0.05


def test_a_drop_is_caught_with_the_camera_stuck_on_dry():
    found = scores("Dry to oil", range(2000, 2006))
    assert max(found["alarm_s"]) < 0.25
    assert max(found["safe_s"]) < 1
    assert not any(found["false alarms"])


def test_logs_from_another_simulator(shared):
    runs = {
        path.stem: score(trace(AxleLog(path, ONE_AXLE, with_truth=True), ONE_AXLE)) for path in shared.glob("logs/*")
    }
    assert len(runs) == 6
    assert max(run["low above truth"] for run in runs.values()) < 0.05
    assert max(runs[name]["bayes"] for name in ("wet_probing", "polach_dry_probing", "snow_braking")) < 0.025
    assert runs["dry_to_oil"]["alarm_s"] < 0.25
    assert not any(run["false alarms"] for run in runs.values())


@pytest.fixture(scope="module")
def blind():
    samples = simulate(COAST, pull(1.3, 11), COAST, pull(0.4), route=DRY_TO_OIL, seconds=18)
    return samples, column(only(AdhesionEstimate, drive(samples)), "mu_max_low")


@settings(max_examples=15)
@given(labels=st.lists(st.sampled_from([*SURFACES, "unknown", "other"]), min_size=36, max_size=36))
def test_no_camera_raises_the_lower_bound(blind, labels):
    samples, low = blind
    assert (column(only(AdhesionEstimate, drive(with_labels(samples, labels))), "mu_max_low") <= low).all()


def test_a_camera_that_sees_worse_rail_lowers_it():
    samples = simulate(COAST, pull(0.95, 6), pull(0.6), surface="wet", seconds=10)
    steady, warned = (
        only(AdhesionEstimate, drive(with_labels(samples, ["wet"] * 18 + [last] * 3)))[-1] for last in ("wet", "oil")
    )
    assert warned.mu_max_low < 0.7 * steady.mu_max_low


@pytest.mark.parametrize(
    ("step", "lack"),
    [(COAST, "coasting"), (pull(1.3, sanding=True), "sanding"), (pull(1.3, friction_brake=0.05), "friction brake on")],
)
@pytest.mark.parametrize(("label", "basis"), [("dry", "camera only"), ("unknown", "nothing")])
def test_without_evidence_it_says_so(step, lack, label, basis):
    run = drive(with_labels(simulate(COAST, pull(0.8, 3), step, seconds=10), [label] * 21))
    estimates = only(AdhesionEstimate, run, 6.5)
    assert {(each.valid, each.reason, each.mu_max_low) for each in estimates} == {(False, f"{basis} ({lack})", 0)}


def test_a_contradicted_camera_is_distrusted():
    run = drive(with_labels(simulate(COAST, pull(0.8, 14), COAST, route=DRY_TO_OIL, seconds=18), ["dry"] * 37))
    assert only(AdhesionEstimate, run, 1, 2)[0].reason == "camera only (coasting)"
    assert only(AdhesionEstimate, run)[-1].reason == "nothing (coasting)"


def test_the_camera_counts_by_its_confusion_matrix():
    def strength(likelihoods, simulated):
        seen = SurfaceCondition(0, "", "dry", 1.0, "", ["dry", "oil"], [1, 0], likelihoods, (), simulated)
        return 1 / opinion(seen).by_height.min()

    assert strength([0.99, 0.01], False) > 3 * strength([0.99, 0.01], True) > 6 * strength([0.6, 0.4], False)


def test_it_gives_the_slip_at_the_peak_the_share_in_use_and_the_effort():
    last = only(AdhesionEstimate, drive(simulate(COAST, pull(1.3), sensors={"ideal": True})))[-1]
    axle = last.axles[0]
    assert (axle.reason, axle.peak_creep_m_s) == ("peak seen", pytest.approx(0.557, rel=0.15))
    assert axle.utilisation == pytest.approx(axle.mu / 0.197, rel=0.02)
    assert axle.max_effort_n == last.max_tractive_effort_n == pytest.approx(axle.mu_max_low * 23_000 * 9.81)


@pytest.mark.parametrize(("axle_hz", "speed_hz"), [(10, 10), (100, 10), (1000, 50), (20, 100)])
def test_any_rates_with_gaps(axle_hz, speed_hz):
    samples = simulate(COAST, pull(1.3), seconds=16, sensors={"axle_rate_hz": axle_hz, "speed_rate_hz": speed_hz})
    run = drive([sample for sample in samples if not 7 * NS < sample.stamp_ns < 8 * NS])
    assert np.abs(against_truth(run, 12) - 1).mean() < 0.05
    assert np.mean(against_truth(run, 0, "mu_max_low") > 1) < 0.01
    assert "low_adhesion" not in column(only(AdhesionEvent, run), "kind")


def test_slower_than_10_hz_gives_only_the_adhesion_used():
    run = drive(simulate(COAST, pull(0.8), sensors={"axle_rate_hz": 2, "speed_rate_hz": 2}))
    assert not column(only(AdhesionEstimate, run), "valid").any()
    assert against_truth(run, 10, "mu").mean() == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("gnss_hz", [0, 1])
def test_without_ground_speed_the_bounds_widen_and_hold(gnss_hz):
    config = load_config("hxd1")
    low, high = {}, {}
    for speed_hz in (100, 0):
        sensors = {"speed_rate_hz": speed_hz, "gnss_rate_hz": gnss_hz}
        run = drive(simulate(COAST, pull(1.3), sensors=sensors, config=config), config)
        low[speed_hz], high[speed_hz] = against_truth(run, 8, "mu_max_low"), against_truth(run, 8, "mu_max_high")
    assert np.mean((low[0] <= 1) & (high[0] >= 1)) > 0.9
    assert np.nanmean(high[0] - low[0]) > 1.5 * np.mean(high[100] - low[100])


@pytest.mark.parametrize("action", ["traction", "brake"])
def test_another_vehicle_is_one_file(action):
    emu = load_config("emu")
    run = drive(simulate(COAST, pull(1.3, action=action), speed_m_s=25, seconds=14, config=emu), emu)
    assert np.abs(against_truth(run, 8) - 1).mean() < 0.04
    assert (against_truth(run, 0, "mu_max_low") <= 1).all()


wild = st.floats() | st.floats(-1e5, 1e5)
spoilt = st.tuples(st.integers(-2 * NS, 2 * NS) | st.integers(-NS // 50, NS // 50), wild, wild, wild)


@given(st.dictionaries(st.integers(0, 149), spoilt, max_size=12))
def test_no_input_gives_a_valid_nan_or_bounds_out_of_order(faults):
    samples = []
    for step in range(150):
        shift_ns, speed, wheel, torque = faults.get(step, (0, 15.0, 24.3, 20_000.0 + step))
        stamp_ns = step * NS // 100 + shift_ns
        samples += [SpeedSample(stamp_ns, speed), AxleSample(stamp_ns, [wheel], [torque])]
    estimates = only(AdhesionEstimate, drive(samples), -10)
    assert len(estimates) == 150
    for each in estimates:
        assert not each.valid or 0 <= each.mu_max_low <= each.mu_max <= each.mu_max_high < 1
        assert math.isfinite(each.distance_m)


def held(samples, kind, name, period):
    """As a logger writes a slower signal: its last value again in every row."""
    count = 0
    for sample in samples:
        if type(sample) is kind:
            if not count % period:
                value = getattr(sample, name)
            count += 1
            sample = sample._replace(**{name: value})
        yield sample


@pytest.mark.parametrize(
    ("kind", "name"), [(SpeedSample, "speed_m_s"), (AxleSample, "torque_nm"), (AxleSample, "wheel_speed_rad_s")]
)
def test_a_signal_held_at_10_hz_counts_as_10_hz(kind, name):
    probing = drive(held(simulate(COAST, pull(1.3)), kind, name, 10))
    assert np.mean(against_truth(probing, 3, "mu_max_low") > 1) < 0.01
    assert np.abs(against_truth(probing, 10) - 1).mean() < 0.04
    gentle = drive(held(simulate(COAST, pull(0.4), curves="polach"), kind, name, 10))
    assert set(column(only(AdhesionEstimate, gentle, 5), "reason")) == {"extrapolated"}


def test_torque_held_for_a_second_gives_no_maximum():
    run = drive(held(simulate(COAST, pull(1.3)), AxleSample, "torque_nm", 100))
    assert not column(only(AdhesionEstimate, run, 7), "valid").any()


@pytest.mark.parametrize(("seconds", "alarm"), [(0.05, True), (6, False)])
def test_less_force_at_the_same_slip_lowers_the_bound(seconds, alarm):
    """Creep control holds the slip at the peak, and the grip falls by 40 %."""
    fusion, results = AdhesionFusion(ONE_AXLE), []
    for step in range(2000):
        grip, slip_m_s = np.interp(step / 100, [10, 10 + seconds], [1, 0.6]), min(step / 1000, 0.557)
        axle = AxleState(grip * exponential(slip_m_s, *TEST_RAILS["wet"]), slip_m_s, 0.005, 0.625)
        results += fusion.push(WheelsetState(step * NS // 100, [axle], 0.15 * step, 15.0))
        assert only(AdhesionEstimate, results[-2:])[-1].mu_max_low <= 0.197 * grip
    assert bool(only(AdhesionEvent, results)) == alarm


@pytest.mark.parametrize(("patch", "length_m"), [("oil", 70), ("leaves", 90)])
def test_the_bounds_open_again_when_the_wheel_leaves_a_slippery_patch(patch, length_m):
    route = [{"length_m": m, "surface": surface} for m, surface in ((100, "dry"), (length_m, patch), (1, "dry"))]
    results = drive(simulate(COAST, pull(0.6), route=route, seconds=18))
    assert np.nanmin(against_truth(results, 14, "mu_max_high")) > 1
