"""Scores the fleet's map, and the warnings that it gives the next run, on simulated fleets along real tracks.

python -m railsense.evaluation.fleet FOLDER_OF_GNSS_LOGS
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl
import typer

from railsense.core.config import Config
from railsense.core.samples import NS, SimTruth, VehicleStatus
from railsense.core.samples.fleet import HotspotAhead
from railsense.evaluation.adhesion.cases import FAMILIES
from railsense.fleet.job import run_fleet
from railsense.messages.topics import AXLES
from railsense.pipeline.chain import run_in_order
from railsense.sim.fleet.runs import Patch, Trip, drive, random_driver, random_patches
from railsense.sim.fleet.track import Track
from railsense.sim.locomotive.log import write_log

CONFIG = Config().override({"vehicle.axle_positions_m": [0]})
RUNS, NEXT_RUNS = (4, 6), 2  # fleets have each number of runs in turn
COASTING_MU = 0.005
WITHIN_M, LEAD_S = 30.0, 10.0
FIRST_DAY_S = 1_760_000_000
TEST_SEED = 1000  # thresholds were chosen on seeds below 100


def trips(rng: np.random.Generator, track: Track, logs: Sequence[int], count: int, first: int = 0) -> list[Trip]:
    """Both ways in turn, twice a day, one in five of them in the rain."""
    order = rng.permutation(logs)
    return [
        Trip(
            seed=int(rng.integers(2**31)),
            driver=random_driver(rng, track.length_m / 10),
            backwards=bool(number % 2),
            log=int(order[number % len(order)]),
            start_s=FIRST_DAY_S + 43_200 * number,
            speed_m_s=rng.uniform(14, 24),
            weather="wet" if rng.random() < 0.2 else "dry",
            curves=str(rng.choice(FAMILIES)),
            from_m=rng.uniform(0, 50),
            odometer_gain=rng.uniform(0.99, 1.01),
        )
        for number in range(first, first + count)
    ]


def _noting_traction(samples: Iterable[Any], pulls: list[tuple[float, bool]]) -> Iterator[Any]:
    sanding = False
    for sample in samples:
        if type(sample) is VehicleStatus:
            sanding = sample.sanding
        elif type(sample) is SimTruth:
            pulls.append((sample.distance_m, sample.mu[0] > COASTING_MU and not sanding))
        yield sample


def record(track: Track, patches: Sequence[Patch], fleet: Sequence[Trip], folder: Path) -> list[int]:
    """Write each trip's log. Gives, for each patch, how many crossed all of it under traction and without sand."""
    crossings = [0] * len(patches)
    for number, trip in enumerate(fleet):
        pulls: list[tuple[float, bool]] = []
        path = folder / f"loco-{number % 3 + 1}" / f"run-{number}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_log(_noting_traction(drive(track, patches, trip, CONFIG), pulls), path)
        at_m, pulling = np.array(pulls).T
        for index, patch in enumerate(patches):
            on_it = pulling[abs(at_m - patch.middle_m) < patch.length_m / 2]
            # In the rain, a wet patch is none.
            crossings[index] += bool(len(on_it) and on_it.mean() > 0.9 and patch.surface != trip.weather)
    return crossings


def misses_m(track: Track, patches: Sequence[Patch], hotspots: pl.DataFrame) -> tuple[Any, list[float]]:
    """How far each patch's middle is from a hotspot's, and where the false hotspots are: those that are not at a
    patch, and those that are the second at one."""
    points = track.line.plane.metres(*hotspots.select("latitude", "longitude").to_numpy().T).reshape(-1, 1, 2)
    middles = track.line.points_at([patch.middle_m for patch in patches])
    extents = [track.line.points_at(patch.start_m + np.arange(0, patch.length_m, 2.0)) for patch in patches]
    taken, false_m = set(), []
    for point in points:
        apart_m = [np.linalg.norm(extent - point, axis=1).min() for extent in extents]
        if min(apart_m) > WITHIN_M or np.argmin(apart_m) in taken:
            false_m.append(float(track.line.chainage_m[np.linalg.norm(track.line.points - point, axis=1).argmin()]))
        else:
            taken.add(np.argmin(apart_m))
    return np.linalg.norm(points - middles, axis=2).min(axis=0, initial=np.inf), false_m


def leads_s(track: Track, patches: Sequence[Patch], trip: Trip, folder: Path) -> list[float]:
    """How long before each patch came the first warning that points to within 50 m of it."""
    config, sense = CONFIG.override({"fleet.map": str(folder)}), -1 if trip.backwards else 1
    truths, warnings, at_m = [], [], 0.0
    for sample in run_in_order(drive(track, patches, trip, config), [AXLES], config):
        if type(sample) is SimTruth:
            at_m = sample.distance_m
            truths.append((sense * at_m, sample.stamp_ns / NS))
        elif type(sample) is HotspotAhead and sample.warning and sample.distance_m:
            warnings.append((at_m + sense * sample.distance_m, sample.stamp_ns / NS))
    leads = []
    for patch in patches:
        reached_s = float(np.interp(sense * patch.middle_m - patch.length_m / 2, *np.array(truths).T))
        told = [time_s for place_m, time_s in warnings if abs(place_m - patch.middle_m) <= patch.length_m / 2 + 50]
        leads.append(reached_s - min(told, default=reached_s))
    return leads


def score(track: Track, logs: Sequence[int], seed: int, folder: Path) -> dict[str, Counter[str]]:
    """One fleet's counts, in the open and in the tunnel."""
    rng = np.random.default_rng(seed)
    patches = random_patches(rng, track.length_m)
    crossings = record(track, patches, trips(rng, track, logs, RUNS[seed % 2]), folder / "in")
    run_fleet([folder / "in"], folder / "out", CONFIG, workers=1)
    apart_m, false_m = misses_m(track, patches, hotspots := pl.read_csv(folder / "out" / "hotspots.csv"))
    leads = [leads_s(track, patches, trip, folder / "out") for trip in trips(rng, track, logs, NEXT_RUNS, max(RUNS))]
    counts: dict[str, Counter[str]] = {"open": Counter(), "tunnel": Counter(), "all": Counter(hotspots=len(hotspots))}

    def at(place_m: float) -> Counter[str]:
        return counts["tunnel" if track.tunnel_m[0] < place_m < track.tunnel_m[1] else "open"]

    for index, patch in enumerate(patches):
        if crossings[index] >= 3:
            warned = sum(lead[index] >= LEAD_S for lead in leads)
            at(patch.middle_m).update(patches=1, found=int(apart_m[index] <= WITHIN_M), ahead=len(leads), warned=warned)
    for place_m in false_m:
        at(place_m).update(false=1)
    counts["all"] += counts["open"] + counts["tunnel"]
    return counts


def cases(folder: Path) -> Iterator[tuple[str, Track, list[int]]]:
    """Logs are named log_NUMBER_ROUTE, and may end in -very-bad."""
    routes = defaultdict(list)
    for path in sorted(folder.glob("log_*.csv")):
        routes[path.stem.split("_", 2)[2].removesuffix("-very-bad")].append(path)
    for name, paths in routes.items():
        track = Track.from_logs(paths)
        yield f"{name}, {len(paths)} logs", track, list(range(len(paths)))
        if len(paths) > 1:
            yield f"{name}, without the best log", track, list(range(1, len(paths)))


def main(
    logs: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A folder of GNSS logs.")],
    fleets: int = 6,
    seed: int = TEST_SEED,
) -> None:
    print("| Track | Where | Found within 30 m | False | Warned 10 s ahead |\n|---|---|--:|--:|--:|")
    for case, (name, track, chosen) in enumerate(cases(logs)):
        totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for number in range(fleets):
            with tempfile.TemporaryDirectory() as folder:
                for where, counts in score(track, chosen, seed + case * fleets + number, Path(folder)).items():
                    totals[where] += counts
        for where, n in totals.items():
            false = f"{n['false']} of {n['hotspots']}" if where == "all" else n["false"]
            print(
                f"| {name} | {where} | {n['found']} of {n['patches']} | {false} | {n['warned']} of {n['ahead']} |",
                flush=True,
            )
