import csv
import json
import math
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.evaluation.wheelset.cases import AT_THE_LIMIT, write_windows
from railsense.pipeline.twist_windows import write_classes
from railsense.sim.wheelset.rig import Rig, irregularity_m, rail_of
from railsense.sim.wheelset.runs import simulate_runs
from railsense.sim.wheelset.scenario import Encoders, Wheelset
from railsense.wheelset.classes import CLASSES, MU0
from railsense.wheelset.model import SHIPPED, load_model
from railsense.wheelset.windows import PERIOD_S, Windows

HEADER = "run,label," + ",".join(f"twist_{index}" for index in range(100))


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture
def classify(railsense, tmp_path):
    def call(source, *options):
        outcome = railsense("wheelset", "classify", source, "-o", tmp_path / "out.csv", *options)
        assert outcome.status == 0, outcome.err
        return rows(tmp_path / "out.csv")

    return call


@pytest.fixture
def table(at_limit, tmp_path):
    write_windows(at_limit, tmp_path / "windows.csv")
    return tmp_path / "windows.csv"


def write_log(path, labels, counts=False, period_s=PERIOD_S):
    """Both encoders, each starting again at every turn; 6.3 s a class."""
    rng = np.random.default_rng(3)
    rig = Rig(Wheelset(), Encoders(offset_rad=0), irregularity_m(2000, rng), rng)
    angles = []
    for index in labels:
        rig.settle(rail_of(MU0[index]), 20, 5e4)
        angles.append(rig.angles_rad(rig.move(1000, rail_of(MU0[index]), 20, 5e4)) % math.tau)
    left, right = np.hstack(angles) * (2**18 / math.tau if counts else 1)
    columns = np.c_[100 + period_s * np.arange(len(left)), left, right]
    np.savetxt(
        path, columns, "%.9f", ",", header="t,a,b" if counts else "time_s,left_angle_rad,right_angle_rad", comments=""
    )
    return path


def test_train_then_classify(railsense, classify, few_labels, at_limit, table, tmp_path):
    write_windows(few_labels, tmp_path / "train.csv")
    outcome = railsense("wheelset", "train", tmp_path / "train.csv", "-o", tmp_path / "model", "--json")
    scores = json.loads(outcome.out)
    assert scores["labels"] == 50 and scores["accuracy"] > 0.95 and scores["null_control"] < 0.25
    assert scores["torque_only"] > 0.8  # at the limit, the torque says it too
    result = classify(table, "--model", tmp_path / "model")
    assert [row["run"] for row in result] == at_limit.run.tolist()
    assert np.mean([row["label"] == CLASSES[true] for row, true in zip(result, at_limit.label, strict=True)]) >= 0.984


def test_a_window_with_a_gap_keeps_its_row_and_text_stays_text(classify, at_limit, tmp_path):
    windows = at_limit.take(at_limit.label == 6).take([0, 1, 2])._replace(run=np.array(["a", "=1+1", "c"]))
    windows.twist_rad[1, 40] = np.nan
    write_windows(windows, tmp_path / "w.csv")
    assert [(row["run"], row["label"]) for row in classify(tmp_path / "w.csv")][:2] == [
        ("a", "C7"),
        ("'=1+1", "unknown"),
    ]


def test_a_spreadsheets_table_and_other_names_give_the_same(classify, at_limit, table, tmp_path):
    clean = classify(table)
    text = table.read_text().replace(",", ";").replace(".", ",").replace("twist", "Twist")
    (tmp_path / "sheet.csv").write_text("\ufeffTrial\n\n" + text, newline="\r\n")
    assert classify(tmp_path / "sheet.csv") == clean
    write_windows(at_limit._replace(twist_rad=np.degrees(at_limit.twist_rad)), table)
    table.write_text(table.read_text().replace("twist_", "theta"))
    assert [row["label"] for row in classify(table, "--column", "twist=theta:deg")] == [row["label"] for row in clean]


def test_a_log_of_the_two_encoders(classify, tmp_path):
    result = classify(write_log(tmp_path / "log.csv", [2, 6]))
    labels = [row["label"] for row in result]
    assert len(result) == 20 and labels[:10].count("C3") >= 7 and labels[10:].count("C7") >= 7
    assert (result[0]["time_s"], result[9]["alarm"], result[-1]["alarm"]) == ("100.6237", "false", "true")
    mapping = ("time_s=t", "left_angle_rad=a:counts", "right_angle_rad=b:counts")
    counted = classify(write_log(tmp_path / "log.csv", [2, 6], True), *(f"--column={each}" for each in mapping))
    assert [row["label"] for row in counted] == labels


def test_a_log_is_labelled_by_time(railsense, tmp_path):
    log = write_log(tmp_path / "log.csv", [2, 6, 2, 6])
    spans = [f"{100 + 6.3 * n},{103.3 + 6.3 * n},{name}" for n, name in enumerate(["C3", "C7", "c3", "C7"])]
    (tmp_path / "labels.csv").write_text("\n".join(["start_s,end_s,label", *spans]))
    outcome = railsense("wheelset", "train", log, "--labels", tmp_path / "labels.csv", "-o", tmp_path / "m", "--json")
    assert (json.loads(outcome.out)["labels"], json.loads(outcome.out)["accuracy"]) == (20, 1)
    assert "only one run has labels of C3, C7" in outcome.err


def test_simulated_bags_train_and_classify_as_replay_does(railsense, classify, tmp_path):
    bags = [tmp_path / f"bag{seed}" for seed in range(2)]
    for seed, bag in enumerate(bags):
        railsense("sim", "wheelset", "-o", bag, "--seed", seed, "--seconds", 60)
    outcome = railsense("wheelset", "train", *bags, "-o", tmp_path / "model")
    assert outcome.status == 0 and "On held-out runs" in outcome.out and "null control" in outcome.out
    card = load_model(tmp_path / "model").card
    assert card.simulated and not card.is_of_reference
    railsense("replay", bags[0], "-o", tmp_path / "replay")
    replayed, direct = rows(tmp_path / "replay/wheelset.csv"), classify(bags[0])
    assert [(row["label"], row["alarm"]) for row in replayed] == [(row["label"], row["alarm"]) for row in direct]
    assert {row["label"] for row in direct} == {*CLASSES, "unknown"}


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("classify", HEADER.removesuffix(",twist_99") + "\na," + ",0" * 99, "has 99 twist columns"),
        ("train", HEADER + ",twist_100\na,C1" + ",0" * 101, "has 101 twist columns"),
        ("classify", HEADER.replace("twist_7,", "twist_700,") + "\na," + ",0" * 100, "not numbered"),
        ("classify", HEADER, "no whole window"),
        ("classify", "a,b\n1,2", "no columns twist_0"),
        ("classify", "time_s,twist_rad\n0,0\n1,0\n2,0", "1000 ms apart"),
        ("classify", "time_s,left_angle_rad\n0,0", "no column right_angle_rad"),
        ("train", HEADER + "\na," + ",0" * 100, "no labels"),
        ("train", HEADER + "\na,C1" + ",2" * 100, "check the unit"),
        ("train", HEADER + "\na,C9" + ",0" * 100, "line 2: the label 'C9'"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(railsense, tmp_path, command, text, cause):
    (tmp_path / "bad.csv").write_text(text + "\n")
    outcome = railsense("wheelset", command, tmp_path / "bad.csv", "-o", tmp_path / "out")
    assert outcome.status == 2 and "bad.csv" in outcome.err and cause in outcome.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["train", "classify"])
def test_the_input_is_never_overwritten(railsense, table, command):
    before = table.read_bytes()
    assert railsense("wheelset", command, table, "-o", table).status == 2 and table.read_bytes() == before


@pytest.mark.parametrize(("options", "load"), [((), "assume 15 t"), (("--config", "hxd1"), "assume 23 t")])
def test_classify_says_which_load_it_assumed(railsense, table, tmp_path, options, load):
    assert load in railsense("wheelset", "classify", table, "-o", tmp_path / "out.csv", *options).err


def test_a_table_is_no_model(railsense, table, tmp_path):
    outcome = railsense("wheelset", "classify", table, "--model", table, "-o", tmp_path / "out.csv")
    assert outcome.status == 2 and "not a model" in outcome.err


CELLS = st.sampled_from(["", "nan", "inf", "1e308", "-1e308", "0", "0.001", "x", '"', "1,5"])


@given(
    st.sampled_from([HEADER, "time_s,twist_rad,run"]), st.lists(st.tuples(CELLS, CELLS, st.integers(0, 3)), max_size=6)
)
def test_any_table_gives_unknown_or_a_message(tmp_path_factory, header, lines):
    folder, width = tmp_path_factory.mktemp("any"), header.count(",") + 1
    body = [",".join(([first, second] * 51)[: width - (short == 3)]) for first, second, short in lines]
    (folder / "in.csv").write_text("\n".join([header, *body]))
    try:
        counts = write_classes(folder / "in.csv", folder / "out.csv", Config(), lambda _: None)
    except InputError as error:
        assert "in.csv" in str(error) and not (folder / "out.csv").exists()
    else:
        assert counts[""] == 0


@pytest.mark.parametrize("gentle", [["C1"], ["C1", "C2"]])
def test_gentle_labels_do_not_let_a_worse_rail_pass_for_a_good_one(railsense, classify, table, gentle):
    calm = simulate_runs(AT_THE_LIMIT._replace(torque_nm=(500, 2500)), 35, 3, 2003)[0]
    calm = calm.take(np.isin(calm.label, [CLASSES.index(name) for name in gentle]))
    busy = simulate_runs(AT_THE_LIMIT, 70, 4, 2004)[0]
    write_windows(
        Windows.join([calm, busy._replace(label=np.where(busy.label > 1, -1, busy.label))]), table.with_name("t.csv")
    )
    assert railsense("wheelset", "train", table.with_name("t.csv"), "-o", table.with_name("m")).status == 0
    answers = [
        (row["label"], true["label"])
        for row, true in zip(classify(table, "--model", table.with_name("m")), rows(table), strict=True)
    ]
    assert {label for label, true in answers if true > "C2"} == {"unknown"}
    assert np.mean([label == true for label, true in answers if true <= "C2"]) > 0.7


def test_a_copy_of_the_shipped_model_is_scaled_like_it(classify, table, tmp_path):
    (config := tmp_path / "v.yaml").write_text("vehicle: {axle_load_kg: 23000}")
    copy = shutil.copy(SHIPPED, tmp_path / "copy.npz")
    assert (
        classify(table, "--config", config, "--model", copy) == classify(table, "--config", config) != classify(table)
    )


def test_sources_that_repeat_or_share_labelled_times_are_refused(railsense, tmp_path):
    one, other = write_log(tmp_path / "a.csv", [2, 6]), write_log(tmp_path / "b.csv", [6, 2])
    (labels := tmp_path / "labels.csv").write_text("start_s,end_s,label\n100,106,C3\n106.3,113,C7")
    for second, cause in (
        (shutil.copy(one, tmp_path / "c.csv"), "the same readings as"),
        (other, "its times fit both"),
    ):
        assert cause in railsense("wheelset", "train", one, second, "--labels", labels, "-o", tmp_path / "m").err
