"""How far the live nodes reach. It is this computer alone, unless the user says otherwise in so many words."""

import os

from railsense.core.errors import InputError, suggest

# Not ROS_AUTOMATIC_DISCOVERY_RANGE itself: ROS 2's own setup script sets that to SUBNET.
VARIABLE = "RAILSENSE_DISCOVERY_RANGE"
CLOSED, OPEN = ("LOCALHOST", "OFF"), ("SUBNET", "SYSTEM_DEFAULT")


def discovery_range() -> str:
    reach = os.environ.get(VARIABLE) or "LOCALHOST"
    if reach not in (*CLOSED, *OPEN):
        raise InputError(f"{VARIABLE}={reach} is no range of ROS 2; {suggest(reach.upper(), (*CLOSED, *OPEN))}")
    return reach
