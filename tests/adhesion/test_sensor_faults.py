import numpy as np
import pytest

from railsense.adhesion.observer.stage import WheelsetObserver
from railsense.core.config import Config
from railsense.core.samples import NS, AdhesionEstimate, AxleSample, SpeedSample
from railsense.evaluation.adhesion.faults import harms
from runs import COAST, column, drive, only, pull, simulate


@pytest.mark.parametrize(
    ("fault", "seed", "rate_hz"),
    [
        ("Torque: stuck at up to 60 kN m", 3010, 10),  # on ramps from the start, which hide its noise
        ("Torque: frozen", 3058, 100),  # just before a cut
        ("Wheel speed: a step of up to 2 rad/s", 3034, 20),
        ("Wheel speed: one wild sample, up to 20 rad/s off", 3059, 10),
    ],
)
def test_a_sensor_that_fails_at_the_limit_does_not_raise_the_bound(fault, seed, rate_hz):
    assert 0.8 < harms(seed, rate_hz, [fault])[fault].ratio <= 1.02


def test_the_score_sees_the_fault_that_nothing_can_notice():
    fault = "Torque: a step of up to 20 kN m"
    assert harms(3010, 10, [fault])[fault].seconds > 1


@pytest.mark.parametrize("seed", range(5))
def test_clean_signals_that_ramp_unevenly_and_then_rest_are_not_stuck(seed):
    observer, rng = WheelsetObserver(Config()), np.random.default_rng(seed)
    for time_s in np.arange(0, 12, 0.05) + rng.uniform(0, 0.001, 240):
        stamp_ns, speed_m_s = round(time_s * NS), round(10 + 0.03 * min(time_s, 6) ** 2, 3)
        observer.push(SpeedSample(stamp_ns, speed_m_s))
        torque_nm = 2000 * time_s if time_s < 6 else 28_000  # a notch
        (state,) = observer.push(AxleSample(stamp_ns, [round(1.61 * speed_m_s, 3)], [torque_nm]))
    assert state.axles[0].fault == ""


def test_a_torque_that_repeats_by_chance_costs_few_rows():
    samples = [
        each._replace(torque_nm=np.round(each.torque_nm, -2).tolist()) if type(each) is AxleSample else each
        for each in simulate(COAST, pull(0.7), seconds=60, sensors={"axle_rate_hz": 10, "torque_noise_nm": 150})
    ]
    assert column(only(AdhesionEstimate, drive(samples), 6), "valid").mean() > 0.98
