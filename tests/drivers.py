"""Stand-ins for other people's drivers and recorders."""

import numpy as np

from railsense.core.samples import Frame
from railsense.messages import codec, topics
from railsense.recordings.bags import BagWriter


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


def write_bag(path, samples, names=None):
    """Samples, or pairs of arrival time and sample. `names` gives a topic other names, and a copy under each."""
    with BagWriter(path, durable=False) as bag:
        for each in samples:
            at_ns, sample = each if type(each) is tuple else (each.stamp_ns, each)
            topic = topics.BY_SAMPLE[type(sample)]
            for name in (names or {}).get(topic, [topic.name]):
                bag.write(topic._replace(name=name), at_ns, codec.encode(sample))
    return path
