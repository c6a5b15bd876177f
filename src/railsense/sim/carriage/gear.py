"""Draws what is under the floor, and the small parts."""

import numpy as np

from railsense.sim.carriage.canvas import Canvas
from railsense.sim.carriage.designs import Design, Part, running_gear


def draw_running_gear(canvas: Canvas, design: Design, grey: float, rng: np.random.Generator, plain: bool) -> None:
    parts, wheel_m = running_gear(design), design.wheel_m
    tyre, web, lit = grey * rng.uniform(0.5, 1.7), grey * rng.uniform(0.3, 1.0), grey * rng.uniform(1.2, 1.8)
    for wheel in (part for part in parts if part.component == "wheel"):
        for share, shade in ((1.0, tyre), (0.86, web), (0.3, tyre)):
            canvas.oval(wheel.x_m, wheel.y_m, wheel_m * share, wheel_m * share, shade)
    half_m, axle_m = design.wheelbase_m / 2, wheel_m / 2
    for x_m in design.bogies_m:
        canvas.bar(x_m - 0.3, x_m + 0.3, wheel_m * 0.8, design.floor_m, grey * 0.5)
        if design.axles == 1:
            canvas.line([(x_m - 0.4, design.floor_m), (x_m, axle_m - 0.15), (x_m + 0.4, design.floor_m)], grey, 0.07)
        elif plain:
            canvas.block(x_m, axle_m + 0.12, 2 * half_m + 0.4, 0.28, lit)
        else:
            _side_frame(canvas, design, x_m, grey, lit)
    for part in parts:
        if part.component == "wheel" and not plain:
            canvas.block(part.x_m, part.y_m, 0.3, 0.3, grey * 0.8)
            canvas.oval(part.x_m, part.y_m, 0.22, 0.22, lit)
            canvas.oval(part.x_m, part.y_m - 0.01, 0.13, 0.13, grey * 0.6)
        elif part.component == "spring":
            canvas.block(part.x_m, part.y_m, part.width_m, part.height_m, grey * 0.25)
            coils = 2 if 0.3 < part.width_m < 1 else 1
            for coil_m in part.x_m + (np.arange(coils) - (coils - 1) / 2) * part.width_m / 2:
                reach_m = 0.4 * part.width_m / coils
                for y_m in part.y_m + np.linspace(-0.4, 0.4, 4) * part.height_m:
                    canvas.line([(coil_m - reach_m, y_m - 0.012), (coil_m + reach_m, y_m + 0.012)], lit, 0.028)


def _side_frame(canvas: Canvas, design: Design, x_m: float, grey: float, lit: float) -> None:
    half_m, y_m = design.wheelbase_m / 2, design.wheel_m / 2
    beams = (
        (  # cast, in three pieces
            [(half_m + 0.22, 0.05), (half_m + 0.1, 0.2), (0.45, 0.3), (0, 0.3)],
            [(half_m - 0.15, 0.15), (0.36, -0.26), (0, -0.26)],
            [(0.33, 0.3), (0.33, -0.26)],
        ),
        ([(half_m + 0.45, 0.25), (half_m - 0.4, 0.27), (0.3, 0.12), (0, 0.12)], [(0.35, 0.0), (0, 0.0)]),  # welded
        ([(half_m + 0.2, 0.25), (half_m - 0.3, 0.25), (0.4, -0.05), (0, -0.05)], [(half_m, 0), (0.4, -0.12)]),
    )[design.frame]
    for lift_m, shade, thick_m in ((-0.03, grey * 0.3, 0.15), (0.025, lit, 0.12), (0.0, grey, 0.11)):
        for beam in beams:
            for side in (-1, 1):
                canvas.line([(x_m + side * dx_m, y_m + dy_m + lift_m) for dx_m, dy_m in beam], shade, thick_m)


def draw_part(canvas: Canvas, part: Part, grey: float, shadow: float, turn: float) -> None:
    """`turn` is where a handwheel happens to stand."""
    _, x_m, y_m, width_m, height_m, shape = part
    across_m, up_m = width_m / 2, height_m / 2
    if shape == 0:  # handwheel
        canvas.oval(x_m, y_m, width_m * 0.9, height_m * 0.9, grey, 0.04)
        for angle in turn + np.arange(5) * 2 * np.pi / 5:
            canvas.line(
                [(x_m, y_m), (x_m + 0.9 * across_m * np.cos(angle), y_m + 0.9 * up_m * np.sin(angle))], grey, 0.03
            )
    elif shape in (1, 2):  # reservoir, with straps or without
        canvas.tube(x_m - across_m, x_m + across_m, y_m - up_m, y_m + up_m, grey, 0.7)
        for side in (-0.5, 0.5) if shape == 1 else ():
            canvas.block(x_m + side * across_m, y_m, 0.04, height_m, shadow)
    elif shape == 3:  # plate
        canvas.block(x_m, y_m, width_m, height_m, grey)
    elif shape == 4:  # lock
        canvas.block(x_m, y_m, width_m, height_m, grey)
        canvas.block(x_m, y_m, width_m * 0.45, height_m * 0.45, shadow)
    elif shape == 5:  # cap
        canvas.oval(x_m, y_m, width_m, height_m, grey)
    elif shape == 6:  # valve
        canvas.block(x_m, y_m, width_m * 0.4, height_m, grey)
        canvas.block(x_m, y_m, width_m, height_m * 0.4, grey)
        canvas.oval(x_m, y_m, width_m * 0.25, height_m * 0.25, shadow)
    elif shape == 7:  # bracket
        canvas.shape([(x_m - across_m, y_m + up_m), (x_m + across_m, y_m + up_m), (x_m, y_m - up_m)], grey)
    else:  # hinge
        canvas.block(x_m, y_m, width_m, height_m, shadow)
        for side in (-0.6, 0.6):
            canvas.block(x_m, y_m + side * up_m, width_m, height_m * 0.35, grey)
