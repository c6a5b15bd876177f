import pytest

from railsense.evaluation.adhesion.faults import harms


@pytest.mark.parametrize(
    ("fault", "seed", "rate_hz"),
    [
        ("Torque: stuck at up to 60 kN m", 3010, 10),  # on ramps from the start, which hide its noise
        ("Torque: frozen", 3058, 100),  # just before a cut
        ("Wheel speed: a step of up to 2 rad/s", 3034, 20),
        ("Wheel speed: one wild sample, up to 20 rad/s off", 3059, 10),
        ("Wheel speed: frozen", 3151, 10),
    ],
)
def test_a_sensor_that_fails_at_the_limit_does_not_raise_the_bound(fault, seed, rate_hz):
    assert 0.8 < harms(seed, rate_hz, [fault])[fault].ratio <= 1.02


def test_the_score_sees_the_fault_that_nothing_can_notice():
    fault = "Torque: a step of up to 20 kN m"
    assert harms(3010, 10, [fault])[fault].seconds > 1
