import contextlib
import tracemalloc

import numpy as np
import polars
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from drivers import write_bag
from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples.grease import PAPER_PULSE_M
from railsense.evaluation.grease.cases import surveyed
from railsense.grease.calibration.calibrate import calibrate
from railsense.grease.calibration.model import SHIPPED
from railsense.grease.places import records
from railsense.pipeline.grease_survey import survey_recording, write_survey
from railsense.recordings.grease_log import Rows
from railsense.recordings.grease_tables import read_applicators, read_lab
from railsense.sim.grease.scenario import Grease, Sensors
from railsense.sim.grease.sensor import read_units, sway_m
from railsense.sim.grease.tables import write_log

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ODD = st.sampled_from(["", "nan", "inf", "-1", "0", "1e300"])
LOG = "time_s,tach_pulses,left_intensity_v,left_standoff_m,right_intensity_v,right_standoff_m,latitude,longitude"


def table(factory, header, rows):
    path = factory.getbasetemp() / "any.csv"
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows), ""]))
    return path


def cell(low, high):
    return st.one_of(*[st.floats(low, high)] * 4, ODD)


@given(
    st.lists(
        st.tuples(cell(-50, 300), *[cell(0, 9), cell(0.11, 0.14)] * 2, cell(50, 50.001), cell(4, 4.001)), max_size=25
    )
)
@example([(0, 1, 0.127, 1, 0.127, 50, 4), (30, 1, 0.127, 1, 0.127, 50.0001, 4)])
def test_any_log_gives_ordered_bounds_or_a_message(tmp_path_factory, rows):
    path = table(tmp_path_factory, LOG, [(number, *row) for number, row in enumerate(rows)])
    with contextlib.suppress(InputError):
        survey = survey_recording(path, Config().override({"grease.model": str(SHIPPED)}))
        found = survey.profile.estimate
        assert ((found.grade >= 0) == (found.low_um <= found.thickness_um)).all()
        assert not (found.high_um < found.thickness_um).any()
        assert len(records(survey)["work"]) == len(survey.work)


@given(st.lists(st.tuples(cell(0.11, 0.14), cell(0, 9), st.sampled_from([0, 50, 100, 900, ""])), max_size=10))
def test_any_lab_table_gives_a_model_or_a_message(tmp_path_factory, rows):
    with contextlib.suppress(InputError):
        lab = read_lab(table(tmp_path_factory, "standoff_m,intensity_v,thickness_um", rows), {}, [])
        found = calibrate(lab, "physical", 5).calibration.estimate(lab.intensity_v, lab.standoff_m, 5)
        assert ((found.grade >= 0) == np.isfinite(found.confidence)).all()


@given(
    st.lists(st.tuples(st.text("ab=<", max_size=3), cell(0, 99), st.sampled_from(["", "L", "Right", "up"])), max_size=4)
)
def test_any_applicator_list_gives_places_or_a_message(tmp_path_factory, rows):
    with contextlib.suppress(InputError):
        listed = read_applicators(table(tmp_path_factory, "name,km,rail", rows), {}, "km")
        assert all(each.name and np.isfinite(each.chainage_m) for each in listed)


def test_other_column_names_and_units(cart, survey, listed):
    def theirs(log):
        return log.with_columns(polars.col("left_standoff_m") * 1000).rename(
            {"left_standoff_m": "D1", "latitude": "lat"}
        )

    result = survey(cart(), *listed, "--column", "left_standoff_m=D1:mm", "--column", "latitude=lat", spoil=theirs)
    assert result.right.min() > 0.95
    assert result.table("curves")


def test_ten_times_the_rows_take_the_same_memory(cart, tmp_path):
    peaks = []
    for speed_m_s in (3, 0.3):
        write_log(cart(drive=[{"to_m": 2000, "speed_m_s": speed_m_s}]).blocks(), tmp_path / "log.csv")
        tracemalloc.start()
        survey_recording(tmp_path / "log.csv", Config())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.25 * peaks[0]


@pytest.mark.parametrize("run", ["28573", "28586", "29584", "29835", "30908"])
def test_real_gnss_gives_the_lines_curves_and_no_wild_ones(shared, cart, tmp_path, run):
    log = polars.read_csv(next((shared / "real/gnss").glob(f"log_{run}*")), try_parse_dates=True)
    fixed_s = log["timestamp"].dt.epoch("ms").to_numpy() / 1000
    speeds = np.hypot(np.diff(log["lambert72_x"]), np.diff(log["lambert72_y"])) / np.diff(fixed_s)
    speeds = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(speeds, 7, "edge"), 15), axis=1).clip(max=35)
    time_s = np.arange(fixed_s[0], fixed_s[-1], 0.04)
    at_m = np.interp(time_s, fixed_s, np.r_[0, np.cumsum(speeds * np.diff(fixed_s))])
    fixes = log.select("latitude", "longitude").to_numpy()[np.searchsorted(fixed_s, time_s + 1e-3) - 1].T
    read = read_units(Grease(), Sensors(), cart().route.thickness_um(at_m), sway_m(at_m, 0.0), np.random.default_rng(0))
    (survey,) = surveyed([Rows(time_s, np.floor(at_m / PAPER_PULSE_M), *read, fixes)], [None])
    assert survey.facts["end_m"] == pytest.approx(at_m[-1], rel=0.002)
    assert 250 < min(curve.radius_m for curve in survey.curves) < 350
    if run != "30908":  # the four on one route share its first curve, in the open
        assert (survey.curves[0].radius_m, survey.curves[0].high_rail) == (pytest.approx(290, abs=10), 1)
    assert np.nanmax(np.hypot(*np.diff(survey.line.points, axis=0).T)) < 25
    assert 'id="map"' in write_survey(survey, tmp_path).read_text()


def test_names_do_not_settle_the_decimal_mark_of_a_list(tmp_path):
    (path := tmp_path / "list.csv").write_text("name;km\n1.1;0,2\nA2;1,020\n")
    assert [each[:2] for each in read_applicators(path, {}, "km")] == [("1.1", 200), ("A2", 1020)]
    path.write_text("name;chainage\nA;1.020m\nB;2,5\n")
    assert [each[1] for each in read_applicators(path, {}, "km")] == [1020, 2500]
    for text in ("name;chainage_m\n1.1;1.020\n", "name;chainage\nA;1.020 m\n"):
        path.write_text(text)
        with pytest.raises(InputError, match="a decimal or a thousands"):
            read_applicators(path, {}, "km")


def test_an_empty_row_changes_nothing(cart, tmp_path):
    write_log(cart().blocks(), log := tmp_path / "log.csv")
    plain = survey_recording(log, Config())
    log.write_text(log.read_text().replace("\n", "\n\n", 1))
    np.testing.assert_array_equal(survey_recording(log, Config()).profile.intensity_v, plain.profile.intensity_v)


def test_a_bag_that_has_every_message_twice_gives_the_same_survey(cart, tmp_path):
    samples = list(cart(seconds=30))
    once, twice = (
        survey_recording(write_bag(tmp_path / str(n), [each for each in samples for _ in range(n)]), Config())
        for n in (1, 2)
    )
    assert twice.facts == once.facts


def test_a_survey_replaces_its_own_table_of_applicators_but_not_a_users_list(cart, survey):
    folder = survey(cart(seconds=20)).folder
    assert survey(cart(seconds=20)).status == 0
    (folder / "applicators.csv").write_text(own := "name,chainage_m\nA,250\n")
    status, _, err = survey(cart(seconds=20))
    assert (status, (folder / "applicators.csv").read_text()) == (2, own)
    assert "applicators.csv: not a survey's result" in err
