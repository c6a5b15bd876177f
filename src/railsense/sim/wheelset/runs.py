"""Short runs of one class each, drawn at random: what models are trained and scored on."""

from typing import NamedTuple

import numpy as np

from railsense.core.arrays import Floats
from railsense.sim.wheelset.rig import Rig, irregularity_m, rail_of
from railsense.sim.wheelset.scenario import Encoders, Law, Wheelset
from railsense.wheelset.classes import CLASSES, MU0
from railsense.wheelset.windows import LENGTH, WINDOW_S, Windows

Range = tuple[float, float]


class Conditions(NamedTuple):
    """Each run draws evenly from these ranges, whatever its class. The defaults are normal running."""

    laws: tuple[Law, ...] = ("paper", "polach")
    speed_m_s: Range = (10, 30)
    torque_nm: Range = (0, 10_000)
    share_of_peak: Range | None = None  # instead of the torque. Below 1 it gives the class away: never train on it
    roughness: Range = (1, 1)
    wheelset: Wheelset = Wheelset()
    spread: dict[str, Range] = {}  # noqa: RUF012 - never changed. Factors on the wheelset's parameters
    encoders: Encoders = Encoders()
    encoder_errors: Range = (1, 1)  # a factor on each kind of error
    friction: Range = (1, 1)  # a factor on the class's mu0
    only_class: int | None = None  # the null control: this friction under every label


def simulate_runs(conditions: Conditions, runs: int, windows: int, seed: int) -> tuple[Windows, Floats]:
    """The labelled windows of `runs` runs, which take the classes in turn, and the share of adhesion each uses."""
    parts, used = [], []
    for run, rng in enumerate(np.random.default_rng(seed).spawn(runs)):
        label = run % len(CLASSES)
        mu0 = MU0[label if conditions.only_class is None else conditions.only_class]
        rail = rail_of(mu0 * rng.uniform(*conditions.friction), conditions.laws[run % len(conditions.laws)])
        speed_m_s = rng.uniform(*conditions.speed_m_s)
        rig = _draw_rig(conditions, speed_m_s * (windows + 3) * WINDOW_S, rng)
        most_nm = rig.torque_nm(rig.peak_mu(rail, speed_m_s))
        share = conditions.share_of_peak
        demand_nm = most_nm * rng.uniform(*share) if share else rng.uniform(*conditions.torque_nm)
        rig.settle(rail, speed_m_s, demand_nm)
        twist_rad, torques_nm = rig.measure(windows * LENGTH, rail, speed_m_s, demand_nm)
        torque_nm = torques_nm.reshape(windows, LENGTH).mean(axis=1)
        used.append(np.abs(torque_nm) / most_nm)
        # A drive knows its torque to a few per cent.
        torque_nm *= rng.uniform(0.97, 1.03)
        parts.append(Windows.of(twist_rad, f"{seed}-{run}", label, speed_m_s=speed_m_s, torque_nm=torque_nm))
    return Windows.join(parts), np.concatenate(used)


def _draw_rig(conditions: Conditions, length_m: float, rng: np.random.Generator) -> Rig:
    def scaled(section: Wheelset | Encoders, factors: dict[str, Range]) -> dict[str, float]:
        return {name: getattr(section, name) * rng.uniform(*factor) for name, factor in factors.items()}

    errors = dict.fromkeys(("noise_rad", "eccentricity_rad", "offset_rad"), conditions.encoder_errors)
    wheelset = conditions.wheelset.model_copy(update=scaled(conditions.wheelset, conditions.spread))
    encoders = conditions.encoders.model_copy(update=scaled(conditions.encoders, errors))
    return Rig(wheelset, encoders, rng.uniform(*conditions.roughness) * irregularity_m(length_m, rng), rng)
