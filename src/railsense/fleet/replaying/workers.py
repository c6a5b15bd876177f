"""How the workers on this computer come to be. It imports little, so that they can get ready while the caller does."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import forkserver, resource_tracker

ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "POLARS_MAX_THREADS")
ENVIRONMENT = {"MALLOC_TRIM_THRESHOLD_": "65536", "PYTHONHASHSEED": "6640"} | dict.fromkeys(ONE_THREAD, "1")
PRELOADED = ["distributed", "pyproj", "railsense.core.config"]  # not Polars, whose threads would not survive a fork


@contextmanager
def deaf_to_ctrl_c() -> Iterator[None]:
    """Ctrl-C reaches the whole process group. Processes that start in this block leave the stopping to us."""
    resource_tracker.ensure_running()  # else its start would lift the mask
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def get_ready() -> str:
    """Start, once and without waiting for it, the process that workers are forked from. Gives their start method."""
    theirs = ENVIRONMENT | {"PYTHONSAFEPATH": "1"}  # no module is loaded from the folder that we are called in
    ours = {name: os.environ[name] for name in theirs if name in os.environ}
    os.environ.update(theirs)
    forkserver.set_forkserver_preload(PRELOADED)
    try:
        with deaf_to_ctrl_c():
            forkserver.ensure_running()
    except OSError:  # TMPDIR is too long a name for a socket
        return "spawn"
    finally:
        for name in theirs:
            del os.environ[name]
        os.environ.update(ours)
    return "forkserver"
