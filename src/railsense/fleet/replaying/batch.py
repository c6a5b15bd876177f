"""Brings the results folder up to date with some recordings."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.notice import Progress
from railsense.fleet.replaying import sources
from railsense.fleet.replaying.clips import clips
from railsense.fleet.replaying.cluster import Cluster, Failure
from railsense.fleet.replaying.run import Job, replay_config, replay_run, settings_digest
from railsense.fleet.replaying.signature import repeats
from railsense.fleet.replaying.sources import printable
from railsense.fleet.store import SIGNATURE, RunFacts, Store, StoredRun

SURVEY_S = 60.0  # the least that a grease survey lasts; only its start is stored


class Outcome(NamedTuple):
    source: str
    status: Literal["new", "unchanged", "duplicate", "failed", "earlier"]
    cause: str = ""
    run: StoredRun | None = None

    @property
    def counts(self) -> bool:
        """Each run has one outcome that does."""
        return self.status not in ("duplicate", "failed")


def update(store: Store, paths: Sequence[Path], config: Config, cluster: Cluster, progress: Progress) -> list[Outcome]:
    """Replay what is new or changed. Gives an outcome for each path, then for each other run in the store."""
    config = replay_config(config)
    settings = settings_digest(config)
    cluster.expect(len(paths))
    digests, causes = _identify(store, paths, cluster)
    firsts = {digests[path]: path for path in reversed(paths) if path in digests}
    jobs = [Job(path, digest) for digest, path in firsts.items() if not store.is_settled(digest, settings)]
    jobs.sort(key=lambda job: -sources.size(job.path))  # so that no worker starts a long one last
    failures = {digest: cause for digest, (used, cause) in store.ledger.refused.items() if used == settings}
    for done, (job, result) in enumerate(cluster.each(replay_run, jobs, config, settings), 1):
        if isinstance(result, Failure):
            failures[job.digest] = printable(result.cause.removeprefix(f"{job.path}: "))
            if result.lasting:
                store.ledger.refused[job.digest] = (settings, failures[job.digest])
        else:
            store.add(result)
        progress(done / len(jobs))
    causes |= {path: failures[digest] for path, digest in digests.items() if digest in failures}
    _remove_superseded(store, digests)
    _remove_repeats(store, settings)
    return _outcomes(store, paths, digests, causes, {job.digest for job in jobs})


def _identify(store: Store, paths: Sequence[Path], cluster: Cluster) -> tuple[dict[Path, str], dict[Path, str]]:
    """Each recording's digest, or the cause of its having none."""
    known, stamps, causes = store.ledger.files, {}, {}
    for path in paths:
        try:
            stamps[path] = sources.stamp(path)
        except (OSError, InputError) as error:
            causes[path] = getattr(error, "strerror", None) or str(error).removeprefix(f"{path}: ")
    changed = [path for path in stamps if known.get(printable(path), ("",))[0] != stamps[path]]
    for path, result in cluster.each(sources.digest, changed):
        if isinstance(result, Failure):
            causes[path] = result.cause
        else:
            known[printable(path)] = (stamps[path], result)
    store.save()
    return {path: known[printable(path)][1] for path in paths if path not in causes}, causes


def _remove_superseded(store: Store, digests: dict[Path, str]) -> None:
    """A recording that has changed gives up its earlier result, once it has a new one of the same drive."""
    now, current = {printable(path): digest for path, digest in digests.items()}, set(digests.values())
    for digest, run in list(store.runs.items()):
        successor = store.holder(now.get(run.facts.source, ""))
        if digest not in current and successor and successor != run and _is_same_drive(run.facts, successor.facts):
            store.remove(digest)


def _is_same_drive(one: RunFacts, other: RunFacts) -> bool:
    """A logger may use one name for every day's file. Without dates, only the length can tell."""
    if one.date_s is None or other.date_s is None:
        return one.samples > 0 and (one.samples, one.metres) == (other.samples, other.metres)
    return -(one.seconds or SURVEY_S) <= one.date_s - other.date_s <= (other.seconds or SURVEY_S)


def _remove_repeats(store: Store, settings: str) -> None:
    """Of the files that hold one run, the longest stays."""
    by_start = defaultdict(list)
    for run in store.runs.values():
        if run.facts.samples:
            by_start[round(run.facts.start_ns, -6)].append(run)
    for group in (group for group in by_start.values() if len(group) > 1):
        group.sort(key=lambda run: (-run.facts.samples, run.facts.settings != settings, run.facts.digest))
        signatures = [np.array(run.attached(SIGNATURE)) for run in group]
        for repeat, original in repeats(signatures, [run.facts.samples for run in group]):
            store.remove_repeat(group[repeat], group[original])
    for clip, whole in list(clips(store.runs.values())):
        store.remove_repeat(clip, whole)


def _outcomes(
    store: Store, paths: Sequence[Path], digests: dict[Path, str], causes: dict[Path, str], replayed: set[str]
) -> list[Outcome]:
    # A run goes by the path that it was replayed from, or by the first that has its content if it has moved.
    owners = {digest: printable(path) for path, digest in reversed(digests.items()) if digest in store.runs}
    for path, digest in digests.items():
        if digest in owners and store.runs[digest].facts.source == printable(path):
            owners[digest] = printable(path)
    outcomes = []
    for path in sorted(paths):
        source, digest = printable(path), digests.get(path, "")
        run = store.holder(digest)
        if path in causes or not run:
            outcomes.append(Outcome(source, "failed", causes.get(path, "a copy of a run that has since changed")))
            if owners.get(digest) == source:
                del owners[digest]
        elif owners.get(digest) == source:
            outcomes.append(Outcome(source, "new" if digest in replayed else "unchanged", run.facts.notes, run))
        else:
            original = owners.get(run.facts.digest, run.facts.source)
            outcomes.append(Outcome(source, "duplicate", f"the same run as {original}", run))
    others = [run for digest, run in store.runs.items() if digest not in owners]
    others.sort(key=lambda run: (run.facts.source, run.facts.start_ns, run.facts.digest))
    return outcomes + [Outcome(run.facts.source, "earlier", run.facts.notes, run) for run in others]
