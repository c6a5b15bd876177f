"""The wheelset classifier as a stage: batches of twist in, a class every 0.63 s out."""

import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from railsense.core.config import Config
from railsense.core.samples import NS, UNKNOWN, AdhesionEstimate
from railsense.core.samples.wheelset import TwistBatch, WheelsetCondition
from railsense.core.stage import Stage
from railsense.wheelset import judge
from railsense.wheelset.alarm import SPAN
from railsense.wheelset.classes import mu_max_band
from railsense.wheelset.cutter import BatchCutter
from railsense.wheelset.windows import WINDOW_S, Windows

WINDOW_NS = round(WINDOW_S * NS)
SILENCE_NS = 400_000_000  # beyond the length of a batch
MAX_ESTIMATES = 4000
_SENSOR_FAULTS = (judge.UNREADABLE, judge.FLAT, judge.COARSE, judge.OFF_TORQUE, judge.OTHER_AXLE)


class WheelsetClassifier(Stage):
    def __init__(self, config: Config) -> None:
        self._judge = judge.Judge.configured(config)
        self._name = Path(config.wheelset.model).name or "shipped"
        self._cutter = BatchCutter("", config.wheelset.twist_zero_rad)
        # Stamp and bounds. They are compared with a finished answer, and the judge never sees them.
        self._estimates: deque[tuple[int, float, float]] = deque(maxlen=MAX_ESTIMATES)
        self._disagreements: deque[str] = deque(maxlen=SPAN)
        self._latest = WheelsetCondition(0, UNKNOWN, 0.0, "no twist yet")
        self._fault = ""
        self._batch: tuple[int, int] | None = None  # the latest one's stamp and length, until silence is reported
        self._heard_ns: int | None = None  # on the driver's clock

    def push(self, sample: TwistBatch | AdhesionEstimate) -> Sequence[WheelsetCondition]:
        if isinstance(sample, AdhesionEstimate):
            bounded = sample.mu_max_low <= sample.mu_max_high  # the fuzzy methods give no bounds
            low, high = (sample.mu_max_low, sample.mu_max_high) if bounded else (sample.mu_max, sample.mu_max)
            if sample.valid and math.isfinite(low + high):
                self._estimates.append((sample.stamp_ns, low, high))
            return ()
        windows = self._cutter.add(sample)
        lasts_ns = 0 if self._cutter.fault else round(len(sample.twist_rad) * sample.period_s * NS)
        self._batch, self._heard_ns = (sample.stamp_ns, lasts_ns), None
        faults = self._report(sample.stamp_ns, self._cutter.fault) if self._cutter.fault and not windows else []
        return faults + [self._classify(window) for window in windows]

    def tick(self, now_ns: int) -> Sequence[WheelsetCondition]:
        if self._batch is None:
            return ()
        if self._heard_ns is None or now_ns < self._heard_ns:
            self._heard_ns = now_ns
        stamp_ns, lasts_ns = self._batch
        if now_ns - self._heard_ns <= SILENCE_NS + max(lasts_ns - SILENCE_NS // 2, 0):
            return ()
        self._batch = None
        return self._report(stamp_ns + now_ns - self._heard_ns, "the twist has stopped coming")

    def status(self) -> dict[str, str]:
        card, latest = self._judge.model.card, self._latest
        alarm = "the twist points to very low adhesion (C6 or C7)" if latest.alarm else ""
        disagreement = next(filter(None, reversed(self._disagreements)), "")
        facts = {
            "model": f"{self._name} ({card.method}{', trained in simulation' * card.simulated})",
            "assumes": self._judge.scaling.assumes,
            "backend": "numpy, CPU",
            "class": f"{latest.label}: {latest.reason}" if latest.reason else latest.label,
        }
        warning = "; ".join(filter(None, (self._fault, disagreement, alarm)))
        return facts | {"warning": warning} if warning else facts

    def _report(self, stamp_ns: int, fault: str) -> list[WheelsetCondition]:
        """Once for each spell of a fault."""
        repeated, self._fault = fault == self._latest.reason, fault
        self._latest = WheelsetCondition(stamp_ns, UNKNOWN, 0.0, fault)
        self._disagreements.clear()
        return [] if repeated else [self._latest]

    def _classify(self, window: Windows) -> WheelsetCondition:
        answers = self._judge.answer(window)
        label, confidence, reason, alarm = (field.tolist()[0] for field in answers)
        stamp_ns = round(window.time_s.item() * 1e6) * 1000
        low, high = self._judge.band(label)
        disagreement = "" if reason else self._compare(stamp_ns, answers.names[0], *mu_max_band(label))
        self._disagreements.append(disagreement)
        self._fault = judge.REASONS[reason] if reason in _SENSOR_FAULTS else ""
        self._latest = WheelsetCondition(
            stamp_ns, answers.names[0], confidence, judge.REASONS[reason], low, high, alarm, bool(disagreement)
        )
        return self._latest

    def _compare(self, stamp_ns: int, name: str, low: float, high: float) -> str:
        """They disagree if no estimate made during the window overlaps the class's band."""
        while self._estimates and not -WINDOW_NS <= self._estimates[0][0] - stamp_ns <= 60 * NS:
            self._estimates.popleft()
        during = [bounds for at_ns, *bounds in self._estimates if 0 <= stamp_ns - at_ns <= WINDOW_NS]
        if not during:
            return ""
        least, most = min(bounds[0] for bounds in during), max(bounds[1] for bounds in during)
        if least <= high and low <= most:
            return ""
        return (
            f"the twist says {name} (mu_max {low:.2f} to {high:.2f}), "
            f"but the adhesion estimate says {least:.2f} to {most:.2f}"
        )
