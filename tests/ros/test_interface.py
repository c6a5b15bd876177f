"""The launch files, `railsense-live` and the manual, held to the nodes as they run."""

import re
import signal
import xml.etree.ElementTree as ET

import pytest

from live import ROOT, assert_ends_cleanly, assert_onboard_is_up, assert_survey_answers, assert_wayside_answers, watch

# isort: split
from rcl_interfaces.srv import GetParameters, ListParameters
from visualization_msgs.msg import MarkerArray

from railsense.pipeline.stages import STAGES
from railsense_ros.base import PLAIN_PARAMETERS
from railsense_ros.main import LAUNCHES, SWITCHES, node_names

ROS_OWN = {"/parameter_events", "/rosout", "/clock"}


def launched(name, **given):
    """The nodes that a launch file starts. Its conditions are all of the form $(var switch)."""
    root = ET.parse(ROOT / f"launch/{name}.launch.xml").getroot()
    values = {arg.get("name"): arg.get("default") for arg in root.findall("arg")} | given
    nodes = {}
    for include in root.findall("include"):
        if "onboard" in include.get("file"):
            nodes |= launched("onboard", **values | {arg.get("name"): arg.get("value") for arg in include})
    on = [node for node in root.iter("node") if not node.get("if") or values[node.get("if")[6:-1]] == "true"]
    return nodes | {node.get("exec"): node for node in on}


def table(page, first_column):
    rows = (ROOT / "docs" / page).read_text().split(f"| {first_column} |")[1].split("\n\n")[0].splitlines()[2:]
    return {row.split("|")[1].strip(" `"): row.split("|")[2:] for row in rows}


@pytest.mark.parametrize("name", LAUNCHES)
def test_railsense_live_runs_its_launch_files_nodes(name):
    assert set(launched(name)) == set(node_names(name))
    for switch, on in LAUNCHES[name].switches.items():
        flipped = str(not on).lower()
        assert set(launched(name, **{switch: flipped})) == set(node_names(name, [f"{switch}:={flipped}"]))
    arguments = {arg.get("name") for arg in ET.parse(ROOT / f"launch/{name}.launch.xml").findall("arg")}
    assert ET.parse(ROOT / f"launch/{name}.launch.xml").find("arg[@name='config']").get("default"), "rcl refuses ''"
    assert {"namespace", "config", "use_sim_time"} <= arguments
    assert arguments <= set(re.findall(r"`(\w+)`", (ROOT / "docs/ros.md").read_text()))
    for node in launched(name).values():
        assert node.get("respawn") == "true" or node.get("on_exit") == "shutdown"
        assert (ROOT / "install/railsense_ros/lib/railsense_ros" / node.get("exec")).exists()


def test_the_manual_lists_the_live_topics_and_parameters(start):
    names = node_names("sim", ["record_events:=true"])
    assert {spec.name for spec in STAGES} | set(SWITCHES.values()) <= set(names)
    process = start("railsense-live", "sim", "record_events:=true", "--ros-args", "-r", "__ns:=/all")
    with watch("/all") as watcher:
        markers = watcher.listen("markers", MarkerArray)
        assert_onboard_is_up(watcher, "HXD1", names)
        live = {}
        for name in names:
            for ask in ("get_publisher_names_and_types_by_node", "get_subscriber_names_and_types_by_node"):
                live |= {topic: kind for topic, (kind,) in getattr(watcher.node, ask)(name, "/all")}
        live = {topic.removeprefix("/all/"): kind for topic, kind in live.items() if topic not in ROS_OWN}
        assert live == {
            topic: row[0].strip(" `").replace("/", "/msg/") for topic, row in table("ros.md", "Topic").items()
        }

        documented = table("parameters.md", "Name")
        changed = [each.partition(":=")[0] for each in LAUNCHES["sim"].parameters]
        for name in names:
            own = watcher.call(ListParameters, f"{name}/list_parameters", ListParameters.Request()).result.names
            own = [each for each in own if each not in (*PLAIN_PARAMETERS, *changed)]
            values = watcher.call(GetParameters, f"{name}/get_parameters", GetParameters.Request(names=own)).values
            for key, value in zip(own, values, strict=True):
                if value.type == 3:
                    assert float(documented[key][0].strip(" `")) == pytest.approx(value.double_value, abs=1e-4), key
                assert key in documented

        groups = {"locomotive", "rail", "camera", "grease", "wagon"}
        watcher.until(lambda: markers and groups <= {marker.ns for marker in markers[-1].markers})
    assert_ends_cleanly(process, signal.SIGINT)


@pytest.mark.parametrize(("name", "check"), [("survey", assert_survey_answers), ("wayside", assert_wayside_answers)])
def test_the_survey_and_the_wayside_answer_their_simulators(start, name, check):
    processes = [
        start("railsense-live", name, "--ros-args", "-r", f"__ns:=/{name}"),
        start("simulator", "--ros-args", "-r", f"__ns:=/{name}", "-p", f"scenario:={name}"),
    ]
    with watch(f"/{name}") as watcher:
        check(watcher)
    for process in processes:
        assert_ends_cleanly(process, signal.SIGINT)
