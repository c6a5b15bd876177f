"""From camera frames to the state of the rail head."""
