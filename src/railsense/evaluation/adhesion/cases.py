"""The simulated cases on which the adhesion methods are scored. A seed picks one run of a case."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from railsense.sim.locomotive.scenario import Scenario

SURFACES = ("dry", "wet", "snow", "oil")
CAMERAS = ("right", "wrong", "absent")
FAMILIES = ("paper", "polach", "magic")


class Trial(NamedTuple):
    scenario: Scenario
    camera: str  # right, wrong, absent, or the label that it is stuck on


def _trial(
    seed: int,
    shares: tuple[float, float],
    *,
    action: str = "traction",
    surfaces: tuple[str, ...] = SURFACES,
    cameras: tuple[str, ...] = ("right",),
    step: dict[str, Any] | None = None,
    **scenario: Any,
) -> Trial:
    """Two seconds of coasting, then one share of the peak. Surfaces and cameras take turns by seed."""
    rng = np.random.default_rng([seed, 1])
    driving = {"seconds": 60, "action": action, "share_of_peak": rng.uniform(*shares)}
    values = {
        "seed": seed,
        "seconds": 40,
        "speed_m_s": rng.uniform(10, 22),
        "route": [{"length_m": 1, "surface": surfaces[seed % len(surfaces)]}],
        "driver": [{"seconds": 2}, driving | (step or {})],
        "camera": {"rate_hz": 0},
    }
    return Trial(Scenario.model_validate(values | scenario), cameras[seed % len(cameras)])


STEADY, GENTLE, PROBING = (0.7, 0.9), (0.3, 0.5), (1.3, 1.3)


def _probing(curves: str) -> Callable[[int], Trial]:
    return lambda seed: _trial(
        seed, PROBING, action=("traction", "brake")[seed // 12 % 2], cameras=CAMERAS, curves=curves
    )


def _mixed(seed: int, **changes: Any) -> Trial:
    """Any family and camera, and a driver who changes between every way of driving."""
    rng = np.random.default_rng([seed, 2])
    steps: list[dict[str, Any]] = [{"seconds": 2}] if seed % 5 else []
    for _ in range(10):
        action = rng.choice(["traction", "traction", "brake", "coast"])
        share = rng.choice([rng.uniform(0.2, 0.95), 1.3])
        steps.append({"seconds": rng.uniform(4, 14), "action": action, "share_of_peak": share})
    values: dict[str, Any] = {"driver": steps, "curves": FAMILIES[seed // 12 % 3], **changes}
    return _trial(seed, STEADY, cameras=CAMERAS, **values)


def _patchwork(seed: int) -> Trial:
    rng = np.random.default_rng([seed, 3])
    route = [{"length_m": rng.uniform(60, 250), "surface": rng.choice([*SURFACES, "leaves"])} for _ in range(12)]
    return _mixed(seed, route=route)


def _drop(seed: int) -> Trial:
    at_s, speed_m_s = np.random.default_rng([seed, 4]).uniform([16, 10], [24, 22])
    route = [{"length_m": at_s * speed_m_s, "surface": "dry"}, {"length_m": 1, "surface": "oil"}]
    curves = FAMILIES[seed % 3]
    return _trial(seed, (PROBING, STEADY)[seed % 2], cameras=("dry",), route=route, speed_m_s=speed_m_s, curves=curves)


def _swinging(seed: int) -> Trial:
    """The demand is a sine that stays below the peak."""
    mean, swing, period_s = np.random.default_rng([seed, 5]).uniform([0.45, 0.1, 8], [0.6, 0.3, 20])
    shares = mean + swing * np.sin(2 * np.pi * np.arange(0, 40, 0.25) / period_s)
    driver = [{"seconds": 2}, *({"seconds": 0.25, "action": "traction", "share_of_peak": share} for share in shares)]
    curves, sensors = FAMILIES[seed // 12 % 3], {"axle_rate_hz": 20, "speed_rate_hz": 20}
    return _trial(seed, STEADY, cameras=CAMERAS, driver=driver, curves=curves, sensors=sensors)


CASES: dict[str, Callable[[int], Trial]] = {
    "Probing or braking to the peak, any camera: the paper's curves": _probing("paper"),
    "The same: Polach's curves": _probing("polach"),
    "The same: curves in no bank": _probing("magic"),
    "Steady at 70-90 %: the paper's rails, ideal sensors": lambda seed: _trial(
        seed, STEADY, perturbation=0, sensors={"ideal": True}
    ),
    "Steady: the paper's curves perturbed 15 %": lambda seed: _trial(seed, STEADY, perturbation=0.15),
    "Steady: the same, camera wrong or absent": lambda seed: _trial(
        seed, STEADY, perturbation=0.15, cameras=("wrong", "absent", "wrong")
    ),
    "Steady: Polach's curves": lambda seed: _trial(seed, STEADY, curves="polach"),
    "Steady: curves in no bank": lambda seed: _trial(seed, STEADY, curves="magic"),
    "Gentle, 30-50 %, any camera": lambda seed: _trial(seed, GENTLE, cameras=CAMERAS, curves=FAMILIES[seed // 12 % 3]),
    "A sine at 15-90 %, signals at 20 Hz, any camera and curve": _swinging,
    "Any driver, camera and curve": _mixed,
    "The same, wheels worn up to 6 %": lambda seed: _mixed(seed, wheel_wear=0.06),
    "The same, adhesion varying 5 %": lambda seed: _mixed(seed, variation=0.05),
    "The same, leaf film": lambda seed: _mixed(seed, surfaces=("leaves",)),
    "The same, a new surface every 60-250 m": _patchwork,
    "Probing, adhesion varying 5 %": lambda seed: _trial(seed, PROBING, cameras=CAMERAS, variation=0.05),
    "Probing against a dragging brake, signalled": lambda seed: _trial(
        seed, (1.6, 2), cameras=CAMERAS, step={"friction_brake": 0.04}
    ),
    "Probing with no ground speed": lambda seed: _trial(
        seed, PROBING, cameras=CAMERAS, sensors={"speed_rate_hz": 0, "gnss_rate_hz": seed // 12 % 2}
    ),
    "Probing, signals at 10 Hz": lambda seed: _trial(
        seed, PROBING, cameras=CAMERAS, sensors={"axle_rate_hz": 10, "speed_rate_hz": 10}
    ),
    "Dry to oil, camera stuck on dry": _drop,
}
