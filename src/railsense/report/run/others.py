"""What a run's report shows beside adhesion: the twist class, flange grease, wagons and known hotspots."""

import math
from collections import Counter
from collections.abc import Callable
from html import escape
from typing import Any

from railsense.core.samples.carriage import CarriageRecognition
from railsense.core.samples.fleet import HotspotAhead
from railsense.core.samples.grease import GREASE_COLOURS, RAILS, GreaseSegment, grease_state
from railsense.core.samples.wheelset import WheelsetCondition
from railsense.core.thinned import Thinned
from railsense.report.page import Chart

MAX_POINTS = 2000
MAX_ROWS = 200
MAX_CLASSES = 20


class Others:
    KINDS = (WheelsetCondition, GreaseSegment, CarriageRecognition, HotspotAhead)

    def __init__(self) -> None:
        self.conditions: Thinned[WheelsetCondition] = Thinned(MAX_POINTS, lambda each: _nan_last(each.mu_max_high))
        self.classes: Counter[str] = Counter()
        self.disagreements = self.twist_alarms = self.wagon_count = 0
        self.segments: Thinned[GreaseSegment] = Thinned(MAX_POINTS, _driest)
        self.grease_m: Counter[str] = Counter()
        self.wagons: list[CarriageRecognition] = []
        self.hotspots: dict[int, HotspotAhead] = {}  # the first warning of each

    def add(self, sample: Any) -> None:
        if type(sample) is WheelsetCondition:
            self.conditions.add(sample)
            if sample.label in self.classes or len(self.classes) < MAX_CLASSES:
                self.classes[sample.label] += 1
            self.disagreements += sample.disagrees
            self.twist_alarms += sample.alarm
        elif type(sample) is GreaseSegment:
            self.segments.add(sample)
            for rail in RAILS:
                self.grease_m[grease_state(sample, rail)] += round(sample.end_m - sample.start_m)
        elif type(sample) is CarriageRecognition:
            self.wagon_count += 1
            self.wagons += [sample] * (len(self.wagons) < MAX_ROWS)
        elif sample.warning and len(self.hotspots) < MAX_ROWS:
            self.hotspots.setdefault(sample.hotspot, sample)

    def twist_trace(self, seconds: Callable[[int], float]) -> Chart:
        """Each answer as a bar over the adhesion that its class stands for."""
        banded = [each for each in self.conditions.items if math.isfinite(each.mu_max_low + each.mu_max_high)]
        return {
            "name": "class from axle twist",
            "x": [x for each in banded for x in (seconds(each.stamp_ns), seconds(each.stamp_ns), None)],
            "y": [y for each in banded for y in (each.mu_max_low, min(each.mu_max_high, 0.6), None)],
            "text": [escape(each.label) for each in banded for _ in range(3)],
            "hoverinfo": "text+x",
            "mode": "lines",
            "line": {"color": "rgba(150,60,170,0.45)", "width": 5},
        }

    def grease_chart(self) -> Chart:
        data = []
        for state, colour in GREASE_COLOURS.items():
            parts = [
                (each, rail) for each in self.segments.items for rail in RAILS if grease_state(each, rail) == state
            ]
            if parts:
                x = [x for each, _ in parts for x in (each.start_m, each.end_m, None)]
                y = [f"{rail} rail" for _, rail in parts for _ in range(3)]
                data.append({"name": state, "x": x, "y": y, "mode": "lines", "line": {"color": colour, "width": 20}})
        rails = {"categoryarray": ["right rail", "left rail"], "range": [-0.6, 1.6], "automargin": True}
        layout = {"height": 190, "xaxis": {"title": {"text": "chainage (m)"}, "zeroline": False}, "yaxis": rails}
        return {"data": data, "layout": layout | {"showlegend": True}}


def _nan_last(value: float) -> float:
    return math.inf if math.isnan(value) else value


def _driest(segment: GreaseSegment) -> float:
    return min(list(GREASE_COLOURS).index(grease_state(segment, rail)) for rail in RAILS)
