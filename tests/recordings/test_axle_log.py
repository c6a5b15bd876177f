import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import NS, AxleSample, SimTruth, SpeedSample, SurfaceCondition, VehicleStatus
from railsense.recordings.axle_log import AxleLog
from railsense.recordings.results import seconds, text_cell
from runs import only

HEADER = "time_s,wheel_speed_rad_s,vehicle_speed_m_s,axle_torque_nm"
ROWS = [f"{step / 100:.2f},{24 + step / 100:.2f},15.125,{20_000 + step}.5" for step in range(10)]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log.csv"

    def samples(text, **columns):
        path.write_text(text, encoding="utf-8", newline="")
        return list(AxleLog(path, Config().override({"columns": columns})))

    return samples


def table(header, row):
    return "\n".join([header, *(",".join(map(str, row(step))) for step in range(10))])


def test_a_row_for_other_signals_does_not_hide_the_axles_surface(read):
    samples = read(f"{HEADER},axle,surface\n0,,15,,,\n0,24,,2e4,a,wet\n0,24,,2e4,b,dry\n")
    assert [each.label for each in only(SurfaceCondition, samples)] == ["wet"]
    assert only(AxleSample, samples) == [AxleSample(0, [24, 24], [2e4, 2e4])]


def test_a_clean_log(read):
    assert read(CLEAN)[2:4] == [SpeedSample(NS // 100, 15.125), AxleSample(NS // 100, [24.01], [20_001.5])]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace(";2000", ";20.00"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.upper(),
        "\ufeff" + CLEAN,
        "Run 12, depot export\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN + "0.10,24.1",
        CLEAN.replace(ROWS[5], f"{HEADER}\n{ROWS[5]}"),
        "".join(f"note,{line}\n" for line in CLEAN.split()),
        "".join('"' + line.replace(",", '";"').replace(".", ",").replace(";", ",") + '"\n' for line in CLEAN.split()),
    ],
    ids=range(14),
)
def test_as_people_save_it(read, text):
    assert read(text) == read(CLEAN)


def test_iso_and_unix_times_keep_their_fractions(read):
    iso = read(table(HEADER, lambda step: (f"2026-03-01T12:00:00.{step:02d}+01:00", 24, 15, 0)))
    assert iso == read(table(HEADER, lambda step: (f"1772362800.{step:02d}", 24, 15, 0)))
    assert seconds(iso[2].stamp_ns) == "1772362800.01"


@pytest.mark.parametrize(
    ("values", "columns"),
    [
        ((24 * 30 / math.pi, 20), {"wheel_speed_rad_s": "n:rpm", "axle_torque_nm": "F:kNm"}),
        ((54, 32), {"wheel_speed_rad_s": "n:km/h", "axle_torque_nm": "F:kN"}),
        ((24, 32), {"wheel_speed_rad_s": "n", "tractive_effort_n": "F:kN"}),
        ((24 * 106 / 17 * 30 / math.pi, 20_000 * 17 / 106), {"motor_speed_rad_s": "n:rpm", "motor_torque_nm": "F"}),
    ],
)
def test_own_names_and_units(read, values, columns):
    text = table("t,Speed (mph),n,F", lambda step: (10 * step, 15 / 0.44704, *values))
    speed, axle = read(text, time_s="t:ms", vehicle_speed_m_s="Speed (mph):mph", **columns)[2:4]
    assert speed == pytest.approx((NS // 100, 15))
    assert [*axle.wheel_speed_rad_s, *axle.torque_nm] == pytest.approx([24, 20_000])


def test_every_layout_of_several_axles_reads_alike(read):
    expected = [AxleSample(step * NS // 100, [24, 25], [1000, 2000]) for step in range(10)]
    numbered = "time_s,vehicle_speed_m_s,wheel_speed_rad_s_2,wheel_speed_rad_s_10,axle_torque_nm_2,axle_torque_nm_10"
    named = table("time_s,vehicle_speed_m_s,a,b,c,d", lambda step: (step / 100, 15, 24, 25, 1000, 2000))
    rows = [f"{step / 100},{23 + axle},15,{1000 * axle},{axle}" for step in range(10) for axle in (1, 2)]
    for samples in (
        read(table(numbered, lambda step: (step / 100, 15, 24, 25, 1000, 2000))),
        read(named, wheel_speed_rad_s="a,b", axle_torque_nm="c,d"),
        read("\n".join([HEADER + ",axle", *rows])),
        read("\n".join([HEADER + ",axle", *rows[::2], *rows[1::2]])),
    ):
        assert only(AxleSample, samples) == expected
        assert len(only(SpeedSample, samples)) == 10


def test_empty_cells_are_signals_at_another_rate(read):
    samples = read(
        table(HEADER + ",sanding", lambda n: (n / 100, *(("", 15, "", "YES") if n % 2 else (24, "", 9, ""))))
    )
    assert [len(only(kind, samples)) for kind in (AxleSample, SpeedSample)] == [5, 5]
    assert only(VehicleStatus, samples) == [VehicleStatus(NS // 100, False, True)]


def test_the_truth_is_not_read_unless_asked_for(read):
    assert not only(SimTruth, read(table(HEADER + ",true_mu_max", lambda step: (step, 24, 15, 0, 0.3))))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        (HEADER, "no row has"),
        (CLEAN.replace("axle_torque_nm", "torque"), "no column axle_torque_nm"),
        (CLEAN.replace("vehicle_speed_m_s", "v"), "no column vehicle_speed_m_s"),
        (CLEAN.replace("24.03", "fast"), "line 5, column wheel_speed_rad_s: 'fast'"),
        (CLEAN.replace("24.03", "24,03"), "line 5 has 5 cells"),
        (CLEAN.replace("15.125", "54.45"), "factor 3.6 apart, as if one of them is in km/h"),
        (CLEAN.replace("15.125", "-15.125"), "opposite signs"),
        (CLEAN.replace(".5\n", "000\n"), "torque would need"),
        ("\n".join([HEADER, *ROWS[::-1]]), "time runs backwards"),
        (HEADER.replace(",", ";") + "\n1;24;15;20,000", "decimal or a thousands comma"),
        ("time_s,wheel_speed_rad_s_1,wheel_speed_rad_s_2,axle_torque_nm_2,axle_torque_nm_3", r"torques of \(2, 3\)"),
    ],
    ids=range(12),
)
def test_a_bad_log_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=rf"log\.csv: .*{cause}"):
        read(text)


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text(',;"\n.-e:19a\0 ', max_size=6))
def test_no_damage_gives_a_traceback(read, start, length, text):
    with suppress(InputError):
        samples = read(CLEAN[:start] + text + CLEAN[start + length :])
        assert only(AxleSample, samples, -np.inf)


def test_text_stays_text_in_a_spreadsheet():
    assert [text_cell(text) for text in ("=1+1", 'a,"b"', "wet")] == ["'=1+1", '"a,""b"""', "wet"]


@pytest.mark.parametrize("names", [["front", "middle", "rear"], ["A2", "A10", "B1"]])
def test_axles_sort_by_name_and_number(tmp_path, names):
    rows = [f"{row},{name}" for row in ROWS for name in reversed(names)]
    (tmp_path / "log.csv").write_text("\n".join([f"{HEADER},axle", *rows]) + "\n")
    assert AxleLog(tmp_path / "log.csv", Config()).axle_names == names


def test_a_row_that_names_no_axle_is_for_other_signals_or_is_refused(read):
    grouped = [f"{row},{axle}" for axle in "ab" for row in ROWS]
    text = "\n".join([f"{HEADER},axle", *grouped])
    for empty in ("", "NA"):
        assert only(AxleSample, read(f"{text}\n0.1,{empty},15,{empty},\n")) == only(AxleSample, read(text))
    with pytest.raises(InputError, match=r"line 22 .* names no axle"):
        read(text + "\n0.1,24,15,2e4,\n")


def test_the_case_of_an_axles_name_makes_no_other_axle(read):
    text = "\n".join([f"{HEADER},axle", *(f"{row},{axle}" for row in ROWS for axle in ("front", "rear"))])
    assert read(text.replace("rear", "REAR", 1)) == read(text)
