"""Rays and gaps, against Shapely; boxes; and people."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely.geometry import LineString, Point, Polygon
from shapely.ops import unary_union

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.arena import build_arena
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.simulation.people import Person, crowd
from bugbot_astar.simulation.scene import Scene

ELL = [(0.3, 0.1), (0, 0.1), (0, 0.3), (-0.2, 0.3), (-0.2, -0.1), (0.3, -0.1)]
UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def random_scene(seed):
    """A turned map with a post, a pose on it, and all that is solid as one shape."""
    random = np.random.default_rng(seed)
    cells = random.choice([0, 100, -1], (9, 12), p=[0.86, 0.04, 0.1])
    grid = GridMap(cells, 0.25, random.uniform(-3, 3, 3))
    place, post = grid.points_to_world(random.uniform((0, 0), (12, 9), (2, 2)))
    scene = Scene(grid)
    scene.posts.append((*post, 0.1))
    squares = np.argwhere(np.pad(cells == 100, 1, constant_values=True))[:, ::-1] - 1
    shapes = [Polygon(grid.points_to_world(square + UNIT_SQUARE)) for square in squares]
    solid = unary_union([*shapes, Point(post).buffer(0.1, 256)])
    return scene, Pose(*place, random.uniform(-4, 4)), solid


@given(st.integers(0, 10_000), st.booleans())
def test_a_gap_is_the_distance_to_the_nearest_thing(seed, is_round):
    scene, pose, solid = random_scene(seed)
    body = Body.disc(0.15) if is_round else Body.polygon(ELL)
    shape = Point(pose[:2]).buffer(0.15, 256) if is_round else Polygon(body.outline(pose))
    expected = min(shape.distance(solid), 0.4)
    assert max(scene.gap(body, pose, 0.4), 0) == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, 10_000))
def test_a_beam_ends_on_the_first_thing_that_it_meets(seed):
    scene, (x, y, yaw), solid = random_scene(seed)
    angles = yaw + np.arange(9)
    ranges = scene.ranges(np.array([(x, y, angle) for angle in angles]), 1.5)
    for angle, seen in zip(angles, ranges, strict=True):
        beam = LineString([(x, y), (x + 1.5 * math.cos(angle), y + 1.5 * math.sin(angle))])
        hit = beam.intersection(solid)
        assert seen == pytest.approx(math.inf if hit.is_empty else hit.distance(Point(x, y)), 1e-3)


def test_an_edge_without_a_rim_is_silent_but_solid():
    scene = Scene(GridMap(np.zeros((10, 10)), 0.1))
    scene.has_rim = False
    assert scene.ranges(np.array([(0.8, 0.5, 0)]), 4) == [math.inf]
    assert scene.gap(Body.disc(0.1), Pose(0.8, 0.5), 1) == pytest.approx(0.1)


@pytest.mark.parametrize("box", [(0.3, 0.2, 0.25, 0.1), (-1, 0.51, 1.2, 0.01), (0.9, 0.9, 5, 5)])
def test_a_box_fills_the_cells_that_an_arena_files_would(box):
    mat = {"size": [1, 1], "resolution": 0.05}
    scene = Scene(empty := build_arena(mat).grid)
    scene.add_box(*box)
    assert np.array_equal(scene.grid.cells, build_arena(mat | {"walls": [list(box)]}).grid.cells)
    scene.remove_box(box)
    assert not scene.grid.cells.any()
    assert not empty.cells.any()


def walk(person, seconds, robot_at):
    places = []
    for _ in range(round(seconds * 40)):
        person.walk(1 / 40, Body.disc(0.3), Pose(*robot_at))
        places.append(person.position)
    return np.array(places)


def test_a_person_walks_to_and_fro():
    places = walk(Person([(0, 0), (2, 0), (2, 1)], speed=1), 6.2, (9, 9))
    assert places[[40, 120, 200]] == pytest.approx(np.array([(1, 0), (2, 1), (1, 0)]), abs=0.08)


@pytest.mark.parametrize("returns", [True, False])
def test_a_person_stops_short_of_the_robot_and_may_turn_back(returns):
    places = walk(Person([(0, 0), (4, 0)], returns=returns), 4.5, (2, 0))
    assert places[:, 0].max() == pytest.approx(2 - 0.3 - 2 * 0.2, abs=0.03)
    assert (places[-1, 0] < 0.5) == returns


def test_a_crowd_keeps_to_the_robots_side_of_a_wall():
    walls = [[6, 0, 0.2, 6], [2, 2, 1, 2]]
    grid = build_arena({"size": [12, 6], "resolution": 0.05, "walls": walls}).grid
    people = crowd(grid, 5, 1, Body.disc(0.3), Pose(1, 1))
    places = np.concatenate([walk(person, 20, (1, 1)) for person in people])
    assert len(people) == 5
    assert places[:, 0].max() < 5.8
    assert min(Scene(grid).gap(Body.disc(0.2), Pose(*place), 1) for place in places[::5]) > 0
    assert np.ptp(places, axis=0).min() > 3


@pytest.mark.parametrize(("start", "crosses"), [(-1.2, False), (0.0, True)])
def test_with_foresight_a_person_gives_way_to_a_moving_robot_unless_already_in_its_way(
    start, crosses
):
    person = Person([(1.2, start), (1.2, 2)], speed=1, foresight=1, returns=False)
    for step in range(40):
        person.walk(1 / 40, Body.disc(0.3), Pose(step / 40, 0), velocity=1)
    assert person.position[1] > 0.9 if crosses else person.position[1] < -0.65


def test_a_map_with_no_room_for_people_says_so():
    with pytest.raises(ValueError, match="no room"):
        crowd(GridMap(np.zeros((10, 10)), 0.1), 1, 0, Body.disc(0.7), Pose(0.5, 0.5))
