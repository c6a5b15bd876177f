"""Whatever comes in, no stage raises, marks a NaN valid or gives bounds out of order."""

import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core import samples
from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import NS, SURFACES, UNKNOWN
from railsense.messages import topics
from railsense.messages.codec import decode, encode
from railsense.pipeline.chain import run_as_recorded
from railsense.pipeline.creep_points import read_points
from railsense.pipeline.stages import CLASSIFIER, INGEST, build
from railsense.recordings.images.encodings import LAYOUTS
from railsense.recordings.results import TABLES
from railsense.report.run.summary import RunSummary
from runs import ONE_AXLE

numbers = st.one_of(st.floats(), st.floats(-40, 40), st.floats(-1, 1), st.sampled_from([1e300, -1e300, 1e-320, 3e4]))
lists = st.lists(numbers, max_size=3)
labels = st.sampled_from([*SURFACES, UNKNOWN, "", "=1+1"])
texts = st.lists(labels, max_size=3)
flags = st.booleans()
axle_states = st.builds(samples.AxleState, numbers, numbers, numbers, numbers, st.sampled_from(["", "", "x"]), flags)
ZERO = st.just(0)
GARBAGE = st.one_of(
    st.builds(samples.AxleSample, ZERO, lists, lists, texts),
    st.builds(samples.AxleSample, ZERO, st.tuples(numbers), st.tuples(numbers)),
    st.builds(samples.SpeedSample, ZERO, numbers),
    st.builds(samples.GnssFix, ZERO, numbers, numbers),
    st.builds(samples.VehicleStatus, ZERO, flags, flags),
    st.builds(samples.WheelCalibration, ZERO, lists),
    st.builds(samples.WheelsetState, ZERO, st.lists(axle_states, max_size=2), numbers, numbers),
    st.builds(samples.SimTruth, ZERO, numbers, numbers, lists, lists, texts),
    st.builds(
        samples.SurfaceCondition,
        *(ZERO, st.sampled_from(["", "wheel"]), labels, numbers, st.just(""), texts, lists, lists, lists, flags),
    ),
)
SHIFTS_NS = st.sampled_from([0, 0, 0, 1, 5_000_000, -5_000_000, NS, -NS, -7 * NS, 2_000_000_000 * NS])
# Where, which sample, how far its stamp is off, and how many times it comes.
BURSTS = st.lists(st.tuples(st.integers(0, 149), GARBAGE, SHIFTS_NS, st.integers(1, 5)), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def slipping(clean):
    """A function, or hypothesis would print every sample."""
    return lambda: clean[1800:2250]


@pytest.mark.parametrize("method", ["bayes", "fuzzy-vision"])
@given(bursts=BURSTS)
def test_the_observer_fusion_tables_and_report_take_any_sample(slipping, method, bursts):
    config, arrivals = ONE_AXLE.override({"adhesion.method": method}), slipping()
    for place, sample, shift_ns, times in bursts:
        at_ns = arrivals[3 * place][0]
        burst = [(at_ns, sample._replace(stamp_ns=at_ns + shift_ns + step)) for step in range(times)]
        arrivals = [*arrivals[: 3 * place], *burst, *arrivals[3 * place :]]
    summary, rows = RunSummary(config, ()), {table.sample: table.rows for table in TABLES}
    for result in run_as_recorded(arrivals, [topics.AXLES], config):
        summary.add(result)
        if type(result) in rows:
            assert "nan" not in rows[type(result)](result, ())
        if type(result) is samples.AdhesionEstimate:
            for one in (result, *result.axles):
                known = [bound for bound in (one.mu_max_low, one.mu_max, one.mu_max_high) if not math.isnan(bound)]
                assert known == sorted(known)
                assert all(0 <= bound <= 1 for bound in known)
                if one.valid:
                    assert len(known) == (3 if method == "bayes" else 1)
                    assert math.isfinite(one.mu + one.creep_m_s + one.mu_max)


@pytest.fixture(scope="module")
def camera_stages():
    return build(INGEST, Config()), build(CLASSIFIER, Config())


sizes = st.sampled_from([0, 1, 2, 13, 64, 161])


@given(sizes, sizes, st.sampled_from([*LAYOUTS, "", "x"]), st.integers(0, 9), st.integers(0, 256), st.integers(0, 3))
def test_ingest_and_the_classifier_take_any_frame(camera_stages, height, width, encoding, pixel_bytes, top, stamp):
    ingest, classifier = camera_stages
    data = np.random.default_rng(top).integers(0, top, height * width * 6, np.uint8, endpoint=top < 256)
    frame = samples.Frame(stamp * NS, "", height, width, encoding, 0, width * pixel_bytes, data)
    (patch,) = ingest.push(frame)
    assert ingest.push(samples.CompressedFrame(0, "", "jpeg", data))[0].reason
    foreign = samples.RailPatch(stamp, "", data[: height * width * 3].reshape(height, width, 3))
    for (seen,) in map(classifier.push, (patch, foreign)):
        assert 0 <= seen.confidence <= 1
        assert seen.label in SURFACES or (seen.label == UNKNOWN and seen.reason)


@given(GARBAGE)
def test_any_sample_survives_its_message(sample):
    again = decode(topics.BY_SAMPLE[type(sample)], encode(sample))
    assert encode(again) == encode(sample)


POINTS = "creepage_pct,mu,vehicle_speed_m_s\n" + "".join(f"{step},0.{10 + step},10\n" for step in range(12))


@given(st.integers(0, len(POINTS)), st.integers(0, 9), st.text(',;"\n.-e:19a\0 ', max_size=6))
def test_damaged_creep_points_are_finite_or_refused(tmp_path_factory, start, length, text):
    path = tmp_path_factory.getbasetemp() / "points.csv"
    path.write_text(POINTS[:start] + text + POINTS[start + length :])
    with suppress(InputError):
        (points,) = read_points(path, Config(), 10)
        assert np.isfinite([points.slip_m_s, points.speed_m_s, points.mu]).all()
        assert points.mu.max() <= 1
