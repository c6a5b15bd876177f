import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.carriage.library import DEMO_LIBRARY, Library
from railsense.carriage.scanning.lines import lines_are_rows
from railsense.carriage.stage import CarriageRecognizer
from railsense.core.config import Config
from railsense.core.samples import NS
from railsense.core.samples.carriage import ScanStrip
from railsense.evaluation.carriage.scores import SPEEDS
from railsense.messages import topics
from railsense.messages.codec import decode, encode
from railsense.sim.carriage import WaysideRider, WaysideScenario, WaysideSimulation
from railsense.sim.source import Motion


@pytest.fixture
def stage(wagon_library):
    return CarriageRecognizer(Config().override({"carriage.library": str(wagon_library)}))


def passing(**values):
    source = WaysideSimulation(WaysideScenario(**{"wagons": 2, "types": 3, "height_px": 160, "seconds": 4.5} | values))
    return list(source), [(design.name, view) for design, view in source.train.consist]


def pushed(stage, strips):
    return [result for strip in strips for result in stage.push(strip)]


def test_the_demo_needs_no_configuration(detector):
    assert Library(DEMO_LIBRARY).index.detector == detector.model.sha256, "run scripts/carriage_demo_library.py"
    rider, stage = WaysideRider(1), CarriageRecognizer(Config())
    seen = pushed(stage, (strip for step in range(1100) for strip in rider.step(Motion(step, 0.15 * step, 15, 0, 0))))
    assert [one.type for one in seen] == [design.name for design, _ in rider.train.consist]
    assert list(decode(topics.RECOGNITION, encode(seen[0])).ties) == list(seen[0].ties)


def test_without_a_library_wagons_are_counted_and_trains_told_apart():
    strips, _ = passing()
    seen = pushed(CarriageRecognizer(Config()), strips * 2)
    assert [(one.train, one.position) for one in seen] == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert {(one.type, one.reason) for one in seen} == {("unknown", "no library")}


def test_a_wagon_that_rolls_back_is_reported_once(stage):
    strips, consist = passing(speeds=SPEEDS["a roll-back"], seconds=7.5)
    assert [(one.type, one.view) for one in pushed(stage, strips)] == consist


def test_lines_may_be_rows_with_the_sky_last(stage):
    strips, consist = passing(seed=4)
    turned = [one.data.reshape(one.height, one.width)[::-1].T.copy() for one in strips]
    strips = [ScanStrip(1, "", *one.shape, "mono8", 0, one.shape[1], one.reshape(-1)) for one in turned]
    assert [(one.type, one.view) for one in pushed(stage, strips)] == consist


def test_silence_half_way_through_a_wagon_does_not_cut_it(stage):
    strips, consist = passing()
    seen = pushed(stage, strips[:12])
    assert [*seen, *stage.tick(0), *stage.tick(30 * NS)] == []
    assert [(one.type, one.view) for one in pushed(stage, strips[12:])] == consist


def test_after_the_patience_the_rest_is_reported(stage):
    pushed(stage, passing()[0][:12])
    assert [len(stage.tick(seconds * NS)) for seconds in (0, 599, 601, 602)] == [0, 0, 1, 0]


def test_an_empty_track_takes_bounded_memory(stage):
    assert pushed(stage, passing(seconds=0.3)[0] * 200) == []
    assert sum(columns.shape[1] for columns in stage._columns) < 10 * 160


@pytest.fixture(scope="module")
def lasting_stage(wagon_library):
    return CarriageRecognizer(Config().override({"carriage.library": str(wagon_library)}))


SIDES = st.sampled_from([0, 1, 7, 40, 160])


@given(st.integers(0, 2**62), SIDES, SIDES, st.sampled_from(["mono8", "mono16", "bgr8", "?"]), st.integers(0, 4))
def test_garbage_is_no_wagon(lasting_stage, stamp_ns, height, width, encoding, depth):
    data = np.random.default_rng(stamp_ns).integers(0, 256, height * width * depth, np.uint8)
    strip = ScanStrip(stamp_ns, "", height, width, encoding, 0, depth * width, data)
    assert all(one.type == "unknown" for one in [*lasting_stage.push(strip), *lasting_stage.tick(stamp_ns)])
    assert encoding != "?" or "dropped" in lasting_stage.status()["warning"]


@pytest.mark.parametrize("seed", [1, 3020, 3298, 3514])
def test_the_lines_lie_is_found_where_sky_and_ground_are_alike(seed):
    rider = WaysideRider(seed)
    strips = [rider.step(Motion(step, 3.0 * step, 15, 0, 0))[0] for step in (1, 2, 3)]
    pictures = [strip.data.reshape(strip.height, strip.width) for strip in strips]
    assert not lines_are_rows(pictures)
    assert lines_are_rows([picture.T for picture in pictures])
