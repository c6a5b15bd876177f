"""Faults of bags, tables and configs, through the commands."""

import signal
import subprocess
import sys
import time

import pytest
from rosbags.rosbag2 import StoragePlugin, Writer

from drivers import write_bag
from railsense.core.samples import AxleSample, Frame
from railsense.messages import topics
from railsense.messages.codec import encode, typestore
from railsense.sim.faults import Fault, inject, replaced
from railsense.sim.locomotive.log import write_log
from railsense.sim.locomotive.simulation import Simulation
from runs import COAST, ONE_AXLE, pull, read_csv, scenario


def replayed(railsense, source, folder, *options):
    status, _, err = railsense("replay", source, "-o", folder, *options)
    assert status == 0, err
    return read_csv(folder / "adhesion.csv"), err


def test_a_bag_cut_off_by_a_power_loss_gives_the_rows_up_to_the_cut(railsense, tmp_path, clean):
    whole, _ = replayed(railsense, write_bag(tmp_path / "bag", clean), tmp_path)
    (tmp_path / "bag/metadata.yaml").unlink()
    data = (tmp_path / "bag/bag.mcap").read_bytes()
    (tmp_path / "bag/bag.mcap").write_bytes(data[: len(data) // 2])
    rows, warning = replayed(railsense, tmp_path / "bag", tmp_path)
    assert len(rows) > 550
    assert rows == whole[: len(rows)]
    assert warning.count("\n") == 1
    assert "no metadata.yaml; bag.mcap is cut off" in warning
    assert "whatever else was recorded is lost" in warning
    assert "bag.mcap is cut off" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_unknown_types_are_ignored_and_ours_found_under_other_names(railsense, tmp_path, clean, storage):
    with Writer(tmp_path / "theirs", version=9, storage_plugin=StoragePlugin[storage]) as bag:
        strange = bag.add_connection("/axles", "acme/msg/Thing", msgdef="not a ) definition", rihs01="RIHS01_0")
        theirs = {
            topic.sample: bag.add_connection(f"/loco/signal_{number}", topic.message, typestore=typestore())
            for number, topic in enumerate(topics.ALL)
        }
        for at_ns, sample in clean[:1200]:
            bag.write(theirs[type(sample)], at_ns, encode(sample))
            bag.write(strange, at_ns, b"\xff")
    ours = replayed(railsense, write_bag(tmp_path / "ours", clean[:1200]), tmp_path)
    assert replayed(railsense, tmp_path / "theirs", tmp_path) == ours == (ours[0], "")


def test_a_driver_that_fills_no_stamps_is_named(railsense, tmp_path, clean):
    arrivals = [(at_ns, one._replace(stamp_ns=0) if type(one) is AxleSample else one) for at_ns, one in clean[:600]]
    rows, warning = replayed(railsense, write_bag(tmp_path / "bag", arrivals), tmp_path)
    assert {row["valid"] for row in rows} == {"false"}
    assert "stamps are zero; let the driver fill header.stamp" in warning


def as_a_spreadsheet_saves(text):
    header, *rows = text.replace(",", ";").replace(".", ",").splitlines()
    return "\r\n".join(["\ufeffRun 12", "", header.upper(), *rows[:5], ";;;", *rows[5:], rows[-1][:4]])


@pytest.mark.parametrize(
    "command", ["replay {} -o .", "adhesion estimate {} -o adhesion.csv", "adhesion fit {} --json"]
)
def test_every_command_reads_a_spreadsheets_log_as_the_clean_one(railsense, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    write_log(Simulation(scenario(COAST, pull(1.3), seconds=7), ONE_AXLE), tmp_path / "a.csv")
    (tmp_path / "b.csv").write_text(as_a_spreadsheet_saves((tmp_path / "a.csv").read_text()), encoding="utf-8")
    first, second = (
        (railsense(*command.format(name).split())[:2], [path.read_text() for path in tmp_path.glob("adhesion.csv")])
        for name in ("a.csv", "b.csv")
    )
    assert first == second
    assert first[0][0] == 0


def test_a_spreadsheets_creep_points_give_the_same_fit(railsense, tmp_path):
    text = "creepage_pct,mu\n" + "".join(f"{step / 2:.1f},{0.3 * step / (step + 1):.4f}\n" for step in range(1, 30))
    (tmp_path / "a.csv").write_text(text)
    (tmp_path / "b.csv").write_text(as_a_spreadsheet_saves(text).replace(";;;", ";"), encoding="utf-8")
    first, second = (
        railsense("adhesion", "fit", tmp_path / name, "--json", "-o", tmp_path / "f") for name in ("a.csv", "b.csv")
    )
    assert first == second
    assert '"points": 29' in first.out


def test_too_many_axles_are_refused_at_once(railsense, tmp_path):
    rows = "".join(f"{step},24,15,0,{step}\n" for step in range(300_000))
    (tmp_path / "log.csv").write_text("time_s,wheel_speed_rad_s,vehicle_speed_m_s,axle_torque_nm,axle\n" + rows)
    start_s = time.process_time()
    assert "limit of 64 axles" in railsense("adhesion", "estimate", tmp_path / "log.csv", "-o", tmp_path / "o").err
    assert time.process_time() - start_s < 0.5
    bag = write_bag(tmp_path / "bag", [AxleSample(step, [24.0] * 5000, [0.0] * 5000) for step in range(3)])
    rows, _ = replayed(railsense, bag, tmp_path)
    assert len(rows) == 3 * 64
    assert "1 to 64 axles" in rows[-1]["reason"]


def test_a_missing_back_end_is_an_error(railsense, tmp_path, filmed, monkeypatch):
    for module in ("tensorrt", "tensorrt_rtx"):
        monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "c.yaml").write_text(f"surface: {{backend: tensorrt, engine_cache: {tmp_path}}}")
    bag = write_bag(tmp_path / "bag", filmed[:50])
    status, _, err = railsense("replay", bag, "-o", tmp_path / "out", "--config", tmp_path / "c.yaml")
    assert (status, err.count("\n")) == (2, 1)
    assert "tensorrt" in err.lower()
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_replay_ends_quietly_and_keeps_earlier_results(tmp_path, number):
    rows = "".join(f"{step / 100},24,15,0\n" for step in range(300_000))
    (tmp_path / "log.csv").write_text("time_s,wheel_speed_rad_s,vehicle_speed_m_s,axle_torque_nm\n" + rows)
    (out := tmp_path / "out").mkdir()
    (out / "adhesion.csv").write_text("earlier")
    command = [sys.executable, "-c", "from railsense.cli.main import main; main()", "replay", "log.csv", "-o", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(path.stat().st_size for path in out.glob(".*/adhesion.csv")):
            time.sleep(0.02)
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=2)[1]
    assert process.returncode
    assert {path.name: path.is_file() and path.read_text() for path in out.iterdir()} == {"adhesion.csv": "earlier"}


def test_a_drivers_and_a_users_text_stays_text(railsense, tmp_path, filmed):
    attack = "</script><script>alert(1)"
    bag = write_bag(tmp_path / "<script>x", inject(filmed[:100], Fault((Frame,), replaced(encoding=attack))))
    (bag / "metadata.yaml").unlink()
    replayed(railsense, bag, tmp_path)
    write_log(Simulation(scenario(COAST, pull(1.3), seconds=7), ONE_AXLE), log := tmp_path / "<script>x.csv")
    header, *rows = log.read_text().splitlines()
    log.write_text("\n".join([f"{header},surface", *(f"{row},={attack}" for row in rows)]))
    assert railsense("adhesion", "fit", log, "-o", tmp_path / "fit.html").status == 0
    for page in ((tmp_path / name).read_text() for name in ("report.html", "fit.html")):
        assert "alert(1)" in page
        assert "<script>alert" not in page
        assert "<script>x" not in page
    replayed(railsense, log, tmp_path)
    for table, column in (("adhesion", "surface"), ("surface", "label"), ("events", "surface")):
        assert read_csv(tmp_path / f"{table}.csv")[-1][column] == f"'={attack}"
