"""Faults of the axle signals, the speed and their stamps."""

import math

import numpy as np
import pytest

from drivers import write_bag
from railsense.core.config import Config
from railsense.core.samples import AdhesionEstimate, AdhesionEvent, AxleSample, SimTruth, WheelsetState
from railsense.sim.faults import Fault, inject, looped, on_time, replaced, shifted
from railsense.sim.locomotive.log import write_log
from railsense.sim.locomotive.simulation import Simulation
from runs import COAST, ONE_AXLE, drive, only, pull, read_csv, scenario, simulate


@pytest.fixture(scope="module")
def last(play, clean):
    return play(clean, AdhesionEstimate)[-1][1]


def assert_recovered(estimates, last, from_s):
    assert all(0 <= one.mu_max_low <= one.mu_max <= one.mu_max_high < 1 for _, one in estimates if one.valid)
    assert all(one.valid for at_s, one in estimates if at_s > from_s)
    assert estimates[-1][1].mu_max == pytest.approx(last.mu_max, rel=0.1)
    assert estimates[-1][1].distance_m == pytest.approx(last.distance_m, abs=1)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("axles silent", "axle signals silent"),
        ("wheel speed frozen", "wheel speed frozen"),
        ("torque frozen", "torque frozen"),
        ("wheel speed NaN", "no wheel speed"),
        ("torque NaN", "no torque"),
        ("no efforts", "needs a velocity and an effort"),
        ("speed silent", "no ground speed"),
        ("speed frozen", "ground speed frozen"),
        ("speed NaN", "no ground speed"),
        ("zero stamps", "stamp"),
    ],
)
def test_a_failed_sensor_is_named_within_half_a_second_and_recovers(play, clean, last, fault, reason):
    estimates = play(inject(clean, fault, 7, 9), AdhesionEstimate)
    assert min(at_s for at_s, one in estimates if at_s > 7 and not one.valid) < 7.45
    assert all(not one.valid and reason in one.reason for at_s, one in estimates if 7.45 < at_s < 9)
    assert_recovered(estimates, last, 9.5)


def highest_low(estimates, from_s):
    return max(one.mu_max_low for at_s, one in estimates if at_s > from_s)


@pytest.mark.parametrize("gain", [0.25, 0.1])
def test_a_torque_that_the_drive_has_filtered_is_still_seen_to_freeze(play, clean, gain):
    level = np.zeros(1)

    def filtered(sample, *_):
        level[:] += gain * (np.array(sample.torque_nm) - level)
        return [sample._replace(torque_nm=level.tolist())]

    arrivals = inject(inject(clean, Fault((AxleSample,), filtered)), "torque frozen", 4)
    assert all("torque frozen" in one.reason for at_s, one in play(arrivals, AdhesionEstimate) if at_s > 4.45)


def test_a_torque_that_is_stuck_from_the_start_is_found_at_the_first_slip(play, clean):
    slip_s = play(clean, AdhesionEvent)[0][0]
    estimates = play(inject(clean, Fault((AxleSample,), replaced(torque_nm=[60_000.0]))), AdhesionEstimate)
    assert {one.reason for at_s, one in estimates if at_s > slip_s + 0.5} == {"nothing (torque frozen)"}


@pytest.mark.parametrize("seconds", [0.02, 0.05, 1])
@pytest.mark.parametrize(
    "change",
    [
        replaced(wheel_speed_rad_s=[0.0]),
        replaced(torque_nm=[65_535.0]),
        lambda sample, *_: [sample._replace(wheel_speed_rad_s=[sample.wheel_speed_rad_s[0] / 2])],
    ],
    ids=["wheel reads zero", "torque at its limit", "wheel loses half its pulses"],
)
def test_a_sensor_that_leaps_is_not_taken_for_grip(play, clean, last, change, seconds):
    estimates = play(inject(clean, Fault((AxleSample,), change), 7, 7 + seconds), AdhesionEstimate)
    assert highest_low(estimates, 7) <= 1.02 * highest_low(play(clean, AdhesionEstimate), 0)
    assert_recovered(estimates, last, 9)


def test_a_few_stray_stamps_in_a_log_add_no_distance(clean, last):
    samples = [sample for _, sample in inject(clean, Fault((AxleSample,), shifted(20)), 7, 7.03)]
    assert only(AdhesionEstimate, drive(samples))[-1].distance_m == pytest.approx(last.distance_m, abs=1)


@pytest.mark.parametrize("fault", ["one stamp far ahead", "one stamp ahead", "one stamp behind"])
def test_one_stray_stamp_costs_one_estimate(play, clean, last, fault):
    estimates = play(inject(clean, fault, 7), AdhesionEstimate)
    assert sum(not one.valid for at_s, one in estimates if at_s > 6) == 1
    assert_recovered(estimates, last, 7.2)


@pytest.mark.parametrize("fault", ["repeated stamps", "stamps out of order"])
def test_further_samples_with_old_stamps_change_nothing(play, clean, fault):
    faulty, sound = (
        {one.stamp_ns: one.mu_max for _, one in play(arrivals, AdhesionEstimate) if one.valid}
        for arrivals in (inject(clean, fault, 7, 9), clean)
    )
    assert faulty == pytest.approx(sound, rel=0.02)


@pytest.mark.parametrize("fault", ["clock jumps back", "clock jumps ahead"])
def test_a_clock_that_is_set_resets_the_filters_and_keeps_the_distance(play, clean, last, fault):
    estimates = play(inject(clean, fault, 7), AdhesionEstimate)
    assert any("settling" in one.reason for at_s, one in estimates if at_s > 7)
    assert_recovered(estimates, last, 7.5)


def test_a_bag_played_in_a_loop_gives_the_same_again(play, clean, last):
    estimates = [one for _, one in play(looped(clean, 2), AdhesionEstimate)]
    assert not estimates[1101].valid
    assert estimates[-1].mu_max == pytest.approx(last.mu_max, rel=0.03)
    assert len(play(looped(clean, 2), AdhesionEvent)) == 2 * len(play(clean, AdhesionEvent)) > 0


@pytest.mark.parametrize("speed_m_s", [0, 0.05, 1.5])
def test_distance_stays_right_through_a_stop_a_crawl_and_a_reversal(speed_m_s):
    config = ONE_AXLE.override({"vehicle.train_mass_per_axle_kg": 100_000})
    back = {"seconds": 12, "action": "traction", "notch": 0.4, "reverse": True}
    results = drive(simulate({"seconds": 3}, back, speed_m_s=speed_m_s, surface="dry", config=config), config)
    true, estimates = only(SimTruth, results), only(AdhesionEstimate, results)
    assert true[-1].speed_m_s < -1
    assert [one.distance_m for one in estimates] == pytest.approx([one.distance_m for one in true], abs=0.4)
    assert estimates[-1].valid


def joints(change):
    def apply(sample, *_):
        entries = change(
            [(f"axle_{k}", *pair) for k, pair in enumerate(zip(*sample[1:3], strict=True))], sample.stamp_ns
        )
        names, speeds, torques = zip(*entries, strict=True)
        return [AxleSample(sample.stamp_ns, speeds, torques, names)]

    return Fault((AxleSample,), apply)


@pytest.fixture(scope="module")
def four_axles():
    return list(on_time(simulate({"seconds": 0.2}, pull(0.5), seconds=1.5, config=Config())))


@pytest.mark.parametrize(
    ("change", "start_s"),
    [
        (lambda entries, _: entries[::-1], 0),
        (lambda entries, _: entries[::-1], 0.7),
        (lambda entries, stamp_ns: np.random.default_rng(stamp_ns).permutation(np.array(entries, object)), 0),
        (lambda entries, _: [("pantograph", 1.0, 2.0), *entries], 0),
        (lambda entries, _: [("pantograph", 1.0, 2.0), *entries], 0.7),
    ],
    ids=["reversed", "reversed later", "shuffled", "with another joint", "another joint later"],
)
def test_joints_keep_their_axles(railsense, tmp_path, four_axles, change, start_s):
    for name, arrivals in (("clean", four_axles), ("faulty", inject(four_axles, joints(change), start_s))):
        railsense("adhesion", "estimate", write_bag(tmp_path / name, arrivals), "-o", tmp_path / f"{name}.csv")
    assert read_csv(tmp_path / "faulty.csv") == read_csv(tmp_path / "clean.csv")


def test_a_missing_joint_leaves_its_own_axle_without_an_estimate(play, four_axles):
    named = inject(four_axles, joints(lambda entries, _: entries))
    arrivals = inject(named, joints(lambda entries, _: entries[1:]), 0.7)
    faulty, sound = (play(each, WheelsetState, Config())[-1][1].axles for each in (arrivals, four_axles))
    assert faulty[0].fault == "no wheel speed"
    assert [axle.mu for axle in faulty[1:]] == pytest.approx([axle.mu for axle in sound[1:]], abs=1e-5)


def test_the_config_picks_joints_and_other_drivers_messages_are_passed_over(play, four_axles):
    named = inject(four_axles, joints(lambda entries, _: entries))
    wiper = Fault((AxleSample,), lambda sample, *_: [AxleSample(sample.stamp_ns, [1.0], [], ["wiper"]), sample])
    config = Config().override({"observer.joints": ["axle_3", "axle_1"]})
    states, sound = play(inject(named, wiper), WheelsetState, config), play(four_axles, WheelsetState, Config())
    assert len(states) == len(sound)
    assert [axle.mu for axle in states[-1][1].axles] == pytest.approx(
        [sound[-1][1].axles[index].mu for index in (3, 1)], abs=1e-5
    )
    wrong = play(inject(four_axles, joints(lambda entries, _: [("a", 1.0, 1.0)])), WheelsetState, config)
    assert wrong[-1][1].axles[0].fault == "no joint has the name of an axle"


def test_torque_in_kilonewton_metres_is_named(railsense, tmp_path):
    write_log(Simulation(scenario(COAST, pull(0.8), seconds=6), ONE_AXLE), tmp_path / "log.csv")
    header, *rows = (tmp_path / "log.csv").read_text().splitlines()
    rows = [f"{rest},{float(torque) / 1000}" for rest, _, torque in (row.rpartition(",") for row in rows)]
    (tmp_path / "kilo.csv").write_text("\n".join([header, *rows]))
    assert not railsense("replay", tmp_path / "log.csv", "-o", tmp_path).err
    warning = railsense("replay", tmp_path / "kilo.csv", "-o", tmp_path).err
    assert "torque is in kN m" in warning
    assert "--column axle_torque_nm=THEIRS:kNm" in warning
    assert "torque is in kN m" in read_csv(tmp_path / "adhesion.csv")[-1]["reason"]
    assert "--column axle_torque_nm=THEIRS:kNm" in (tmp_path / "report.html").read_text()


def test_true_coasting_is_not_taken_for_kilonewton_metres():
    estimates = only(AdhesionEstimate, drive(simulate(COAST, seconds=10)), 1)
    assert {one.reason for one in estimates} == {"nothing (coasting)"}
    assert all(math.isnan(one.mu_max) for one in estimates)
