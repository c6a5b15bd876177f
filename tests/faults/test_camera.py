"""Faults of the camera and its driver."""

import struct
import time

import cv2
import numpy as np
import pytest

from drivers import encode, write_bag
from railsense.core.config import Config
from railsense.core.samples import NS, AdhesionEstimate, CompressedFrame, Frame, SurfaceCondition
from railsense.messages import topics
from railsense.pipeline.chain import run_in_order
from railsense.sim.faults import inject
from railsense.surface.ingest import CameraIngest
from runs import only, read_csv


@pytest.fixture(scope="module")
def pictures(filmed):
    frames = only(Frame, [sample for _, sample in filmed])
    return {"dry": frames[5].data.reshape(360, 640, 3), "oil": frames[41].data.reshape(360, 640, 3)}


def labels(*frames):
    frames = [frame._replace(stamp_ns=count * NS) for count, frame in enumerate(frames)]
    return [seen.label for seen in only(SurfaceCondition, run_in_order(frames, [topics.IMAGE], Config()))]


@pytest.mark.parametrize("surface", ["dry", "oil"])
def test_padding_odd_widths_and_colour_encodings_keep_the_class(pictures, surface):
    names = ["bgr8", "rgb8", "rgba8", "bgra8", "uyvy", "yuv422", "yuyv", "yuv422_yuy2"]
    names += [f"bayer_{order}8" for order in ("rggb", "bggr", "gbrg", "grbg")]
    frames = [encode(pictures[surface][:, :width], name, pad) for width, pad in ((640, 0), (637, 7)) for name in names]
    assert labels(*frames) == [surface] * len(frames)


def test_a_compressed_frame_is_classified_whatever_its_format_text(pictures):
    coded = [cv2.imencode(suffix, pictures["oil"])[1].reshape(-1) for suffix in (".jpg", ".png")]
    assert set(labels(*(CompressedFrame(0, "", text, data) for data in coded for text in ("", "png", "h264")))) == {
        "oil"
    }


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("frames cut short", "buffer is 345600 bytes"),
        ("frames of no width", "size is 0x360"),
        ("frames of unknown encoding", "unknown encoding 'h264'"),
    ],
)
def test_bad_frames_are_dropped_and_counted_with_the_cause(railsense, tmp_path, filmed, fault, cause):
    bag = write_bag(tmp_path / "bag", inject(filmed[:700], fault, 0.45, 1.45))
    status, _, warning = railsense("replay", bag, "-o", tmp_path)
    rows = read_csv(tmp_path / "surface.csv")
    assert [(number, row["label"]) for number, row in enumerate(rows) if cause in row["reason"]] == [
        (number, "unknown") for number in range(5, 15)
    ]
    assert "dry" in {row["label"] for row in rows[15:]}
    assert status == 0
    assert f"10 of {len(rows)} frames were dropped, the last because: {cause}" in warning


@pytest.mark.parametrize(("fault", "words"), [("camera clock ahead", "ahead of"), ("camera clock behind", "behind")])
def test_a_camera_on_another_clock_is_named_and_not_applied(railsense, tmp_path, filmed, fault, words):
    warning = railsense("replay", write_bag(tmp_path / "bag", inject(filmed, fault)), "-o", tmp_path).err
    assert f"camera/image_raw: its clock is 3.0 s {words} the axles'" in warning
    assert {row["surface"] for row in read_csv(tmp_path / "adhesion.csv")} == {"unknown"}
    assert "oil" in {row["label"] for row in read_csv(tmp_path / "surface.csv")}


@pytest.mark.parametrize("fault", ["camera silent", "camera frozen"])
def test_a_dead_camera_does_not_call_the_oil_dry(play, filmed, fault):
    estimates = play(inject(filmed, fault, 2.5, 6), AdhesionEstimate)
    assert {one.axles[0].surface for _, one in estimates if 60 < one.distance_m < 75} == {"unknown"}
    assert estimates[-1][1].axles[0].surface == "dry"


def test_a_frozen_camera_is_named_but_a_still_picture_is_classified(play, filmed):
    seen = play(inject(filmed, "camera frozen", 2, 3.5), SurfaceCondition)
    assert {one.reason for at_s, one in seen if 2.45 < at_s < 3.5} == {"camera frozen"}
    assert {one.label for _, one in play(inject(filmed[:700], "camera frozen"), SurfaceCondition)} == {"dry"}


def test_a_picture_over_the_limit_is_refused_at_once():
    jpeg = bytearray(cv2.imencode(".jpg", np.zeros((8, 8, 3), np.uint8))[1])
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 12_000, 12_000)
    huge = Frame(0, "", 12_000, 12_000, "mono8", 0, 12_000, np.zeros(12_000**2, np.uint8))
    ingest, start_s = CameraIngest(Config()), time.process_time()
    assert "120 megapixels" in ingest.push(CompressedFrame(0, "", "", np.frombuffer(jpeg, np.uint8)))[0].reason
    assert "size is 12000x12000" in ingest.push(huge)[0].reason
    assert time.process_time() - start_s < 0.5
