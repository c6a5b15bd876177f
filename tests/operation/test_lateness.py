import math

import numpy as np
import pytest

from railsense.adhesion.observer.stage import WheelsetObserver
from railsense.core.config import Config
from railsense.core.samples import NS, AdhesionEstimate, AxleAdhesion, AxleSample
from railsense.operation.lateness import Lateness

STAMPS_S = np.arange(0, 60, 0.01)
AXLE = AxleAdhesion(0.2, 0.1, True, "peak seen", 0.3, 0.28, 0.32, max_effort_n=6e4, surface="dry")


def answers(stamps_s, arrivals_s):
    lateness, observer = Lateness(0.5), WheelsetObserver(Config())
    for stamp_s, now_s in zip(stamps_s, arrivals_s, strict=True):
        stamp_ns, now_ns = round(stamp_s * NS), round(now_s * NS)
        (state,) = observer.push(AxleSample(stamp_ns, [24.0], [0.0]))
        lateness.taken(state, now_ns + 77 * NS, now_ns)
        estimate = AdhesionEstimate(stamp_ns, 0.3, 0.28, 0.32, True, state.axles[0].fault, axles=[AXLE])
        yield lateness.checked(estimate._replace(max_tractive_effort_n=6e4), now_ns + 77 * NS)


def validity(stamps_s, arrivals_s):
    return np.array([each.valid for each in answers(stamps_s, arrivals_s)])


def stalled(seconds):
    """From 10 s nothing is answered; then the backlog goes at twenty times real time."""
    return np.where(STAMPS_S < 10, STAMPS_S, np.maximum(STAMPS_S, 10 + seconds + (STAMPS_S - 10) / 20))


@pytest.mark.parametrize("seconds", [1, 3, 20, 45])
def test_a_backlog_is_not_valid_and_the_estimate_recovers(seconds):
    arrivals_s = stalled(seconds)
    valid, delays_s = validity(STAMPS_S, arrivals_s), arrivals_s - STAMPS_S
    assert not valid[delays_s > 0.8].any()
    assert valid[delays_s < 0.5].all()


@pytest.mark.parametrize(("clock_s", "stray_s"), [(37, 0), (-3600, 0), (0, -10), (0, 10)])
def test_neither_a_stray_stamp_nor_another_time_scale_hides_a_backlog(clock_s, stray_s):
    arrivals_s, stray = stalled(3), np.arange(len(STAMPS_S)) == 1005
    valid, delays_s = validity(STAMPS_S + clock_s + stray_s * stray, arrivals_s), arrivals_s - STAMPS_S
    assert not valid[(delays_s > 0.8) & ~stray].any()
    assert valid[1500:].all()


def test_a_late_estimate_promises_no_grip():
    late = next(each for each in answers(STAMPS_S, stalled(3)) if not each.valid)
    (axle,) = late.axles
    assert (late.mu_max_low, late.max_tractive_effort_n, axle.mu_max_low, axle.max_effort_n) == (0, 0, 0, 0)
    assert math.isnan(late.mu_max) and math.isnan(axle.mu_max) and not axle.valid
    assert (axle.mu, axle.surface, "late" in late.reason) == (0.2, "dry", True)


@pytest.mark.parametrize(
    ("stamps_s", "arrivals_s"),
    [
        (STAMPS_S - 3, STAMPS_S),
        (STAMPS_S + 3, STAMPS_S),
        (STAMPS_S, 1.05 * STAMPS_S),
        (STAMPS_S - 5 * (STAMPS_S > 10), STAMPS_S),
        (STAMPS_S + 10 * np.isclose(STAMPS_S, 10), STAMPS_S),
        (STAMPS_S, 1e6 + 2 * STAMPS_S),
    ],
    ids=["clock behind", "clock ahead", "drift", "set back", "a stray stamp", "an old bag at half speed"],
)
def test_another_clock_is_not_lateness(stamps_s, arrivals_s):
    assert validity(stamps_s, arrivals_s)[200:].all()


def test_a_backlog_at_the_very_start_is_not_valid():
    arrivals_s = np.maximum(STAMPS_S, 3 + STAMPS_S / 20)
    valid, delays_s = validity(STAMPS_S, arrivals_s), arrivals_s - STAMPS_S
    assert not valid[delays_s > 0.51].any()
    assert valid[delays_s < 0.49].all()


def test_a_lasting_delay_becomes_the_usual_one():
    valid = validity(STAMPS_S, STAMPS_S + (STAMPS_S > 10))
    assert not valid[1010:1400].any() and valid[1600:].all()
