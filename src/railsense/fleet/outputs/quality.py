"""How much each vehicle's recordings are worth to the map."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from railsense.fleet.mapping.merging import TrackMap
from railsense.fleet.mapping.passes import Passes, date_s
from railsense.fleet.replaying.batch import Outcome
from railsense.fleet.replaying.placing import CELL_M
from railsense.fleet.replaying.sources import vehicle_name

Row = dict[str, Any]
RUN_COLUMNS = "recording,vehicle,status,cause,start,hours,km,placed_km,evidence_km,position_error_m,slips,parquet"
VEHICLE_COLUMNS = (
    "vehicle,runs,failed,duplicates,undated,with_faults,hours,km,placed_share,evidence_share,position_error_m,"
    "slips,slippery_km,denied_km,commonest_lack"
)


def iso(time_s: float | None) -> str:
    return f"{np.datetime64(round(time_s), 's')}Z" if time_s else ""


def vehicle_of(outcome: Outcome, pattern: str) -> str:
    return vehicle_name(outcome.source, outcome.run.facts.namespace if outcome.run else "", pattern)


def run_row(outcome: Outcome, pattern: str) -> Row:
    values: list[Any] = [outcome.source, vehicle_of(outcome, pattern), outcome.status, outcome.cause]
    if outcome.counts and outcome.run:
        facts = outcome.run.facts
        values += [iso(date_s(facts)), round(facts.seconds / 3600, 4)]
        values += [metres / 1000 for metres in (facts.metres, facts.placed_m, facts.evidence_m)]
        values += [round(facts.position_error_m, 1) or "", facts.slips, f"runs/{outcome.run.path.name}"]
    return dict.fromkeys(RUN_COLUMNS.split(","), "") | dict(zip(RUN_COLUMNS.split(","), values, strict=False))


def vehicle_rows(outcomes: Sequence[Outcome], track: TrackMap, passes: Passes, pattern: str) -> list[Row]:
    """A vehicle that often finds rail slippery where the others do not has a sensor or a wheel to look at."""
    voted: Counter[str] = Counter()
    denied: Counter[str] = Counter()
    for leg in passes:
        voted[leg.run.facts.digest] += int((leg.vote > 0).sum())
        denied[leg.run.facts.digest] += int(track.denied[leg.ways[leg.vote > 0]].sum())
    by_vehicle = defaultdict(list)
    for outcome in outcomes:
        by_vehicle[vehicle_of(outcome, pattern)].append(outcome)
    rows = []
    for name, own in sorted(by_vehicle.items()):
        runs = [each.run.facts for each in own if each.counts and each.run]
        statuses, lacks = Counter(each.status for each in own), Counter(run.lack for run in runs if run.lack)
        metres, placed_m = sum(run.metres for run in runs), sum(run.placed_m for run in runs)
        values = (
            *(name, len(runs), statuses["failed"], statuses["duplicate"]),
            sum(date_s(run) is None for run in runs),
            sum(bool(run.notes) for run in runs),
            round(sum(run.seconds for run in runs) / 3600, 3),
            metres / 1000,
            round(placed_m / metres, 3) if metres else "",
            round(sum(run.evidence_m for run in runs) / metres, 3) if metres else "",
            round(sum(run.position_error_m * run.placed_m for run in runs) / placed_m, 1) if placed_m else "",
            sum(run.slips for run in runs),
            *(CELL_M * sum(cells[run.digest] for run in runs) / 1000 for cells in (voted, denied)),
            next((reason for reason, _ in lacks.most_common(1)), ""),
        )
        rows.append(dict(zip(VEHICLE_COLUMNS.split(","), values, strict=True)))
    return rows
