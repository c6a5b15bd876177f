from pydantic import Field

from railsense.core.config.base import Section


class EventsConfig(Section):
    folder: str = ""
    """Where the event recorder saves. Empty: a folder for this vehicle in $ROS_HOME/railsense/events."""
    before_s: float = Field(10.0, ge=0, le=120)
    """Kept before a slip, slide or low-adhesion alarm. A replay needs some seconds to settle."""
    after_s: float = Field(5.0, ge=0, le=120)
    """Kept after it. A further event in that time extends the recording."""
    quota_mb: float = Field(2000.0, ge=1, le=1e7)
    """The most that the recordings take on disk. The oldest make room for new ones."""
    frames: bool = False
    """Keep the camera's whole frames too, and not only the rail patches."""
