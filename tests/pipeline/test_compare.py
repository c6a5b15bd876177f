import shutil

import pytest

from drivers import write_bag
from railsense.cli.main import run
from runs import COAST, pull, simulate


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    write_bag(folder / "bag", simulate(COAST, pull(0.8), seconds=4))
    assert run(["replay", str(folder / "bag"), "-o", str(folder / "old"), "--no-bag"]) == 0
    return folder


@pytest.fixture
def compare(railsense, recorded, tmp_path):
    def outcome(change, *options):
        """`change` edits the rows of the expected adhesion.csv, the header first."""
        table = shutil.copytree(recorded / "old", tmp_path / "old", dirs_exist_ok=True) / "adhesion.csv"
        rows = [line.split(",") for line in table.read_text().splitlines()]
        table.write_text("".join(",".join(row) + "\n" for row in change(rows)))
        return railsense("replay", recorded / "bag", "-o", tmp_path / "new", "--compare", tmp_path / "old", *options)

    return outcome


def cell(name, edit):
    def change(rows):
        rows[350][rows[0].index(name)] = edit(rows[350][rows[0].index(name)])
        return rows

    return change


def test_a_field_beyond_its_tolerance_is_shown_with_status_1(compare):
    assert compare(cell("mu_max", lambda text: str(float(text) + 0.0015))).status == 0
    higher = cell("mu_max", lambda text: str(float(text) + 0.01))
    status, out, _ = compare(higher)
    assert (status, out.count("\n")) == (1, 2)
    assert "adhesion.csv: mu_max: 1 changed, by up to 0.01 (tolerance 0.002); at time_s 3.5, axle 0: " in out
    assert compare(higher, "--tolerance", "mu_max=0.02").status == 0


@pytest.mark.parametrize(
    ("change", "line"),
    [
        (cell("valid", lambda _: "false"), "valid: 1 changed; at time_s 3.5, axle 0: false -> true"),
        (cell("mu_max_high", lambda _: ""), "mu_max_high: 1 changed; at time_s 3.5, axle 0: empty -> 0."),
        (lambda rows: rows[:100] + rows[103:], "new rows: 3 in all; at time_s 1, axle 0"),
        (lambda rows: rows[:100] + rows[99:], "missing rows: 1 in all; at time_s 0.99, axle 0"),
        (lambda rows: [[*rows[0], "luck"], *([*row, "1"] for row in rows[1:])], "luck: the column is gone"),
    ],
)
def test_each_kind_of_change_is_one_line(compare, change, line):
    status, out, _ = compare(change)
    assert (status, out.count("\n")) == (1, 2)
    assert f"adhesion.csv: {line}" in out


def test_tables_that_a_spreadsheet_saved_or_cut_to_some_columns_still_match(compare):
    def resaved(rows):
        return [[";".join(row[:8]).replace(".", ",").replace("true", "TRUE").replace("false", "FALSE")] for row in rows]

    assert compare(resaved).status == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o old --compare old", "would overwrite the tables to compare with"),
        ("-o new --compare bag", "nothing to compare with"),
        ("-o new --compare old --tolerance mumax=1", "did you mean mu_max"),
        ("-o new --compare old --tolerance time_s=0.001", "rows are paired by this field"),
        ("-o new --compare old --tolerance mu=wide", "expected a number"),
    ],
)
def test_a_wrong_comparison_is_refused_before_the_replay(railsense, recorded, monkeypatch, options, cause):
    monkeypatch.chdir(recorded)
    status, _, err = railsense("replay", "bag", *options.split())
    assert (status, cause in err, (recorded / "new").exists()) == (2, True, False)
