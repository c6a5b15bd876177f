"""From windows to answers: the class, or why there is none, and the alarm. It sees twist, speed and torque alone."""

import math
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.core.arrays import Floats, Ints
from railsense.core.config import Config
from railsense.core.probability import softmax
from railsense.core.samples import UNKNOWN
from railsense.wheelset import alarm, novelty
from railsense.wheelset.classes import CLASSES, FIRST_ALARMING, Scaling, mu_max_band, to_reference, twist_rad_at
from railsense.wheelset.features import LEVEL, features, informed, level_of, mean_rad, ringing_hz
from railsense.wheelset.model import SHIPPED, Model, load_model
from railsense.wheelset.windows import Windows

NO_CLASS = -1
UNSCALED = Scaling()
# In order of precedence. Up to STRANGE the window was not judged at all.
REASONS = (
    "",
    "readings are missing or impossible",
    "the twist does not change: a frozen or far too coarse encoder",
    "the encoders are too coarse",
    "the speed is outside the model's range",
    "unlike the windows that the model was trained on",
    "the twist shows too little at this torque",
    "the twist does not match the torque: check wheelset.axle_stiffness_nm_rad and twist_zero_rad",
    "the axle rings at another frequency than the model's: set wheelset.axle_stiffness_nm_rad, or train a model",
    "too little twist for the likeliest class",
)
_, UNREADABLE, FLAT, COARSE, OFF_SPEED, STRANGE, UNSURE, OFF_TORQUE, OTHER_AXLE, TOO_LOW = range(len(REASONS))
TORQUE_FLOOR_RAD = 1.5e-4  # so that an encoder's zero error is no mismatch at small torques
ANY_RINGING_HZ = (0.0, 100.0)
RINGS_REMEMBERED = 15
MAX_UNJUDGED = 2  # in a span that may still raise the alarm


class Answers(NamedTuple):
    label: Ints  # index into CLASSES, or NO_CLASS
    confidence: Floats
    reason: Ints  # index into REASONS
    alarm: NDArray[np.bool_]

    @property
    def names(self) -> list[str]:
        return [UNKNOWN if index == NO_CLASS else CLASSES[index] for index in self.label]


def torque_mismatch(windows: Windows, twist_per_nm: float) -> Floats:
    """In steady running each wheel takes half the torque. NaN where the torque is not known."""
    expected_rad = twist_per_nm * np.abs(windows.torque_nm)
    return np.abs(np.abs(mean_rad(windows.twist_rad)) - expected_rad) / (expected_rad + TORQUE_FLOOR_RAD)


def assumption(config: Config) -> str:
    """For the user: which load the classes hold for."""
    return f"the twist classes assume {Judge.configured(config).scaling.assumes}"


class Judge:
    """Takes windows in order, some at a time, and remembers as many as the alarm needs."""

    def __init__(self, model: Model, scaling: Scaling = UNSCALED) -> None:
        self.model, self.scaling = model, scaling
        self._ringing_hz = ANY_RINGING_HZ if scaling.any_ringing else model.card.limits.ringing_hz
        # Twist that is too little for one class is too little for a better one.
        self._lowest_level = np.maximum.accumulate(model.card.limits.lowest_level[::-1])[::-1]
        if scaling.twist != 1:
            # Scaling matches the mean twist alone. Another wheelset may be calm at a limit at which the model's
            # rings, and calm looks like grip to spare: it must carry its class's lower bound to be given the class.
            carried_rad = np.array([twist_rad_at(mu_max_band(index)[0]) for index in range(len(CLASSES))])
            self._lowest_level = np.maximum(self._lowest_level, level_of(carried_rad))
        self._rings_off: deque[bool] = deque(maxlen=RINGS_REMEMBERED)
        self._recent: tuple[Windows, Floats, Ints, Ints] | None = None

    @classmethod
    def configured(cls, config: Config) -> "Judge":
        model = load_model(Path(config.wheelset.model or SHIPPED))
        return cls(model, to_reference(config) if model.card.is_of_reference else UNSCALED)

    def band(self, label: int) -> tuple[float, float]:
        """The bounds on mu_max that go with an answer."""
        low, high = (math.nan, math.nan) if label == NO_CLASS else mu_max_band(label)
        return low * self.scaling.low, high

    def answer(self, windows: Windows) -> Answers:
        limits, readable = self.model.card.limits, windows.readable
        windows = windows._replace(
            twist_rad=np.where(readable[:, None], windows.twist_rad, 0) * self.scaling.twist,
            torque_nm=np.clip(windows.torque_nm, -1e9, 1e9) * self.scaling.torque,
        )
        found = features(windows.twist_rad)
        probabilities, needed = self._probabilities(windows, found)
        likeliest, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        flat, speed_m_s = np.isinf(windows.step_rad), np.abs(windows.speed_m_s)
        failed = np.array(
            [
                np.zeros_like(readable),
                ~readable,
                flat & (not limits.flat_allowed),
                ~flat & (windows.step_rad > limits.step_rad / self.scaling.twist),
                (speed_m_s < limits.speed_m_s[0]) | (speed_m_s > limits.speed_m_s[1]),
                novelty.distances(novelty.places(found), self.model.known) > limits.distance,
                confidence < needed,
                (torque_mismatch(windows, limits.twist_per_nm) > limits.torque_tolerance) & (limits.twist_per_nm > 0),
                self._other_axle(ringing_hz(windows.twist_rad, found)),
                found[:, LEVEL] < self._lowest_level[likeliest],
            ]
        )
        reason = failed.argmax(axis=0)
        label = np.where(reason == 0, likeliest, NO_CLASS)
        confidence = np.where((reason == 0) | (reason == UNSURE), confidence, 0.0)
        return Answers(label, confidence, reason, self._alarms(windows, found, label, reason))

    def _probabilities(self, windows: Windows, found: Floats) -> tuple[Floats, Floats]:
        """Of each class, and the confidence that an answer needs."""
        model, limits = self.model, self.model.card.limits
        logits, needed = model.logits(windows.twist_rad, found), np.full(windows.size, limits.confidence)
        if model.informed and (driven := windows.has_drive).any():
            inputs = informed(found[driven], windows.speed_m_s[driven], windows.torque_nm[driven])
            logits[driven], needed[driven] = model.informed.logits(inputs), limits.informed_confidence
        return softmax(logits), needed

    def _other_axle(self, hz: Floats) -> NDArray[np.bool_]:
        """A softer axle looks like a better rail. It gives itself away only when it rings, so that is remembered."""
        other = np.full(len(hz), 2 * sum(self._rings_off) > len(self._rings_off))
        for index in np.flatnonzero(np.isfinite(hz)):
            self._rings_off.append(not self._ringing_hz[0] <= hz[index] <= self._ringing_hz[1])
            other[index:] = 2 * sum(self._rings_off) > len(self._rings_off)
            other[index] |= self._rings_off[-1]
        return other

    def _alarms(self, windows: Windows, found: Floats, label: Ints, reason: Ints) -> NDArray[np.bool_]:
        count = windows.size
        if self._recent:
            before, *rest = self._recent
            windows = Windows.join([before, windows])
            found, label, reason = (np.concatenate(pair) for pair in zip(rest, (found, label, reason), strict=True))
        keep = slice(1 - alarm.SPAN, None)
        self._recent = (windows.take(keep), found[keep], label[keep], reason[keep])
        ends = alarm.span_ends(windows.follows())
        spans = alarm.spans(ends)
        raised = (label[spans] >= FIRST_ALARMING).sum(axis=1) >= alarm.SPAN / 2
        if self.model.alarm and len(ends):
            reasons = reason[spans]
            sound = ((reasons > 0) & (reasons <= STRANGE)).sum(axis=1) <= MAX_UNJUDGED
            sound &= (reasons != UNREADABLE).all(axis=1)
            logits = self.model.alarm.logits(alarm.span_features(windows.twist_rad[spans], found[spans]))
            raised |= sound & (softmax(logits)[:, FIRST_ALARMING:].sum(axis=1) >= self.model.card.limits.alarm)
        alarms = np.zeros(windows.size, bool)
        alarms[ends] = raised
        return alarms[windows.size - count :]
