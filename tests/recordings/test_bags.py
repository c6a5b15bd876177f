import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer

from railsense.core.errors import InputError
from railsense.core.samples import NS, Frame, SpeedSample
from railsense.messages import topics
from railsense.messages.codec import encode, typestore
from railsense.recordings.bags import BagReader, BagWriter
from railsense.recordings.bags.folder import BagFiles

SPEEDS = [SpeedSample(step * NS // 100, 1.0 + step) for step in range(1500)]
NOISE = np.random.default_rng(0).integers(1, 256, (300, 60, 60, 3), np.uint8)
FRAMES = [Frame.from_bgr(step * NS // 20, pixels) for step, pixels in enumerate(NOISE)]
BOTH = sorted(SPEEDS + FRAMES, key=lambda sample: sample.stamp_ns)
KINDS = [("MCAP", mode) for mode in ("NONE", "STORAGE", "FILE", "MESSAGE")]
KINDS += [("SQLITE3", mode) for mode in ("NONE", "FILE", "MESSAGE")]


def foreign_bag(path, samples, storage="MCAP", compression="NONE"):
    """As another program writes it. Returns the storage file."""
    writer, connections = Writer(path, version=9, storage_plugin=StoragePlugin[storage]), {}
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        for sample in samples:
            topic = topics.BY_SAMPLE[type(sample)]
            if topic not in connections:
                connections[topic] = writer.add_connection(f"/{topic.name}", topic.message, typestore=typestore())
            writer.write(connections[topic], sample.stamp_ns, encode(sample))
    return next(file for file in path.iterdir() if file.suffix != ".yaml")


def read(path):
    """The messages, and the warnings."""
    warnings = []
    with BagReader(path, {}, warnings.append) as bag:
        found = {topic: name for topic in (topics.SPEED, topics.IMAGE) if (name := bag.find(topic))}
        return [encode(sample) for _, sample in bag.read(found)], warnings


def encoded(samples):
    return [encode(sample) for sample in samples]


@pytest.mark.parametrize(("storage", "compression"), KINDS)
def test_a_bag_is_read_whole_then_without_metadata_then_up_to_a_cut(tmp_path, storage, compression):
    bag, expected = tmp_path / "a #1?", encoded(BOTH)
    name = foreign_bag(tmp_path / "bag", BOTH, storage, compression).name
    file = (tmp_path / "bag").rename(bag) / name
    assert read(bag) == read(file) == (expected, [])
    metadata, whole = (bag / "metadata.yaml").read_bytes(), file.read_bytes()
    (bag / "metadata.yaml").unlink()
    messages, (warning,) = read(bag)
    assert messages == expected
    assert "no metadata.yaml: 1,800 messages are readable, over 15.0 s up to 14.99 s; nothing is lost" in warning
    (bag / "metadata.yaml").write_bytes(metadata)
    for share, zeros in ((0.2, 0), (0.55, 0), (0.9, 1)):
        size = int(share * len(whole)) // 4096 * 4096 + 777 * (not zeros)
        file.write_bytes(whole[:size] + bytes(zeros * (len(whole) - size)))
        messages, (warning,) = read(bag)
        assert len(messages) > (share - 0.05) * len(expected)
        assert set(messages) <= set(expected[: len(messages) + 20])
        assert "is cut off" in warning
        assert f"{len(expected) - len(messages):,} messages are lost" in warning


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_topics_written_one_after_the_other_come_in_time_order(tmp_path, storage):
    foreign_bag(tmp_path / "bag", SPEEDS + FRAMES, storage)
    assert read(tmp_path / "bag") == (encoded(BOTH), [])


@pytest.mark.parametrize("layout", ["lz4", "no chunks", "no summary"])
def test_the_mcap_librarys_layouts_are_read_whole_and_cut(tmp_path, layout):
    mcap = pytest.importorskip("mcap.writer")
    options = {
        "lz4": {"compression": mcap.CompressionType.LZ4},
        "no chunks": {"use_chunking": False},
        "no summary": {"index_types": mcap.IndexType.NONE, "use_statistics": False, "repeat_channels": False},
    }
    writer, channels = mcap.Writer(str(file := tmp_path / "run.mcap"), **options[layout]), {}
    writer.start("ros2")
    for topic in (topics.SPEED, topics.IMAGE):
        text = typestore().generate_msgdef(topic.message, ros_version=2)[0]
        schema = writer.register_schema(topic.message, "ros2msg", f"# theirs\n{text}".encode())
        channels[topic.sample] = writer.register_channel(topic.name, "cdr", schema)
    for sample in BOTH:
        writer.add_message(channels[type(sample)], sample.stamp_ns, encode(sample), 0)
    writer.finish()
    assert read(file) == (encoded(BOTH), [])
    file.write_bytes(file.read_bytes()[:1_700_000])
    messages, (warning,) = read(file)
    assert messages == encoded(BOTH[: max(len(messages), 800)])
    assert "run.mcap is cut off" in warning


def test_a_split_bag_is_read_in_order_past_an_empty_part(tmp_path):
    (tmp_path / "bag").mkdir()
    for part in range(12):
        foreign_bag(tmp_path / f"run_{part}", SPEEDS[10 * part : 10 * part + 10]).rename(
            tmp_path / f"bag/run_{part}.mcap"
        )
    (tmp_path / "bag/run_12.mcap").touch()
    messages, (warning,) = read(tmp_path / "bag")
    assert messages == encoded(SPEEDS[:120])
    assert "run_12.mcap is empty" in warning


def test_parts_that_the_metadata_lacks_are_read_and_a_foreign_file_is_named(tmp_path):
    for part, name in enumerate(("run_0", "run_1", "other")):
        file = foreign_bag(tmp_path / name, SPEEDS[10 * part : 10 * part + 10])
        file.rename(tmp_path / "run_0" / file.name)
    messages, (warning,) = read(tmp_path / "run_0")
    assert messages == encoded(SPEEDS[:20])
    assert "other.mcap is not part of this bag" in warning


def test_a_damaged_chunk_costs_only_its_own_messages(tmp_path):
    with BagWriter(tmp_path / "bag", compress=True) as bag:
        for sample in SPEEDS:
            bag.write(topics.SPEED, sample.stamp_ns, encode(sample))
    data = bytearray((tmp_path / "bag/bag.mcap").read_bytes())
    place = data.index(b"\x28\xb5\x2f\xfd", len(data) // 2)
    data[place : place + 4] = b"oops"
    (tmp_path / "bag/bag.mcap").write_bytes(data)
    messages, (warning,) = read(tmp_path / "bag")
    assert (len(messages), messages[-1]) == (1500 - 51, encode(SPEEDS[-1]))
    assert "1 damaged chunk" in warning
    assert "51 messages are lost" in warning


@pytest.mark.parametrize(("kind", "lost"), [(0, 1), (10, 0)], ids=["part of a frame", "part of the index"])
def test_a_bad_sqlite_page_costs_only_its_own_messages(tmp_path, kind, lost):
    file = foreign_bag(tmp_path / "bag", BOTH, "SQLITE3")
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE INDEX IF NOT EXISTS timestamp_idx ON messages (timestamp)")  # as ros2 bag has
    data = bytearray(file.read_bytes())
    starts = [at for at in range(40960, len(data), 4096) if data[at] == kind and any(data[at + 1 : at + 4])]
    start = starts[len(starts) // 3]
    data[start : start + 4096] = bytes(4096)
    file.write_bytes(data)
    messages, (warning,) = read(tmp_path / "bag")
    kept = set(messages)
    assert messages == [each for each in encoded(BOTH) if each in kept]
    assert len(messages) == len(BOTH) - lost
    assert f"{len(messages):,} messages are readable" in warning


def test_a_message_that_cannot_be_decoded_is_skipped_and_counted(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for step, data in enumerate(encoded(SPEEDS[:5])):
            bag.write(topics.SPEED, step, data[:20] if step == 2 else data)
    messages, (warning,) = read(tmp_path / "bag")
    assert len(messages) == 4
    assert "1 on /vehicle/twist could not be decoded" in warning


def test_what_a_killed_sqlite_recorder_left_in_its_log_is_read_and_left_alone(tmp_path):
    file = foreign_bag(tmp_path / "live", SPEEDS[:10], "SQLITE3")
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        rows = [(sample.stamp_ns, encode(sample)) for sample in SPEEDS[10:50]]
        database.executemany("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, ?, ?)", rows)
        database.commit()
        shutil.copytree(tmp_path / "live", tmp_path / "bag", ignore=shutil.ignore_patterns("*.yaml"))
    before = {path: path.read_bytes() for path in (tmp_path / "bag").iterdir()}
    messages, (warning,) = read(tmp_path / "bag")
    assert messages == encoded(SPEEDS[:50])
    assert "never closed" in warning
    assert before == {path: path.read_bytes() for path in (tmp_path / "bag").iterdir()}


RECORDER = """
import os, signal, sys
from pathlib import Path
from railsense.core.samples import NS, SpeedSample
from railsense.messages import codec, topics
from railsense.recordings.bags import BagWriter
bags = [BagWriter(Path(sys.argv[1], name), compress=name == "packed") for name in ("plain", "packed")]
for step in range(333):
    for bag in bags:
        bag.write(topics.SPEED, step * NS // 100, codec.encode(SpeedSample(step * NS // 100, 1.0 + step)))
bags[1].flush()
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_killed_writer_loses_at_most_half_a_second(tmp_path):
    assert subprocess.run([sys.executable, "-c", RECORDER, tmp_path]).returncode == -signal.SIGKILL
    assert read(tmp_path / "plain")[0] == encoded(SPEEDS[:306])
    assert read(tmp_path / "packed")[0] == encoded(SPEEDS[:333])


def test_a_full_disk_keeps_what_was_written(tmp_path):
    limits, expected = resource.getrlimit(resource.RLIMIT_FSIZE), encoded(BOTH)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"), BagWriter(tmp_path / "bag") as bag:
            for sample, data in zip(BOTH, expected, strict=True):
                bag.write(topics.BY_SAMPLE[type(sample)], sample.stamp_ns, data)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    messages, _ = read(tmp_path / "bag")
    assert len(messages) > 950
    assert messages == expected[: len(messages)]


def test_another_library_reads_our_bags(tmp_path):
    with BagWriter(tmp_path / "bag", compress=True) as bag:
        for sample in SPEEDS:
            bag.write(topics.SPEED, sample.stamp_ns, encode(sample))
    with Reader(tmp_path / "bag") as other:
        assert [bytes(data) for *_, data in other.messages()] == encoded(SPEEDS)
        assert "float64 x" in other.connections[0].msgdef.data


def test_other_peoples_bags_give_the_messages_that_rosbags_gives(shared, tmp_path):
    for bag in shared.glob("real/bags/*"):
        expected = []
        # File by file: rosbags passes over a topic whose QoS differs between the metadata and the file.
        for part in [*bag.glob("*.mcap"), *bag.glob("*.db3")] or [bag]:
            with Reader(part) as other:
                expected += [(logged_ns, each.topic, bytes(data)) for each, logged_ns, data in other.messages()]
        shutil.copytree(bag, tmp_path / bag.name, ignore=shutil.ignore_patterns("*.yaml"))
        (tmp_path / bag.name).chmod(0o755)
        for folder, faults in ((bag, []), (tmp_path / bag.name, ["no metadata.yaml"])):
            files = BagFiles(folder, tmp_path)
            messages = [
                (logged_ns, storage.channels[channel].topic, bytes(data))
                for storage in files.storages
                for logged_ns, channel, data in storage.messages(storage.channels)
            ]
            assert (sorted(messages), files.faults()) == (sorted(expected), faults), bag.name
            assert sum(storage.counts.total() for storage in files.storages) == len(expected)


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    files = [foreign_bag(folder / "-".join(kind), BOTH[:12], *kind) for kind in KINDS]
    return [(file, file.read_bytes()) for file in files]


@given(st.integers(0, len(KINDS) - 1), st.floats(0, 1), st.binary(max_size=9))
def test_no_damage_gives_a_traceback(small_files, kind, share, damage):
    file, whole = small_files[kind]
    place = int(share**3 * len(whole))
    file.write_bytes(whole[:place] + (damage + whole[place + len(damage) :] if damage else b""))
    with suppress(InputError):
        messages, warnings = read(file.parent)
        assert len(messages) <= 12
        assert len(warnings) <= 1
