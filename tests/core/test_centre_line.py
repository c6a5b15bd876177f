import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense.core.track.fixes import pieces
from railsense.core.track.line import CentreLine
from railsense.core.track.plane import Plane
from railsense.recordings.geojson import feature, write_geojson
from railsense.report.map import OfflineMap

PLANE = Plane(50.9, 4.5)


def arc(chainage_m, radius_m=500):
    return radius_m * np.column_stack([np.sin(chainage_m / radius_m), 1 - np.cos(chainage_m / radius_m)])


def test_the_plane_is_to_scale_and_crosses_the_date_line():
    assert Plane(45, 0).metres(45.1, 0) == pytest.approx([0, 11_113.3], abs=0.2)
    plane = Plane.around([0.0, 10.0, 10.0, np.nan], [0.0, 179.999, -179.999, 3.0])
    points = plane.metres([10, 10, 0], [179.999, -179.999, 0])
    assert points[1, 0] - points[0, 0] == pytest.approx(219.3, abs=0.2)
    assert plane.degrees(points)[1] == pytest.approx([179.999, -179.999, np.nan], nan_ok=True)


def test_wild_fixes_are_left_out_and_a_jump_starts_a_piece():
    times_s = np.arange(100.0)
    points = arc(10 * times_s) + np.random.default_rng(0).normal(0, 1, (100, 2))
    points[[20, 23, 40, 41, 42]] += 80
    points[70:] += 300
    labels = pieces(times_s, points)
    assert np.flatnonzero(labels < 0).tolist() == [20, 23, 40, 41, 42]
    assert (labels[69], labels[70]) == (0, 1)


def test_points_project_onto_a_line_with_a_stop_on_it():
    true_m = np.r_[np.arange(0, 700, 2.0), np.full(300, 700), np.arange(700, 1500, 2.0)]
    points = arc(true_m) + np.random.default_rng(1).normal(0, 1.5, (len(true_m), 2))
    line = CentreLine.from_odometer(PLANE, true_m, points)
    found = line.project(np.vstack([arc(np.array([1200.0]), 500) * 1.0, [[300, -400], [-40, 0]], [[100, 30]]]))
    assert found.chainage_m[:3] == pytest.approx([1200, np.nan, np.nan], abs=10, nan_ok=True)
    assert found.left_m[3] == pytest.approx(19.5, abs=3)


@given(st.lists(st.tuples(*[st.floats(-1e4, 1e4) | st.just(np.nan)] * 3), max_size=40))
def test_any_fixes_give_a_line_whose_chainage_increases(rows):
    along, east, north = np.array(rows).reshape(-1, 3).T
    points = np.column_stack([east, north])
    line = CentreLine.from_odometer(PLANE, along, points)
    assert (np.diff(line.chainage_m) > 0).all()
    assert not (np.abs(line.project(points).left_m) > 50).any()
    assert line.points_at(along).shape == points.shape


def test_geojson_puts_longitude_first_and_breaks_at_gaps(tmp_path):
    gap = feature([1, 2, np.nan, 3, 4], [5, 6, np.nan, 7, 8], {"radius_m": np.float32("nan"), "rank": np.int64(1)})
    write_geojson(tmp_path / "a.geojson", [gap, feature(1, 5, {}), feature(np.nan, np.nan, {})])
    line, point, nowhere = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert line["geometry"]["coordinates"] == [[[5, 1], [6, 2]], [[7, 3], [8, 4]]]
    assert line["properties"] == {"radius_m": None, "rank": 1}
    assert (point["geometry"], nowhere["geometry"]) == ({"type": "Point", "coordinates": [5, 1]}, None)


def test_the_map_keeps_text_as_text():
    drawn = OfflineMap(PLANE)
    drawn.lines("track", [([50.9, 50.91], [4.5, 4.5], "<b>")], "red")
    (layer,) = drawn.chart()["data"]
    assert (layer["y"], layer["text"][0]) == ([0, pytest.approx(1.1125, abs=1e-3), None], "&lt;b&gt;")


def test_positions_between_nodes_are_right_across_the_date_line():
    along_m = np.arange(0, 400.0, 5)
    line = CentreLine(Plane(-17, 179.999), along_m, np.column_stack([along_m, along_m / 2]))
    wanted_m = np.arange(0, 390.0)
    latitude, longitude = line.degrees_at(wanted_m)
    assert longitude.min() < -179 < 179 < longitude.max() <= 180
    assert np.abs(line.plane.metres(latitude, longitude) - line.points_at(wanted_m)).max() < 1e-3
