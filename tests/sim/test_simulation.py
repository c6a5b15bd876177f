import numpy as np
import pytest

from railsense.core.config import Config
from railsense.core.contact import STANDARD_RAILS, TEST_RAILS, exponential_peak
from railsense.core.samples import AxleSample, Frame, SimTruth, SpeedSample
from railsense.sim.locomotive.scenario import load_scenario
from runs import COAST, column, only, pull, simulate

IDEAL = {"ideal": True}


def test_the_rails_peak_where_the_paper_says():
    peaks = [exponential_peak(*rail)[1] for rail in (*STANDARD_RAILS.values(), TEST_RAILS["dry"])]
    assert peaks == pytest.approx([0.343, 0.197, 0.147, 0.117, 0.286], abs=0.001)


def test_a_seed_fixes_the_run():
    one, same, other = (only(AxleSample, simulate(pull(0.5), seconds=1, seed=seed)) for seed in (1, 1, 2))
    assert one == same != other


def test_full_notch_is_limited_by_power_and_unloads_the_first_axle():
    notch = {"seconds": 9, "action": "traction"}
    last = only(SimTruth, simulate(notch, surface="dry", speed_m_s=30, seconds=6, config=Config()))[-1]
    assert np.mean(last.mu) * 23_000 * 9.81 * last.speed_m_s == pytest.approx(1.2e6, rel=0.01)
    assert last.mu_max[0] < last.mu_max[1] < last.mu_max[3]


def test_coasting_uphill_slows_by_gradient_and_resistance():
    truth = only(SimTruth, simulate(COAST, route=[{"length_m": 1, "gradient": 0.01}], seconds=10))
    assert (15 - truth[-1].speed_m_s) / 10 == pytest.approx(9.81 * (0.01 + 0.0015), rel=0.02)


@pytest.mark.parametrize("curves", ["paper", "polach", "magic"])
@pytest.mark.parametrize("action", ["traction", "brake"])
def test_slip_control_holds_the_wheel_near_the_peak(curves, action):
    run = simulate(pull(2, action=action), curves=curves, sensors=IDEAL)
    truth = only(SimTruth, run, 6)
    used = np.abs(column(truth, "mu")) / column(truth, "mu_max")
    slip = 0.625 * column(only(AxleSample, run, 6), "wheel_speed_rad_s")[:, 0] - column(truth, "speed_m_s")
    assert 0.99 < used.max() < 1.001
    assert used.mean() > 0.75
    assert np.abs(slip).max() < 2.5


def test_sensors_are_noisy_late_and_quantised():
    route = [{"length_m": 1, "gradient": 0.1}]
    run = simulate(COAST, route=route, seconds=5, sensors={"speed_latency_s": 0.2})
    speeds = column(only(SpeedSample, run, 1), "speed_m_s")
    error = speeds - column(only(SimTruth, run, 1), "speed_m_s")
    assert (error.mean(), error.std()) == pytest.approx((0.2, 0.03), abs=0.01)
    assert np.allclose(speeds / 0.005, np.round(speeds / 0.005))


def test_the_camera_gives_1080p_at_30_hz():
    frames = only(
        Frame, simulate(COAST, seconds=1, camera={"rate_hz": 30, "width": 1920, "height": 1080, "jpeg": False})
    )
    assert [(frame.width, frame.height) for frame in frames] == [(1920, 1080)] * 30


def test_the_demo_has_three_surfaces_and_mostly_traction():
    demo = load_scenario("demo")
    assert len({stretch.surface for stretch in demo.route}) >= 3
    assert sum(step.seconds for step in demo.driver if step.action == "traction") > demo.seconds / 2
