"""What a vehicle type is: its family, its sizes, and where its components sit. Metres, from end A and the rail."""

from functools import cache
from typing import NamedTuple

import numpy as np

FREIGHT = ("box", "open", "hopper", "tank", "flat")
FAMILIES = (*FREIGHT, "coach", "locomotive")
COMPONENTS = ("bogie", "wheel", "spring", "brake", "fitting", "window")
SHAPES = 9  # that a piece of brake gear or a fitting can have


class Part(NamedTuple):
    component: str
    x_m: float
    y_m: float
    width_m: float
    height_m: float
    shape: int = 0


class Design(NamedTuple):
    name: str
    family: str
    length_m: float  # over the couplings
    gap_m: float  # from the coupling's face to the body
    floor_m: float
    top_m: float
    wheel_m: float  # diameter
    axles: int  # of a bogie; 1 is a wagon on two plain axles
    wheelbase_m: float
    frame: int  # the bogie's style
    bogies_m: tuple[float, ...]
    rib_m: float  # 0: smooth sides
    sides: tuple[tuple[Part, ...], tuple[Part, ...]]  # left, right


def random_design(
    rng: np.random.Generator, name: str = "", family: str = "", length_m: float = 0.0, parts: tuple[int, int] = (18, 30)
) -> Design:
    family = family or str(rng.choice(FAMILIES, p=(0.12, 0.1, 0.08, 0.08, 0.27, 0.25, 0.1)))
    freight = family in FREIGHT
    length_m = length_m or (rng.uniform(10, 22) if freight else rng.uniform(15, 27))
    axles = int(rng.choice((1, 2, 3), p=(0.1, 0.85, 0.05) if freight and length_m < 16 else (0, 0.92, 0.08)))
    wheelbase_m = rng.uniform(1.7, 2.0) if freight else rng.uniform(2.2, 2.8)
    wheelbase_m *= (0, 1, 1.45)[axles - 1]
    gap_m = rng.uniform(0.2, 0.7) if family != "coach" else rng.uniform(0.08, 0.4)
    inset_m = gap_m + wheelbase_m / 2 + rng.uniform(0.5, 1.3 if freight else 2.3) + (axles == 1)
    middle = (length_m / 2,) if family == "locomotive" and length_m > 17 and rng.random() < 0.25 else ()
    floor_m = rng.uniform(1.05, 1.3)
    top_m = {"flat": floor_m, "open": rng.uniform(2.3, 3.3)}.get(family, rng.uniform(3.5, 4.6))
    design = Design(
        *(name, family, length_m, gap_m, floor_m, top_m, rng.uniform(0.78, 1.0), axles, wheelbase_m),
        *(int(rng.integers(3)), (inset_m, *middle, length_m - inset_m)),
        rng.uniform(0.5, 1.6) if family in ("box", "open", "hopper") and rng.random() < 0.8 else 0.0,
        ((), ()),
    )
    left, right = (_scatter(design, [], int(rng.integers(*parts)), rng) for _ in "LR")
    return design._replace(sides=(left, right))


def _scatter(design: Design, parts: list[Part], count: int, rng: np.random.Generator) -> tuple[Part, ...]:
    """Add parts where there is room, until there are `count`: brake gear hangs between the bogies."""
    clear_m = design.wheelbase_m / 2 + design.wheel_m / 2 + 0.1
    highest_m = design.floor_m if design.family == "flat" else min(design.top_m, 2.85)
    for _ in range(40 * count):
        if len(parts) >= count:
            break
        x_m, shape = rng.uniform(design.gap_m + 0.3, design.length_m - design.gap_m - 0.3), int(rng.integers(SHAPES))
        if rng.random() < 0.3:
            height_m = rng.uniform(0.22, 0.48)
            width_m = height_m * (rng.uniform(1.5, 2.8) if shape in (1, 2) else 1)
            part = Part("brake", x_m, rng.uniform(0.42, design.floor_m - 0.4), width_m, height_m, shape)
            if min(abs(x_m - bogie_m) for bogie_m in design.bogies_m) < clear_m + width_m / 2:
                continue
        else:
            y_m = rng.uniform(design.floor_m - 0.2, highest_m - 0.12)
            part = Part("fitting", x_m, y_m, rng.uniform(0.16, 0.34), rng.uniform(0.16, 0.3), shape)
        if all(
            abs(part.x_m - other.x_m) > (part.width_m + other.width_m) / 2 + 0.2
            or abs(part.y_m - other.y_m) > (part.height_m + other.height_m) / 2 + 0.12
            for other in parts
        ):
            parts.append(part)
    return tuple(parts)


def near_twin(design: Design, rng: np.random.Generator, moved: int = 4) -> Design:
    """The same wagon, with a few parts of each side elsewhere."""
    left, right = (_scatter(design, list(side[moved:]), len(side), rng) for side in design.sides)
    return design._replace(name=f"{design.name}-1", sides=(left, right))


def symmetric(design: Design) -> Design:
    """A wagon that looks the same from both sides and both ends."""
    half = [part for part in design.sides[0] if part.x_m < design.length_m / 2 - 0.7]
    side = (*half, *(part._replace(x_m=design.length_m - part.x_m) for part in half))
    return design._replace(sides=(side, side))


@cache
def catalogue(seed: int = 0) -> tuple[Design, ...]:
    """19 freight types of 16 to 26 m: 15 of their own, and near twins, named `-1`, of the first four."""
    rng = np.random.default_rng([seed, 19])
    lengths_m = rng.permutation(np.linspace(16, 26, 15))
    families = [FREIGHT[number % len(FREIGHT)] for number in range(15)]
    own = [
        random_design(rng, f"{family.upper()}{length_m * 10:.0f}", family, float(length_m))
        for family, length_m in zip(families, lengths_m, strict=True)
    ]
    return (*own, *(near_twin(design, rng) for design in own[:4]))


def running_gear(design: Design) -> list[Part]:
    """Bogies, wheels and springs, which both sides share."""
    wheel_m, base_m, parts = design.wheel_m, design.wheelbase_m, []
    for x_m in design.bogies_m:
        axles_m = x_m + np.linspace(-base_m / 2, base_m / 2, design.axles)
        parts += [Part("wheel", axle_m, wheel_m / 2, wheel_m, wheel_m) for axle_m in axles_m]
        if design.axles == 1:
            parts.append(Part("spring", x_m, wheel_m * 0.78, 1.1, 0.16, 1))
            continue
        parts.append(Part("bogie", x_m, wheel_m / 2, base_m + wheel_m, wheel_m))
        if design.frame == 1:  # a coil each side of each axle box
            places_m = [axle_m + side_m for axle_m in axles_m for side_m in (-0.3, 0.3)]
            parts += [Part("spring", place_m, wheel_m * 0.52, 0.2, 0.28) for place_m in places_m]
        else:
            places_m = list((axles_m[1:] + axles_m[:-1]) / 2)
            parts += [
                Part("spring", place_m, wheel_m * (0.4, 0, 0.7)[design.frame], 0.45, 0.27) for place_m in places_m
            ]
    return parts
