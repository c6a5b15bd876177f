"""Runs one function over many recordings on Dask."""

import asyncio
import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any, NamedTuple, Self

import dask
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, as_completed

from railsense.core.errors import InputError
from railsense.core.notice import Warn
from railsense.fleet.replaying.workers import ENVIRONMENT, deaf_to_ctrl_c, get_ready

LOOPBACK = "127.0.0.1"
CONNECT_S, STOP_S = 10, 0.5
LOCAL_SETTINGS = {
    # Dask's watch on itself would interrupt the replay over a hundred times a second.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.nanny.pre-spawn-environ": ENVIRONMENT,
}


class Failure(NamedTuple):
    cause: str
    lasting: bool = False  # the recording is at fault, so there is no use in trying it again


KILLED = Failure("every worker that tried it died, perhaps for lack of memory")


def _guarded(work: Callable[..., Any], *arguments: Any) -> Any:
    """Whatever one recording does to the stages, the others go on."""
    try:
        return work(*arguments)
    except InputError as error:
        return Failure(str(error), lasting=True)
    except OSError as error:
        return Failure(f"{error.strerror or error}, on the worker at {os.uname().nodename}")
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


async def _stop(nannies: Sequence[Any]) -> None:
    """Workers keep nothing, so there is no reason to wait for a replay that is under way."""
    await asyncio.gather(*(nanny.close(timeout=STOP_S) for nanny in nannies), return_exceptions=True)


class Cluster:
    """Starts, or connects, when it is first given work."""

    def __init__(self, scheduler: str | None, workers: int | None, warn: Warn) -> None:
        self._address, self._workers, self._warn = scheduler, workers or CPU_COUNT, warn
        self._stack = ExitStack()
        self._client: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        logging.disable(logging.CRITICAL)  # Dask logs each task and connection that closing cuts short
        try:
            self._stack.close()
        finally:
            logging.disable(logging.NOTSET)

    def expect(self, jobs: int) -> None:
        """Start no more workers than this."""
        self._workers = min(self._workers, max(jobs, 1))

    def each(self, work: Callable[..., Any], jobs: Sequence[Any], *shared: Any) -> Iterator[tuple[Any, Any]]:
        """Each job with its result or Failure, as they finish. Few are under way at once, which bounds the memory."""
        suspects = []
        for job, result in self._each(work, jobs, shared):
            if result is KILLED:
                suspects.append(job)
            else:
                yield job, result
        for job in suspects:  # Dask also blames the jobs that only shared a worker with the one that killed it
            yield from self._each(work, [job], shared)

    def _each(self, work: Callable[..., Any], jobs: Sequence[Any], shared: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        if not jobs:
            return
        self._client = client = self._client or (self._connect() if self._address else self._start())
        running: dict[Any, Any] = {}
        waiting, finished = iter(jobs), as_completed(loop=client.loop)
        try:
            while True:
                room = 2 * max(sum(client.nthreads().values()), 1) - len(running)
                for job in islice(waiting, max(room, 0)):
                    future = client.submit(_guarded, work, job, *shared, pure=False)
                    running[future] = job
                    finished.add(future)
                if not running:
                    return
                future = next(finished)
                yield running.pop(future), self._result(future)
                future.release()
        except OSError as error:
            raise self._lost(error) from None

    def _result(self, future: Any) -> Any:
        try:
            return future.result()
        except KilledWorker:
            return KILLED
        except Exception as error:  # the work itself raises nothing
            raise self._lost(error) from None

    def _lost(self, error: Exception) -> InputError:
        cause = f"{type(error).__name__}: {str(error)[:300].rstrip('.')}"
        return InputError(
            f"{self._address or 'the local cluster'}: {cause}. Finished runs are "
            "kept. Check that the scheduler runs and that its workers have this railsense, then call again"
        )

    def _start(self) -> Any:
        self._stack.enter_context(
            dask.config.set(LOCAL_SETTINGS | {"distributed.worker.multiprocessing-method": get_ready()})
        )
        scratch = self._stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        with deaf_to_ctrl_c():
            local = LocalCluster(
                n_workers=self._workers,
                threads_per_worker=1,  # the stages are mostly Python
                host=LOOPBACK,
                dashboard_address=f"{LOOPBACK}:0",  # Dask serves HTTP even with no dashboard
                worker_dashboard_address=f"{LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                memory_limit=0,
                local_directory=scratch,
                silence_logs=logging.CRITICAL,
            )
            self._stack.enter_context(local)
            self._stack.callback(local.sync, _stop, list(local.workers.values()))
        return self._stack.enter_context(Client(local, set_as_default=False))

    def _connect(self) -> Any:
        try:
            client = self._stack.enter_context(Client(self._address, timeout=CONNECT_S, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {self._address}: no Dask scheduler answers there: {error}") from None
        if not client.nthreads():
            self._warn(f"{self._address} has no workers yet; waiting for one")
        return client
