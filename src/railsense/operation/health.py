"""How a node's inputs are doing: rates, losses, delay and silence, as facts and problems for diagnostics."""

import math
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from railsense.core.samples import NS
from railsense.messages import topics
from railsense.messages.topics import Topic

OK, WARN, ERROR = 0, 1, 2  # as diagnostic_msgs numbers them
WINDOWS = 4  # rates and losses are over this many reports
SILENCE_S = 1.2
SLOW_SILENCE_S = {topics.GNSS: 5.0}
# Nothing can be read into their silence: they come when something happens.
IRREGULAR = (*topics.STANDING, topics.STRIP)
MAX_SKEW_S = 1.0
MAX_LOST_SHARE = 0.01
PROFILE_CURE = "start the camera driver with FASTRTPS_DEFAULT_PROFILES_FILE set to railsense's config/fastdds.xml"

# required: the node can do nothing without it. wanted: it does worse. optional: missed only once it has come.
# counted: never missed.
Need = Literal["required", "wanted", "optional", "counted"]
Drop = Literal["lost", "malformed", "overload"]


class Problem(NamedTuple):
    level: int
    text: str


class _Window:
    def __init__(self, start_s: float) -> None:
        self.start_s = start_s
        self.counts: Counter[str] = Counter()
        self.least_age_s, self.worst_latency_s = math.inf, -math.inf


class InputHealth:
    """One subscription. Times in seconds are from a steady clock."""

    def __init__(self, topic: Topic, need: Need, now_s: float) -> None:
        self.topic, self.need = topic, need
        self._windows = deque([_Window(now_s)], maxlen=WINDOWS)
        self._dropped: Counter[str] = Counter()
        self._started_s, self._heard_s = now_s, -math.inf
        self._malformed = ""

    def heard(self, now_s: float) -> None:
        self._heard_s = now_s
        self._windows[-1].counts["heard"] += 1

    def drop(self, cause: Drop, count: int = 1, detail: str = "") -> None:
        self._dropped[cause] += count
        self._windows[-1].counts[cause] += count
        self._malformed = detail or self._malformed

    def answered(self, stamp_ns: int, taken_ns: int, done_ns: int) -> None:
        """When the node took a sample up and had published its results, on the clock that stamps should share."""
        window = self._windows[-1]
        window.least_age_s = min(window.least_age_s, (taken_ns - stamp_ns) / NS)
        window.worst_latency_s = max(window.worst_latency_s, (done_ns - stamp_ns) / NS)

    def is_silent(self, now_s: float) -> bool:
        return now_s - self._heard_s > SLOW_SILENCE_S.get(self.topic, SILENCE_S)

    def has_come(self) -> bool:
        return self._heard_s > -math.inf

    def report(self, now_s: float, published_as: Callable[[], Sequence[str]]) -> tuple[dict[str, str], list[Problem]]:
        """`published_as` gives the message type of each publisher of the topic. A report starts a new window."""
        name, windows = self.topic.name, self._windows
        recent = sum((window.counts for window in windows), Counter[str]())
        facts = {f"{name} (Hz)": f"{recent['heard'] / max(now_s - windows[0].start_s, 1e-9):.1f}"}
        facts[f"{name} dropped"] = ", ".join(f"{count} {cause}" for cause, count in self._dropped.items()) or "0"
        texts = []
        if math.isfinite(skew_s := min(window.least_age_s for window in windows)) and self.topic not in topics.STANDING:
            facts[f"{name} clock skew (s)"] = f"{-skew_s:+.3f}"
            facts[f"{name} worst latency (ms)"] = f"{1000 * max(window.worst_latency_s for window in windows):.1f}"
            if abs(skew_s) > MAX_SKEW_S:
                side = "behind" if skew_s > 0 else "ahead of"
                texts.append(f"{name} is stamped {abs(skew_s):.1f} s {side} this computer's clock")
        if recent["lost"] > MAX_LOST_SHARE * recent["heard"]:
            share = recent["lost"] / (recent["lost"] + recent["heard"])
            texts.append(f"{share:.0%} of {name} is lost on the way{self._cure()}")
        if recent["overload"]:
            texts.append(f"overloaded: old messages of {name} are dropped")
        if recent["malformed"]:
            texts.append(f"{name} has malformed messages: {self._malformed}")
        problems = [Problem(WARN, text) for text in texts]
        if self.need != "counted" and self.is_silent(now_s) and (absence := self._absence(now_s, published_as())):
            facts[name] = absence.text
            problems += [absence] * (absence.level != OK)
        windows.append(_Window(now_s))
        return facts, problems

    def _absence(self, now_s: float, types: Sequence[str]) -> Problem | None:
        name, ours = self.topic.name, self.topic.message
        level = {"required": ERROR, "wanted": WARN}.get(self.need, WARN if self.has_come() else OK)
        if types and ours not in types:
            return Problem(max(level, WARN), f"{name} is published as {types[0]}, not as {ours}")
        if not types:
            return Problem(OK if self.topic in topics.STANDING else level, f"{name} has no publisher")
        if self.topic in IRREGULAR or now_s - self._started_s < SILENCE_S:
            return None
        return Problem(level, f"nothing comes on {name}, which has a publisher{self._cure()}")

    def _cure(self) -> str:
        return f"; if it sends large frames, {PROFILE_CURE}" if self.topic.message == topics.IMAGE.message else ""


def verdict(problems: Sequence[Problem]) -> Problem:
    """A node's level and message, the worst first."""
    ranked = sorted(problems, key=lambda problem: -problem.level)
    return Problem(ranked[0].level, "; ".join(problem.text for problem in ranked)) if ranked else Problem(OK, "ok")
