"""The kinds of running on which the twist classifier is trained and scored."""

from pathlib import Path

import numpy as np

from railsense.sim.wheelset.runs import Conditions
from railsense.sim.wheelset.scenario import Encoders, Wheelset
from railsense.wheelset.classes import CLASSES, UNLABELLED
from railsense.wheelset.windows import LENGTH, Windows

NORMAL = Conditions()
AT_THE_LIMIT = Conditions(laws=("paper",), torque_nm=(50_000, 50_000))
GENTLE = Conditions(share_of_peak=(0, 0.4))
UNCERTAIN = Conditions(
    roughness=(0.5, 2),
    encoder_errors=(0, 2),
    spread={
        "conicity": (0.5, 1.7),
        "wheel_load_n": (0.92, 1.08),
        "axle_stiffness_nm_rad": (0.92, 1.08),
        "axle_damping_nm_s_rad": (0.5, 2),
        "creep_coefficient_n": (0.8, 1.2),
        "yaw_stiffness_nm_rad": (0.7, 1.3),
        "driven_inertia_kg_m2": (0.85, 1.15),
        "free_inertia_kg_m2": (0.85, 1.15),
        "creep_limit": (0.85, 1.2),
        "control_rad_s": (0.5, 1.4),
        "slip_noise_m_s": (0, 2),
    },
)
# One run a class at one speed, with ideal sensors. The paper states neither its speed nor its torque.
PAPER = Conditions(
    laws=("paper",),
    speed_m_s=(20, 20),
    torque_nm=(1000, 1000),
    wheelset=Wheelset(slip_noise_m_s=0),
    encoders=Encoders(bits=48, noise_rad=0, eccentricity_rad=0, offset_rad=0),
)
# A locomotive's wheelset, with another controller and worse encoders. Nothing was tuned on it.
OTHER_VEHICLE = Conditions(
    wheelset=Wheelset(
        radius_m=0.625,
        wheel_load_n=112_800,
        conicity=0.1,
        mass_kg=2600,
        yaw_inertia_kg_m2=1400,
        yaw_stiffness_nm_rad=1.2e7,
        driven_inertia_kg_m2=290,
        free_inertia_kg_m2=150,
        axle_stiffness_nm_rad=1.05e7,
        axle_damping_nm_s_rad=400,
        creep_coefficient_n=17e6,
        creep_limit=0.02,
        control_rad_s=12,
    ),
    torque_nm=(0, 19_000),
    encoders=Encoders(noise_rad=2e-5, eccentricity_rad=3e-5, offset_rad=1.2e-5),
)


def keep_labels(windows: Windows, count: int, seed: int) -> Windows:
    """With only `count` labels left, as even over the classes as they can be."""
    rng, labels = np.random.default_rng(seed), np.full(windows.size, UNLABELLED)
    for index, part in enumerate(np.array_split(np.arange(count), len(CLASSES))):
        labels[rng.choice(np.flatnonzero(windows.label == index), len(part), replace=False)] = index
    return windows._replace(label=labels)


def twist_only(windows: Windows) -> Windows:
    return windows._replace(speed_m_s=np.full(windows.size, np.nan), torque_nm=np.full(windows.size, np.nan))


def write_windows(windows: Windows, path: Path) -> None:
    """As the table that `railsense wheelset` reads."""
    with path.open("w", encoding="utf-8") as file:
        print("run", "label", *(f"twist_{index}" for index in range(LENGTH)), "speed_m_s,torque_nm", sep=",", file=file)
        numbers = np.c_[windows.twist_rad, windows.speed_m_s, windows.torque_nm].tolist()
        for run, label, row in zip(windows.run, windows.label, numbers, strict=True):
            name = "" if label == UNLABELLED else CLASSES[label]
            print(run, name, ",".join(f"{value:.7g}" for value in row).replace("nan", ""), sep=",", file=file)
