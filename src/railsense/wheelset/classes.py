"""The seven adhesion classes, and the wheelset for which the shipped model learnt them."""

from typing import NamedTuple

from railsense.core.config import Config
from railsense.core.config.vehicle import GRAVITY_M_S2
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


def twist_rad_at(mu: float) -> float:
    """Of the reference wheelset, in steady running."""
    return mu * WHEEL_LOAD_N * RADIUS_M / STIFFNESS_NM_RAD


class Scaling(NamedTuple):
    """From a vehicle's wheelset to a model's at the same adhesion."""

    twist: float = 1.0
    torque: float = 1.0
    low: float = 1.0  # on a class's mu_max_low, where the load may be more than is assumed
    any_ringing: bool = False  # the axle is known to be another
    assumes: str = "the axle and the load that the model was trained on, whatever the config says of the vehicle"


def to_reference(config: Config) -> Scaling:
    """For the shipped model. Twist and torque show only adhesion times load, so more load looks like a better rail."""
    vehicle, stiffness_nm_rad = config.vehicle, config.wheelset.axle_stiffness_nm_rad
    torque = WHEEL_LOAD_N * RADIUS_M / (vehicle.axle_load_n / 2 * vehicle.wheel_radius_m)
    theirs = _load(vehicle.axle_load_kg, vehicle.wheel_radius_m)
    ours = _load(2 * WHEEL_LOAD_N / GRAVITY_M_S2, RADIUS_M)
    if stiffness_nm_rad:
        return Scaling(torque * stiffness_nm_rad / STIFFNESS_NM_RAD, torque, any_ringing=True, assumes=theirs)
    if torque >= 1:  # a lighter vehicle's axle may well be softer too, which also looks like a better rail
        return Scaling(assumes=f"{ours}, since wheelset.axle_stiffness_nm_rad is not set")
    if vehicle.model_fields_set:  # whoever describes a vehicle means the defaults that they leave, too
        return Scaling(torque, torque, assumes=theirs)
    cure = f"more load looks like a better rail, so set vehicle.axle_load_kg (mu_max_low allows for {theirs})"
    return Scaling(low=torque, assumes=f"{ours}; {cure}")


def _load(axle_load_kg: float, radius_m: float) -> str:
    return f"{axle_load_kg / 1000:.3g} t an axle on wheels of {radius_m:g} m radius"
