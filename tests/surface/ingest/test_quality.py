import cv2
import numpy as np
import pytest

from railsense.core.config import Config
from railsense.sim.camera import RailCamera
from railsense.surface.ingest import extract_patch

WIDTH, HEIGHT = 960, 540


@pytest.fixture(scope="module")
def camera():
    return RailCamera(WIDTH, HEIGHT, 4)


def over_the_middle(picture, layer, radius_px=150):
    mask = cv2.circle(np.zeros((HEIGHT, WIDTH), np.float32), (WIDTH // 2, HEIGHT // 2), radius_px, 1, -1)
    alpha = cv2.blur(mask, (30, 30))[..., None]
    return (picture * (1 - alpha) + layer * alpha).astype(np.uint8)


FAULTS = {
    "night": (lambda picture: picture // 14, "too dark"),
    "overexposed": (lambda picture: cv2.convertScaleAbs(picture, alpha=5), "glare"),
    "flare": (lambda picture: over_the_middle(picture, 255), "glare"),
    "defocus": (lambda picture: cv2.GaussianBlur(picture, (0, 0), 6), "blurred"),
    "mud": (lambda picture: over_the_middle(picture, np.array([40, 55, 70])), "dirty lens"),
    "smear": (lambda picture: over_the_middle(picture, cv2.blur(picture, (70, 70))), "dirty lens"),
    "drop": (lambda picture: over_the_middle(picture, cv2.blur(picture, (40, 40)), 85), "dirty lens"),
    "film": (lambda picture: cv2.convertScaleAbs(picture, alpha=0.1, beta=140), "dirty lens"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_where_the_rails_place_is_known_and_refused_anywhere(camera, fault):
    spoil, reason = FAULTS[fault]
    picture = spoil(camera.render(0, np.zeros_like))
    fixed = Config().override({"camera.region": (camera.head_corners(0.3) / (WIDTH, HEIGHT)).tolist()})
    assert extract_patch(picture, fixed.camera).reason == reason
    assert extract_patch(picture, Config().camera).reason in (reason, "no rail")


def test_motion_blur_along_the_rail_is_no_fault(camera):
    picture = cv2.blur(camera.render(0, np.zeros_like), (1, 40))
    assert extract_patch(picture, Config().camera).reason == ""


@pytest.mark.parametrize("surface", [1, 2, 3, 4])
def test_a_short_stretch_of_cover_is_not_taken_for_dirt_on_the_lens(camera, surface):
    picture = camera.render(0, lambda metres: (np.abs(metres) < 0.05) * surface)
    assert extract_patch(picture, Config().camera).reason == ""


def test_a_rail_of_few_pixels_is_refused(camera):
    picture = cv2.resize(camera.render(0, np.zeros_like), None, fx=0.1, fy=0.1, interpolation=cv2.INTER_AREA)
    patch = extract_patch(picture, Config().camera)
    assert patch.reason.startswith("rail too narrow")
    assert patch.head_width_px == pytest.approx(9, abs=2)


@pytest.mark.parametrize("shape", [(360, 640, 3), (1000, 60, 3)])
@pytest.mark.parametrize(
    ("low", "high", "reason"), [(0, 6, "too dark"), (255, 256, "glare"), (128, 129, "no rail"), (0, 256, "no rail")]
)
def test_a_blank_or_noisy_frame_is_refused(shape, low, high, reason):
    picture = np.random.default_rng(0).integers(low, high, shape, np.uint8)
    assert extract_patch(picture, Config().camera).reason == reason
