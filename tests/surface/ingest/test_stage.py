import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import CompressedFrame, Frame
from railsense.recordings.images.encodings import LAYOUTS
from railsense.sim.camera import RailCamera
from railsense.surface.ingest import CameraIngest, extract_patch, locate_head

WIDTH, HEIGHT = 640, 360


@pytest.fixture(scope="module")
def camera():
    return RailCamera(WIDTH, HEIGHT, 3)


def dry(camera, position_m=0.0, speed_m_s=0.0):
    return camera.render(position_m, np.zeros_like, speed_m_s)


def push(ingest, picture):
    (patch,) = ingest.push(Frame.from_bgr(0, np.ascontiguousarray(picture)))
    return patch


def with_region(corners):
    return Config().override({"camera.region": corners})


def test_a_patch_carries_its_frames_header(camera):
    (patch,) = CameraIngest(Config()).push(Frame.from_bgr(17, dry(camera), "front"))
    assert (patch.stamp_ns, patch.frame_id, patch.reason) == (17, "front", "")
    assert (patch.image.shape, patch.image.dtype) == ((224, 96, 3), np.uint8)
    assert patch.head_width_px == pytest.approx(0.17 * HEIGHT, rel=0.2)


def test_the_layout_of_a_frame_does_not_change_its_patch(camera):
    picture = dry(camera)[:, :-1]
    expected = extract_patch(picture, Config().camera).image
    padded = np.pad(picture[..., ::-1].reshape(HEIGHT, -1), ((0, 0), (0, 7)))
    for frame in (
        Frame(0, "", HEIGHT, WIDTH - 1, "rgb8", 0, padded.shape[1], padded.reshape(-1)),
        CompressedFrame(0, "", "jpeg", cv2.imencode(".png", picture)[1].reshape(-1)),
    ):
        assert np.array_equal(CameraIngest(Config()).push(frame)[0].image, expected)


def test_a_bad_frame_is_counted_and_the_track_survives_it(camera):
    ingest, frame = CameraIngest(Config()), Frame.from_bgr(5, dry(camera))
    patches = [ingest.push(one)[0] for one in (frame, frame._replace(data=frame.data[:100]), frame)]
    assert [len(patch.image) for patch in patches] == [224, 0, 224]
    assert patches[1].reason.startswith("bad frame: buffer is 100 bytes")
    status = ingest.status()
    assert (status["frames"], status["searches"], status["refused, bad frame"]) == ("3", "1", "1")
    assert "buffer is 100 bytes" in status["last bad frame"]


SIDES = st.sampled_from([0, 1, 2, 11, 12, 13, 50, 333, 3000])


@given(SIDES, SIDES, st.sampled_from([*LAYOUTS, "", "16UC1"]), st.integers(0, 9), st.booleans())
def test_any_frame_gets_one_answer(height, width, encoding, step_per_px, fixed):
    data = np.random.default_rng(0).integers(0, 256, min(height * width * step_per_px, 10**6), np.uint8)
    ingest = CameraIngest(with_region([[0, 0], [0.3, 0], [1, 1], [0.6, 1]]) if fixed else Config())
    (patch,) = ingest.push(Frame(3, "", height, width, encoding, 0, width * step_per_px, data))
    assert patch.stamp_ns == 3
    assert len(patch.image) == (0 if patch.reason else 224)
    assert fixed or patch.reason


def test_a_swaying_rail_is_followed_without_more_searches(camera):
    ingest = CameraIngest(Config())
    for k in range(40):
        sway = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 4 * np.sin(k / 7), 1)
        sway[0, 2] += 40 * np.sin(k / 9)
        push(ingest, cv2.warpAffine(dry(camera, 0.7 * k, 21), sway, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT))
        mask = cv2.warpAffine(camera.head_mask(), sway, (WIDTH, HEIGHT))
        x, y = ingest.head.part(0.15, 0.85, 0.05, 0.95).corners.round().astype(int).T
        assert mask[y, x].all(), k
    assert ingest.status()["searches"] == "2"  # the first, and one to confirm it


def test_a_lost_rail_is_refused_at_once_and_found_again(camera):
    ingest, picture = CameraIngest(Config()), dry(camera)
    ground = np.hstack([picture[:, :200], picture[:, :240][:, ::-1], picture[:, -200:]])
    assert [push(ingest, one).reason for one in (picture, ground, picture)] == ["", "no rail", ""]
    middle = ingest.head.corners.mean(axis=0)
    push(ingest, np.roll(picture, 150, axis=1))
    assert ingest.head.corners.mean(axis=0)[0] == pytest.approx(middle[0] + 150, abs=5)


def test_a_new_frame_size_forgets_the_track(camera):
    ingest = CameraIngest(Config())
    push(ingest, dry(camera))
    cropped = dry(camera)[:, :-10]
    assert np.array_equal(push(ingest, cropped).image, extract_patch(cropped, Config().camera).image)
    assert ingest.status()["searches"] == "2"


def test_the_same_frames_give_the_same_patches(camera):
    frames = [camera.render(k, lambda metres: metres // 2 % 5) for k in range(12)]
    first, second = ([push(one, frame).image for frame in frames] for one in map(CameraIngest, [Config()] * 2))
    assert np.array_equal(first, second)


def test_a_region_overrides_the_search_and_corrects_perspective():
    flat = np.full((500, 300, 3), 128, np.uint8)
    flat[:, ::12] = 60
    flat[:250, 100:150, 2] = 255
    corners = np.float32([[280, 20], [340, 30], [420, 340], [250, 310]])
    tilt = cv2.getPerspectiveTransform(np.float32([[100, 100], [200, 100], [200, 400], [100, 400]]), corners)
    ingest = CameraIngest(with_region((corners / (WIDTH, HEIGHT)).tolist()))
    red = push(ingest, cv2.warpPerspective(flat, tilt, (WIDTH, HEIGHT))).image[..., 2] > 200
    assert red[:108, :45].all()
    assert not red[116:].any() and not red[:, 51:].any()
    assert ingest.status()["searches"] == "0"


def test_the_region_in_the_status_can_be_pasted_into_the_config(camera):
    ingest = CameraIngest(Config())
    found = push(ingest, dry(camera)).image
    fixed = extract_patch(dry(camera), with_region(json.loads(ingest.status()["region"])).camera).image
    assert np.abs(found - fixed.astype(int)).mean() < 1


@pytest.mark.parametrize(
    "corners", [[[0, 0], [1, 0], [0, 1], [1, 1]], [[0, 0]] * 4, [[0, 0], [2, 0], [1, 1], [0, 1]], [[0, 0], [1, 1]]]
)
def test_a_region_that_is_no_outline_is_refused(corners):
    with pytest.raises(InputError, match="region"):
        with_region(corners)


def test_enhancement_keeps_a_dark_rail_darker_and_keeps_its_colour(camera):
    config = with_region((camera.head_corners(0.3) / (WIDTH, HEIGHT)).tolist()).camera
    bright, dim = (
        extract_patch(cv2.convertScaleAbs(dry(camera), alpha=gain), config).image.mean(axis=(0, 1))
        for gain in (1, 0.36)
    )
    assert dim / bright == pytest.approx([0.6] * 3, abs=0.02)


def test_a_located_head_spans_the_picture(camera):
    head = locate_head(dry(camera))
    assert head.length_px > 0.9 * HEIGHT
    assert head.corners.mean(axis=0)[0] == pytest.approx(WIDTH / 2, abs=5)
    assert locate_head(np.zeros((HEIGHT, WIDTH, 3), np.uint8)) is None
