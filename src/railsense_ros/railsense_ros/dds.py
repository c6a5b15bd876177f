"""Keeps DDS on loopback, unless the user opens it."""

import os
from pathlib import Path

from railsense.core.files import package_path

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def confine() -> None:
    """Call before rclpy starts. A profile of the user's own stays; ours is swapped to suit the range."""
    # Not ROS_AUTOMATIC_DISCOVERY_RANGE itself: ROS 2's own setup script sets that to SUBNET.
    reach = os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = os.environ.get("RAILSENSE_DISCOVERY_RANGE") or "LOCALHOST"
    closed, opened = (package_path("config", name) for name in ("fastdds.xml", "fastdds-network.xml"))
    given = Path(os.environ.get(PROFILE) or closed)
    if not given.is_file() or given.read_bytes() in (closed.read_bytes(), opened.read_bytes()):
        os.environ[PROFILE] = str(closed if reach in ("LOCALHOST", "OFF") else opened)
