"""The shipped model and its guards, on seeds that it was not trained on."""

import json
from itertools import islice

import numpy as np
import pytest

from railsense.core.config import Config, load_config
from railsense.core.errors import InputError
from railsense.evaluation.wheelset.cases import AT_THE_LIMIT, NORMAL, OTHER_VEHICLE, twist_only
from railsense.evaluation.wheelset.scores import OTHER_CONFIG, alarms
from railsense.sim.wheelset.runs import simulate_runs
from railsense.sim.wheelset.scenario import Encoders, Wheelset
from railsense.wheelset import judge
from railsense.wheelset.model import SHIPPED, load_model
from railsense.wheelset.windows import Windows


def answer(windows, config=None):
    return judge.Judge.configured(config or Config()).answer(windows)


def test_normal_running():
    windows, used = simulate_runs(NORMAL, 700, 2, 2010)
    label = answer(twist_only(windows)).label
    answered = label != judge.NO_CLASS
    assert answered.mean() >= 0.2 and np.mean((label == windows.label)[answered]) >= 0.95
    assert np.mean(answered[used < 0.4]) <= 0.03


def test_the_alarm():
    _, (_, recall, false_alarms) = islice(alarms(2011, 560), 2)
    assert recall >= 0.85 and false_alarms <= 0.02


def test_answers_do_not_depend_on_how_many_windows_come_at_once():
    windows, one_by_one = simulate_runs(NORMAL, 14, 14, 2012)[0], judge.Judge.configured(Config())
    together = answer(windows)
    singly = [one_by_one.answer(windows.take([index])) for index in range(windows.size)]
    assert together.alarm.any() and [each.alarm[0] for each in singly] == together.alarm.tolist()
    assert [each.label[0] for each in singly] == together.label.tolist()


def test_braking_is_like_traction(at_limit):
    braking = at_limit._replace(twist_rad=-at_limit.twist_rad, torque_nm=-at_limit.torque_nm)
    assert answer(braking).names == answer(at_limit).names


@pytest.mark.parametrize("bits", [10, 14, 16])
def test_coarse_encoders_give_unknown(bits):
    windows = simulate_runs(AT_THE_LIMIT._replace(encoders=Encoders(bits=bits)), 14, 4, 2013)[0]
    assert set(answer(windows).reason) <= {judge.COARSE, judge.FLAT}


def test_signals_that_are_no_twist_give_unknown():
    rng = np.random.default_rng(0)
    rows = [
        np.full(100, 1e-3),
        3.8e-4 + 1e-6 * rng.integers(-1, 2, 100),
        np.full(100, np.inf),
        np.r_[np.nan, np.full(99, 1e-3)],
        np.linspace(0, 0.01, 100),
    ]
    rows += [*rng.normal(1e-3, 1e-3, (30, 100)), *rng.normal(0.02, 1e-5, (5, 100)), *rng.normal(0, 1e300, (5, 100))]
    answers = answer(Windows.of(rows))
    assert set(answers.names) == {"unknown"} and not answers.confidence.any() and not answers.alarm.any()


def test_a_standing_train_gives_unknown(at_limit):
    assert set(answer(at_limit._replace(speed_m_s=np.zeros(at_limit.size))).reason) == {judge.OFF_SPEED}


def test_a_softer_axle_is_not_taken_for_a_better_rail():
    windows = simulate_runs(AT_THE_LIMIT._replace(wheelset=Wheelset(axle_stiffness_nm_rad=4e6)), 28, 4, 2014)[0]
    never_rings = windows.take(windows.label >= 5)
    assert judge.OFF_TORQUE in answer(never_rings).reason and set(answer(never_rings).names) == {"unknown"}
    by_twist = answer(twist_only(windows))
    assert judge.OTHER_AXLE in by_twist.reason and set(by_twist.names) == {"unknown"}


@pytest.fixture(scope="module")
def heavy():
    """The model's own axle, under the default vehicle's load and on its wheels."""
    wheelset = Wheelset(wheel_load_n=23_000 * 9.81 / 2, radius_m=0.625)
    return simulate_runs(AT_THE_LIMIT._replace(wheelset=wheelset, torque_nm=(9e4, 9e4)), 28, 4, 2016)[0]


@pytest.mark.parametrize(
    "config",
    [
        Config().override({"vehicle.axle_load_kg": 23_000}),
        Config().override({"vehicle.name": "ours"}).override({"wheelset.twist_zero_rad": 0.0}),
        load_config("hxd1"),
    ],
)
def test_a_load_that_is_configured_counts_even_if_it_is_the_default(heavy, config):
    label = answer(heavy, config).label
    assert np.mean(label == heavy.label) > 0.25 and not np.any((label != judge.NO_CLASS) & (label < heavy.label))


def test_with_no_vehicle_the_classes_are_the_models_and_the_lower_bound_the_default_vehicles(heavy, at_limit):
    config = Config().override({"adhesion.method": "fuzzy"})
    assert np.mean(answer(at_limit, config).label == at_limit.label) > 0.8
    unconfigured = judge.Judge.configured(config)
    lows = np.array([unconfigured.band(label)[0] for label in unconfigured.answer(heavy).label])
    at_the_limit = heavy.torque_nm / (config.vehicle.axle_load_n * config.vehicle.wheel_radius_m)
    assert np.isfinite(lows).any() and not np.any(lows > at_the_limit)


def test_another_vehicle_needs_its_stiffness():
    windows = simulate_runs(OTHER_VEHICLE._replace(torque_nm=(9e4, 9e4)), 28, 4, 2015)[0]
    assert set(answer(windows).names) == {"unknown"}
    label = answer(windows, OTHER_CONFIG).label
    assert np.mean(label == windows.label) > 0.4 and not np.any((label != judge.NO_CLASS) & (label < windows.label))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda arrays: {"card": json.dumps(json.loads(str(arrays["card"])) | {"version": 2})}, "version"),
        (lambda arrays: {"known": np.array([print], object)}, "allow_pickle"),
        (lambda arrays: {"class_bias_0": np.zeros(3)}, "not a model"),
        (lambda arrays: {"class_bias_0": arrays["class_bias_0"] * np.nan}, "damaged"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, change, cause):
    with np.load(SHIPPED) as arrays:
        np.savez(tmp_path / "model.npz", **dict(arrays) | change(arrays))
    with pytest.raises(InputError, match=cause):
        load_model(tmp_path / "model.npz")
