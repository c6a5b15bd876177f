"""The seven adhesion classes, and the wheelset for which the shipped model learnt them."""

from railsense.core.config import Config, VehicleConfig
from railsense.core.contact import MAX_MU

CLASSES = ("C1", "C2", "C3", "C4", "C5", "C6", "C7")
UNLABELLED = -1
FIRST_ALARMING = CLASSES.index("C6")
# Polach's friction at zero slip. The paper names the classes and gives no levels: these are assumed.
MU0 = (0.55, 0.30, 0.20, 0.12, 0.08, 0.05, 0.03)

STIFFNESS_NM_RAD = 6.063e6
WHEEL_LOAD_N = 73.6e3
RADIUS_M = 0.5


def mu_max_band(index: int) -> tuple[float, float]:
    """The peak is 0.6 to 1 of mu0, by contact law and speed, and a real rail may lie between two classes."""
    return 0.0 if index == len(CLASSES) - 1 else 0.55 * MU0[index], MAX_MU if index == 0 else 1.2 * MU0[index]


def to_reference(config: Config) -> tuple[float, float]:
    """Factors that turn the vehicle's twist and torque into the reference wheelset's at the same adhesion."""
    torque = WHEEL_LOAD_N * RADIUS_M / _full_torque_nm(config.vehicle)
    if stiffness_nm_rad := config.wheelset.axle_stiffness_nm_rad:
        return torque * stiffness_nm_rad / STIFFNESS_NM_RAD, torque
    # Nothing in the twist shows the load, and more load looks like a better rail: a vehicle that the user has
    # described as heavier is believed, even without its stiffness.
    described = _full_torque_nm(config.vehicle) != _full_torque_nm(VehicleConfig())
    return (torque, torque) if described and torque < 1 else (1.0, 1.0)


def _full_torque_nm(vehicle: VehicleConfig) -> float:
    """On one wheel, at an adhesion of 1."""
    return vehicle.axle_load_n / 2 * vehicle.wheel_radius_m
