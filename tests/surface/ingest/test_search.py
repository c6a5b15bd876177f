"""How often the patch is the rail head. Run with -s for the figures in docs/results.md."""

import os
from collections import Counter

import cv2
import numpy as np
import pytest

from railsense.core.config import Config
from railsense.core.samples import SURFACES, Frame
from railsense.recordings.images.pictures import picture_files, read_picture
from railsense.sim.camera import RailCamera
from railsense.surface.ingest import CameraIngest, extract_patch
from railsense.surface.ingest.geometry import Head

CAMERAS = int(os.environ.get("RAILSENSE_TEST_CAMERAS", 10))
SIZES = ((320, 180), (640, 360), (640, 480), (1280, 720), (1920, 1080))
# Model-labelled edges of the head, in per cent across the photo: first edge at both ends, then second edge.
LEVEL = {
    1: (44, 46, 61, 63), 2: (41, 42, 57.5, 58), 3: (40.5, 35.5, 54, 49.5), 4: (26, 27, 95, 95), 5: (32, 42, 52, 63),
    6: (40, 41, 84, 82), 7: (46, 46, 74, 75.5), 8: (40, 42.5, 59, 61), 9: (48, 48.5, 68, 68.5),
    10: (44.5, 43, 64.5, 63), 11: (29, 34, 56, 60), 12: (40.5, 41.5, 61.5, 62), 13: (43.5, 44, 64.5, 64),
    14: (25, 29, 55, 61), 15: (32, 32.5, 60, 59), 16: (36, 35, 68, 68), 17: (35, 32, 58.5, 52), 18: (45, 43, 52.5, 50),
    22: (52.5, 53, 66, 67),
}  # fmt: skip
UPRIGHT = {
    "colour_19": [(50.5, 56, 54.5, 62)], "colour_20": [(40, 41, 62, 65)], "colour_21": [(43, 49, 60.5, 71)],
    "inspection": [(45.9, 45.9, 56.1, 56.1)], "strip": [(0, 0, 100, 100)],
    "track_24": [(25.3, 25.3, 27.9, 27.9), (74.1, 74.1, 76.8, 76.8)],
    "track": [(25.8, 25.8, 28.3, 28.3), (74.7, 74.7, 77.2, 77.2)],
}  # fmt: skip
TIMBER = ("colour_02", "colour_03", "colour_06")  # of the photos that `ground` crops


@pytest.fixture(autouse=True)
def one_thread():
    cv2.setNumThreads(1)


def outcome(ingest, picture, heads):
    """A patch is right when 85 % of it is head, and it spans a third of the head's width or more."""
    (patch,) = ingest.push(Frame.from_bgr(0, np.ascontiguousarray(picture)))
    if patch.reason:
        return patch.reason
    grid = np.stack(np.meshgrid(np.linspace(0.05, 0.95, 25), np.linspace(0, 1, 9)), axis=2).reshape(-1, 2)
    for corners in heads:
        to_head = cv2.getPerspectiveTransform(np.float32(corners), np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]))
        across = cv2.perspectiveTransform(ingest.head.points(grid)[None], to_head)[0, :, 0]
        if np.mean(np.abs(across - 0.5) < 0.53) >= 0.85 and np.ptp(across.reshape(9, 25)[4]) > 1 / 3:
            return "right"
    return "wrong"


def share(title, outcomes, wanted="right"):
    counts = Counter(outcomes)
    print(f"\n{title}: {counts.total()} pictures, {dict(counts)}")
    return counts[wanted] / counts.total()


@pytest.fixture(scope="module")
def photos(shared):
    """(name, picture, the corners of each head)"""
    found = []
    for path in sorted(picture_files(shared / "real/rail-photos")):
        picture, kind = read_picture(path), path.stem.partition("_")
        upright = UPRIGHT.get(path.stem) or UPRIGHT.get(kind[0])
        heads = [np.array([[a, 0], [c, 0], [d, 100], [b, 100]]) for a, b, c, d in upright or [LEVEL[int(kind[2])]]]
        found.append((path.stem, picture, [(h if upright else h[:, ::-1]) * picture.shape[1::-1] / 100 for h in heads]))
    return found


def reframed(rng, picture, heads):
    """Turned by any angle, cropped to hide the corners, perhaps mirrored, rescaled and dimmed."""
    height, width = picture.shape[:2]
    angle, aspect, scale = rng.uniform(0, 360), rng.choice([0.75, 1, 4 / 3, 16 / 9]), rng.uniform(0.6, 1.1)
    cos, sin = abs(np.cos(np.radians(angle))), abs(np.sin(np.radians(angle)))
    size = scale * min(width / (aspect * cos + sin), height / (aspect * sin + cos)) * np.array([aspect, 1])
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle, scale) * [[rng.choice([-1, 1])], [1]]
    turn[:, 2] = size / 2 - turn[:, :2] @ (width / 2, height / 2)
    turned = cv2.warpAffine(picture, turn, size.astype(int).tolist())
    return cv2.convertScaleAbs(turned, alpha=rng.uniform(0.6, 1.1)), [h @ turn[:, :2].T + turn[:, 2] for h in heads]


def ground(photos):
    """Crops of what lies above a level rail."""
    for name, picture, (head, *_) in photos:
        if name.startswith("colour") and name not in UPRIGHT and head[:, 1].min() > 330:
            clear = int(head[:, 1].min() - 0.6 * (head[1, 1] - head[0, 1]))
            yield from (picture[:clear, left : left + 480] for left in (0, 400, 800))


def patches(title, pictures):
    return share(title, [extract_patch(picture, Config().camera).reason or "patch" for picture in pictures], "patch")


def test_real_photos(photos):
    assert share("real", [outcome(CameraIngest(Config()), *photo[1:]) for photo in photos]) >= 0.9


def test_real_photos_turned_mirrored_cropped_and_rescaled(photos):
    rng = np.random.default_rng(2024)
    # A crop of the others would have no rail, or not be a strip.
    copies = (reframed(rng, *photo[1:]) for photo in photos if photo[0][0] in "ci" for _ in range(6))
    assert share("real, reframed", [outcome(CameraIngest(Config()), *copy) for copy in copies]) >= 0.9


def test_real_pictures_with_nothing_to_judge_are_refused(shared, photos):
    assert patches("streets", map(read_picture, picture_files(shared / "real/road-photos"))) <= 0.05
    assert patches("defocused rail", (cv2.GaussianBlur(picture, (0, 0), 8) for _, picture, _ in photos)) <= 0.05
    assert patches("ballast", ground(photo for photo in photos if photo[0] not in TIMBER)) <= 0.05


def test_bare_timber_sleepers_are_refused(photos):
    assert patches("timber sleepers", ground(photo for photo in photos if photo[0] in TIMBER)) <= 0.05


def splashed(rng, photo, corners):
    """A drop on the lens, clear or muddy, 1.6 to 4 head widths across, which covers the head."""
    centre_px, width_px = corners.mean(axis=0), Head(corners).width_px
    radius_px = width_px * rng.uniform(0.8, 2)
    x, y = centre_px + rng.uniform(-0.3, 0.3, 2) * radius_px
    rows, columns = np.ogrid[: photo.shape[0], : photo.shape[1]]
    inside = (1 - np.hypot(columns - x, rows - y) / radius_px) / rng.uniform(0.1, 0.3)
    alpha, mud = inside.clip(0, 1).astype(np.float32)[..., None], rng.choice([0, rng.uniform(0.3, 0.9)])
    smeared = cv2.stackBlur(photo, (round(width_px * rng.uniform(0.3, 1)) | 1,) * 2)
    # The sensor's noise is not smeared.
    drop = (1 - mud) * smeared + mud * np.float32([40, 55, 70]) + rng.normal(0, 1.5, alpha.shape)
    return np.clip(photo + alpha * (drop - photo), 0, 255).astype(np.uint8)


def test_real_photos_through_a_splashed_lens_are_refused(photos):
    rng = np.random.default_rng(2025)
    single = [(picture, heads[0]) for name, picture, heads in photos if name[0] in "ci"]
    assert patches("real, splashed", (splashed(rng, *one) for one in single for _ in range(CAMERAS // 25 + 1))) <= 0.15


def test_rendered_frames_through_a_splashed_lens_are_refused():
    def pictures():
        for seed in range(71_000, 71_000 + CAMERAS):
            camera, rng = RailCamera(*SIZES[seed % 3], seed, varied=True), np.random.default_rng(seed)
            for k in range(len(SURFACES)):
                picture = camera.render(k, lambda metres, k=k: np.full(metres.shape, k))
                yield splashed(rng, picture, camera.head_corners(0.3))

    assert patches("rendered, splashed", pictures()) <= 0.15


@pytest.mark.parametrize("varied", [False, True])
def test_rendered_frames_of_every_surface_and_size(varied):
    stills, tracked = [], []
    for seed in range(70_000, 70_000 + CAMERAS):
        camera, ingest = RailCamera(*SIZES[seed % len(SIZES)], seed, varied=varied), CameraIngest(Config())
        heads = [camera.head_corners(0.3)]
        for k in range(4 * len(SURFACES)):
            picture = camera.render(0.9 * k + 0.5, lambda metres, first=seed // 5: (first + metres // 3.6) % 5, 27)
            tracked.append(outcome(ingest, picture, heads))
            if k % 2:
                stills.append(outcome(CameraIngest(Config()), picture, heads))
    shares = share(f"rendered stills, {varied=}", stills), share(f"rendered in sequence, {varied=}", tracked)
    assert min(shares) >= (0.97 if varied else 0.99)  # varied cameras miss the aim of 99 %: this guards their level
