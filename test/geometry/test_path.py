"""Places along a polyline, against Shapely."""

import numpy as np
import pytest
from shapely.geometry import LineString, Point

from bugbot_astar.geometry.path import Polyline


@pytest.mark.parametrize("seed", range(5))
def test_places_along_a_path_whose_points_repeat_are_those_of_shapely(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(8, 2)).repeat(rng.integers(1, 3, 8), axis=0)
    line, oracle = Polyline(points), LineString(points)
    for station in rng.uniform(-1, line.length + 1, 10):
        assert line.at(station)[0] == pytest.approx(oracle.interpolate(max(station, 0)).coords[0])
    for x, y in rng.normal(size=(10, 2)):
        expected = oracle.project(Point(x, y)), oracle.distance(Point(x, y))
        assert line.nearest(x, y, 0, line.length) == pytest.approx(expected)


def test_the_nearest_point_is_between_the_stations_and_the_earliest_within_the_slack():
    hairpin = Polyline(np.array([(0, 0), (2, 0), (2, 0.1), (0, 0.1)]))
    assert hairpin.nearest(1, 0.08, 0, 9) == pytest.approx((3.1, 0.02))
    assert hairpin.nearest(1, 0.08, 0, 9, slack=0.1) == pytest.approx((1, 0.08))
    assert hairpin.nearest(1, 0, 0, 0.5) == pytest.approx((0.5, 0.5))
    assert Polyline(np.zeros((1, 2))).nearest(3, 4, 0, 0) == (0, 5)
