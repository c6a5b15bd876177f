import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.config import Config
from railsense.core.samples import GnssFix
from railsense.core.samples.grease import SIMULATED_SENSOR, GreaseReadings
from railsense.grease.calibration.model import SHIPPED, index_of
from railsense.grease.stage import GreaseSensor
from railsense.messages.codec import decode, encode
from railsense.messages.topics import SEGMENT
from railsense.recordings.results.grease import GREASE
from railsense.sim.grease import GreaseRider
from railsense.sim.source import Motion


def run(samples, config=None):
    stage = GreaseSensor(config or Config())
    return stage, [*(segment for sample in samples for segment in stage.push(sample)), *stage.finish()]


def share_right(segments, simulation):
    true = index_of(simulation.route.thickness_um(np.array([each.start_m + 2.5 for each in segments])), 5)
    return np.mean([(each.left_index, each.right_index) for each in segments] == true.T)


def changed(samples, **fields):
    return [each._replace(**fields) if type(each) is GreaseReadings else each for each in samples]


def test_segments_follow_the_track_out_and_after_a_turn_back(cart):
    simulation = cart(
        drive=[{"to_m": 2000, "speed_m_s": 12, "wait_s": 10, "turn": True}, {"to_m": 1200, "speed_m_s": 12}]
    )
    stage, segments = run(simulation)
    assert share_right(segments[:400], simulation) > 0.95
    assert share_right(segments[-130:], simulation) > 0.93
    assert segments[-1].start_m == pytest.approx(1200, abs=10)
    assert "warning" not in stage.status()
    assert decode(SEGMENT, encode(segments[50])) == segments[50]
    assert GREASE.rows(segments[50], ()).startswith("252.5,left,3,")


def test_a_real_sensor_gets_presence_only_until_it_has_a_model(cart):
    samples = changed(cart(), sensor="")
    stage, segments = run(samples)
    assert {(each.left_index, each.left_reason) for each in segments} == {(-1, "not calibrated")}
    assert (segments[320].left_present, segments[320].right_present) == (1, 0)
    assert all(each.left_present != 0 for each in segments[:90])
    assert stage.status()["model"].startswith("none")
    assert run(samples, Config().override({"grease.model": str(SHIPPED)}))[1][320].left_index == 3


def test_noisy_dropouts_do_not_become_the_floor(cart):
    rng, simulation = np.random.default_rng(0), cart(grease={"offset_v": 0.15, "plateau_v": 3})
    samples = [
        each._replace(right_intensity_v=rng.normal(0, 0.002, len(each.tach_pulses)))
        if type(each) is GreaseReadings and each.stamp_ns / 1e9 % 15 < 2
        else each
        for each in simulation
    ]
    assert {each.right_present for each in run(samples)[1] if each.start_m > 1000} == {-1, 0}


def test_a_stuck_unit_turns_unknown_and_warns(cart):
    samples = list(cart(seconds=40))
    stage, segments = run(samples[:200] + changed(samples[200:], left_intensity_v=[3.0] * 12)[:-1])
    assert (segments[-1].left_index, segments[-1].right_index >= 0) == (-1, True)
    assert "left unit" in stage.status()["warning"]


def test_a_bag_played_twice_starts_again_but_a_clock_step_does_not(cart):
    samples = list(cart(seconds=30))
    once = run(samples)[1]
    assert [each.start_m for each in run(samples * 2)[1]] == [each.start_m for each in once] * 2
    assert run(samples[:150] + changed(samples[150:], stamp_ns=0))[1][-1].start_m == once[-1].start_m


@pytest.mark.parametrize("delay", [0, 5])
def test_a_batch_that_comes_twice_counts_once(cart, delay):
    samples = [each for each in cart(seconds=30) if type(each) is GreaseReadings]
    twice = [each for at, sample in enumerate(samples) for each in (sample, samples[max(at - delay, 0)])]
    assert str(run(twice)[1]) == str(run(samples)[1])


def test_the_rider_shows_every_index():
    rider = GreaseRider(0, Config())
    samples = [each for step in range(4800) for each in rider.step(Motion(step * 10**7, step * 0.15, 15, 0, 0))]
    assert {each.left_index for each in run(samples)[1]} == {0, 1, 2, 3}


VALUES = st.floats() | st.floats(0.1, 0.14)
STAMPS = st.integers(-(2**31) * 10**9, 2**31 * 10**9) | st.integers(0, 10**10)


@st.composite
def readings(draw):
    size = draw(st.integers(0, 6))
    counts = draw(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 300), min_size=size, max_size=size + 1))
    channels = (draw(st.lists(VALUES, min_size=size, max_size=size)) for _ in range(4))
    return GreaseReadings(draw(STAMPS), draw(VALUES), counts, *channels, SIMULATED_SENSOR)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.lists(readings() | st.builds(GnssFix, STAMPS, VALUES, VALUES), max_size=25))
def test_garbage_gives_no_index_without_a_reading(samples):
    for segment in run(samples)[1]:
        assert np.isfinite(segment.start_m)
        assert (segment.left_index >= 0) == (not segment.left_reason) == np.isfinite(segment.left_thickness_um)
        assert segment.left_index < 0 or 0 <= segment.left_confidence <= 1
        encode(segment)


def test_a_dead_tachometer_is_named(cart):
    samples = list(cart(seconds=20.064))
    assert "stands still" in run(changed(samples, tach_pulses=[5] * 12))[0].status()["warning"]
