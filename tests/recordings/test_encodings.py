import pickle
import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers import encode
from railsense.core.errors import InputError
from railsense.core.samples import CompressedFrame, Frame, RailPatch
from railsense.messages import codec, topics
from railsense.recordings.images.encodings import LAYOUTS, view_frame
from runs import COAST, only, simulate

CV_BRIDGE = """
import pickle, sys
from cv_bridge import CvBridge
from sensor_msgs.msg import CompressedImage, Image
import numpy
bridge, (task, items) = CvBridge(), pickle.load(sys.stdin.buffer)
def read(fields):
    if "format" in fields:
        return bridge.compressed_imgmsg_to_cv2(CompressedImage(**fields), "bgr8").tolist()
    return bridge.imgmsg_to_cv2(Image(**fields), "bgr8").tolist()
def publish(item):
    pixels, encoding = numpy.array(item[0], "uint8"), item[1]
    if encoding in ("jpg", "png"):
        message = bridge.cv2_to_compressed_imgmsg(pixels, encoding)
    else:
        message = bridge.cv2_to_imgmsg(pixels, encoding)
    return {name: getattr(message, name) for name in message.__slots__[1:]}
pickle.dump([globals()[task](item) for item in items], sys.stdout.buffer)
"""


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


@pytest.fixture(scope="module")
def cv_bridge():
    python = "/usr/bin/python3"
    if subprocess.run(f"{python} -c 'import cv_bridge, sensor_msgs'", shell=True, capture_output=True).returncode:
        pytest.skip("needs Debian's python3-cv-bridge, python3-sensor-msgs and python3-opencv")

    def call(task, items):
        answer = subprocess.run([python, "-I", "-c", CV_BRIDGE], input=pickle.dumps((task, items)), capture_output=True)
        assert not answer.returncode, answer.stderr.decode()
        return pickle.loads(answer.stdout)

    return call


def on_the_wire(sample):
    """The fields of the picture in a sample's message."""
    topic = topics.BY_SAMPLE[type(sample)]
    message = codec.typestore().deserialize_cdr(codec.encode(sample), topic.message)
    picture = getattr(message, "image", message)
    fields = {name: value for name, value in vars(picture).items() if name not in ("header", "__msgtype__")}
    return fields | {"data": picture.data.tobytes()}


def test_every_encoding_is_read_as_cv_bridge_reads_it(cv_bridge):
    # That release knows 4:2:2 only as yuv422, converts no unnamed encoding, and ignores the padding of some rows.
    # It gets the same pixels in the form that it knows.
    twins = dict.fromkeys(("uyvy", "yuyv", "yuv422_yuy2"), "yuv422") | {
        "8uc1": "mono8",
        "8uc3": "bgr8",
        "8uc4": "bgra8",
    }
    shapes = [(16, 0, False), (16, 24, True), (15, 24, False)]
    cases = [(name, *shape) for name in LAYOUTS for shape in shapes if shape[0] == 16 or "y" not in name[:2]]
    theirs = [on_the_wire(encode(noise(12, width), twins.get(name, name), 0, big)) for name, width, _, big in cases]
    for (name, width, *rest), expected in zip(cases, cv_bridge("read", theirs), strict=True):
        difference = np.abs(view_frame(encode(noise(12, width), name, *rest)).whole() - np.array(expected)).max()
        assert difference <= name.endswith("16"), (name, width, rest)


def test_cv_bridge_reads_every_picture_that_we_publish(cv_bridge):
    frames = [
        only(kind, simulate(COAST, seconds=0.02, camera={"width": 161, "height": 90, "jpeg": jpeg}))[0]
        for kind, jpeg in ((Frame, False), (CompressedFrame, True))
    ]
    patch = RailPatch(0, "", noise(9, 7))
    raw, jpeg, cut = cv_bridge("read", [on_the_wire(sample) for sample in (*frames, patch)])
    assert np.array_equal(raw, view_frame(frames[0]).whole())
    assert np.abs(view_frame(frames[1]).whole() - np.array(jpeg)).max() <= 1
    assert np.array_equal(cut, patch.image)


def test_what_cv_bridge_publishes_is_read(cv_bridge):
    picture, names = ramp(9, 11), ("bgr8", "passthrough", "png", "jpg")
    for name, fields in zip(names, cv_bridge("publish", [(picture.tolist(), name) for name in names]), strict=True):
        kind = CompressedFrame if "format" in fields else Frame
        frame = kind(0, "", **fields | {"data": np.frombuffer(fields["data"], np.uint8)})
        assert np.abs(view_frame(frame).whole() - picture.astype(int)).max() <= 3 * (name == "jpg"), name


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
