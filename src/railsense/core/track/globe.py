"""Places as metres from the Earth's centre, for a network of tracks that is too large for one flat map."""

import numpy as np
from numpy.typing import ArrayLike

from railsense.core.arrays import Floats
from railsense.core.track import EARTH_RADIUS_M


def geocentric(latitude: ArrayLike, longitude: ArrayLike) -> Floats:
    """x, y and z on the last axis. The Earth is taken as a sphere, so lengths are true to 0.6 %."""
    north, east = np.radians(latitude), np.radians(longitude)
    return EARTH_RADIUS_M * np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], -1)


def degrees(points: Floats) -> tuple[Floats, Floats]:
    """Latitudes and longitudes."""
    x, y, z = np.moveaxis(points, -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def heading_deg(points: Floats, steps: Floats) -> Floats:
    """Of a short step from each point, clockwise from north."""
    (x, y, z), (dx, dy, dz) = np.moveaxis(points, -1, 0), np.moveaxis(steps, -1, 0)
    east = (x * dy - y * dx) * EARTH_RADIUS_M
    north = (x * x + y * y) * dz - z * (x * dx + y * dy)
    return np.degrees(np.arctan2(east, north)) % 360
