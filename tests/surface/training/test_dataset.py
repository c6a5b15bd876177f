"""Reading and splitting a labelled folder, neither of which needs torch."""

import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.surface.labelled import LabelledFile
from railsense.surface.training.pictures.dataset import load_dataset
from railsense.surface.training.pictures.split import split_files
from railsense.surface.training.settings import make_settings


def load(folder, **switches):
    warnings = []
    settings = make_settings("distil", threads=2, **switches)
    return load_dataset(folder, settings, Config().camera, warnings.append, lambda share: None), warnings


def test_unreadable_railless_and_repeated_pictures_are_named_and_skipped(colours):
    (colours / "dry/broken.jpg").write_text("no")
    cv2.imwrite(str(colours / "dry/black.png"), np.zeros((300, 400), np.uint8))
    shutil.copy(colours / "dry/run0/0.png", colours / "dry/run4/copy.png")
    dataset, warnings = load(colours)
    assert [name in text for name, text in zip(("black", "broken", "copy"), warnings, strict=True)] == [True] * 3
    assert len(dataset.files) == 30
    for file, image, label in zip(dataset.files, dataset.images, dataset.labels, strict=True):
        assert (cv2.imread(str(file.path)) == image).all() and dataset.names[label] == file.label


def test_rotated_16_bit_and_grey_files_are_read(colours):
    grey = np.tile(np.arange(224, dtype=np.uint8)[:, None], (1, 96))
    cv2.imwrite(str(colours / "dry/a16.png"), grey.astype(np.uint16) * 257)
    exif = Image.Exif()
    exif[274] = 6  # to be turned clockwise
    Image.fromarray(np.rot90(grey[::-1])).save(colours / "dry/b.jpg", exif=exif)
    deep, turned = load(colours)[0].images[:2].astype(int)
    assert np.abs(deep - grey[..., None]).max() <= 1 and np.abs(turned - grey[::-1, :, None]).max() < 6


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "oil").mkdir(), "oil: this class is empty"),
        (lambda folder: shutil.rmtree(folder / "dry"), "needs 2 to"),
        (lambda folder: shutil.copy(folder / "dry/run0/0.png", folder / "<b>frost/x.png"), r"x\.png: a dup.*0\.png"),
        (lambda folder: shutil.move(folder / "dry/run0", folder / "oil"), "oil: 3 usable pictures"),
        (lambda folder: (folder / "dataset.json").write_text("{"), "not valid JSON"),
        (lambda folder: (folder / "dataset.json").write_text('{"version": 2}'), "version"),
        (lambda folder: (folder / "dataset.json").write_text('{"class_mu_max": {"dry": 0.3}}'), "lacks <b>frost"),
    ],
)
def test_a_faulty_folder_stops_training_with_the_cause(colours, damage, cause):
    damage(colours)
    with pytest.raises(InputError, match=cause):
        load(colours)


def files_of(runs_by_class):
    return [
        LabelledFile(Path(f"{label}/{i}"), str(label), run)
        for label, runs in enumerate(runs_by_class)
        for i, run in enumerate(runs)
    ]


@given(
    st.lists(st.lists(st.sampled_from(["", *"abcdefgh"]), min_size=5, max_size=40), min_size=2, max_size=4),
    st.integers(0, 99),
    st.integers(0, 4),
)
def test_each_split_has_every_class_and_runs_stay_whole_unless_warned(runs_by_class, seed, fold):
    files, warnings = files_of(runs_by_class), []
    split = split_files(files, seed, fold, warnings.append)
    assert sorted(np.concatenate(split)) == list(range(len(files)))
    assert all(len({files[i].label for i in part}) == len(runs_by_class) for part in split)
    runs = [run for part in split for run in {files[i].run for i in part} if run]
    assert warnings or len(runs) == len(set(runs))


def test_the_split_is_6_2_2_and_five_folds_test_each_picture_once():
    splits = [split_files(files_of([[""] * 40] * 3), 0, fold, pytest.fail) for fold in range(5)]
    assert {tuple(map(len, split)) for split in splits} == {(72, 24, 24)}
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(120))


def test_more_folds_hold_fewer_pictures_out_and_need_a_picture_each():
    assert tuple(map(len, split_files(files_of([[""] * 40] * 3), 0, 0, pytest.fail, folds=10))) == (96, 12, 12)
    with pytest.raises(InputError, match="class 1 has too few pictures for 50 folds"):
        split_files(files_of([[""] * 100, [""] * 2]), 0, 0, print, folds=50)


def test_a_single_run_is_cut_into_consecutive_stretches():
    warnings = []
    test = split_files(files_of([["a"] * 20] * 2), 0, 0, warnings.append).test
    assert len(warnings) == 2 and np.ptp(test[:4]) == np.ptp(test[4:]) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--epochs", "0"], "epochs"),
        (["--fold", "5"], "there are 5 folds"),
        (["--attention", "cbam"], "another recipe"),
        (["--weights", "absent.safetensors"], "weights"),
        (["--whole-frame", "--patches"], "exclude"),
        ([], ".[train]"),
    ],
)
def test_bad_options_and_a_missing_extra_are_one_line(railsense, monkeypatch, tmp_path, options, cause):
    monkeypatch.delitem(sys.modules, "railsense.surface.training.run", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    status, _, err = railsense("surface", "train", tmp_path, "-o", tmp_path / "m.onnx", *options)
    assert (status, err.count("\n")) == (2, 1) and cause in err
