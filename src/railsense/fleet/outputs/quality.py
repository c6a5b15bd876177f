"""How much each vehicle's recordings are worth to the map."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.passes import Passes
from railsense.fleet.replaying.batch import Outcome
from railsense.fleet.replaying.placing import CELL_M
from railsense.fleet.replaying.sources import vehicle_name


class RunRow(NamedTuple):
    """Of runs.csv. Only a recording that counts has figures."""

    recording: str
    vehicle: str
    status: str
    cause: str
    start: str = ""
    hours: float | None = None
    km: float | None = None
    placed_km: float | None = None
    evidence_km: float | None = None
    position_error_m: float | None = None
    slips: int | None = None
    parquet: str = ""


class VehicleRow(NamedTuple):
    """Of vehicles.csv."""

    vehicle: str
    runs: int
    failed: int
    duplicates: int
    undated: int
    with_faults: int
    hours: float
    km: float
    placed_share: float | None
    evidence_share: float | None
    position_error_m: float | None
    slips: int
    slippery_km: float
    denied_km: float
    commonest_lack: str


def iso(time_s: float | None) -> str:
    return f"{np.datetime64(round(time_s), 's')}Z" if time_s else ""


def vehicle_of(outcome: Outcome, pattern: str) -> str:
    return vehicle_name(outcome.source, outcome.run.facts.namespace if outcome.run else "", pattern)


def run_row(outcome: Outcome, pattern: str) -> RunRow:
    row = RunRow(outcome.source, vehicle_of(outcome, pattern), outcome.status, outcome.cause)
    if not (outcome.counts and outcome.run):
        return row
    facts = outcome.run.facts
    return row._replace(
        start=iso(facts.date_s),
        hours=round(facts.seconds / 3600, 4),
        km=facts.metres / 1000,
        placed_km=facts.placed_m / 1000,
        evidence_km=facts.evidence_m / 1000,
        position_error_m=round(facts.position_error_m, 1) or None,
        slips=facts.slips,
        parquet=f"runs/{outcome.run.path.name}",
    )


def vehicle_rows(outcomes: Sequence[Outcome], track: TrackMap, passes: Passes, pattern: str) -> list[VehicleRow]:
    """A vehicle that often finds rail slippery where the others do not has a sensor or a wheel to look at."""
    voted: Counter[str] = Counter()
    denied: Counter[str] = Counter()
    for leg in passes:
        voted[leg.run.facts.digest] += int((leg.vote > 0).sum())
        denied[leg.run.facts.digest] += int(track.denied[leg.ways[leg.vote > 0]].sum())
    by_vehicle = defaultdict(list)
    for outcome in outcomes:
        by_vehicle[vehicle_of(outcome, pattern)].append(outcome)
    return [_vehicle_row(name, own, voted, denied) for name, own in sorted(by_vehicle.items())]


def _vehicle_row(name: str, outcomes: Sequence[Outcome], voted: Counter[str], denied: Counter[str]) -> VehicleRow:
    """`voted` and `denied` count cells, by run."""
    runs = [each.run.facts for each in outcomes if each.counts and each.run]
    statuses, lacks = Counter(each.status for each in outcomes), Counter(run.lack for run in runs if run.lack)
    metres, placed_m = sum(run.metres for run in runs), sum(run.placed_m for run in runs)
    errors = sum(run.position_error_m * run.placed_m for run in runs)
    return VehicleRow(
        vehicle=name,
        runs=len(runs),
        failed=statuses["failed"],
        duplicates=statuses["duplicate"],
        undated=sum(run.date_s is None for run in runs),
        with_faults=sum(bool(run.notes) for run in runs),
        hours=round(sum(run.seconds for run in runs) / 3600, 3),
        km=metres / 1000,
        placed_share=round(placed_m / metres, 3) if metres else None,
        evidence_share=round(sum(run.evidence_m for run in runs) / metres, 3) if metres else None,
        position_error_m=round(errors / placed_m, 1) if placed_m else None,
        slips=sum(run.slips for run in runs),
        slippery_km=CELL_M * sum(voted[run.digest] for run in runs) / 1000,
        denied_km=CELL_M * sum(denied[run.digest] for run in runs) / 1000,
        commonest_lack=next((reason for reason, _ in lacks.most_common(1)), ""),
    )
