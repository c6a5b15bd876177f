import shutil
from pathlib import Path

import pytest
import typer

from railsense.evaluation.regression import bags as regression
from railsense.pipeline.chain import stages_fed_by
from railsense.pipeline.replay import find_inputs
from railsense.pipeline.stages import STAGES
from railsense.recordings.bags import BagReader

BAGS = Path(__file__).resolve().parents[2] / "bags"
CASES = regression.cases(BAGS)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_bag_gives_its_expected_tables_which_hold_against_the_truth(case, tmp_path):
    regression.replay_case(case / "bag", tmp_path)
    assert not regression.differences(case, tmp_path), "if meant: python -m railsense.evaluation.regression --renew"
    assert [
        figure for figure in regression.against_truth(case, case / "bag", case / "expected") if not figure.holds
    ] == []


def test_the_bags_are_small_and_feed_every_stage():
    assert sum(path.stat().st_size for case in CASES for path in case.rglob("*")) < 5_000_000
    fed = set()
    for case in CASES:
        with BagReader(case / "bag", {}) as bag:
            fed.update(stages_fed_by(find_inputs(bag)))
    assert fed == set(STAGES)


def test_renewing_keeps_only_tables_that_hold_against_the_truth(tmp_path):
    def status(**options):
        with pytest.raises(typer.Exit) as done:
            regression.main(folder=tmp_path, **options)
        return done.value.exit_code

    case = shutil.copytree(BAGS / "survey", tmp_path / "survey")
    table = case / "expected/grease.csv"
    table.write_text(table.read_text().replace("left", "middle"))
    assert (status(), status(renew=True), status()) == (1, 0, 0)
    table.write_text(stale := table.read_text().replace("left", "middle"))
    scenario = case / "scenario.yaml"
    scenario.write_text(scenario.read_text().replace("at_m: 100", "at_m: 150"))
    assert (status(renew=True), table.read_text()) == (1, stale)
    assert (status(record=True), status()) == (0, 0)
