"""The fluorescence units and their standoff lasers, on the cart and in the lab."""

from collections.abc import Callable, Sequence

import numpy as np

from railsense.core.arrays import Floats
from railsense.recordings.grease_tables import LabTable
from railsense.sim.grease.scenario import Grease, Law, Sensors

NOMINAL_M = 0.127
LAB_STANDOFFS_M = (0.118, 0.136)
LAB_THICKNESSES_UM = (0, 50, 70, 100, 160, 260, 510, 760, 1260, 1770)  # the paper's nine, and bare rail
# Of thickness over extinction depth: each is 0.9 at 1. Only `knee` is a limit of the family that is fitted.
LAWS: dict[Law, Callable[[Floats], Floats]] = {
    "beer": lambda depth: 1 - 0.1**depth,
    "tanh": lambda depth: np.tanh(1.472 * depth),
    "two-layer": lambda depth: 1 - 0.3 * np.exp(-12 * depth) - 0.7 * np.exp(-1.946 * depth),
    "knee": lambda depth: np.minimum(0.9 * depth, 1),
    "log": lambda depth: np.minimum(0.9 * np.log1p(5 * depth) / np.log(6), 1),
}


def intensity_v(
    grease: Grease, sensors: Sensors, thickness_um: Floats, standoff_m: Floats, rng: np.random.Generator
) -> Floats:
    # The paper's Table 1 loses about 4 % a millimetre.
    falloff = np.exp(-35 * (standoff_m - NOMINAL_M))
    clean_v = grease.offset_v + grease.plateau_v * falloff * LAWS[grease.law](thickness_um / grease.extinction_um)
    return clean_v + np.hypot(sensors.noise * clean_v, sensors.noise_v) * rng.standard_normal(clean_v.shape)


def read_units(
    grease: Grease, sensors: Sensors, thickness_um: Floats, sway_m: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Intensity and standoff, a row a unit. `sway_m` is how far the cart is to its right."""
    standoff_m = NOMINAL_M + np.array([sway_m, -sway_m])
    read = np.array([intensity_v(grease, sensors, thickness_um, standoff_m, rng), rng.normal(standoff_m, 2e-4)])
    lost = rng.random(read.shape)
    read[lost < sensors.dropouts] = 0.0
    read[lost < sensors.dropouts / 2] = np.nan
    return read[0], read[1]


def sway_m(chainage_m: Floats, curvature: Floats | float) -> Floats:
    """Hunting, and the push to the outside of a curve, towards the right of increasing chainage."""
    return 0.003 * np.sin(chainage_m / 2.3) + 0.001 * np.sin(chainage_m / 11) + np.clip(1.5 * curvature, -0.004, 0.004)


def lab_table(
    grease: Grease, sensors: Sensors, rng: np.random.Generator, thicknesses_um: Sequence[float] = LAB_THICKNESSES_UM
) -> LabTable:
    """Each thickness at five standoffs."""
    thickness_um = np.repeat(np.array(thicknesses_um, float), 5)
    standoff_m = np.tile(np.linspace(*LAB_STANDOFFS_M, 5), len(thicknesses_um)) + rng.normal(0, 3e-4, len(thickness_um))
    return LabTable(standoff_m, intensity_v(grease, sensors, thickness_um, standoff_m, rng), thickness_um)
