"""Training pictures for the rail finder: rendered track, reshaped far beyond one vehicle's mounting, and no track."""

from collections.abc import Iterator

import cv2
import numpy as np

from railsense.core.arrays import Floats
from railsense.core.samples import SURFACES, Pixels
from railsense.sim.camera import RailCamera
from railsense.sim.camera.clutter import timber
from railsense.sim.camera.dataset import Run
from railsense.sim.camera.paint import log_uniform
from railsense.sim.camera.view import HEAD_WIDTH_M
from railsense.surface.ingest.geometry import Head

Scene = tuple[Pixels, Floats]  # a picture, and 1 where it shows rail head
SIZES = ((640, 360), (320, 180), (640, 480), (960, 400), (960, 540), (800, 360))
SHAPES = ((480, 360), (560, 315), (420, 420), (520, 325), (300, 580), (640, 240))


def scenes(seed: int) -> Iterator[Scene]:
    """Everything that is made from one simulated camera."""
    rng = np.random.default_rng(seed)
    camera = RailCamera(*SIZES[seed % len(SIZES)], seed, varied=seed % 13 > 0)
    square = Head(camera.head_corners(HEAD_WIDTH_M))
    for index in (0, 0, *range(len(SURFACES))):
        frame = camera.render(rng.uniform(0, 100), lambda m, k=index: np.full(m.shape, k), rng.uniform(0, 40))  # type: ignore[misc]
        if rng.random() < (0.7 if index else 0.15):
            yield frame, camera.head_mask().astype(np.float32) / 255
        for _ in range(1 if index else 2):
            picture, mask = _reshaped(rng, frame, square, with_rail=rng.random() > 0.12)
            yield _developed(rng, picture), mask
    for bare in (_clutter(rng), _clutter(rng), _clutter(rng), *(_sleeper(rng, frame, square) for _ in range(2))):
        picture = _developed(rng, bare)
        yield picture, np.zeros(picture.shape[:2], np.float32)


def covered_scenes(seed: int) -> Iterator[Scene]:
    """One camera's frames as they are, under the covers that can make the head look like the ground beside it."""
    run = Run(seed)
    mask = run.camera.head_mask().astype(np.float32) / 255
    return ((run.frame(surface), mask) for surface in 2 * ("oil", "snow", "leaves"))


def _fold(values: Floats, low: float, high: float) -> Floats:
    """Mirror back and forth between two limits."""
    return np.asarray(high - np.abs((values - low) % (2 * (high - low)) - (high - low)))


def _reach(square: Head, frame: Pixels, across: float, along: float) -> float:
    """How many head widths the frame extends from the middle of the rail, in one direction."""
    steps = np.arange(0, 12, 0.1)
    points = square.points(0.5 + steps[:, None] * (across, along))
    return float(0.1 * np.cumprod(((points > 0) & (points < frame.shape[1::-1])).all(axis=1)).sum())


def _reshaped(rng: np.random.Generator, frame: Pixels, square: Head, *, with_rail: bool) -> Scene:
    """The same track from another height and angle, with more or less of the foot in view, a second rail, or none."""
    width, height = SHAPES[rng.integers(len(SHAPES))]
    head_px = log_uniform(rng, 7, 45) if rng.random() < 0.4 else log_uniform(rng, 45, 260)
    head_px = min(head_px, 6 * square.width_px, 0.72 * min(width, height))
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.4 else rng.integers(4) * np.pi / 2 + rng.normal(0, 0.04)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    y, x = np.ogrid[-height / 2 : height / 2, -width / 2 : width / 2]
    x, y = x.astype(np.float32), y.astype(np.float32)
    u, v = cos * x + sin * y, cos * y - sin * x
    depth = 1 + v * rng.triangular(-0.7, 0, 0.7) / max(width, height)
    span_px = abs(cos) * width + abs(sin) * height if min(abs(cos), abs(sin)) < 0.2 else min(width, height)
    u = (u / depth - rng.uniform(-0.33, 0.33) * (span_px - head_px)) / head_px
    v = v / depth / head_px
    if not with_rail:
        u += 100
    elif head_px < 16 and rng.random() < 0.6:
        u = np.abs(u + 10) - 10

    # Across the track, in head widths: where each place of the new picture is taken from, and how it is lit.
    grid = np.arange(-160, 160, 0.02)
    source, gain = grid.copy(), np.ones((len(grid), 3))
    for side in (-1, 1):
        out = side * grid
        foot = rng.choice([0.01, 0.55, rng.uniform(0.01, 0.3), rng.uniform(0.05, 0.9)])
        ground = max(0.85 * _reach(square, frame, side, 0), 2)
        bare = rng.uniform(1.05, 1.35)  # where the foot and its shadow end
        taken = np.interp(out, [0, 0.5, 0.5 + foot, 200.5 + foot], [0, 0.5, bare, 200 + bare])
        taken = np.where(taken > ground, _fold(taken, 1.3 if ground < 3 else 1.9, ground), taken)
        source = np.where(out > 0, side * taken, source)
        for _ in range(rng.integers(3)):  # the rail's own shadow, a fishplate, a gap
            start = 0.5 + rng.choice([0, rng.uniform(0, 0.7)])
            band = (out > start) & (out < start + log_uniform(rng, 0.05, 2))
            gain[band] *= log_uniform(rng, 0.4, 1.7) * _tint(rng, 0.08)
    on_head = np.abs(grid) < 0.5
    streaks = np.interp(grid[on_head], np.linspace(-0.5, 0.5, 7), np.exp(rng.normal(0, rng.uniform(0, 0.25), 7)))
    gain[on_head] *= streaks[:, None] * log_uniform(rng, 0.5, 1.4) * _tint(rng, 0.05)
    index = ((u + 160) / 0.02).clip(0, len(grid) - 1.001)
    across = np.interp(index, np.arange(len(grid)), source)
    along = _fold(v, -0.85 * _reach(square, frame, 0, -1), 0.85 * _reach(square, frame, 0, 1))
    places = square.points(np.stack([across + 0.5, along + 0.5], axis=2).reshape(-1, 2)).astype(np.float32)
    if head_px < 0.6 * square.width_px:
        frame = np.asarray(cv2.GaussianBlur(frame, (0, 0), 0.3 * square.width_px / head_px))
    picture = cv2.remap(frame, places.reshape(height, width, 2), None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)  # type: ignore[call-overload]
    mask = np.abs(u) < 0.5
    if rng.random() < 0.25:  # close up, only the head is in focus
        picture = np.where(mask[..., None], picture, cv2.GaussianBlur(picture, (0, 0), 0.5 + head_px * 0.015))
    lit = picture * gain.astype(np.float32)[np.rint(index).astype(int)]
    if rng.random() < 0.2:  # a joint, and a next rail that is worn differently
        beyond = v - rng.normal(0, 0.5)
        lit[(np.abs(u) < 0.52) & (np.abs(beyond) < rng.uniform(0.02, 0.08))] *= 0.15
        lit[mask & (beyond > 0)] *= log_uniform(rng, 0.7, 1.4) * _tint(rng, 0.1)
    if rng.random() < 0.15:
        _cover(rng, lit, u, head_px)
    if rng.random() < 0.15:  # a line-scan camera's lamp, and the black margins of its frames
        out = np.abs(cos * x + sin * y) / span_px * 2
        lit *= ((1 - rng.uniform(0, 0.9) * out**2).clip(0) * ((out < rng.uniform(0.85, 1)) | mask))[..., None]
    return lit.clip(0, 255).astype(np.uint8), mask.astype(np.float32)


def _sleeper(rng: np.random.Generator, frame: Pixels, square: Head) -> Pixels:
    """No rail, but a timber sleeper in the ballast, so near that a plank of it is as wide as a head."""
    picture = _reshaped(rng, frame, square, with_rail=False)[0]
    height, width = picture.shape[:2]
    plank_px = log_uniform(rng, 15, 130)
    wood = timber(rng, (max(width, height), round(plank_px * rng.uniform(3, 9))), plank_px)
    degrees = rng.uniform(0, 180) if rng.random() < 0.4 else 90 * rng.integers(2) + rng.normal(0, 4)
    middle = np.array(wood.shape[1::-1]) / 2
    turn = cv2.getRotationMatrix2D(middle.tolist(), degrees, 1.2)
    turn[:, 2] += rng.uniform(0.25, 0.75, 2) * (width, height) - middle
    return np.asarray(cv2.warpAffine(wood, turn, (width, height), picture, borderMode=cv2.BORDER_TRANSPARENT))


def _grain(rng: np.random.Generator, shape: tuple[int, ...], cell_px: float) -> Floats:
    cells = rng.standard_normal((int(shape[0] / cell_px) + 2, int(shape[1] / cell_px) + 2), np.float32)
    return np.asarray(cv2.resize(cells, (shape[1], shape[0])))


def _cover(rng: np.random.Generator, picture: Floats, u: Floats, head_px: float) -> None:
    """Hide the head and its edges under a plain coat, or under large leaves."""
    if rng.random() < 0.6:
        coat = np.abs(u) < 0.5 + rng.uniform(0, 0.07) * _grain(rng, u.shape, head_px * log_uniform(rng, 0.1, 1) + 1)
        level = rng.choice([rng.uniform(190, 245), log_uniform(rng, 15, 70)])
        mottle = 1 + log_uniform(rng, 0.01, 0.1) * _grain(rng, u.shape, log_uniform(rng, 1, 30))
        opacity = rng.uniform(0.6, 1)
        picture[coat] = (1 - opacity) * picture[coat] + opacity * level * mottle[coat, None] * _tint(rng, 6 / level)
    elif len(places := np.argwhere(np.abs(u) < 0.45)):
        length_px = head_px * rng.uniform(0.12, 0.35)
        for row, column in rng.choice(places, int(len(places) / length_px**2 * rng.uniform(0.2, 1))).tolist():
            axes = (int(length_px * rng.uniform(0.6, 1.2)), int(length_px * rng.uniform(0.3, 0.7)))
            colour = rng.uniform((10, 50, 70), (60, 160, 210)).tolist()
            cv2.ellipse(picture, (column, row), axes, rng.uniform(0, 180), 0, 360, colour, -1)


def _tint(rng: np.random.Generator, spread: float) -> Floats:
    return np.exp(rng.normal(0, spread) * np.array([-1, 0, 1]))


def _clutter(rng: np.random.Generator) -> Pixels:
    """No track: a horizon, wedges that run to it, boxes, poles and bowed bands, each flat, shaded or textured."""
    width, height = SHAPES[rng.integers(4)]

    def paint() -> Floats:
        colour = log_uniform(rng, 15, 240) * _tint(rng, 0.25) * (1, np.exp(rng.normal(0, 0.08)), 1)
        grain = 1 + log_uniform(rng, 0.01, 0.5) * _grain(rng, (height, width), log_uniform(rng, 2, 12))
        grain += log_uniform(rng, 0.02, 0.25) * _grain(rng, (height, width), log_uniform(rng, 20, 200))
        return np.asarray(grain[..., None] * colour.astype(np.float32))

    picture, horizon = paint(), np.array([rng.uniform(0.2, 0.8), rng.uniform(0.3, 0.7)])
    xs = np.linspace(0, 1, 40)
    outlines = []
    for rise in (log_uniform(rng, 0.05, 0.4), log_uniform(rng, 0.02, 0.15), 0):  # hills, trees, then the ground
        top = horizon[1] - rise * (1 + 0.15 * np.cumsum(rng.normal(0, 1, 40))).clip(0) + rng.normal(0, 0.04) * xs
        outlines.append(np.vstack([np.stack([xs, top], axis=1), [[1, 1], [0, 1]]]))
    for _ in range(rng.integers(2, 7)):
        start = rng.uniform(-2, 3)
        outlines.append(np.array([horizon, [start, 1], [start + log_uniform(rng, 0.02, 1.5), 1]]))
    for _ in range(rng.integers(1, 10)):
        corner = np.array([rng.uniform(-0.1, 1), horizon[1] + rng.uniform(0, 0.15)])
        size = np.array([log_uniform(rng, 0.01, 0.4), -log_uniform(rng, 0.05, 0.7)])
        outlines.append(corner + size * np.array([[0, 0], [1, 0], [1, rng.uniform(0.6, 1.2)], [0, 1]]))
    for level in np.sort(rng.uniform(0.7, 1, rng.choice([0, 1, 1, 2, 4]))):
        top = level + rng.normal(0, 0.06) * (xs - 0.5) + rng.normal(0, 0.2) * (xs - 0.5) ** 2
        outlines.append(np.vstack([np.stack([xs, top], axis=1), [[1, 1], [0, 1]]]))
    for outline in outlines:
        area = cv2.fillPoly(np.zeros((height, width), np.uint8), [(outline * (width, height)).astype(np.int32)], [1])
        cv2.copyTo(paint(), area, picture)
    if rng.random() < 0.1:
        picture = rng.normal(picture.mean(), log_uniform(rng, 1, 80), picture.shape).astype(np.float32)
    soft = np.rot90(cv2.GaussianBlur(picture, (0, 0), log_uniform(rng, 0.4, 2)), int(rng.integers(4)))
    return np.ascontiguousarray(soft.clip(0, 255), np.uint8)


def _developed(rng: np.random.Generator, picture: Pixels) -> Pixels:
    """Another camera's contrast, saturation, noise and compression."""
    curve = 255 * log_uniform(rng, 0.6, 1.3) * np.linspace(0, 1, 256) ** log_uniform(rng, 0.55, 1.5)
    picture = np.asarray(cv2.LUT(picture, curve.clip(0, 255).astype(np.uint8)))
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    saturation = 0 if rng.random() < 0.2 else rng.uniform(0.3, 1.2)
    mixed = cv2.addWeighted(picture, saturation, grey, 1 - saturation, 0)
    grain = 1 + log_uniform(rng, 0.003, 0.07) * rng.standard_normal((*picture.shape[:2], 1), np.float32)
    jpeg = cv2.imencode(
        ".jpg", cv2.convertScaleAbs(mixed * grain), [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 98))]
    )[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
