import av
import pytest

from drivers import write_bag
from railsense.core.config import Config
from railsense.core.samples import AxleSample, Frame, SpeedSample
from railsense.messages import topics
from railsense.sim.locomotive.log import write_log
from railsense.sim.locomotive.simulation import Simulation
from runs import COAST, ONE_AXLE, agreement, only, pull, read_csv, scenario, simulate

SCENARIO = """
seconds: 11
route: [{length_m: 120, surface: dry}, {length_m: 1, surface: oil}]
driver: [{seconds: 2}, {seconds: 9, action: traction, share_of_peak: 0.8}]
camera: {rate_hz: 10}
"""


def test_sim_then_replay_gives_the_same_tables_every_time(railsense, tmp_path):
    (tmp_path / "s.yaml").write_text(SCENARIO)
    assert railsense("sim", tmp_path / "s.yaml", "-o", tmp_path / "bag").status == 0
    for name in "ab":
        assert railsense("replay", tmp_path / "bag", "-o", tmp_path / name).out.strip().endswith("report.html")
    for table in ("adhesion.csv", "surface.csv", "events.csv"):
        assert (tmp_path / "a" / table).read_bytes() == (tmp_path / "b" / table).read_bytes()
    labels = [row["label"] for row in read_csv(tmp_path / "a/surface.csv")]
    assert len(labels) == 110
    assert labels[:70].count("dry") > 60
    assert labels[85:].count("oil") > 20
    rows = read_csv(tmp_path / "a/adhesion.csv")
    assert len(rows) == 4 * 1100
    assert (rows[-1]["time_s"], rows[-1]["axle"], rows[-1]["valid"]) == ("11.0", "3", "true")
    assert "low_adhesion" in [row["kind"] for row in read_csv(tmp_path / "a/events.csv")]
    assert 'alt="The rail there"' in (tmp_path / "a/report.html").read_text()
    assert "never overwritten" in railsense("sim", "demo", "-o", tmp_path / "bag").err


def test_a_bag_and_a_log_of_one_run_agree(railsense, tmp_path):
    write_log(Simulation(scenario(COAST, pull(1.3)), ONE_AXLE), tmp_path / "log.csv")
    write_bag(tmp_path / "bag", simulate(COAST, pull(1.3)))
    railsense("replay", tmp_path / "bag", "-o", tmp_path)
    railsense("adhesion", "estimate", tmp_path / "log.csv", "-o", tmp_path / "log-out.csv")
    assert agreement(tmp_path / "adhesion.csv", tmp_path / "log-out.csv") > 0.99


def test_topics_are_found_by_type_or_chosen_by_flag(railsense, tmp_path):
    samples = [each for each in simulate(COAST, seconds=1) if type(each) in (AxleSample, SpeedSample)]
    bag = write_bag(tmp_path / "bag", samples, {topics.AXLES: ["drive/joints"], topics.SPEED: ["radar", "gps_speed"]})
    refused = railsense("replay", bag, "-o", tmp_path / "out")
    assert refused.status == 2
    assert "/gps_speed or /radar; pick one with --topic vehicle/twist=" in refused.err
    assert railsense("replay", bag, "-o", tmp_path / "out", "--topic", "vehicle/twist=/radar").status == 0
    assert len(read_csv(tmp_path / "out/adhesion.csv")) == 100


def test_an_unreadable_bag_is_refused_and_earlier_results_stay(railsense, tmp_path):
    (mcap,) = write_bag(tmp_path / "bag", simulate(COAST, seconds=1)).glob("*.mcap")
    railsense("replay", mcap, "-o", tmp_path)
    mcap.write_bytes(mcap.read_bytes()[:5])
    assert "not a readable ROS 2 bag" in railsense("replay", tmp_path / "bag", "-o", tmp_path).err
    assert len(read_csv(tmp_path / "adhesion.csv")) == 100


@pytest.mark.parametrize("kind", ["log", "bag"])
def test_a_video_is_paired_by_its_start_time(railsense, tmp_path, kind):
    route = [{"length_m": 66, "surface": "dry"}, {"length_m": 1, "surface": "leaves"}]
    frames = only(Frame, simulate(COAST, route=route, seconds=6, camera={"rate_hz": 10, "jpeg": False}), 2)
    with av.open(str(tmp_path / "v.mp4"), "w") as video:
        stream = video.add_stream("mpeg4", rate=10, width=640, height=360, bit_rate=20_000_000)
        for frame in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame.data.reshape(360, 640, 3), format="bgr24")))
        video.mux(stream.encode())
    if kind == "log":
        write_log(Simulation(scenario(COAST, seconds=6), Config()), tmp_path / kind)
    else:
        write_bag(tmp_path / kind, simulate(COAST, seconds=6))
    railsense("replay", tmp_path / kind, "-o", tmp_path, "--video", tmp_path / "v.mp4", "--video-start", "2.01")
    leafy = [row for row in read_csv(tmp_path / "adhesion.csv") if row["surface"] == "leaves"]
    assert float(leafy[0]["distance_m"]) == pytest.approx(66, abs=2.5)
    late = railsense("replay", tmp_path / kind, "-o", tmp_path, "--video", tmp_path / "v.mp4", "--video-start", "3600")
    assert "v.mp4 is not used for adhesion" in late.err


def test_other_peoples_bags_are_replayed_or_refused_with_their_topics(railsense, shared, tmp_path):
    outcomes = {bag.name: railsense("replay", bag, "-o", tmp_path / bag.name) for bag in shared.glob("real/bags/*")}
    assert outcomes.pop("images").status == 0
    assert len(outcomes) == 15
    for outcome in outcomes.values():
        assert outcome.status == 2
        assert "/msg/" in outcome.err.partition("It has ")[2].partition("Needed: axles")[0]
