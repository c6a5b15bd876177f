import numpy as np
import pytest

from fleet.made_up import OIL, is_at
from railsense.sim.fleet.track import Track


@pytest.fixture(scope="module")
def track(shared):
    return Track.from_logs(sorted((shared / "real" / "gnss").glob("*L25N*.csv")))


def test_the_real_errors_are_small_in_the_open_and_huge_in_the_tunnel(track):
    sizes_m = np.array([np.hypot(*each.at(np.array([1500.0, 5000.0])).T) for each in track.errors])
    assert (sizes_m[:, 0] < 5).all() and (sizes_m[1:, 1] > 100).all()


def test_patches_are_placed_in_spite_of_them(fleet, track):
    fleet.plane, chainage_m = track.line.plane, np.arange(5, track.length_m - 10, 10)
    middles = track.line.points_at([800, 3500, 5200, 6900])
    for log, errors in enumerate(track.errors):
        patches = ((middle, 100, OIL) for middle in middles)
        fleet.run(track.line.points_at(chainage_m), *patches, errors=errors.at(chainage_m), noise_m=0, day=log)
    rows = fleet.hotspots()
    assert [row["runs"] for row in rows] == ["4"] * 4
    assert all(any(is_at(row, middle, 30) for row in rows) for middle in middles)
