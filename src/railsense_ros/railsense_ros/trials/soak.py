"""`railsense-soak`: every node runs while faults are injected, and the stack's behaviour is judged."""

import json
import resource
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import psutil
import typer

from railsense.cli.common import JsonOption, exit_status, new_app, progress
from railsense.core.config import Config
from railsense.core.notice import Progress
from railsense.core.samples import NS, AxleSample
from railsense.messages import topics
from railsense.recordings.bags import BagReader
from railsense.sim.kinds import open_scenario
from railsense_ros.trials.judge import GRACE_S, LATE_S, Judge
from railsense_ros.trials.nodes import Nodes
from railsense_ros.trials.plan import BLINDING, FIRST_S, KILLS, LASTING_S, SPACING_S, Step, laps, plan
from railsense_ros.trials.rig import Rig, open_rig

FULL_DISK = (0.45, 0.8)  # shares of the run
FULL_RUN_S = 600  # a shorter one is still filling its buffers, and as a test must not time anything
MAX_GROWTH = 0.05
CONFIG = "events: {folder: events, before_s: 5, after_s: 1, quota_mb: 60}\n"


def _recordings(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.glob("[0-9]*/*")}


class Soak:
    def __init__(self, rig: Rig, seconds: float) -> None:
        self._rig, self._seconds, self._steps = rig, seconds, plan(seconds)
        (config := rig.folder / "soak.yaml").write_text(CONFIG)
        self._judge = Judge()
        rig.hear(topics.ESTIMATE, self._judge.heard)
        rig.node.listen(topics.MARKERS, lambda *_: None)  # or none would be drawn
        self._nodes = Nodes(rig, config)
        self._unnamed = {step for step in self._steps if step.named}
        self._to_kill = [step for step in self._steps if step.name in KILLS]
        self._memory: dict[str, list[tuple[float, int]]] = defaultdict(list)
        self._pids: dict[str, set[int]] = defaultdict(set)
        self._stalled: psutil.Process | None = None
        self._disk_full = False
        self._before_full: dict[Path, bytes] | None = None
        self._failures: list[str] = []

    def run(self, lap: Sequence[Any], advance: Progress) -> dict[str, Any]:
        looked_s = surveyed_s = -1.0
        for at_ns, sample in self._rig.paced(laps(lap, self._steps, self._seconds)):
            now_s = at_ns / NS
            if type(sample) is AxleSample:
                self._judge.sent(sample.stamp_ns, stale=self._is_stale(now_s))
            self._rig.node.send([sample])
            if now_s - looked_s > 0.25:
                looked_s = now_s
                self._look(now_s)
                advance(now_s / self._seconds)
            if now_s - surveyed_s > 2:
                surveyed_s = now_s
                self._survey(now_s)
        self._rig.wait(1)
        return self._verdict()

    def _current(self, now_s: float) -> Step | None:
        slot = int((now_s - FIRST_S) // SPACING_S)
        return self._steps[slot] if 0 <= slot < len(self._steps) else None

    def _is_stale(self, now_s: float) -> bool:
        """Whether a sample sent now comes from a failed sensor, or is sure to be answered over a second late."""
        if not (step := self._current(now_s)):
            return False
        if self._stalled:
            return now_s - step.start_s < LASTING_S - 1
        return step.name in BLINDING and GRACE_S < now_s - step.start_s < LASTING_S

    def _stall(self, name: str | None) -> None:
        if name and not self._stalled:
            self._stalled = self._nodes.processes()[name]
            self._stalled.suspend()
        elif self._stalled and not name:
            self._stalled.resume()
            self._stalled = None

    def _look(self, now_s: float) -> None:
        self._nodes.respawn()
        if self._to_kill and now_s >= self._to_kill[0].start_s:
            self._nodes.kill(self._to_kill.pop(0).name)
        step = self._current(now_s)
        self._stall(step.stalled_node if step and now_s - step.start_s < LASTING_S else None)
        self._judge.axles_silent = step is not None and step.name == "axles silent"
        if step and step.named and step.named[1] in self._rig.statuses[step.named[0]].message:
            self._unnamed.discard(step)

    def _survey(self, now_s: float) -> None:
        processes = self._nodes.processes()
        for name, process in processes.items():
            self._pids[name].add(process.pid)
            with suppress(psutil.Error):
                memory = process.memory_info()
                self._memory[name].append((now_s, memory.rss - memory.shared))
        full, folder = FULL_DISK[0] < now_s / self._seconds < FULL_DISK[1], self._rig.folder / "events"
        if full and self._disk_full and self._before_full is None:
            self._before_full = _recordings(folder)
        elif self._disk_full and not full and (not self._before_full or self._before_full != _recordings(folder)):
            self._failures.append("the full disk changed the earlier recordings, or there were none")
        if full != self._disk_full:  # a limit on the size of its files fails the recorder's writes as a full disk does
            self._disk_full, unlimited = full, resource.RLIM_INFINITY
            processes["event_recorder"].rlimit(resource.RLIMIT_FSIZE, (20_000 if full else unlimited, unlimited))

    def _growth(self) -> dict[str, float]:
        """Each node's private memory over the last tenth of the run, against that from 30 to 40 %."""

        def level(points: list[tuple[float, int]], start: float) -> float:
            return statistics.median(size for at_s, size in points if 0 <= at_s / self._seconds - start <= 0.1)

        return {name: level(points, 0.9) / level(points, 0.3) - 1 for name, points in self._memory.items()}

    def _verdict(self) -> dict[str, Any]:
        judge, failures, growth = self._judge, self._failures, self._growth()
        facts = {name: {each.key: each.value for each in status.values} for name, status in self._rig.statuses.items()}
        injected, running = [step.name for step in self._steps], self._nodes.processes()
        failures += [f"{name} did not end well" for name in self._nodes.stop()]
        for name in self._nodes.names:
            if len(self._pids[name]) != 1 + injected.count(name) or name not in running or "restarts" in facts[name]:
                failures.append(f"{name} crashed, or did not come back")
            if self._seconds >= FULL_RUN_S and growth[name] > MAX_GROWTH:
                failures.append(f"the memory of {name} grew by {growth[name]:.1%}")
        failures += [f"{name} at {at_s:.0f} s was not named in diagnostics" for at_s, name in sorted(self._unnamed)]
        failures += [f"{number} estimates were {what}" for what, number in judge.counts.items() if "valid " in what]
        if self._seconds >= FULL_RUN_S and judge.late:
            failures.append(f"{judge.late} valid estimates were heard over {LATE_S} s after their sample")
        if "Traceback" in (log := self._rig.log.read_text()):
            failures.append(log[log.index("Traceback") :][:2000])
        slow = self._seconds >= FULL_RUN_S and judge.slowest_silence_s > GRACE_S
        if slow or judge.counts["silences reported"] < injected.count("axles silent"):
            failures.append(f"silent axles were not reported within {GRACE_S} s")
        if time.monotonic() - judge.last_valid_s > 60:
            failures.append("no valid estimate came in the last minute")
        if facts["event_recorder"]["not saved"] == "0":
            failures.append("the full disk was not reported")
        for bag in (self._rig.folder / "events").glob("[0-9]*"):
            with BagReader(bag, {}, failures.append) as reader:
                reader.find(topics.EVENT)
        if failures and self._rig.worst_lag_s > GRACE_S:
            failures.append("the trial itself fell behind, which can cause these; run it on an idle computer")
        return {
            "minutes": self._seconds / 60,
            "under ros2 launch": self._nodes.launched,
            "faults": len(self._steps) + 1,
            **judge.counts,
            "slowest valid estimate (s)": round(judge.slowest_s, 3),
            "slowest report of silence (s)": round(judge.slowest_silence_s, 3),
            "the trial's own worst lag (s)": round(self._rig.worst_lag_s, 3),
            "events saved": int(facts["event_recorder"]["saved"]),
            "events not saved": int(facts["event_recorder"]["not saved"]),
            "memory growth (%)": {name: round(100 * share, 1) for name, share in growth.items()},
            "failures": failures,
        }


def main() -> None:
    app = new_app()

    @app.command()
    def command(
        minutes: Annotated[float, typer.Option(min=0.9, max=1440, help="How long it runs.")] = 30,
        as_json: JsonOption = False,
    ) -> int:
        """Run every node on a simulated drive with faults injected. Exits with 1 if the stack misbehaves."""
        simulation = open_scenario("demo", Config())
        lap = [sample for sample in simulation if type(sample) is not topics.TRUTH.sample]
        with open_rig(simulation.topics) as rig, progress("Soaking") as advance:
            verdict = Soak(rig, 60 * minutes).run(lap, advance)
        print(json.dumps(verdict) if as_json else "\n".join(f"{key}: {value}" for key, value in verdict.items()))
        return 1 if verdict["failures"] else 0

    sys.exit(exit_status(lambda: app(prog_name="railsense-soak", standalone_mode=False)))
