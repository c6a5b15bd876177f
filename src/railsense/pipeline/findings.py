"""What is wrong with a recording's signals, and how to mend it. `replay` warns of it, and `doctor` lists it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from railsense.adhesion.observer.axle import SMALL_TORQUE
from railsense.adhesion.viewpoint import MAX_AHEAD_NS, MAX_BEHIND_NS
from railsense.core.samples import NS, RailPatch, WheelsetState
from railsense.messages import topics
from railsense.messages.topics import BY_SAMPLE, Topic

SKEWED_SAMPLES = 5  # in a row; fewer are strays
NOTABLE_SHARE = 0.05
MAX_CAUSES = 50
_ON_THE_AXLES_CLOCK = {topic.sample for topic in (topics.IMAGE, topics.COMPRESSED, topics.SPEED, topics.TWIST)}
_SYNCHRONISE = "synchronise the computers' clocks (chrony or PTP), and stamp each reading when it is taken"
# By a part of the observer's fault, or of the reason why a frame gave no patch. The first that fits is given.
_CURES = {
    SMALL_TORQUE: "give the torque in N m at the axle; for a log, --column axle_torque_nm=THEIRS:kNm",
    "axles needs": "fill velocity and effort for every axle",
    "no joint": "name the axles' joints in observer.joints, as the driver does",
    "stamp": "stamp each reading when it is taken, from one publisher",
    "frozen": "check the sensor and its driver: it repeats one reading",
    "slower than": "publish wheel speed and torque at 10 Hz or more; in a log, check the unit of time_s",
    "too large": "check the torque's unit, that it is one axle's, and vehicle.axle_load_kg",
    "disagree": "check units (rad/s at the axle, m/s over ground), signs, and vehicle.wheel_radius_m",
    "against the torque": "check the torque's sign, and vehicle.wheel_radius_m",
    "bad frame": "check the camera's driver; docs/camera.md lists the encodings",
    "no ground speed": "check the speed sensor, its clock, and that it is recorded",
    "no wheel speed": "check the sensor, and that the drive publishes it throughout",
    "no torque": "check that the drive publishes it throughout",
}
_NO_PATCH = "check the camera's aim and light, or set camera.region"


class Finding(NamedTuple):
    text: str
    cure: str


class _Stamps:
    """One input's stamps against its arrival times."""

    def __init__(self) -> None:
        self.count = self.zero = self.stray = self.skewed = self.skew_ns = self.last_ns = self.offset_ns = 0
        self.first_at_ns = self.last_at_ns = self.longest_gap_ns = 0

    def add(self, at_ns: int, stamp_ns: int) -> None:
        if self.count:
            self.longest_gap_ns = max(self.longest_gap_ns, at_ns - self.last_at_ns)
            self.zero += stamp_ns == self.last_ns == 0
            self.stray += 0 != stamp_ns <= self.last_ns
        else:
            self.first_at_ns = at_ns
        self.count += 1
        self.last_at_ns, self.last_ns, self.offset_ns = at_ns, stamp_ns, stamp_ns - at_ns


class Watch:
    def __init__(self) -> None:
        self._inputs: dict[type, _Stamps] = {}
        self._seen: Counter[type] = Counter()
        self._causes: Counter[tuple[type, str]] = Counter()
        self._bad_frame = ""
        self.known: list[Finding] = []  # before any sample
        self.videos: dict[Path, tuple[int, int]] = {}  # each one's first and last stamp
        self._axles_ns: tuple[int, int] | None = None
        self.logged_ns: int | None = None  # a bag's own time at its last input

    def arrivals(self, arrivals: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        """Passes a bag's inputs on."""
        for at_ns, sample in arrivals:
            kind, self.logged_ns = type(sample), at_ns
            stamps = self._inputs.get(kind) or self._inputs.setdefault(kind, _Stamps())
            stamps.add(at_ns, sample.stamp_ns)
            if kind in _ON_THE_AXLES_CLOCK and (axles := self._inputs.get(topics.AXLES.sample)):
                skew_ns = stamps.offset_ns - axles.offset_ns
                in_step = -MAX_BEHIND_NS <= skew_ns <= MAX_AHEAD_NS or not sample.stamp_ns or not axles.last_ns
                stamps.skewed = 0 if in_step else stamps.skewed + 1
                if stamps.skewed >= SKEWED_SAMPLES:
                    stamps.skew_ns = skew_ns
            yield at_ns, sample

    def results(self, samples: Iterable[Any]) -> Iterator[Any]:
        """Passes a run's samples on."""
        for sample in samples:
            kind = type(sample)
            if kind is WheelsetState:
                self._seen[kind] += 1
                self._axles_ns = (self._axles_ns[0] if self._axles_ns else sample.stamp_ns, sample.stamp_ns)
                for axle in sample.axles:
                    if axle.fault:
                        self._note(kind, axle.fault)
                        break
            elif kind is RailPatch:
                self._seen[kind] += 1
                if sample.reason:
                    cause, _, detail = sample.reason.partition(": ")
                    self._bad_frame = detail if cause == "bad frame" else self._bad_frame
                    self._note(kind, cause)
            yield sample

    def rate(self, topic: Topic) -> str:
        stamps = self._inputs.get(topic.sample, _Stamps())
        if not (span_ns := stamps.last_at_ns - stamps.first_at_ns):
            return f"{stamps.count} at one moment" if stamps.count else ""
        gap_s = stamps.longest_gap_ns / NS
        return f"{stamps.count:,} messages, {(stamps.count - 1) * NS / span_ns:.1f} Hz, longest gap {gap_s:.2f} s"

    def faults(self, *, every: bool = False) -> Iterator[Finding]:
        """Those that spoil a notable share of the results, or `every` one that lasts."""
        yield from self.known
        yield from self._stray_videos()
        axles = self._inputs.get(topics.AXLES.sample)
        for kind, stamps in self._inputs.items():
            name, skew_ns = BY_SAMPLE[kind].name, stamps.skew_ns
            if stamps.zero and kind is not topics.CALIBRATION.sample:
                yield Finding(f"{name}: {stamps.zero + 1:,} stamps are zero", "let the driver fill header.stamp")
            if every and stamps.stray:
                yield Finding(f"{name}: {stamps.stray:,} stamps repeat or go back", _CURES["stamp"])
            if axles and kind in _ON_THE_AXLES_CLOCK and not skew_ns:
                apart = stamps.first_at_ns > axles.last_at_ns or stamps.last_at_ns < axles.first_at_ns
                skew_ns = apart * (stamps.first_at_ns - axles.first_at_ns)
            if skew_ns:
                side = "ahead of" if skew_ns > 0 else "behind"
                text = f"{name}: its clock is {abs(skew_ns) / NS:.1f} s {side} the axles', so the two are not combined"
                yield Finding(text, _SYNCHRONISE)
        for (kind, cause), count in self._causes.most_common():
            cure = next((cure for part, cure in _CURES.items() if part in cause), "")
            notable = count > NOTABLE_SHARE * self._seen[kind]
            share = f"{count:,} of {self._seen[kind]:,}"
            if cause == "bad frame":
                yield Finding(f"{share} frames were dropped, the last because: {self._bad_frame}", cure)
            elif kind is RailPatch and (cure or (every and notable)):
                yield Finding(f"{share} frames gave no patch: {cause}", cure or _NO_PATCH)
            elif cure and count > 20 and (notable or every):  # every run starts with a few
                yield Finding(f"{share} axle samples gave no estimate: {cause}", cure)

    def _stray_videos(self) -> Iterator[Finding]:
        if self._axles_ns:
            first_ns, last_ns = self._axles_ns
            for path, (start_ns, end_ns) in self.videos.items():
                if start_ns > last_ns or end_ns < first_ns:
                    text = f"{path.name} is not used for adhesion, as no axle sample is from its time"
                    yield Finding(
                        text, f"check --video-start: the axles span {first_ns / NS:.1f} to {last_ns / NS:.1f} s"
                    )

    def _note(self, kind: type, cause: str) -> None:
        if len(self._causes) < MAX_CAUSES or (kind, cause) in self._causes:
            self._causes[kind, cause] += 1
