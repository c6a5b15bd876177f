import av
import cv2
import numpy as np
import pytest

from railsense.core.errors import InputError
from railsense.recordings.images.video import VideoReader, is_video


def write_video(path, codec="mpeg4", count=10):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=20)
        stream.width, stream.height = 64, 48
        for k in range(count):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), (20 * k, 100, 200), np.uint8), format="bgr24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "mpeg4"), ("a.mkv", "mpeg4"), ("a:b.avi", "mpeg4"), ("a.ts", "mpeg2video")]
)
def test_frames_come_in_order_with_their_offsets(tmp_path, name, codec):
    assert is_video(tmp_path / name)
    with VideoReader(write_video(tmp_path / name, codec)) as video:
        offsets_ns, pictures = zip(*video, strict=True)
        assert video.duration_s == pytest.approx(0.5, abs=0.06)
    assert offsets_ns == tuple(k * 50_000_000 for k in range(10))
    assert np.abs(np.array(pictures)[:, 24, 32] - [(20 * k, 100, 200) for k in range(10)]).max() < 8


def test_rotation_metadata_is_honoured(shared):
    path = shared / "real/trains/ef64_rotated.mov"
    with VideoReader(path) as video:
        _, picture = next(iter(video))
    capture = cv2.VideoCapture(str(path))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    assert picture.shape == (270, 480, 3)
    assert np.abs(picture - capture.read()[1].astype(int)).mean() < 4


def test_a_recording_that_was_cut_off_gives_its_first_frames(tmp_path):
    path = write_video(tmp_path / "a.ts", "mpeg2video")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with VideoReader(path) as video:
        assert 3 <= len(list(video)) < 10


def test_what_is_not_a_local_video_is_refused(tmp_path):
    write_video(tmp_path / "other.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    (tmp_path / "empty.mp4").touch()
    for name, cause in [("list.mp4", "cannot be opened"), ("empty.mp4", "cannot be opened"), ("gone.mp4", "no such")]:
        with pytest.raises(InputError, match=f"{name}: {cause}"):
            VideoReader(tmp_path / name)
    with pytest.raises(InputError, match="no such video file or device"):
        VideoReader(f"file:{tmp_path}/other.mp4")


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    path = write_video(tmp_path / "a.avi")
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4v\xff"))
    with VideoReader(path) as video:
        assert len(list(video)) == 10
