from typing import Annotated

from pydantic import Field, field_validator

from railsense.core.config.base import Section

Share = Annotated[float, Field(ge=0, le=1)]
Corner = tuple[Share, Share]


class CameraConfig(Section):
    source: str = ""
    """A video file or a device such as /dev/video0 for the ingest node to open. Empty: listen to the topics."""
    lookahead_m: float = Field(6.0, ge=-100, le=100)
    """From the first axle forward to the middle of the rail that the camera sees."""
    region: tuple[Corner, Corner, Corner, Corner] | None = None
    """The rail head's four corners as [x, y], in shares of the picture's width and height from its top left. Go round
    the head, and give the two corners of one end first. Empty: search for the rail."""
    min_head_width_px: float = Field(12.0, ge=4, le=1000)
    """A rail head that is narrower than this in the picture gives no patch."""

    @field_validator("region")
    @classmethod
    def _goes_round(cls, corners: tuple[Corner, ...] | None) -> tuple[Corner, ...] | None:
        if corners:
            points = [complex(*corner) for corner in corners]
            sides = [points[k] - points[k - 1] for k in range(4)]
            turns = [(sides[k - 1].conjugate() * sides[k]).imag for k in range(4)]
            if not (min(turns) > 0 or max(turns) < 0):
                raise ValueError("the corners must go round a convex area, in order")
        return corners
