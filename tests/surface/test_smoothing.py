from hypothesis import given
from hypothesis import strategies as st

from railsense.core.samples import NS, SURFACES
from railsense.surface.model import Verdict
from railsense.surface.smoothing import MOST_GRIP_FIRST, Smoother
from tiny_models import card


def smoothed(labels, classes=SURFACES, frames=3, step_ns=NS // 30, **changes):
    model = card(classes=classes, confusion=((0,) * (len(classes) + 1),) * len(classes), **changes)
    smoother = Smoother(model, frames)
    verdicts = [Verdict(label, 1.0, tuple(float(name == label) for name in classes)) for label in labels]
    return [smoother.smooth(i * step_ns, verdict).label for i, verdict in enumerate(verdicts)]


@given(st.lists(st.sampled_from([*SURFACES, "unknown"]), max_size=40), st.integers(1, 8))
def test_smoothing_never_adds_grip_nor_hides_oil_leaves_or_unknown(labels, frames):
    for seen, said in zip(labels, smoothed(labels, frames=frames), strict=True):
        if seen in ("oil", "leaves", "unknown"):
            assert said == seen
        else:
            assert MOST_GRIP_FIRST.index(said) >= MOST_GRIP_FIRST.index(seen)


def test_one_frame_of_oil_lasts_one_frame():
    labels = ["dry", "dry", "oil", "dry", "dry"]
    assert smoothed(labels) == labels


def test_dry_is_believed_on_its_second_frame():
    assert smoothed(["wet", "wet", "dry", "dry"]) == ["wet", "wet", "wet", "dry"]


def test_a_gap_or_a_jump_back_forgets_the_earlier_frames():
    for step_ns in (NS, 0, -NS // 30):
        assert smoothed(["wet", "wet", "dry"], step_ns=step_ns)[-1] == "dry"


def test_users_classes_are_ordered_by_their_adhesion_or_left_alone():
    labels = ["b", "b", "a"]
    assert smoothed(labels, ("a", "b")) == labels
    assert smoothed(labels, ("a", "b"), class_mu_max={"a": 0.3, "b": 0.1}) == ["b", "b", "b"]
    assert smoothed(labels, ("a", "b"), class_mu_max={"a": 0.1, "b": 0.3}) == labels
