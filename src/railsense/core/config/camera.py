from pydantic import Field

from railsense.core.config.base import Section


class CameraConfig(Section):
    source: str = ""
    """A video file or a device such as /dev/video0 for the ingest node to open. Empty: listen to the topics."""
    lookahead_m: float = Field(6.0, ge=-100, le=100)
    """From the first axle forward to the middle of the rail that the camera sees."""
