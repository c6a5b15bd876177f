import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.config import Config
from railsense.core.samples import NS, AdhesionEstimate
from railsense.core.samples.wheelset import TwistBatch
from railsense.evaluation.wheelset.cases import AT_THE_LIMIT
from railsense.messages import topics
from railsense.messages.codec import decode, encode
from railsense.sim.wheelset.runs import simulate_runs
from railsense.wheelset.cutter import BatchCutter
from railsense.wheelset.stage import WheelsetClassifier
from railsense.wheelset.windows import PERIOD_S

START_NS = 1_800_000_000 * NS


def batched(twist_rad, size=20, period_s=PERIOD_S):
    ends = range(size, len(twist_rad) + 1, size)
    return [TwistBatch(START_NS + round(end * period_s * NS), period_s, twist_rad[end - size : end]) for end in ends]


@pytest.fixture(scope="module")
def c7():
    """12.6 s at the limit."""
    return simulate_runs(AT_THE_LIMIT._replace(only_class=6), 1, 20, 2020)[0].twist_rad.ravel().tolist()


def run(samples, stage=None):
    stage = stage or WheelsetClassifier(Config())
    return [answer for sample in samples for answer in stage.push(sample)]


def beside(batches, *fields):
    return [sample for batch in batches for sample in (AdhesionEstimate(batch.stamp_ns, *fields, ""), batch)]


def test_a_class_every_window_and_the_alarm_after_ten(c7):
    stage = WheelsetClassifier(Config())
    answers = run(batched(c7), stage)
    assert [answer.stamp_ns for answer in answers] == [START_NS + n * 630_000_000 for n in range(1, 21)]
    assert [answer.alarm for answer in answers] == [False] * 9 + [True] * 11
    assert answers[-1][1] == "C7" and answers[-1][4:6] == pytest.approx((0, 0.036))
    assert "very low adhesion" in stage.status()["warning"] and "simulation" in stage.status()["model"]
    assert decode(topics.CONDITION, encode(answers[-1])) == answers[-1]


@pytest.mark.parametrize("size", [1, 25, 400])
def test_the_size_of_a_batch_does_not_matter(c7, size):
    assert [answer[:2] for answer in run(batched(c7, size))] == [answer[:2] for answer in run(batched(c7))]


@pytest.mark.parametrize("period_s", [0.0005, 0.001, 0.005, 0.01])
def test_other_rates_are_resampled(period_s):
    def signal(time_s):
        return 1e-3 * np.sin(7 * time_s)

    cutter, twist_rad = BatchCutter("", 0.0), signal(period_s * np.arange(round(2 / period_s)))
    windows = [window.twist_rad[0] for batch in batched(twist_rad, 10, period_s) for window in cutter.add(batch)]
    assert np.concatenate(windows) == pytest.approx(signal(PERIOD_S * np.arange(300)), abs=1e-6)


@pytest.mark.parametrize(
    ("fields", "disagrees"),
    [
        ((0.3, 0.25, 0.35, True), True),
        ((0.3, math.nan, math.nan, True), True),
        ((0.1, 0.03, 0.3, True), False),
        ((0.3, 0.25, 0.35, False), False),
    ],
)
def test_the_estimate_raises_a_warning_and_never_changes_the_class(c7, fields, disagrees):
    stage = WheelsetClassifier(Config())
    answers = run(beside(batched(c7), *fields), stage)
    assert repr([answer[:-1] for answer in answers]) == repr([answer[:-1] for answer in run(batched(c7))])
    assert [answer.disagrees for answer in answers] == [disagrees and answer.label != "unknown" for answer in answers]
    assert ("the twist says C7" in stage.status()["warning"]) == disagrees


def test_an_old_estimate_is_not_compared(c7):
    assert not any(answer.disagrees for answer in run([AdhesionEstimate(NS, 0.3, 0.25, 0.35, True, ""), *batched(c7)]))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda batch, good: batch._replace(twist_rad=[math.nan] * 20), "missing"),
        (lambda batch, good: batch._replace(twist_rad=good.twist_rad), "again and again"),
        (lambda batch, good: batch._replace(twist_rad=[1.7e-4] * 20), "frozen"),
        (lambda batch, good: batch._replace(twist_rad=[]), "must hold"),
        (lambda batch, good: batch._replace(period_s=0.1), "apart"),
        (lambda batch, good: batch._replace(stamp_ns=0), "stamps"),
        (lambda batch, good: batch._replace(stamp_ns=good.stamp_ns), "stamps"),
    ],
)
def test_a_fault_gives_unknown_and_a_warning_until_it_ends(c7, spoil, cause):
    stage, batches = WheelsetClassifier(Config()), batched(c7)
    run(batches[:50], stage)
    during = run([spoil(batch, batches[49]) for batch in batches[50:70]], stage)
    assert {answer.label for answer in during} == {"unknown"}
    assert cause in stage.status()["warning"]
    assert "C7" in [answer.label for answer in run(batches[70:], stage)]
    assert cause not in stage.status().get("warning", "")


def test_no_window_spans_a_lost_batch(c7):
    batches = batched(c7)
    answers = run(batches[:3] + batches[4:9])
    assert [answer.label for answer in answers] == ["unknown", "C7"] and answers[1].stamp_ns == batches[8].stamp_ns


def test_silence_is_reported_once_within_half_a_second(c7):
    stage = WheelsetClassifier(Config())
    run(batched(c7), stage)
    said = {tick: answer for tick in range(40) for answer in stage.tick(tick * NS // 20)}
    assert list(said) == [9] and said[9].label == "unknown" and "stopped" in stage.status()["warning"]


ANY = st.floats()
STAMPS = st.integers(-(2**62), 2**62) | st.sampled_from([0, NS, 2 * NS])
READINGS = st.lists(ANY, max_size=5).map(lambda values: values * 70)


@given(
    st.lists(
        st.builds(TwistBatch, STAMPS, st.just(PERIOD_S) | ANY, READINGS, ANY, ANY)
        | st.builds(AdhesionEstimate, STAMPS, ANY, ANY, ANY, st.booleans(), st.just("")),
        max_size=12,
    )
)
@pytest.mark.filterwarnings("error")
def test_garbage_never_gets_a_class(samples):
    stage = WheelsetClassifier(Config())
    for answer in run(samples, stage):
        assert answer.label == "unknown" and answer.reason and math.isnan(answer.mu_max_low) and not answer.alarm
    assert stage.status()["model"]
