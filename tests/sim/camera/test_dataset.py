import pytest

from railsense.cli.main import run
from railsense.core.samples import SURFACES, UNKNOWN
from railsense.recordings.images.pictures import read_picture
from railsense.surface.ingest import PATCH_COLUMNS, PATCH_ROWS
from railsense.surface.labelled import labelled_files, read_notes


def render(folder, *options):
    return run(["surface", "render", "-o", str(folder), *map(str, options)])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.png")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("render") / "set"
    assert render(path, "--runs", 3, "--seed", 9, "--jobs", 2) == 0
    return path


def test_training_finds_the_classes_the_runs_and_that_it_is_simulated(folder):
    classes = labelled_files(folder)
    assert set(classes) == {*SURFACES, UNKNOWN}
    for surface in SURFACES:
        assert [file.run for file in classes[surface]] == [f"run-{seed:07}" for seed in (9, 9, 10, 10, 11, 11)]
        assert read_picture(classes[surface][0].path).shape == (PATCH_ROWS, PATCH_COLUMNS, 3)
    notes = read_notes(folder)
    assert notes.patches
    assert notes.simulated


def test_a_run_depends_on_its_seed_alone(folder, tmp_path):
    assert render(tmp_path / "one", "--runs", 1, "--seed", 11) == 0
    assert contents(tmp_path / "one") == {k: v for k, v in contents(folder).items() if k.parts[1] == "run-0000011"}


def test_frames_are_whole_and_not_marked_as_patches(tmp_path):
    assert render(tmp_path / "set", "--runs", 1, "--pictures", 1, "--frames") == 0
    assert not read_notes(tmp_path / "set").patches
    assert [read_picture(path).shape for path in (tmp_path / "set").rglob("*.png")] == [(360, 640, 3)] * len(SURFACES)


def test_nothing_is_overwritten(folder, capsys):
    before = contents(folder)
    assert render(folder, "--runs", 1) == 2
    assert render(folder / "dataset.json", "--runs", 1) == 2
    assert capsys.readouterr().err.count("choose another name") == 2
    assert contents(folder) == before


def test_an_endless_set_is_refused(tmp_path, capsys):
    assert render(tmp_path / "set", "--runs", 10**9) == 2
    assert "over the limit" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
