import errno

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.config.events import EventsConfig
from railsense.core.samples import NS, SpeedSample
from railsense.messages import topics
from railsense.messages.codec import encode
from railsense.operation.clip_store import ClipStore
from railsense.operation.clips import Clip, Clipper, Entry, clip_limit_bytes
from railsense.recordings.bags import BagReader, BagWriter

CONFIG = EventsConfig(before_s=2, after_s=1, quota_mb=1)


def clips(config, seconds, events_s, picture_bytes=0):
    clipper, made = Clipper(config), []
    clipper.add(Entry(topics.STATUS, 0, b"braked"))
    for step in range(1, 10 * seconds):
        now_ns = step * NS // 10
        clipper.add(Entry(topics.AXLES, now_ns, b"a"))
        clipper.add(Entry(topics.PATCH, now_ns, bytes(picture_bytes)))
        if step / 10 in events_s:
            clipper.mark("slip", now_ns)
        made += filter(None, [clipper.due(now_ns)])
    return made


def span_s(clip, topic=topics.AXLES):
    times_s = [entry.logged_ns / NS for entry in clip.entries if entry.topic == topic]
    return times_s[0], times_s[-1]


def test_a_clip_spans_its_events_and_starts_with_the_standing_status():
    first, second = clips(CONFIG, 30, {5, 5.5, 20})
    assert (span_s(first), span_s(second)) == ((3, 6.5), (18, 21))
    assert second.entries[0] == Entry(topics.STATUS, 18 * NS, b"braked")


@given(st.sets(st.integers(1, 600).map(lambda step: step / 10), max_size=200), st.integers(0, 200_000))
def test_clips_are_bounded_and_hold_the_axle_sample_of_every_event(events_s, picture_bytes):
    made = clips(CONFIG, 63, events_s, picture_bytes)
    assert all(sum(len(entry.data) for entry in clip.entries) <= clip_limit_bytes(CONFIG) for clip in made)
    kept = {entry.logged_ns for clip in made for entry in clip.entries if entry.topic == topics.AXLES}
    assert {round(at_s * NS) for at_s in events_s} <= kept


def clip(at_s, kind="slip"):
    speeds = np.random.default_rng(at_s).random(1000)
    return Clip(
        kind, [Entry(topics.SPEED, at_s * NS + n, encode(SpeedSample(n, speed))) for n, speed in enumerate(speeds)]
    )


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_the_oldest_clips_make_room_whatever_the_clock_says_and_other_files_stay(tmp_path):
    (tmp_path / "keep").mkdir()
    for number in range(60):
        newest = ClipStore(tmp_path, CONFIG).save(clip(9000 - number, "../<b>"))
        assert size(tmp_path) <= 1e6
    serials = sorted(int(path.name[:6]) for path in tmp_path.glob("0*"))
    assert 1 < serials[0] < 50 and serials == list(range(serials[0], 61))
    assert (tmp_path / "keep").exists() and newest.parent == tmp_path
    with BagReader(newest, {}) as bag:
        assert len(list(bag.read({topics.SPEED: "/vehicle/twist"}))) == 1000


def test_a_full_disk_or_a_power_cut_loses_no_earlier_clip(tmp_path, monkeypatch):
    store = ClipStore(tmp_path, CONFIG)
    for number in range(40):
        store.save(clip(number))
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    (tmp_path / ".railsense-cut/000041-19700101T000000Z-slip").mkdir(parents=True)

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(BagWriter, "write", full)
    with pytest.raises(OSError, match="No space"):
        store.save(clip(99))
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == before
