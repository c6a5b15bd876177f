"""Configs as people type them."""

import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.config import Config, load_config
from railsense.core.errors import InputError

CLEAN = """version: 1
vehicle:
  name: "185"
  axle_load_kg: 21000.0
  wheel_radius_m: 0.55
  axle_positions_m:
    - 0.0
    - 2.6
adhesion:
  method: fuzzy
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("configs") / "c.yaml"

    def config(text, encoding="utf-8"):
        path.write_text(text, encoding=encoding, newline="")
        return load_config(path)

    return config


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace("21000.0", number) for number in ("21000", "021000", "2.1e4", "21_000", "'21000'")),
        CLEAN.replace(".", ","),
        CLEAN.upper(),
        CLEAN.replace('"', ""),
        CLEAN.replace(": 1\n", ': "1"\n'),
        "\ufeff# Our locomotive\r\n\r\n" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN + "camera:\ntopics:\n",
    ],
    ids=range(11),
)
def test_as_people_type_it(load, text):
    assert load(text) == load(CLEAN) == load(CLEAN, "utf-16") != Config()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("wheel_radius_m", "Wheel_Radus_m"), "did you mean wheel_radius_m"),
        (CLEAN.replace("0.55", "550"), "the range is 0.1 to 1.5"),
        (CLEAN.replace("21000.0", "21,000"), "'21,000' is not a plain number"),
        (CLEAN.replace("21000.0", "21 t"), "'21 t' is not a plain number"),
        (CLEAN + "gear_ratio: 5\n", "it belongs under vehicle"),
        (CLEAN + "vehicle:\n  gear_ratio: 5\n", "line 11: vehicle is given twice"),
        (CLEAN + "Vehicle:\n  gear_ratio: 5\n", "Vehicle is given twice"),
        (CLEAN.replace("  method", "\tmethod"), "line 10"),
        (CLEAN.replace("- 2.6", "- 2.6\n" + "    - 3\n" * 70), "at most 64"),
    ],
    ids=range(9),
)
def test_a_mistake_is_refused_with_its_place_and_cure(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_a_config_over_the_limit_is_refused_at_once(load):
    start_s = time.process_time()
    with pytest.raises(InputError, match="limit of 1,000,000 bytes"):
        load("a: b\n" * 1_000_000)
    assert time.process_time() - start_s < 0.5


PIECES = [*":,-[]{}&*!?#'\n\0 1a", ": ", "null", "<<", ".inf", "!!int ", "!!bool ", "2026-13-45", "~nobody/", "model"]


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.lists(st.sampled_from(PIECES), max_size=4))
def test_no_damage_gives_a_traceback(load, start, length, pieces):
    with suppress(InputError):
        assert 0.1 <= load(CLEAN[:start] + "".join(pieces) + CLEAN[start + length :]).vehicle.wheel_radius_m <= 1.5
