"""Draws what is above the floor: bodies and loads."""

import numpy as np

from railsense.sim.carriage.canvas import LOAD, VEHICLE, Canvas
from railsense.sim.carriage.designs import Design, Part

LETTERS = list("ABCDEFGHKLMNOPRSTUXZ0123456789")


def draw_freight_body(canvas: Canvas, design: Design, grey: float, rng: np.random.Generator) -> None:
    left_m, right_m, floor_m, top_m = design.gap_m, design.length_m - design.gap_m, design.floor_m, design.top_m
    if design.family == "tank":
        radius_m = (top_m - floor_m) / 2
        for end_m in (left_m + 0.9, right_m - 0.9):
            canvas.oval(end_m, floor_m + radius_m, 1.4, 2 * radius_m, grey * 0.85)
        canvas.tube(left_m + 0.9, right_m - 0.9, floor_m, top_m, grey, 0.35)
        canvas.block(design.length_m / 2, top_m + 0.1, 0.8, 0.3, grey * 0.8)
    elif design.family == "hopper":
        side = [(0.0, top_m), (0.0, floor_m + 1.2), (1.3, floor_m)]
        canvas.shape([*((left_m + x, y) for x, y in side), *((right_m - x, y) for x, y in side[::-1])], grey)
        for end_m in (left_m + 0.05, right_m - 0.05):
            canvas.bar(end_m - 0.05, end_m + 0.05, floor_m, top_m, grey * 0.7)
    elif design.family != "flat":
        canvas.bar(left_m, right_m, floor_m, top_m, grey)
        canvas.tube(left_m, right_m, top_m - (0.4 if design.family == "box" else 0.12), top_m, grey * 0.9)
    if design.rib_m:
        ribs = round((right_m - left_m - 2.6) / design.rib_m)
        for x_m in np.linspace(left_m + 1.3, right_m - 1.3, ribs):
            canvas.bar(x_m - 0.06, x_m + 0.06, floor_m, top_m, grey * 0.75)
            canvas.bar(x_m - 0.03, x_m + 0.03, floor_m, top_m, grey * 1.12)
    if design.family == "box":
        door = [(-1.5, floor_m), (-1.5, top_m - 0.5), (1.5, top_m - 0.5), (1.5, floor_m)]
        canvas.line([(design.length_m / 2 + x, y) for x, y in door], grey * 0.55, 0.05)
    if design.family != "flat":
        _scrawl(canvas, left_m, right_m, floor_m, top_m, grey * rng.uniform(0.7, 1.35), 0.3, rng)


def draw_load(canvas: Canvas, design: Design, rng: np.random.Generator) -> None:
    canvas.layer = LOAD
    left_m, right_m, floor_m = design.gap_m, design.length_m - design.gap_m, design.floor_m + 0.02
    kind = rng.random()
    if design.family == "open" and kind < 0.7:
        places_m = np.linspace(left_m + 0.1, right_m - 0.1, 24)
        heap = [(x_m, design.top_m + rng.uniform(0.1, 0.5)) for x_m in places_m[1:-1]]
        canvas.shape([(places_m[0], design.top_m), *heap, (places_m[-1], design.top_m)], rng.uniform(15, 150))
    elif design.family == "flat" and kind < 0.88:
        count = int(rng.integers(1, 4))
        slack_m = rng.uniform(0, 0.3) if rng.random() < 0.5 else rng.uniform(0, 1.6, 2)
        edges_m = np.linspace(left_m + np.ravel(slack_m)[0], right_m - np.ravel(slack_m)[-1], count + 1)
        gap_m = rng.choice((0.03, 0.05, rng.uniform(0.1, 0.6)))
        for slot in range(count):
            start_m, end_m = edges_m[slot] + gap_m * (slot > 0), edges_m[slot + 1] - gap_m * (slot < count - 1)
            if count == 1 or rng.random() < 0.88:
                (_container if kind < 0.7 else _cargo)(canvas, start_m, end_m, floor_m, rng)
    canvas.layer = VEHICLE


def _container(canvas: Canvas, left_m: float, right_m: float, floor_m: float, rng: np.random.Generator) -> None:
    grey, top_m, depth = rng.uniform(45, 215), floor_m + rng.choice((2.59, 2.9)), rng.uniform(0.05, 0.45)
    canvas.bar(left_m, right_m, floor_m, top_m, grey)
    for x_m in np.arange(left_m + 0.2, right_m - 0.25, rng.uniform(0.24, 0.34)):
        canvas.bar(x_m, x_m + 0.07, floor_m + 0.15, top_m - 0.1, grey * (1 - depth))
        canvas.bar(x_m + 0.12, x_m + 0.16, floor_m + 0.15, top_m - 0.1, grey * (1 + depth / 2))
    canvas.bar(left_m, right_m, floor_m, floor_m + 0.12, grey * 0.7)
    _scrawl(canvas, left_m, right_m, floor_m, top_m, rng.choice((20, 235)), 1.2, rng)
    for _ in range(rng.integers(4)):  # labels and patches, which are not fittings
        place = rng.uniform(left_m + 0.5, right_m - 0.5), rng.uniform(floor_m + 0.5, top_m - 0.5)
        draw = (canvas.block, canvas.oval)[rng.integers(2)]
        draw(*place, rng.uniform(0.1, 0.8), rng.uniform(0.1, 0.8), rng.uniform(20, 240))


def _cargo(canvas: Canvas, left_m: float, right_m: float, floor_m: float, rng: np.random.Generator) -> None:
    grey, size_m, kind = rng.uniform(40, 200), rng.uniform(0.3, 0.7), rng.integers(3)
    if kind == 0:  # pipes or logs
        for low_m in floor_m + size_m * np.arange(rng.integers(1, 5)):
            canvas.tube(left_m + rng.uniform(0, 0.3), right_m - rng.uniform(0, 0.3), low_m, low_m + size_m, grey)
        return
    for x_m in np.arange(left_m + 1, right_m - 0.9, rng.uniform(2, 3)):  # coils or crates
        (canvas.oval, canvas.block)[kind - 1](
            x_m, floor_m + 1.5 * size_m, 1.8, 3 * size_m, grey * rng.uniform(0.7, 1.2)
        )
        canvas.oval(x_m, floor_m + 1.5 * size_m, 0.6, size_m, grey * 0.5)


def _scrawl(
    canvas: Canvas,
    left: float,
    right: float,
    low: float,
    high: float,
    grey: float,
    most: float,
    rng: np.random.Generator,
) -> None:
    for _ in range(rng.integers(3)):
        height_m, text = rng.uniform(0.1, most), "".join(rng.choice(LETTERS, rng.integers(2, 7)))
        if (room_m := right - left - 0.4 - height_m * len(text)) > 0 and high - low > height_m + 0.4:
            x_m, y_m = left + 0.2 + rng.uniform(0, room_m), rng.uniform(low + 0.25, high - height_m - 0.1)
            canvas.lettering(x_m, y_m, height_m, grey, text)


def draw_coach_body(
    canvas: Canvas, design: Design, grey: float, noses: tuple[bool, bool], rng: np.random.Generator
) -> list[Part]:
    """A coach's or a locomotive's body. Gives its windows."""
    left_m, right_m, top_m, coach = design.gap_m, design.length_m - design.gap_m, design.top_m, design.family == "coach"
    livery = np.random.default_rng(round(design.length_m * 1000))
    sill_m, glass = design.floor_m - livery.uniform(0.1, 0.45), rng.choice((rng.uniform(5, 60), rng.uniform(60, 240)))
    if coach:  # the gangway
        start_m, end_m = (design.length_m / 2 if noses[0] else 0), design.length_m / (2 if noses[1] else 1)
        canvas.bar(start_m, end_m, design.floor_m, top_m - livery.uniform(0.1, 0.9), livery.uniform(3, 70))
    rakes_m = [livery.uniform(0.2, 2.5 if coach else 1.2) if nose or not coach else 0.0 for nose in noses]
    stripe_m = np.sort(livery.uniform(sill_m, top_m - 0.5, 2))
    roof, stripe, roof_m = livery.uniform(50, 210), livery.uniform(20, 240), top_m - livery.uniform(0.3, 0.9)
    for low_m in np.arange(sill_m, top_m, 0.08):
        raked = max(0.0, (low_m - 1.6) / (top_m - 1.6)) ** 1.5
        shade = roof if low_m > roof_m else stripe if stripe_m[0] < low_m < stripe_m[1] else grey
        canvas.bar(left_m + rakes_m[0] * raked, right_m - rakes_m[1] * raked, low_m, low_m + 0.08, shade)
    inner_m = design.bogies_m[0] + design.wheelbase_m / 2 + 0.7
    decks = coach and top_m > 4.0
    if decks or livery.random() < 0.4:
        canvas.bar(inner_m, design.length_m - inner_m, livery.uniform(0.2, 0.45), sill_m, grey * (1 if decks else 0.5))
    door_m, door = livery.uniform(left_m + 1 + max(rakes_m), inner_m + 2), livery.uniform(20, 220)
    doors_m, door_width_m = (door_m, design.length_m - door_m), livery.uniform(0.7, 1.9 if coach else 0.8)
    width_m, height_m, windows = livery.uniform(0.7, 1.5), livery.uniform(0.5, 0.85), []
    for y_m in (1.45, roof_m - 0.45) if decks else (min(2.5, roof_m - 0.5),):
        for x_m in np.arange(left_m + 1.2 + rakes_m[0], right_m - 1 - rakes_m[1], width_m + livery.uniform(0.25, 0.9)):
            if min(abs(x_m - place_m) for place_m in doors_m) > (door_width_m + width_m) / 2 + 0.1:
                if livery.random() < (0.92 if coach else 0.4):
                    windows.append(Part("window", x_m, y_m, width_m, height_m))
                elif not coach:  # a grille
                    canvas.block(x_m, y_m, width_m * 1.2, 1.2, grey * 0.7)
    for x_m in doors_m:
        canvas.block(x_m, sill_m + 1.0, door_width_m + 0.08, 2.1, grey * 0.4)
        canvas.block(x_m, sill_m + 1.0, door_width_m, 2.0, door)
        for side in (-0.22, 0.22) if door_width_m > 1.2 else (0,):
            windows.append(Part("window", x_m + side * door_width_m, sill_m + 1.3, 0.38, 0.85))
    for _, x_m, y_m, wide_m, high_m, _ in windows:
        canvas.block(x_m, y_m, wide_m, high_m, grey * 0.5)
        canvas.block(x_m, y_m, wide_m - 0.08, high_m - 0.08, glass * rng.uniform(0.8, 1.2))
        canvas.oval(x_m + rng.uniform(-0.2, 0.2) * wide_m, y_m - high_m / 5, wide_m / 3, high_m / 3, glass * 0.7 + 15)
    for x_m in livery.uniform(left_m + 3, right_m - 3, livery.integers(4)):
        canvas.block(x_m, top_m - 0.1, livery.uniform(0.6, 2), 0.35, roof * livery.uniform(0.5, 1.2))
        if not coach:
            canvas.line([(x_m, top_m), (x_m + 1, top_m + 0.5), (x_m, top_m + 1)], 40, 0.05)
    _scrawl(canvas, left_m + 2, right_m - 2, sill_m, 2.0, stripe, 0.35, rng)
    return windows
