import csv

import av
import cv2
import numpy as np
import pytest

from railsense.carriage.scanning.lines import Reducer
from railsense.carriage.scanning.mosaic import Mosaic
from railsense.carriage.scanning.stops import steady
from railsense.sim.carriage.wayside import Train, WaysideScenario


def scanned(folder):
    with (folder / "vehicles.csv").open() as file:
        return [cv2.imread(str(folder / row["file"]), cv2.IMREAD_UNCHANGED) for row in csv.DictReader(file)]


def likeness(ours, theirs):
    return cv2.matchTemplate(theirs.astype("f4"), ours[:, 100:-100].astype("f4"), cv2.TM_CCOEFF_NORMED).max()


LAYOUTS = {
    "train.png": lambda pixels: pixels,
    "rows.tif": lambda pixels: pixels.T.astype(np.uint16) * 257,
    "twelve_bits_sky_last.png": lambda pixels: pixels[::-1].T.astype(np.uint16) * 16,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_one_long_picture_splits_at_its_couplings(railsense, whole_train, tmp_path, name):
    pixels, lengths_px = whole_train
    cv2.imwrite(str(tmp_path / name), LAYOUTS[name](pixels))
    assert railsense("carriage", "scan", tmp_path / name, "-o", tmp_path / "out").status == 0
    vehicles = scanned(tmp_path / "out")
    assert [one.shape[1] for one in vehicles] == pytest.approx(lengths_px, rel=0.03)
    assert vehicles[0].dtype == LAYOUTS[name](pixels).dtype
    assert likeness(vehicles[0], pixels[:, :2400]) > 0.99


@pytest.mark.parametrize(("rows", "lines"), [(False, 400), (True, 100)])
def test_strips_go_in_natural_order_and_a_damaged_one_is_named(railsense, whole_train, tmp_path, rows, lines):
    pixels, lengths_px = whole_train
    (tmp_path / "in").mkdir()
    for number, start in enumerate(range(0, pixels.shape[1], lines)):
        strip = pixels[:, start : start + lines]
        cv2.imwrite(str(tmp_path / f"in/strip{number}.png"), strip.T if rows else strip)
    (tmp_path / "in/strip999.png").write_bytes((tmp_path / "in/strip1.png").read_bytes()[:300])
    outcome = railsense("carriage", "scan", tmp_path / "in", "-o", tmp_path / "out")
    assert outcome.status == 2
    assert "strip999.png" in outcome.err
    assert [one.shape[1] for one in scanned(tmp_path / "out")] == pytest.approx(lengths_px, rel=0.03)


def test_scan_refuses_an_empty_pass_and_keeps_an_earlier_one(railsense, whole_train, tmp_path):
    cv2.imwrite(str(tmp_path / "empty.png"), np.tile(whole_train[0][:, :100], 10))
    assert "no train" in railsense("carriage", "scan", tmp_path / "empty.png", "-o", tmp_path / "out").err
    assert "already holds" in railsense("carriage", "scan", tmp_path / "empty.png", "-o", tmp_path).err


@pytest.mark.parametrize(
    "legs_m",
    [[(0, 60, 1)], [(0, 20, 1), (20, 20.0001, 1e-5), (20, 60, 1)], [(0, 31, 1), (31, 22, -1), (22, 60, 1)],
     [(0, 20, 1), (20, 20.0001, 1e-5), (20, 16, -0.6), (16, 16.0001, 1e-5), (16, 60, 1)]],
    ids=["steady", "stop", "sharp turn", "stop and roll-back"],
)  # fmt: skip
def test_every_part_of_the_train_is_kept_once(legs_m):
    train = Train(WaysideScenario(seed=2, wagons=3, height_px=160))
    places_m = np.concatenate([np.arange(a, b, speed / train.optics.lines_per_m) for a, b, speed in legs_m])
    kept_m = places_m[steady(Reducer(160, 160).add(train.lines(places_m).T), 160).kept]
    on_train_m = kept_m[(kept_m > 7) & (kept_m < 55)]
    assert len(on_train_m) / train.optics.lines_per_m == pytest.approx(48, abs=0.5)
    assert np.abs(np.diff(on_train_m)).max() < 0.3


def film(path, side, steps_px, turns, shake_px=0):
    rng = np.random.default_rng(0)
    scenery = cv2.resize(rng.integers(0, 255, (30, 40), np.uint8), (320, 240))
    with av.open(str(path), "w") as video:
        stream = video.add_stream("mpeg4", 30, bit_rate=4_000_000)
        stream.height, stream.width = np.rot90(scenery, turns).shape
        for place in np.cumsum(steps_px):
            frame = scenery.copy()
            frame[40:200] = cv2.warpAffine(side, np.array([[1, 0, -place], [0, 1, 0.0]]), (320, 160))
            sway = np.c_[np.eye(2), rng.uniform(-shake_px, shake_px, 2)]
            frame = cv2.warpAffine(frame, sway, (320, 240), borderMode=cv2.BORDER_REPLICATE)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.rot90(frame, turns).copy(), "gray")))
        video.mux(stream.encode())


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_a_videos_motion_is_measured_through_a_stop_and_a_roll_back(whole_train, tmp_path, turns):
    steps_px = np.interp(np.arange(110), (10, 30, 38, 46, 54, 62, 80), (22, 0, 0, -9, 0, 0, 25))
    steps_px[[0, 90, 91]] *= (0, 0, 2)  # a repeated frame
    film(tmp_path / "pass.mp4", whole_train[0][:, 300:], steps_px, turns)
    mosaic = Mosaic(tmp_path / "pass.mp4", pytest.fail)
    assert mosaic.travel.vertical == turns % 2
    assert sum(len(block) for block in mosaic) == pytest.approx(steps_px.sum(), rel=0.02)


@pytest.mark.parametrize("turns", [0, 1])
def test_a_shaking_camera_is_not_taken_for_the_train(whole_train, tmp_path, turns):
    steps_px = np.r_[np.zeros(40), np.full(16, 24.0)]
    film(tmp_path / "pass.mp4", whole_train[0][:, 400:], steps_px, turns, shake_px=3)
    mosaic = Mosaic(tmp_path / "pass.mp4", pytest.fail)
    assert mosaic.travel.vertical == turns
    assert sum(len(block) for block in mosaic) == pytest.approx(steps_px.sum(), rel=0.1)


@pytest.mark.parametrize(("turns", "way"), [(0, 1), (0, -1), (1, 1), (3, 1)])
def test_a_videos_wagons_come_out_upright_and_not_mirrored(railsense, whole_train, tmp_path, turns, way):
    side = whole_train[0][:, 300:1800]
    film(tmp_path / "pass.mp4", side, np.r_[0 if way > 0 else 1100, np.full(27, 40.0 * way)], turns)
    assert railsense("carriage", "scan", tmp_path / "pass.mp4", "-o", tmp_path / "out").status == 0
    longest = max(scanned(tmp_path / "out"), key=np.size)
    assert likeness(longest[40:200, :, 1], side) > 0.9
