import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from railsense.core.errors import InputError
from railsense.core.samples import SURFACES
from railsense.sim.camera import RailCamera


def all_of(surface):
    return lambda metres: np.full(len(metres), SURFACES.index(surface))


@pytest.fixture(scope="module")
def camera():
    return RailCamera(640, 360, seed=1)


def on_head(camera):
    return cv2.erode(camera.head_mask(), np.ones((7, 7))) > 0


@settings(max_examples=10)
@given(
    size=st.sampled_from([(16, 16), (17, 400), (400, 17), (321, 241), (640, 360)]),
    seed=st.integers(-5, 2**64),
    varied=st.booleans(),
    position_m=st.floats(-1e6, 1e6),
    speed_m_s=st.floats(-100, 100),
)
def test_the_same_arguments_give_the_same_picture(size, seed, varied, position_m, speed_m_s):
    def stripes(metres):
        return (metres // 0.1).astype(int) % len(SURFACES)

    used, fresh = (RailCamera(*size, seed, varied=varied) for _ in range(2))
    used.render(3.0, all_of("snow"), 20.0)
    frame = used.render(position_m, stripes, speed_m_s)
    assert (frame.shape, frame.dtype, frame.flags.c_contiguous) == ((size[1], size[0], 3), np.uint8, True)
    assert np.array_equal(frame, fresh.render(position_m, stripes, speed_m_s))


def test_another_seed_is_another_track(camera):
    other = RailCamera(640, 360, seed=2).render(0, all_of("dry"))
    assert cv2.absdiff(camera.render(0, all_of("dry")), other).mean() > 10


def test_each_surface_looks_like_itself(camera):
    heads = {name: camera.render(5.0, all_of(name))[on_head(camera)] for name in SURFACES}
    assert heads["oil"].mean() < heads["wet"].mean() < heads["dry"].mean() < heads["snow"].mean()
    blue, _, red = heads["leaves"].mean(axis=0)
    assert red > 1.5 * blue


@pytest.mark.parametrize("moved_m", [0.02, -0.02])
def test_the_head_scrolls_by_the_distance_moved(camera, moved_m):
    before, after = (camera.render(10 + offset_m, all_of("leaves")) for offset_m in (0, moved_m))
    far, near = camera.head_corners(2 * abs(moved_m)).reshape(2, 2, 2).mean(axis=1)
    x, y = ((far + near) / 2).astype(int)
    scores = cv2.matchTemplate(after[:, x - 15 : x + 15], before[y - 20 : y + 20, x - 15 : x + 15], cv2.TM_SQDIFF)
    assert scores.argmin() + 20 - y == pytest.approx(np.sign(moved_m) * (near[1] - far[1]) / 2, abs=1.5)


def test_what_lies_ahead_is_at_the_top_and_begins_where_the_track_says(camera):
    frame = camera.render(100.0, lambda metres: np.where(metres > 100.05, SURFACES.index("oil"), 0))
    changed = cv2.absdiff(frame, camera.render(100.0, all_of("dry"))).max(axis=2) * on_head(camera) > 25
    rows = np.flatnonzero(changed.any(axis=1))
    assert rows.min() == 0
    assert rows.max() == pytest.approx(camera.head_corners(0.1)[0, 1], abs=15)


def test_speed_blurs_along_the_rail(camera):
    def detail(speed_m_s):
        return np.abs(np.diff(camera.render(0, all_of("wet"), speed_m_s).astype(float), axis=0)).mean()

    assert detail(-80) == detail(80) < 0.9 * detail(0)


@pytest.mark.parametrize("size", [(0, 360), (640, -1), (100_000, 100)])
def test_an_absurd_size_is_refused(size):
    with pytest.raises(InputError, match="each side must be"):
        RailCamera(*size, seed=0)
