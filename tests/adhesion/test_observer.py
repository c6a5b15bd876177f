import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from railsense.adhesion.observer.stage import WheelsetObserver
from railsense.core.config import Config, load_config
from railsense.core.samples import NS, AxleSample, SimTruth, SpeedSample, VehicleStatus, WheelCalibration, WheelsetState
from runs import COAST, column, drive, only, pull, simulate


def observed(run, name, after_s=0.5):
    return np.array([column(state.axles, name) for state in only(WheelsetState, run, after_s)])


def test_it_is_the_full_order_observer():
    def wheel(t):
        return 24 + np.sin(6 * t)

    def torque(t):
        return 20_000 * (1 - np.cos(3 * t))

    def observer(t, state):
        error = wheel(t) - state[0]
        return [(torque(t) - state[1]) / 872 + 2 * 25 * error, -872 * 25**2 * error]

    times = np.arange(0, 2, 0.002)
    expected = solve_ivp(observer, (0, 2), [24, 0], t_eval=times, rtol=1e-8).y[1] / (23_000 * 9.81 * 0.625)
    stage = WheelsetObserver(Config())
    mu = [stage.push(AxleSample(round(t * NS), [wheel(t)], [torque(t)]))[0].axles[0].mu for t in times]
    assert mu == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("axles", [1, 6])
@pytest.mark.parametrize(("action", "speed_m_s"), [("traction", 15), ("brake", 15), ("traction", -15), ("brake", -15)])
def test_it_follows_the_force_in_every_quadrant(axles, action, speed_m_s):
    config = Config().override({"vehicle.axle_positions_m": list(range(axles))})
    step = pull(1.3, action=action, reverse=speed_m_s < 0)
    run = drive(simulate(COAST, step, speed_m_s=speed_m_s, seconds=9, config=config), config)
    truth = only(SimTruth, run, 0.5)
    assert np.sqrt(np.mean((observed(run, "mu") - column(truth, "mu")) ** 2)) < 0.012
    assert (np.sign(observed(run, "creep_m_s", 4)) == np.sign(column(truth, "mu")[350:])).all()
    assert only(WheelsetState, run)[-1].distance_m == pytest.approx(truth[-1].distance_m, abs=0.3)


def test_it_learns_each_radius_while_coasting():
    ideal = only(AxleSample, simulate(COAST, wheel_wear=0.08, seconds=0.1, sensors={"ideal": True}, config=Config()))
    run = drive(simulate(COAST, wheel_wear=0.08, seconds=4, config=Config()), Config())
    assert observed(run, "wheel_radius_m")[-1] == pytest.approx(15 / np.array(ideal[0].wheel_speed_rad_s), rel=5e-4)


def test_a_stored_radius_is_used_until_the_wheel_contradicts_it():
    stored = [WheelCalibration(0, [0.6])]
    pulling = [sample for sample in simulate(pull(0.5), seconds=3) if sample.stamp_ns > NS]
    assert observed(drive(stored + pulling), "wheel_radius_m")[-1] == [0.6]
    assert observed(drive(stored + simulate(COAST, seconds=3)), "wheel_radius_m")[-1] == pytest.approx(0.625, rel=1e-3)


def test_a_configured_latency_takes_the_error_out_of_the_speed():
    emu = load_config("emu")
    samples = simulate(COAST, pull(0.7), seconds=10, sensors={"speed_latency_s": 0.3}, config=emu)
    errors = []
    for latency_s in (0, 0.3):
        run = drive(samples, emu.override({"observer.speed_latency_s": latency_s}))
        errors.append(
            np.abs(column(only(WheelsetState, run, 7), "speed_m_s") - column(only(SimTruth, run, 7), "speed_m_s"))
        )
    assert errors[0].mean() > 0.15
    assert errors[1].mean() < 0.03


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda s: None if type(s) is SpeedSample else s, "no ground speed"),
        (lambda s: s._replace(speed_m_s=math.nan) if type(s) is SpeedSample else s, "no ground speed"),
        (lambda s: s._replace(torque_nm=[math.nan]) if type(s) is AxleSample else s, "no torque"),
        (lambda s: s._replace(wheel_speed_rad_s=[math.inf]) if type(s) is AxleSample else s, "no wheel speed"),
        (lambda s: s._replace(wheel_speed_rad_s=[0.0]) if type(s) is AxleSample else s, "no wheel speed"),
        (
            lambda s: s._replace(wheel_speed_rad_s=[s[1][0] / 2]) if type(s) is AxleSample else s,
            "wheel and ground speed",
        ),
        (lambda s: s._replace(torque_nm=[]) if type(s) is AxleSample else s, "axles needs a velocity and an effort"),
        (lambda s: s._replace(torque_nm=[19_400.0]) if type(s) is AxleSample else s, "torque frozen"),
        (lambda s: s._replace(wheel_speed_rad_s=[24.3]) if type(s) is AxleSample else s, "wheel speed frozen"),
        (lambda s: s._replace(speed_m_s=15.0) if type(s) is SpeedSample else s, "ground speed frozen"),
    ],
)
def test_a_failed_sensor_is_named_within_half_a_second_and_recovers(spoil, fault):
    samples = [spoil(s) if 4 * NS <= s.stamp_ns < 6 * NS else s for s in simulate(COAST, pull(0.7), seconds=8)]
    run = drive([sample for sample in samples if sample])
    assert all(state.axles[0].fault.startswith(fault) for state in only(WheelsetState, run, 4.5, 6))
    assert set(observed(run, "fault", 7).ravel()) == {""}


@pytest.mark.parametrize("before", [[], [pull(1.3) | {"seconds": 10}]], ids=["from rest", "after slip control"])
def test_a_clean_signal_that_is_constant_is_not_frozen(before):
    samples = simulate(COAST, *before, pull(0.7), sensors={"ideal": True}, seconds=25)
    rounded = [s._replace(torque_nm=np.round(s.torque_nm).tolist()) if type(s) is AxleSample else s for s in samples]
    assert set(observed(drive(rounded), "fault").ravel()) == {""}


def test_torque_without_its_sign_is_named():
    samples = simulate(COAST, pull(0.9, action="brake"), seconds=9)
    unsigned = [s._replace(torque_nm=[abs(s.torque_nm[0])]) if type(s) is AxleSample else s for s in samples]
    assert set(observed(drive(unsigned), "fault", 7).ravel()) == {"slip runs against the torque"}


@pytest.mark.parametrize("spike", [{"torque_nm": [65_535.0]}, {"wheel_speed_rad_s": [0.0]}])
def test_one_wild_sample_is_ignored(spike):
    samples = simulate(COAST, pull(0.7), seconds=8)
    spoilt = [s._replace(**spike) if type(s) is AxleSample and s.stamp_ns == 6 * NS else s for s in samples]
    assert observed(drive(spoilt), "mu") == pytest.approx(observed(drive(samples), "mu"), abs=0.003)


@pytest.mark.parametrize("rate_hz", [10, 20, 100])
def test_one_wild_wheel_speed_is_no_force_at_any_rate(rate_hz):
    samples = list(simulate(COAST, pull(0.7), sensors={"axle_rate_hz": rate_hz}, seconds=9))
    at = next(at for at, s in enumerate(samples) if type(s) is AxleSample and s.stamp_ns > 8 * NS)
    sound = np.nanmax(observed(drive(samples), "mu", 7))
    samples[at] = samples[at]._replace(wheel_speed_rad_s=[samples[at].wheel_speed_rad_s[0] - 5])
    assert np.nanmax(observed(drive(samples), "mu", 7)) < 1.02 * sound


def test_a_coarse_wheel_speed_that_rests_on_a_code_is_seldom_frozen():
    rng, step_rad_s, stage = np.random.default_rng(3), 0.1 / 3.6 / 0.625, WheelsetObserver(Config())
    wheels = step_rad_s * np.round((24 + 0.001 * np.arange(4000) + rng.normal(0, 0.004, 4000)) / step_rad_s)
    states = [stage.push(AxleSample(at * NS // 100, [wheel], [2e4]))[0] for at, wheel in enumerate(wheels.tolist())]
    assert sum("frozen" in state.axles[0].fault for state in states) < 40


def test_an_older_status_does_not_release_the_brake():
    stage = WheelsetObserver(Config())
    for stamp_s, on, braked in [(10, True, True), (9.9, False, True), (10.1, False, False), (10, True, True)]:
        stage.push(VehicleStatus(round(stamp_s * NS), on, False))
        later = stage.push(AxleSample(stage.calibration().stamp_ns + NS // 100, [24.0], [0.0]))
        assert later[0].friction_brake == braked
