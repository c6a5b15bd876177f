import json
import re
import subprocess
import sys

import numpy as np
import pytest

from railsense.core.contact import POLACH_RAILS, polach
from railsense.sim.locomotive.log import write_log
from railsense.sim.locomotive.simulation import Simulation
from runs import COAST, ONE_AXLE, pull, read_csv, scenario


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_log(Simulation(scenario(COAST, pull(1.3), curves="polach", seconds=20), ONE_AXLE), tmp_path / "log.csv")
    return tmp_path / "log.csv"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("adhesion estimate gone.csv -o out.csv", "gone.csv: No such file"),
        ("replay gone -o out", "gone: No such file"),
        ("adhesion estimate log.csv -o out.csv --fast", "--fast"),
        ("adhesion estimate log.csv -o out.csv --method guess", "'bayes', 'fuzzy' or 'fuzzy-vision'"),
        ("adhesion estimate log.csv -o out.csv --column axle_torque_nm=T", "log.csv: no column T"),
        ("adhesion estimate log.csv -o out.csv --column torque=time_s", "torque is none of ours"),
        ("adhesion estimate log.csv -o out.csv --column time_s=time_s:kN", "cannot be in kn"),
        ("wheelset classify log.csv -o out.csv --column vehicle_speed_m_s=vehicle_speed_m_s", "mean speed_m_s"),
        ("adhesion estimate log.csv -o log.csv", "overwrite the input"),
        ("replay log.csv -o out --config gone.yaml", "gone.yaml: no such file"),
        ("replay log.csv -o out --video a.mp4", "--video-start"),
        ("replay log.csv -o out --video a.mp4 --video-start 0", "a.mp4: no such video"),
        ("sim gone.yaml -o out", "gone.yaml: no such file"),
    ],
)
def test_bad_input_is_one_line_and_status_2(railsense, log, command, cause):
    status, out, err = railsense(*command.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert [path.name for path in log.parent.rglob("*") if path.is_file()] == ["log.csv"]


def test_one_config_maps_the_columns_of_every_kind_of_table(railsense, log):
    config = log.with_name("c.yaml")
    config.write_text("columns: {tach_pulses: tach_pulses, twist_rad: Twist, axle_torque_nm: axle_torque_nm_0}")
    assert railsense("grease", "example", "-o", "cart").status == 0
    assert railsense("adhesion", "estimate", log, "-o", "out.csv", "--config", config).status == 0
    assert railsense("grease", "calibrate", "cart/lab.csv", "-o", "m.json", "--config", config).status == 0
    assert (
        "overwrite the input" in railsense("grease", "calibrate", "cart/lab.csv", "-o", config, "--config", config).err
    )


def test_an_estimate_uses_the_past_alone(railsense, log):
    lines = log.read_text().splitlines(keepends=True)
    (log.parent / "start.csv").write_text("".join(lines[:1001]))
    railsense("adhesion", "estimate", "log.csv", "-o", "all-out.csv")
    railsense("adhesion", "estimate", "start.csv", "-o", "start-out.csv")
    rows = read_csv(log.parent / "all-out.csv")
    assert ",".join(rows[0]).startswith("time_s,axle,mu,creep_m_s,mu_max,mu_max_low,mu_max_high,valid,reason")
    assert len(rows) == 2000
    assert rows[:1000] == read_csv(log.parent / "start-out.csv")


def test_fit_finds_the_curve_of_a_log(railsense, log):
    fit = json.loads(railsense("adhesion", "fit", "log.csv", "--json").out)
    true = polach(np.linspace(0, 2, 999), fit["speed_m_s"], 112_815, *POLACH_RAILS["wet"]).max()
    assert fit["mu_max"] == pytest.approx(true, rel=0.04)
    assert (log.parent / "log-fit.html").exists()


@pytest.mark.parametrize(("most_pct", "reached"), [(20, True), (0.3, False)])
def test_fit_gives_a_peak_only_where_the_points_reach_it(railsense, log, most_pct, reached):
    creepages = np.linspace(0.02, most_pct, 60)
    points = np.c_[creepages, polach(creepages / 5, 20, 112_815, *POLACH_RAILS["dry"])]
    np.savetxt("points.csv", points, delimiter=",", header="creepage_pct,traction_coefficient", comments="")
    fit = json.loads(railsense("adhesion", "fit", "points.csv", "--speed", 20, "--json").out)
    assert fit["mu_max"] == (pytest.approx(points[:, 1].max(), abs=0.003) if reached else None)


def test_fit_of_measured_points(railsense, shared, tmp_path):
    out = railsense("adhesion", "fit", shared / "real/creep/eurosprinter.csv", "--json", "-o", tmp_path / "f.html").out
    assert json.loads(out)["mu_max"] == pytest.approx(0.31, abs=0.015)


def test_a_users_text_stays_text_in_the_report_and_tables(railsense, log):
    lines = log.read_text().splitlines()
    rows = [f"{line},<img src=x></script>,=1+1" for line in lines[1:]]
    (log.parent / "<b>.csv").write_text("\n".join([lines[0] + ",surface,axle", *rows]))
    assert railsense("replay", "<b>.csv", "-o", "out").status == 0
    page = (log.parent / "out/report.html").read_text()
    assert "<img src=x>" not in page
    assert "<h1>&lt;b&gt;.csv" in page
    assert read_csv(log.parent / "out/adhesion.csv")[0]["axle"] == "'=1+1"


def test_the_demo_needs_neither_ros_nor_torch_and_its_report_no_network(tmp_path):
    code = "import sys; from railsense.cli.main import run; status = run(sys.argv[1:]); "
    code += "sys.exit(status or len({'rclpy', 'torch'} & {*sys.modules}))"
    done = subprocess.run(
        [sys.executable, "-c", code, "demo"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == str(tmp_path / "railsense-demo/report.html")
    labels = {row["label"] for row in read_csv(tmp_path / "railsense-demo/surface.csv")}
    assert labels >= {"dry", "wet", "oil", "snow", "leaves"}
    page = (tmp_path / "railsense-demo/report.html").read_text()
    markup = re.sub(r"<script>.*?</script>", "", page, flags=re.DOTALL)
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)', markup)} == {"data:"}
    assert "available (truth)" in page
    assert '<span class="flag">simulated' in markup
