from pathlib import Path

import numpy as np
import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from railsense.core import samples
from railsense.core.config import Config
from railsense.core.samples.fleet import HotspotAhead
from railsense.messages import topics
from railsense.messages.codec import decode, encode, typestore
from railsense.pipeline.replay import replay


@pytest.fixture(scope="module")
def one_of_each():
    frame = samples.Frame.from_bgr(5, np.arange(18, dtype=np.uint8).reshape(2, 3, 3))
    every = [frame, samples.WheelCalibration(1, [0.6, 0.61]), HotspotAhead(2, 30.0, 2.0, 0.05, True)]
    for scenario in (Path(__file__).resolve().parents[2] / "bags").glob("*/scenario.yaml"):
        with replay(scenario.with_name("bag"), Config()) as run:
            every += {type(sample): sample for sample in run.samples}.values()
    return {type(sample): sample for sample in every}


@pytest.mark.parametrize("topic", topics.ALL, ids=lambda topic: topic.name)
def test_every_sample_survives_its_message(one_of_each, topic):
    sample = one_of_each[topic.sample]
    np.testing.assert_equal(decode(topic, encode(sample)), sample)


def test_axles_without_names_are_given_some():
    sample = samples.AxleSample(1, [2.0, 3.0], [4.0, 5.0])
    assert decode(topics.AXLES, encode(sample)) == sample._replace(names=["axle_0", "axle_1"])


def test_our_messages_have_exactly_their_samples_fields():
    kinds = [topic.sample for topic in topics.ALL if topic.message.startswith("railsense_msgs")]
    for kind in (*kinds, samples.AxleState, samples.AxleAdhesion):
        fields = {name for name, _ in typestore().fielddefs[f"railsense_msgs/msg/{kind.__name__}"][1]}
        assert fields - {"header"} == set(kind._fields) - {"stamp_ns", "frame_id"}


def test_an_older_definition_decodes_with_defaults():
    old, name = get_typestore(Stores.ROS2_JAZZY), topics.SURFACE.message
    old.register(get_types_from_msg("std_msgs/Header header\nstring label\nfloat64 confidence", name))
    header = old.types["std_msgs/msg/Header"](old.types["builtin_interfaces/msg/Time"](1, 5), "eye")
    data = old.serialize_cdr(old.types[name](header, "wet", 0.5), name)
    assert decode(topics.SURFACE, data, old) == samples.SurfaceCondition(1_000_000_005, "eye", "wet", 0.5)
