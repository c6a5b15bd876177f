"""The simulator against theory."""

import math

import numpy as np
import pytest
from scipy.signal import welch

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import NS, SimTruth
from railsense.core.samples.wheelset import TwistBatch
from railsense.sim.kinds import open_scenario
from railsense.sim.source import Motion
from railsense.sim.wheelset import TwistRider, dynamics
from railsense.sim.wheelset.dynamics import SPIN_LEFT, TORQUE, TRACK_STEP_M, TWIST, Y
from railsense.sim.wheelset.rig import Rig, irregularity_m, rail_of, track_psd
from railsense.sim.wheelset.scenario import Encoders, Wheelset
from railsense.wheelset.classes import CLASSES, MU0, mu_max_band
from railsense.wheelset.stage import WheelsetClassifier
from railsense.wheelset.windows import PERIOD_S, resolution_rad

DRY = rail_of(0.55)


def rig(roughness=0.0, encoders=None, **changes):
    rng = np.random.default_rng(0)
    wheelset = Wheelset(slip_noise_m_s=0, **changes)
    return Rig(wheelset, encoders or Encoders(), roughness * irregularity_m(500, rng), rng)


def frequency_hz(signal):
    spectrum = np.abs(np.fft.rfft(signal * np.hanning(len(signal)), 2**17))
    return np.fft.rfftfreq(2**17, PERIOD_S)[spectrum.argmax()]


@pytest.mark.parametrize("stiffness", [6.063e6, 3e6])
def test_the_free_axle_rings_at_its_torsional_frequency(stiffness):
    wheelset = rig(axle_stiffness_nm_rad=stiffness)
    wheelset.state[TWIST] = 1e-3
    twist_rad = wheelset.move(300, rail_of(1e-6), 20, 0)[:, TWIST]
    assert frequency_hz(twist_rad) == pytest.approx(math.sqrt(stiffness * (1 / 133.2 + 1 / 62.8)) / math.tau, rel=0.002)


@pytest.mark.parametrize("conicity", [0.05, 0.15])
def test_a_free_wheelset_hunts_at_klingels_wavelength(conicity):
    free = dict.fromkeys((name for name in Wheelset.model_fields if name.startswith(("lateral", "yaw_s", "yaw_d"))), 0)
    wheelset = rig(conicity=conicity, axle_stiffness_nm_rad=5e7, **free)
    wheelset.state[Y] = 1e-3
    lateral_m = wheelset.move(4000, DRY, 4, 0)[:, Y]
    assert 4 / frequency_hz(lateral_m) == pytest.approx(math.tau * math.sqrt(0.5 * 0.75 / conicity), rel=0.01)


def test_small_creep_follows_kalker_and_the_axle_carries_half_the_torque():
    last = rig().move(500, DRY, 20, 1000)[-1]
    assert last[SPIN_LEFT] * 0.5 / 20 == pytest.approx(1000 / 0.5 / 2 / 12.46e6, rel=0.005)
    assert last[TWIST] == pytest.approx(1000 / 2 / 6.063e6, rel=0.005)


def test_large_creep_gives_sliding_friction_against_the_slip():
    along_n, across_n = dynamics.creep_forces(rig().parameters, DRY, 3.0, 4.0, 10.0)
    sliding_n = 73.6e3 * 0.55 * (0.6 * math.exp(-0.6 * 5) + 0.4)
    assert (along_n, across_n) == pytest.approx((0.6 * sliding_n, -0.8 * sliding_n), rel=0.001)


def test_the_result_converges_with_the_step_at_fourth_order():
    def twist_rad(steps):
        wheelset = rig(roughness=1)
        track_m = 1e-3 * np.sin(np.arange(4096) * TRACK_STEP_M * math.tau / 16)
        return dynamics.advance(wheelset.state, wheelset.parameters, DRY, track_m, 20.0, 5e3, np.zeros(200), steps)[
            :, TWIST
        ]

    used = dynamics.steps_a_period(rig().parameters, 20)
    coarse, fine = (np.abs(twist_rad(steps) - twist_rad(16 * used)).max() for steps in (used, 2 * used))
    assert coarse < 1e-7 and fine < coarse / 4  # the corners of the sampled track cost some of the order


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("speed_m_s", [2, 10, 30])
def test_slip_control_holds_the_creep_limit(sign, speed_m_s):
    wheelset, rail = rig(roughness=1), rail_of(0.05)
    states = wheelset.move(1500, rail, speed_m_s, sign * 5e4)[-500:].mean(axis=0)
    assert states[SPIN_LEFT] * 0.5 / speed_m_s == pytest.approx(sign * 0.015, rel=0.03)
    assert states[TORQUE] == pytest.approx(sign * wheelset.torque_nm(wheelset.peak_mu(rail, speed_m_s)), rel=0.1)


def test_the_track_has_the_spectrum_asked_for():
    per_m, density = welch(irregularity_m(60_000, np.random.default_rng(1)), 1 / TRACK_STEP_M, nperseg=8192)
    for low, high in ((0.02, 0.05), (0.1, 0.3), (0.5, 0.9)):
        band = (per_m > low) & (per_m < high)
        assert np.mean(density[band] / math.tau / track_psd(math.tau * per_m[band])) == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("bits", [14, 18])
def test_encoders_read_in_steps(bits):
    twist_rad, _ = rig(1, Encoders(bits=bits)).measure(100, DRY, 20, 3000)
    assert resolution_rad(twist_rad[None]) == pytest.approx(math.tau / 2**bits)


@pytest.mark.parametrize("law", ["paper", "polach"])
def test_each_class_peaks_inside_its_band(law):
    for index, mu0 in enumerate(MU0):
        for speed_m_s in (10, 30):
            low, high = mu_max_band(index)
            assert low < rig(creep_limit=0.1).peak_mu(rail_of(mu0, law), speed_m_s) < high


def test_the_scenario_passes_every_class_and_repeats_by_seed():
    samples = list(open_scenario("wheelset", Config(), seconds=62))
    assert {sample.surface[0] for sample in samples if type(sample) is SimTruth} == set(CLASSES)
    assert samples == list(open_scenario("wheelset", Config(), seconds=62))
    assert samples != list(open_scenario("wheelset", Config(), seed=2, seconds=62))


def test_a_scenario_with_an_unknown_class_is_refused(tmp_path):
    (tmp_path / "s.yaml").write_text("kind: wheelset\nroute: [{length_m: 9, adhesion: C8, torque_nm: 0}]")
    with pytest.raises(InputError, match="adhesion"):
        open_scenario(tmp_path / "s.yaml", Config())


@pytest.mark.parametrize("stiffness", [0, 8e6])
def test_the_rider_is_on_the_locomotives_rail(stiffness):
    config = Config().override({"wheelset.axle_stiffness_nm_rad": stiffness})
    rider, stage = TwistRider(1, config), WheelsetClassifier(config)

    def ride(steps, mu):
        batches = [batch for step in steps for batch in rider.step(Motion(step * NS // 100, 0, 15, mu, 0.048))]
        assert all(type(batch) is TwistBatch for batch in batches)
        return [answer.label for batch in batches for answer in stage.push(batch)]

    assert set(ride(range(1, 500), 0.01)) == {"unknown"}
    assert set(ride(range(500, 1500), 0.048)) - {"unknown"} == {"C6"}
