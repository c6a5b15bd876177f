"""Latitude and longitude as metres east and north."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pyproj import Proj

from railsense.core.arrays import Floats
from railsense.core.track import is_fix


class Plane:
    """A stereographic map of WGS 84: angles are true, and lengths within 0.01 % up to 125 km from its origin."""

    def __init__(self, latitude: float, longitude: float) -> None:
        self.origin = (float(latitude), float(longitude))
        self._projection = Proj(proj="stere", lat_0=self.origin[0], lon_0=self.origin[1], ellps="WGS84")

    @classmethod
    def around(cls, latitude: ArrayLike, longitude: ArrayLike) -> Self:
        """Centred on the middle fix by latitude, which neither wild fixes nor the date line can move far."""
        north, east = np.asarray(latitude), np.asarray(longitude)
        real = is_fix(north, east)
        north, east = north[real], east[real]
        if not north.size:
            return cls(0.0, 0.0)
        middle = np.argsort(north)[north.size // 2]
        return cls(north[middle], east[middle])

    def metres(self, latitude: ArrayLike, longitude: ArrayLike) -> Floats:
        """Points, with east and north on the last axis. NaN where there is no fix."""
        north, east = np.asarray(latitude, float), np.asarray(longitude, float)
        points = np.stack(self._projection(east, north), axis=-1)
        return np.where(is_fix(north, east)[..., None] & np.isfinite(points), points, np.nan)

    def degrees(self, points: Floats) -> tuple[Floats, Floats]:
        """Latitudes and longitudes. NaN stays NaN."""
        longitude, latitude = self._projection(points[..., 0], points[..., 1], inverse=True)
        known = np.isfinite(points).all(axis=-1)
        return np.where(known, latitude, np.nan), np.where(known, longitude, np.nan)
