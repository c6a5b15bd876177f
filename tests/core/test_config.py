import os

import pytest

from railsense.core.config import Config, load_config
from railsense.core.errors import InputError
from railsense.core.files import atomic


def test_the_shipped_hxd1_is_the_default():
    assert load_config("hxd1") == Config()
    assert (Config().vehicle.axle_load_kg, Config().vehicle.wheel_radius_m) == (23_000, 0.625)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("vehicle: {wheel_radus_m: 0.5}", "did you mean wheel_radius_m"),
        ("vehicle: {wheel_radius_m: 625}", "less than or equal to 1.5"),
        ("vehicle: {axle_load_kg: .nan}", "finite"),
        ("surface: {model: ~no-such-user/x}", "surface.model: ~no-such-user is no user's home"),
        ("carriage: {engine_cache: ~no-such-user}", "carriage.engine_cache: ~no-such-user is no user's home"),
        ("topics: {axles: /a, Axles: /b}", "Axles is given twice"),
        ("version: 2", "version"),
        ("vehicle: [", "not valid YAML"),
        ("just words", "name: value"),
        ("# " + "x" * 2_000_000, "limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_config_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"c\.yaml.*{cause}"):
        load_config(tmp_path / "c.yaml")


def test_a_model_path_is_relative_to_the_config_file(tmp_path):
    (tmp_path / "c.yaml").write_text("surface: {model: own.onnx}")
    assert load_config(tmp_path / "c.yaml").surface.model == str(tmp_path / "own.onnx")


def test_our_topic_and_column_names_may_be_in_any_case(tmp_path):
    (tmp_path / "c.yaml").write_text("Topics: {Axles: /Drive}\nColumns: {Time_S: Zeit}")
    config = load_config(tmp_path / "c.yaml")
    assert (config.topics, config.columns) == ({"axles": "/Drive"}, {"time_s": "Zeit"})


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(RuntimeError), atomic(tmp_path / "a") as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_a_link_is_written_through_and_a_pipe_is_refused(tmp_path):
    (link := tmp_path / "link").symlink_to("target")
    with atomic(link) as scratch:
        scratch.write_text("new")
    assert link.is_symlink() and (tmp_path / "target").read_text() == "new"
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(InputError, match="device or a pipe"), atomic(pipe):
        pass
