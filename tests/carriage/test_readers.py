import json
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.carriage.detection.labels import read_coco, read_labels
from railsense.core.errors import InputError
from railsense.core.samples.carriage import ScanStrip
from railsense.recordings.images.scans import read_scan, strip_pixels

PIXELS = np.random.default_rng(0).integers(0, 4096, (40, 90)).astype(np.uint16)
VALUES = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=5)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("readers")


@given(st.sampled_from([".png", ".tif"]), st.floats(0, 1.2))
def test_a_picture_is_read_whole_or_refused_by_name(folder, suffix, share):
    content, path = cv2.imencode(suffix, PIXELS)[1].tobytes(), folder / f"scan{suffix}"
    path.write_bytes(content[: int(share * len(content))])
    try:
        assert (read_scan(path)[0] == PIXELS).all()
    except InputError as error:
        assert share < 1
        assert str(path) in str(error)


@pytest.mark.parametrize("order", "<>")
def test_a_strip_keeps_its_low_bits(order):
    data = PIXELS.astype(f"{order}u2").reshape(-1).view(np.uint8)
    assert (strip_pixels(ScanStrip(1, "", 40, 90, "mono16", order == ">", 180, data)) == PIXELS).all()


@given(st.sampled_from(["id", "width", "height", "image_id", "bbox", "score"]), VALUES)
def test_coco_gives_finite_boxes_or_a_refusal(folder, key, value):
    image, box = {"id": 1, "file_name": "a.png", "width": 90, "height": 40}, {"image_id": 1, "bbox": [1, 2, 3, 4]}
    (image if key in image else box)[key] = value
    (folder / "a.json").write_text(json.dumps({"images": [image], "annotations": [box]}))
    with suppress(InputError):
        assert np.isfinite(read_coco(folder / "a.json")[0][0].boxes).all()


@given(st.text("0123456789 .-en\n", max_size=30))
def test_yolo_gives_finite_boxes_or_a_refusal(folder, text):
    cv2.imwrite(str(folder / "frame.png"), PIXELS)
    (folder / "frame.txt").write_text(text)
    with suppress(InputError):
        assert np.isfinite(read_labels(folder)[0][0].boxes).all()


def test_yolo_boxes_outlines_and_names(tmp_path):
    for name in ("images", "labels"):
        (tmp_path / "train" / name).mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "train/images/a.png"), PIXELS)
    (tmp_path / "train/labels/a.txt").write_bytes(b"\xef\xbb\xbf1 0.5 0.5 0.2 0.4\r\n\r\n0 0.1 0.1 0.3 0.1 0.2 0.4\r\n")
    (tmp_path / "data.yaml").write_text("names: [clip, sleeper]")
    (picture,), classes = read_labels(tmp_path)
    assert classes == ["clip", "sleeper"]
    assert picture.boxes[:, :5] == pytest.approx(np.array([[0.4, 0.3, 0.6, 0.7, 1], [0.1, 0.1, 0.3, 0.4, 0]]))
