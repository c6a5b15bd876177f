"""What an hour's recording costs the fleet command, from shorter ones of four axles at 100 Hz.

python -m railsense.evaluation.fleet.cost
"""

import tempfile
import time
import tracemalloc
from pathlib import Path

import typer

from railsense.core.config import Config
from railsense.core.samples import SimTruth
from railsense.evaluation.bench import replay as bench_replay
from railsense.evaluation.bench.fleet import write_fleet
from railsense.fleet.job import write_map
from railsense.fleet.replaying.batch import Outcome
from railsense.fleet.replaying.run import Job, replay_run
from railsense.fleet.store import Replayed, Store
from railsense.recordings.bags import write_samples
from railsense.sim.fleet.runs import Trip, drive
from railsense.sim.fleet.track import Track


def replay_cost(name: str, path: Path, config: Config) -> Replayed:
    for _ in range(2):  # the first time loads the stages
        start_s = time.process_time()
        result = replay_run(Job(path, ""), config, "")
    hours = result.facts.seconds / 3600
    print(f"Replaying {name}: {(time.process_time() - start_s) / hours:.0f} CPU-s an hour")
    return result


def merge_cost(result: Replayed, runs: int, folder: Path, config: Config) -> None:
    with Store(folder, print) as store:
        for number in range(runs):
            store.add(result._replace(facts=result.facts.model_copy(update={"digest": str(number)})))
        outcomes = [Outcome(run.facts.source, "new", "", run) for run in store.runs.values()]
    start_s = time.process_time()
    write_map(folder, outcomes, config.fleet)
    spent_s = time.process_time() - start_s
    tracemalloc.start()
    write_map(folder, outcomes, config.fleet)
    peak_mb, hours = tracemalloc.get_traced_memory()[1] / 1e6, runs * result.facts.seconds / 3600
    tracemalloc.stop()
    print(f"Merging {runs} runs: {spent_s:.2f} CPU-s, {spent_s / hours:.3f} an hour; {peak_mb:.0f} MB allocated")


def main() -> None:
    config = Config()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        result = replay_cost("a log", write_fleet(folder, 1, 10_000, config)[0], config)
        print(f"Parquet: {len(result.parquet) / 1e6 * 3600 / result.facts.seconds:.2f} MB an hour")
        trip = Trip(0, [{"seconds": 1, "action": "traction", "notch": 0.5}], rate_hz=100)
        samples = drive(Track.straight(1200), [], trip, config)
        write_samples(folder / "signals", (each for each in samples if type(each) is not SimTruth))
        replay_cost("a bag of signals", folder / "signals", config)
        bench_replay.write_bag(folder / "camera", 10, config)
        replay_cost("a bag with 1080p JPEG frames at 30 Hz", folder / "camera", config)
        for runs in (30, 300):
            merge_cost(result, runs, folder / str(runs), config)


if __name__ == "__main__":
    typer.run(main)
