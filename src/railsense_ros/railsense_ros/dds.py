"""Prepares a process for Fast DDS: loopback unless the user opens it, and no dead nodes' memory."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

from railsense.core.files import package_path
from railsense.operation.discovery import OPEN, discovery_range

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
ORPHAN_AGE_S = 10  # a new lock file may not have been locked yet


def confine() -> None:
    """Call before rclpy starts. A profile of the user's own stays; ours is swapped to suit the range."""
    reach = os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = discovery_range()
    closed, opened = (package_path("config", name) for name in ("fastdds.xml", "fastdds-network.xml"))
    given = Path(os.environ.get(PROFILE) or closed)
    if not given.is_file() or given.read_bytes() in (closed.read_bytes(), opened.read_bytes()):
        os.environ[PROFILE] = str(opened if reach in OPEN else closed)


def free_orphaned_memory(folder: Path = Path("/dev/shm")) -> None:
    """A killed process leaves its 64 MB segment behind, so a node that keeps dying would use up the memory.

    Fast DDS holds a lock on the file `SEGMENT_el` for as long as a segment's owner lives.
    """
    for lock in folder.glob(f"fastrtps_{'[0-9a-f]' * 16}_el"):
        with suppress(OSError), lock.open("rb") as file:  # still locked, another user's, or gone by now
            if time.time() - lock.stat().st_mtime > ORPHAN_AGE_S:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                lock.unlink()
