"""The command on real clusters, all on loopback."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, nullcontext

import polars as pl
import psutil
import pytest

from railsense.evaluation.bench.fleet import RESULTS
from railsense.evaluation.bench.timing import MAIN
from railsense.fleet.job import run_fleet
from railsense.fleet.replaying.cluster import Cluster, Failure
from runs import read_csv

RUNS = 15
COMMAND = (sys.executable, "-c", MAIN)
ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def separate_cluster(workers):
    """A scheduler's address and its workers, each a process of its own, as an operator starts them."""
    from distributed import Client

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *ON_LOOPBACK, "--scheduler-file", f"{folder}/at.json"]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        started = [
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder) for _ in range(workers)
        ]
        with Client(scheduler_file=f"{folder}/at.json", set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
            address = client.scheduler.address
        yield address, started


@pytest.fixture
def expected(logs, railsense, cluster, monkeypatch, tmp_path):
    """The results of replaying a larger fleet in this process."""
    for number in range(3, RUNS):
        log = pl.read_csv(logs / f"run{number % 3}.csv")
        log.with_columns(pl.col("time_s") + 86_400 * number).write_csv(logs / f"run{number}.csv")
    assert railsense("fleet", logs, "-o", tmp_path / "expected").status == 0
    monkeypatch.undo()
    assert read_csv(tmp_path / "expected" / "hotspots.csv")[0]["runs"] == str(RUNS)
    return results(tmp_path / "expected")


def results(folder):
    parquet = {path.name: path.read_bytes() for path in folder.rglob("*.parquet")}
    return parquet | {name: (folder / name).read_bytes() for name in RESULTS}


def test_a_killed_call_on_a_local_cluster_is_taken_up_where_it_stopped(expected, railsense, logs, tmp_path):
    out = tmp_path / "out"
    with subprocess.Popen([*COMMAND, "fleet", logs, "-o", out, "--workers", "2"], stderr=subprocess.DEVNULL) as call:
        while call.poll() is None and not any(out.glob("runs/*.parquet")):
            time.sleep(0.005)
        family = [psutil.Process(call.pid), *psutil.Process(call.pid).children(recursive=True)]
        bound = {each.laddr.ip for process in family for each in process.net_connections()}
        call.send_signal(signal.SIGKILL)
    assert bound == {"127.0.0.1"}
    _, alive = psutil.wait_procs(family[1:], timeout=0.5)
    for _ in range(200):
        alive = [each for each in alive if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
        time.sleep(0.1 * bool(alive))
    assert not alive
    done = len(list(out.glob("runs/*.parquet")))
    assert f"{RUNS - done} new, {done} unchanged" in railsense("fleet", logs, "-o", out, "--workers", 1).err
    assert results(out) == expected


def test_a_scheduler_of_its_own_gives_the_same_results_though_a_worker_is_killed(expected, logs, tmp_path):
    from railsense.core.config import Config

    with separate_cluster(2) as (address, workers):
        run_fleet(
            [logs],
            tmp_path / "out",
            Config(),
            scheduler=address,
            bar=lambda _: nullcontext(lambda _: workers[0].kill()),
        )
        assert workers[0].wait() == -signal.SIGKILL
    assert results(tmp_path / "out") == expected


def test_a_job_that_kills_its_workers_fails_alone(monkeypatch):
    import dask

    def work(job):
        return os._exit(1) if job == 1 else job

    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), Cluster(None, 1, print) as cluster:
        outcomes = dict(cluster.each(work, [0, 1, 2, 3]))
    assert isinstance(failure := outcomes.pop(1), Failure) and not failure.lasting
    assert outcomes == {0: 0, 2: 2, 3: 3}


def test_an_address_that_is_none_is_bad_input(railsense, logs, tmp_path):
    outcome = railsense("fleet", logs, "-o", tmp_path / "out", "--scheduler", "pigeon://127.0.0.1")
    assert outcome.status == 2 and "--scheduler pigeon" in outcome.err
