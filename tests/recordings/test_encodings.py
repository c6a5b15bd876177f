import pickle
import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.errors import InputError
from railsense.core.samples import CompressedFrame, Frame
from railsense.recordings.encodings import LAYOUTS, view_frame

CV_BRIDGE = """
import pickle, sys
from cv_bridge import CvBridge
from sensor_msgs.msg import Image
frames = pickle.load(sys.stdin.buffer)
pickle.dump([CvBridge().imgmsg_to_cv2(Image(**frame), "bgr8").tolist() for frame in frames], sys.stdout.buffer)
"""


def encode(bgr, encoding, padding=0, big_endian=False):
    """What a driver would publish, written from the definitions in sensor_msgs/image_encodings.hpp."""
    planes = dict(zip("bgr", bgr.astype(float).transpose(2, 0, 1), strict=True), a=np.full(bgr.shape[:2], 7))
    b, g, r = planes["b"], planes["g"], planes["r"]
    name = {"yuv422": "uyvy", "yuv422_yuy2": "yuyv", "8uc1": "mono", "8uc3": "bgr", "8uc4": "bgra"}.get(
        encoding, encoding.removesuffix("8").removesuffix("16")
    )
    if name == "mono":
        values = g
    elif name.startswith("bayer"):
        values = np.zeros_like(g)
        for k, colour in enumerate(name[-4:]):
            values[k // 2 :: 2, k % 2 :: 2] = planes[colour][k // 2 :: 2, k % 2 :: 2]
    elif name in ("uyvy", "yuyv"):  # BT.601, studio range
        luma = 16 + 0.257 * r + 0.504 * g + 0.098 * b
        chroma = 128 - 0.148 * r - 0.291 * g + 0.439 * b
        chroma[:, 1::2] = (128 + 0.439 * r - 0.368 * g - 0.071 * b)[:, 1::2]
        values = np.dstack([chroma, luma] if name == "uyvy" else [luma, chroma])
    else:
        values = np.dstack([planes[letter] for letter in name])
    values = values.round().astype(np.uint8)
    if encoding.endswith("16"):
        values = (values.astype(int) * 256 + 100).astype(">u2" if big_endian else "<u2")
    rows = np.pad(values.reshape(len(bgr), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=201)
    return Frame(0, "", *bgr.shape[:2], encoding, big_endian, rows.shape[1], rows.reshape(-1))


def ramp(height, width):
    y, x = np.mgrid[:height, :width]
    return np.dstack([30 + x, 120 + y, 220 - x - y]).astype(np.uint8)


def noise(height, width):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


@pytest.mark.parametrize("encoding", LAYOUTS)
@pytest.mark.parametrize(("width", "padding", "big_endian"), [(32, 0, False), (33, 5, True), (31, 3, False)])
def test_every_encoding_gives_the_picture(encoding, width, padding, big_endian):
    picture = ramp(21, width)
    decoded = view_frame(encode(picture, encoding, padding, big_endian)).whole()
    expected = picture[..., [1, 1, 1]] if encoding.startswith(("mono", "8uc1")) else picture
    assert decoded.shape[:2] in ((21, width), (21, width // 2 * 2))
    assert np.abs(decoded - expected[:, : decoded.shape[1]].astype(int)).max() <= 3


@given(st.sampled_from(sorted(LAYOUTS)), *[st.integers(0, 9)] * 2, *[st.integers(1, 11)] * 2)
def test_a_window_is_that_part_of_the_whole(encoding, left, top, width, height):
    view = view_frame(encode(noise(21, 21), encoding, 3))
    window = view.window(left, top, left + width, top + height)
    assert np.array_equal(window, view.whole()[top : top + height, left : left + width])


def test_bgr8_is_not_copied():
    frame = encode(noise(8, 9), "bgr8", 5)
    assert np.shares_memory(view_frame(frame).window(2, 2, 6, 6), frame.data)


def test_agrees_with_cv_bridge():
    python = "/usr/bin/python3"
    if subprocess.run(f"{python} -c 'import cv_bridge, sensor_msgs'", shell=True, capture_output=True).returncode:
        pytest.skip("needs Debian's python3-cv-bridge, python3-sensor-msgs and python3-opencv")
    # That release knows 4:2:2 only as yuv422, and converts no unnamed encoding.
    names = [name for name in LAYOUTS if name not in ("uyvy", "yuyv", "yuv422_yuy2") and "uc" not in name]
    frames = [encode(noise(12, 16), name, 0, big) for name in names for big in (False, True)]
    fields = [{**frame._asdict(), "data": frame.data.tobytes()} for frame in frames]
    fields = [{key: value for key, value in one.items() if key not in ("stamp_ns", "frame_id")} for one in fields]
    answer = subprocess.run(
        [python, "-I", "-c", CV_BRIDGE], input=pickle.dumps(fields), capture_output=True, check=True
    )
    for frame, expected in zip(frames, pickle.loads(answer.stdout), strict=True):
        difference = np.abs(view_frame(frame).whole() - np.array(expected)).max()
        assert difference <= frame.encoding.endswith("16"), frame.encoding


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"width": 0}, "size is 0x8"),
        ({"encoding": "32FC1"}, "unknown encoding '32FC1'"),
        ({"step": 20}, "step is 20 bytes"),
        ({"height": 9}, "buffer is 192 bytes, but the header needs 216"),
        ({"height": 2**32 - 1, "width": 2**32 - 1}, "size is"),
    ],
)
def test_a_malformed_frame_is_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        view_frame(encode(noise(8, 8), "bgr8")._replace(**change))


@pytest.mark.parametrize("text", ["", "jpeg", "rgb8; jpeg compressed bgr8"])
def test_a_compressed_frame_is_decoded_by_content(text):
    png = cv2.imencode(".png", noise(8, 9))[1].reshape(-1)
    assert np.array_equal(view_frame(CompressedFrame(0, "", text, png)).whole(), noise(8, 9))


@given(st.sampled_from([".jpg", ".png", ".bmp", ".tiff", ".webp", ".ppm"]), st.integers(0, 200), st.binary(max_size=6))
def test_a_damaged_compressed_frame_is_decoded_or_refused(suffix, place, damage):
    data = cv2.imencode(suffix, noise(16, 16))[1].tobytes()
    data = data[:place] + (damage + data[place + len(damage) :] if damage else b"")
    try:
        assert view_frame(CompressedFrame(0, "", "", np.frombuffer(data, np.uint8))).whole().shape[2] == 3
    except InputError as error:
        assert "\n" not in str(error)
