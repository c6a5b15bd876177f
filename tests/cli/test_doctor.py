import json
from pathlib import Path

import pytest

from drivers import write_bag
from railsense.operation.doctor import installation
from railsense.sim.faults import inject, on_time
from runs import COAST, simulate

ROOT = Path(__file__).resolve().parents[2]


def findings(outcome, part):
    checks = [json.loads(line) for line in outcome.out.splitlines()]
    assert all(bool(check["cure"]) == (check["level"] != "ok") for check in checks)
    return [f"{check['text']}. {check['cure']}" for check in checks if check["part"] == part and check["cure"]]


def test_a_sound_config_and_bag_have_no_findings(railsense):
    outcome = railsense("doctor", ROOT / "bags/traction/bag", "--json", "--config", "hxd1")
    assert (outcome.status, findings(outcome, "config"), findings(outcome, "recording")) == (0, [], [])
    assert "axles: 500 messages, 50.0 Hz" in outcome.out


def test_each_fault_of_a_bag_is_named_with_its_cure(railsense, tmp_path):
    arrivals = on_time(simulate(COAST, seconds=4, camera={"rate_hz": 5, "width": 320, "height": 180}))
    for fault, *window_s in (("camera clock ahead",), ("speed frozen", 2, 3), ("frames cut short", 0.5, 0.7)):
        arrivals = inject(arrivals, fault, *window_s)
    (write_bag(tmp_path / "bag", arrivals) / "metadata.yaml").unlink()
    outcome = railsense("doctor", tmp_path / "bag", "--json")
    text = "\n".join(findings(outcome, "recording"))
    for words in ("no metadata.yaml", "3.0 s ahead of the axles'", "chrony", "ground speed frozen", "1 of 20 frames"):
        assert words in text
    assert outcome.status == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("vehicle: {wheel_radus_m: 1}", "did you mean wheel_radius_m"),
        ("surface: {model: gone.onnx}", "surface_classifier cannot start"),
        ("topics: {axels: /joints}", "axels is none of ours"),
        ("events: {folder: c.yaml/events}", "cannot be written"),
    ],
)
def test_a_config_that_will_not_work_is_an_error(railsense, tmp_path, text, cause):
    (tmp_path / "c.yaml").write_text(text)
    status, out, err = railsense("doctor", "--config", tmp_path / "c.yaml")
    assert (status, err.count("\n")) == (2, 1)
    assert cause in err
    assert "To mend: " in out.partition(cause)[2]


def test_what_is_no_bag_is_an_error(railsense, tmp_path):
    assert "no .mcap or .db3 file" in railsense("doctor", tmp_path).err
    assert "No such file" in railsense("doctor", tmp_path / "gone").err


def test_an_old_dependency_is_an_error(railsense, monkeypatch):
    version = installation._version
    monkeypatch.setattr(installation, "_version", lambda name: "1.21.5" if name == "numpy" else version(name))
    outcome = railsense("doctor", "--json")
    assert findings(outcome, "installation") == ["numpy 1.21.5 is too old. pip install 'numpy>=1.26'"]
    assert outcome.status == 2


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("FASTRTPS_DEFAULT_PROFILES_FILE", "", "no DDS profile with room for a 1080p frame"),
        ("FASTRTPS_DEFAULT_PROFILES_FILE", "gone.xml", "gone.xml cannot be read"),
        ("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET", "reaches the network"),
        ("RAILSENSE_DISCOVERY_RANGE", "SUBNET", "reaches the network"),
        ("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp", "ignores it"),
        ("AMENT_PREFIX_PATH", "", "railsense_msgs is not in this shell"),
    ],
)
def test_a_shell_that_is_not_ready_for_the_nodes_is_warned_of(monkeypatch, variable, value, words):
    monkeypatch.setattr(installation, "find_spec", lambda _: True)
    monkeypatch.setenv(variable, value)
    assert any(words in check.text and check.level == "warning" for check in installation.check_ros())


@pytest.mark.parametrize("name", ["fastdds.xml", "fastdds-network.xml"])
def test_both_shipped_profiles_pass(monkeypatch, name):
    monkeypatch.setattr(installation, "find_spec", lambda _: True)
    monkeypatch.delenv("RMW_IMPLEMENTATION", raising=False)
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(ROOT / "config" / name))
    assert ("ok", f"DDS profile {ROOT / 'config' / name}", "") in installation.check_ros()
