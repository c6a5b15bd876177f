import cv2
import numpy as np
import pytest
from PIL import Image

from railsense.core.errors import InputError
from railsense.recordings.images import pictures
from railsense.recordings.images.pictures import picture_files, read_picture

BGR = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)
GREY = BGR[..., 0]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (BGR, BGR),
        (BGR.astype(np.uint16) * 257, BGR),
        (GREY, np.dstack([GREY] * 3)),
        (GREY.astype(np.uint16) * 257, np.dstack([GREY] * 3)),
        (np.dstack([BGR, np.full_like(GREY, 255)]), BGR),
    ],
)
def test_any_depth_and_channels_give_8_bit_bgr(tmp_path, suffix, stored, expected):
    path = tmp_path / f"picture{suffix}"
    cv2.imwrite(str(path), stored)
    assert np.array_equal(read_picture(path), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_agrees_with_opencv(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / "turned.jpg"
    Image.fromarray(BGR).save(path, exif=exif, subsampling=0)
    picture = read_picture(path)
    assert picture.shape == ((24, 40, 3) if orientation < 5 else (40, 24, 3))
    assert np.abs(picture - cv2.imread(str(path)).astype(int)).max() <= 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not a picture"),
        (b"time_s,mu\n", "not a picture"),
        (cv2.imencode(".jpg", BGR)[1].tobytes()[:-400], "damaged picture"),
        (b"P5 20000 20000 255 ", "larger than 120 megapixels"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "bad.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=f"bad.jpg: {cause}"):
        read_picture(path)


def test_the_size_limit_is_ours_and_not_only_pillows(tmp_path, monkeypatch):
    cv2.imwrite(str(tmp_path / "a.png"), BGR)
    monkeypatch.setattr(pictures, "MAX_PIXELS", 24 * 40 - 1)
    with pytest.raises(InputError, match="larger than"):
        read_picture(tmp_path / "a.png")


def test_folders_are_listed_in_order_without_hidden_files(tmp_path):
    for name in ("b.JPG", "a/c.png", "._b.jpg", ".cache/d.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert picture_files(tmp_path) == [tmp_path / "a/c.png", tmp_path / "b.JPG"]
    with pytest.raises(InputError, match="no such folder"):
        picture_files(tmp_path / "missing")
