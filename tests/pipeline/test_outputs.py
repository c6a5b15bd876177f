import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from drivers import write_bag
from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import AxleSample, CompressedFrame, Frame
from railsense.core.samples.carriage import ScanStrip
from railsense.messages import topics
from railsense.pipeline.replay import find_inputs
from railsense.recordings.bags import BagReader
from railsense.sim.faults import on_time
from runs import COAST, pull, read_csv, simulate

BAGS = Path(__file__).resolve().parents[2] / "bags"


@pytest.mark.parametrize(
    ("name", "tables"),
    [
        ("braking", {"adhesion.csv", "events.csv", "surface.csv"}),
        ("wheelset", {"wheelset.csv"}),
        ("survey", {"grease.csv"}),
        ("wayside", {"consist.csv"}),
    ],
)
def test_only_tables_with_inputs_are_written_and_the_result_bag_holds_the_same(railsense, tmp_path, name, tables):
    case = BAGS / name
    assert railsense("replay", case / "bag", "-o", tmp_path / "a", "--compare", case / "expected").status == 0
    assert railsense("report", tmp_path / "a/results_bag", "-o", tmp_path / "b").status == 0
    for folder in "ab":
        assert {path.name for path in (tmp_path / folder).glob("*.csv")} == tables
    for table in tables:
        assert read_csv(tmp_path / "a" / table) == read_csv(tmp_path / "b" / table)


def test_a_second_replay_replaces_its_own_bag_and_nothing_else(railsense, tmp_path):
    def contents(folder):
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    bag = write_bag(tmp_path / "bag", simulate(COAST, seconds=0.3))
    assert [railsense("replay", bag, "-o", bag).status for _ in range(2)] == [0, 0]
    assert "overwrite the input" in railsense("adhesion", "estimate", bag, "-o", bag / "bag.mcap").err
    (config := tmp_path / "config.yaml").write_text("version: 1")
    assert "overwrite the input" in railsense("adhesion", "estimate", bag, "--config", config, "-o", config).err
    (bag / "results_bag/notes.txt").write_text("mine")
    before = contents(bag)
    assert "move it, or give --no-bag" in railsense("replay", bag, "-o", bag).err
    assert contents(bag) == before

    (tmp_path / "out").mkdir()
    before = contents(source := write_bag(tmp_path / "out/results_bag", simulate(COAST, seconds=0.3)))
    assert "overwrite the input" in railsense("replay", source, "-o", tmp_path / "out").err
    assert railsense("replay", bag, "-o", tmp_path / "out").status == 2
    assert railsense("replay", source, "-o", tmp_path / "out", "--no-bag").status == 0
    assert contents(source) == before


@pytest.mark.parametrize(
    ("camera", "strips", "mapping", "expected"),
    [
        ("front/image", "carriage/strip", {}, ("/front/image", "/carriage/strip")),
        (None, "yard/carriage/strip", {}, (None, "/yard/carriage/strip")),
        ("front/image", None, {}, ("/front/image", None)),
        ("front/image", "lines", {"carriage/strip": "lines"}, ("/front/image", "/lines")),
        (None, "camera/image_raw", {"carriage/strip": "camera/image_raw"}, (None, "/camera/image_raw")),
        ("front/image", "lines", {}, "could be /front/image or /lines"),
    ],
)
def test_strips_and_the_camera_are_kept_apart(tmp_path, camera, strips, mapping, expected):
    frame = Frame.from_bgr(0, np.zeros((2, 2, 3), np.uint8))
    names = {topics.IMAGE: [camera] * bool(camera), topics.STRIP: [strips] * bool(strips)}
    with BagReader(write_bag(tmp_path / "bag", [frame, ScanStrip(*frame)], names), mapping) as bag:
        if isinstance(expected, str):
            with pytest.raises(InputError, match=expected):
                find_inputs(bag)
        else:
            found = find_inputs(bag)
            assert (found.get(topics.IMAGE), found.get(topics.STRIP)) == expected


PEAK_MEMORY = """
import re, sys
from railsense.cli.main import run
assert run(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_bag_ten_times_as_long_takes_the_same_memory(tmp_path):
    """The shorter bag already fills the buffers of fixed size, such as the charts' 4000 points."""
    sensors, camera = {"axle_rate_hz": 100, "speed_rate_hz": 25}, {"rate_hz": 1}
    run = list(on_time(simulate(COAST, pull(1.2), seconds=40, sensors=sensors, camera=camera, config=Config())))
    peaks_kb = []
    for times in (1, 10):
        shifted = [one._replace(stamp_ns=at_ns + turn * run[-1][0]) for turn in range(times) for at_ns, one in run]
        # Bytes after a JPEG's end make the bag far larger than any buffer, at no cost in decoding.
        padded = (
            one._replace(data=np.pad(one.data, (0, 400_000))) if type(one) is CompressedFrame else one
            for one in shifted
        )
        command = [
            sys.executable,
            "-c",
            PEAK_MEMORY,
            "replay",
            write_bag(tmp_path / f"{times}", padded),
            "-o",
            tmp_path,
        ]
        peaks_kb.append(int(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1]))
    assert peaks_kb[1] < 1.1 * peaks_kb[0]


def test_a_result_bag_says_that_it_is_a_simulated_replay_and_keeps_its_axles_names(railsense, tmp_path):
    railsense("replay", BAGS / "braking/bag", "-o", tmp_path / "a")
    railsense("report", tmp_path / "a/results_bag", "-o", tmp_path / "b")
    heading = (tmp_path / "b/report.html").read_text().partition("<h1")[2].partition("</h1>")[0]
    assert "Replayed run" in heading and "simulated" in heading
    rows = [f"{step / 100},{name},24,15,2e4" for step in range(50) for name in ("front", "rear")]
    (log := tmp_path / "log.csv").write_text(
        "\n".join(["time_s,axle,wheel_speed_rad_s,vehicle_speed_m_s,axle_torque_nm", *rows])
    )
    railsense("replay", log, "-o", tmp_path / "c")
    railsense("report", tmp_path / "c/results_bag", "-o", tmp_path / "d")
    assert {row["axle"] for row in read_csv(tmp_path / "d/adhesion.csv")} == {"front", "rear"}


def test_another_runs_results_are_named_and_a_surveys_are_kept(railsense, tmp_path):
    railsense("replay", BAGS / "wheelset/bag", "-o", tmp_path / "a")
    second = railsense("replay", BAGS / "survey/bag", "-o", tmp_path / "a", "--no-bag")
    assert "not of this run: wheelset.csv, results_bag" in second.err
    assert railsense("grease", "survey", BAGS / "survey/bag", "-o", tmp_path / "b").status == 0
    assert "holds a grease survey" in railsense("replay", BAGS / "survey/bag", "-o", tmp_path / "b").err


def test_the_lowest_adhesion_is_of_any_axle(railsense, tmp_path):
    def without_first(sample):
        return sample._replace(torque_nm=[np.nan, *sample.torque_nm[1:]]) if type(sample) is AxleSample else sample

    railsense(
        "replay",
        write_bag(tmp_path / "bag", map(without_first, simulate(COAST, pull(1.3), seconds=6, config=Config()))),
        "-o",
        tmp_path,
    )
    lowest = min(float(row["mu_max"]) for row in read_csv(tmp_path / "adhesion.csv") if row["valid"] == "true")
    tile = (tmp_path / "report.html").read_text().partition("lowest adhesion estimated")[0][-60:]
    assert float(re.search(r"0\.\d{3}", tile)[0]) == pytest.approx(lowest, abs=6e-4)


def test_a_bag_without_axles_gives_no_adhesion_table(railsense, tmp_path):
    bag = write_bag(tmp_path / "bag", [Frame.from_bgr(0, np.zeros((2, 2, 3), np.uint8))])
    assert "has no axle signals" in railsense("adhesion", "estimate", bag, "-o", tmp_path / "a.csv").err
