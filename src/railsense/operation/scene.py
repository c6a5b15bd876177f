"""The newest results as a scene round the vehicle, for a 3D viewer."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

import cv2
from PIL.ImageColor import getrgb

from railsense.adhesion.lookout import typical
from railsense.adhesion.viewpoint import Viewpoint
from railsense.core.config import Config
from railsense.core.samples import NS, AdhesionEstimate, SurfaceCondition
from railsense.core.samples.grease import GREASE_COLOURS, GreaseSegment, grease_state
from railsense.core.track import Strip
from railsense.messages import topics
from railsense.messages.topics import Topic
from railsense.operation.shapes import GREY, ORANGE, STEEL, WHITE, Shape, adhesion_colour, label

SHOWN = (
    *(topics.ESTIMATE, topics.SURFACE, topics.PATCH, topics.HOTSPOT),
    *(topics.CONDITION, topics.SEGMENT, topics.RECOGNITION),
)
FRESH_NS = NS  # an older result is no longer shown as the present
BEHIND_M, HALF_GAUGE_M = 40, 0.75
PATCH_TILES, PATCH_TILE_M = (12, 28), 0.25


class Scene:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._newest: dict[Topic, tuple[int, Any]] = {}
        self._felt: Strip[float] = Strip(3600)  # mu_max by place, from the wheels
        self._seen: Strip[float] = Strip(3600)  # what is usual for the surface that the camera saw
        self._viewpoint, self._distance_m = Viewpoint(config), 0.0
        self._segments: deque[GreaseSegment] = deque(maxlen=400)

    def add(self, sample: Any, now_ns: int) -> None:
        self._newest[topics.BY_SAMPLE[type(sample)]] = (now_ns, sample)
        if type(sample) is AdhesionEstimate and math.isfinite(sample.distance_m):
            self._viewpoint.move(sample)
            self._distance_m = sample.distance_m
            place_m = sample.distance_m - self._config.vehicle.position_m(sample.leading_axle)
            self._felt.put(now_ns, place_m, sample.mu_max if sample.valid else math.nan)
        elif type(sample) is SurfaceCondition and (seen_m := self._viewpoint.place_m(sample.stamp_ns)) is not None:
            self._seen.put(now_ns, seen_m, typical(sample))
        elif type(sample) is GreaseSegment:
            self._segments.append(sample)

    def shapes(self, now_ns: int) -> list[Shape]:
        shapes: list[Shape] = []
        if self._newest.keys() & {topics.ESTIMATE, topics.SURFACE}:
            shapes += [*self._locomotive(now_ns), *self._rails(now_ns), *self._camera(now_ns)]
        return [*shapes, *self._grease(), *self._wagon()]

    def _fresh(self, topic: Topic, now_ns: int, within_ns: int = FRESH_NS) -> Any:
        at_ns, sample = self._newest.get(topic, (now_ns, None))
        return sample if abs(now_ns - at_ns) <= within_ns else None

    def _locomotive(self, now_ns: int) -> Iterator[Shape]:
        vehicle, estimate = self._config.vehicle, self._fresh(topics.ESTIMATE, now_ns)
        length_m, radius_m = max(vehicle.axle_positions_m), vehicle.wheel_radius_m
        yield Shape("locomotive", "box", (-length_m / 2, 0.4, 2 * radius_m + 1.2), (length_m + 3, 2, 2.2), STEEL)
        wheels = [
            ((-vehicle.position_m(index), -HALF_GAUGE_M, radius_m + 0.2), colour)
            for index, colour in enumerate(
                [adhesion_colour(axle.mu_max if axle.valid else math.nan) for axle in estimate.axles]
                if estimate and estimate.axles
                else [GREY] * len(vehicle.axle_positions_m)
            )
        ]
        yield Shape("locomotive", "tiles", (0, 0, 0), (2 * radius_m, 0.2, 2 * radius_m), tiles=wheels)
        lines = [f"adhesion unknown: {estimate.reason if estimate else 'no estimate comes'}"]
        if estimate and estimate.valid:
            bound = f", at least {estimate.mu_max_low:.2f}" if math.isfinite(estimate.mu_max_low) else ""
            lines = [f"adhesion {estimate.mu_max:.2f}{bound}"]
        if condition := self._fresh(topics.CONDITION, now_ns, 2 * FRESH_NS):
            lines.append(f"axle twist: {condition.label}")
        yield label("locomotive", (-length_m / 2, 1, 6.5), "\n".join(lines))
        if (hotspot := self._fresh(topics.HOTSPOT, now_ns, 2 * FRESH_NS)) and hotspot.warning:
            text = f"known hotspot in {hotspot.distance_m:.0f} m: {hotspot.mu_max:.2f}"
            yield label("rail", (-length_m / 2, 1, 9.5), text, ORANGE)

    def _rails(self, now_ns: int) -> Iterator[Shape]:
        """Behind the first axle, what the wheels found. Ahead of it, what is usual for the surface that was seen."""
        tiles = []
        for x_m in range(-BEHIND_M, max(math.ceil(self._config.camera.lookahead_m), 0) + 4):
            mu = (self._felt if x_m < 0 else self._seen).at(now_ns, self._distance_m + x_m + 0.5)
            colour = adhesion_colour(math.nan if mu is None else mu)
            tiles += [((x_m + 0.5, side * HALF_GAUGE_M, 0.1), colour) for side in (1, -1)]
        yield Shape("rail", "tiles", (0, 0, 0), (1, 0.45, 0.2), tiles=tiles)

    def _camera(self, now_ns: int) -> Iterator[Shape]:
        ahead_m = self._config.camera.lookahead_m
        if seen := self._fresh(topics.SURFACE, now_ns):
            yield label("camera", (ahead_m, -7.5, 0), f"camera: {seen.label}")
        if (patch := self._fresh(topics.PATCH, now_ns)) and patch.image.size:
            small = cv2.resize(patch.image, PATCH_TILES, interpolation=cv2.INTER_AREA).tolist()
            tiles = [
                ((-row * PATCH_TILE_M, -column * PATCH_TILE_M, 0.0), (red, green, blue))
                for row, pixels in enumerate(small)
                for column, (blue, green, red) in enumerate(pixels)
            ]
            corner_m = (ahead_m + PATCH_TILES[1] * PATCH_TILE_M / 2, -3.0, 0.0)
            yield Shape("camera", "tiles", corner_m, (PATCH_TILE_M, PATCH_TILE_M, 0.02), tiles=tiles)

    def _grease(self) -> Iterator[Shape]:
        """The newest segment lies at the origin, and chainage increases forwards."""
        if not self._segments:
            return
        here_m, tiles = self._segments[-1].end_m, {}
        for segment in self._segments:
            start_m, end_m = sorted((segment.start_m - here_m, segment.end_m - here_m))
            if start_m < BEHIND_M and end_m > -BEHIND_M:
                for x_m in range(round(max(start_m, -BEHIND_M)), round(min(end_m, BEHIND_M))):
                    for y_m, rail in ((-3.0, "left"), (-4.2, "right")):
                        tiles[x_m + 0.5, y_m, 0.0] = getrgb(GREASE_COLOURS[grease_state(segment, rail)])[:3]
        if tiles:
            yield Shape("grease", "tiles", (0, 0, 0), (1, 0.9, 0.05), tiles=list(tiles.items()))
        yield label("grease", (-BEHIND_M / 2, -6.2, 0), f"flange grease, left and right rail, at {here_m:.0f} m")

    def _wagon(self) -> Iterator[Shape]:
        if topics.RECOGNITION in self._newest:
            wagon = self._newest[topics.RECOGNITION][1]
            yield Shape("wagon", "box", (-30, 9, 1.5), (12, 2.5, 2.5), GREY if wagon.type == "unknown" else STEEL)
            yield label("wagon", (-30, 9, 5.5), f"wagon {wagon.position}: {wagon.type} {wagon.view}", WHITE)
