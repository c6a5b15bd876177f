"""Gathers what a run's report shows, in memory that does not grow with the run."""

import math
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2

from railsense.adhesion.viewpoint import Viewpoint
from railsense.core import samples
from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import AdhesionEstimate, AdhesionEvent, AxleAdhesion, Pixels, SurfaceCondition
from railsense.core.thinned import Thinned
from railsense.recordings.images.encodings import view_frame
from railsense.report.page import picture_uri
from railsense.report.run.others import Others

MAX_POINTS = 4000
MAX_EVENTS = 100  # of alarms, and of slips and slides
MAX_LABELS = 20
STILLS_KEPT, STILL_SPACING_M = 16, 1.0
STILL_NEAR_M = 10.0  # a frame further from an event does not show it
STILL_WIDTH_PX, STILL_QUALITY = 400, 70


class Row(NamedTuple):
    stamp_ns: int
    distance_m: float
    speed_m_s: float
    axle: AxleAdhesion
    true_mu_max: float


class RunSummary:
    """Charts and shares are of the first axle; events and the lowest adhesion are of all."""

    def __init__(self, config: Config, axle_names: Sequence[str]) -> None:
        self.config, self.axle_names = config, axle_names
        self.rows: Thinned[Row] = Thinned(MAX_POINTS, lambda row: row.axle.mu_max if row.axle.valid else math.inf)
        self.creep: Thinned[AxleAdhesion] = Thinned(MAX_POINTS)
        self.sightings: Thinned[SurfaceCondition] = Thinned(MAX_POINTS)
        self.patches: dict[str, Thinned[tuple[Pixels, SurfaceCondition]]] = {}
        self.events: list[tuple[AdhesionEvent, str | None]] = []  # each with its still
        self.event_counts: Counter[str] = Counter()
        self.reasons: Counter[tuple[str, bool]] = Counter()
        self.labels: Counter[str] = Counter()
        self.travelled_m = self.evidence_m = self.error_sum = 0.0
        self.scored = 0
        self.others = Others()
        self.lowest = math.inf
        self.first_ns: int | None = None
        self.last_ns = 0
        self.simulated = self.model_simulated = False
        self._distance_m, self._viewpoint = math.nan, Viewpoint(config)
        self._truths: deque[samples.SimTruth] = deque(maxlen=500)
        self._unlabelled: deque[samples.RailPatch] = deque(maxlen=30)
        # Enough frames to reach from the camera's view back to the last axle.
        reach_m = abs(config.camera.lookahead_m) + max(config.vehicle.axle_positions_m) + 6
        self._spacing_m = max(STILL_SPACING_M, reach_m / STILLS_KEPT)
        self._frames: deque[tuple[float, Any]] = deque(maxlen=STILLS_KEPT)

    def add(self, sample: Any) -> None:
        kind = type(sample)
        if kind is AdhesionEstimate:
            for axle in sample.axles:
                if axle.valid and axle.mu_max < self.lowest:
                    self.lowest = axle.mu_max
            if sample.axles and sample.axles[0].sampled:
                self._add_estimate(sample)
        elif kind is samples.SimTruth and sample.mu_max:
            self.simulated = self.simulated or bool(sample.surface)
            self._truths.append(sample)
        elif kind is SurfaceCondition:
            self._add_sighting(sample)
        elif kind is samples.RailPatch:
            self._unlabelled.append(sample)
        elif kind is samples.Frame or kind is samples.CompressedFrame:
            place_m = self._viewpoint.place_m(sample.stamp_ns)
            if place_m is not None and (not self._frames or abs(place_m - self._frames[-1][0]) >= self._spacing_m):
                self._frames.append((place_m, sample))
        elif kind in Others.KINDS:
            self._span(sample.stamp_ns)
            self.others.add(sample)
        elif kind is AdhesionEvent:
            self.event_counts[sample.kind] += 1
            if self.event_counts[sample.kind] <= MAX_EVENTS:
                self.events.append((sample, self._still(sample.distance_m)))

    def _span(self, stamp_ns: int) -> None:
        self.first_ns = stamp_ns if self.first_ns is None else self.first_ns
        self.last_ns = stamp_ns

    def _add_estimate(self, estimate: AdhesionEstimate) -> None:
        axle, truth = estimate.axles[0], math.nan
        self._span(estimate.stamp_ns)
        while self._truths and self._truths[0].stamp_ns <= estimate.stamp_ns:
            truth = self._truths.popleft().mu_max[0]
        step_m, self._distance_m = abs(estimate.distance_m - self._distance_m), estimate.distance_m
        if math.isfinite(step_m):
            self._viewpoint.move(estimate)
            self.travelled_m += step_m
            self.evidence_m += step_m * axle.valid
        self.reasons[axle.reason, axle.valid] += 1
        if axle.valid and truth > 0:
            self.scored += 1
            self.error_sum += abs(axle.mu_max / truth - 1)
        self.rows.add(Row(estimate.stamp_ns, estimate.distance_m, estimate.speed_m_s, axle, truth))
        self.creep.add(axle)

    def _add_sighting(self, seen: SurfaceCondition) -> None:
        self._span(seen.stamp_ns)
        if seen.label not in self.labels and len(self.labels) >= MAX_LABELS:
            return
        self.labels[seen.label] += 1
        self.sightings.add(seen)
        self.model_simulated = seen.simulated and seen.frame_id != samples.UNDER_WHEEL
        for patch in self._unlabelled:
            if patch.stamp_ns == seen.stamp_ns and patch.image.size:
                self.patches.setdefault(seen.label, Thinned(4)).add((patch.image, seen))

    def _still(self, place_m: float) -> str | None:
        """The frame that shows the place of an event, already packed: as pixels, all events' would take 80 MB."""
        at_m, frame = min(self._frames, key=lambda entry: abs(entry[0] - place_m), default=(math.inf, None))
        if frame is None or abs(at_m - place_m) > STILL_NEAR_M:
            return None
        try:
            pixels = view_frame(frame).whole()
        except InputError:
            return None
        scale = STILL_WIDTH_PX / max(pixels.shape)
        size = (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))
        still: Any = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        return picture_uri(still, STILL_QUALITY)
