"""The choice of a frontier, on half-seen rooms that are drawn by hand."""

import math

import numpy as np
import pytest
from scipy import ndimage

from bugbot_astar import GridMap, PlannerSettings, Pose
from bugbot_astar.mapping.frontiers import FrontierQuery, outlook
from bugbot_astar.mapping.masks import dilated
from bugbot_astar.maps.zones import Zones

CELL, NONE = 0.05, np.empty((0, 2))
SETTINGS = PlannerSettings(robot_radius=0.15, footprint_padding=0.05)


def hall(*boxes, size=(10, 6)):
    """A walled floor, and then boxes of (value, x, y, width, height) in metres."""
    cells = np.zeros((round(size[1] / CELL), round(size[0] / CELL)), np.int8)
    cells[[0, -1]] = cells[:, [0, -1]] = 100
    for value, *box in boxes:
        x, y, width, height = (round(each / CELL) for each in box)
        cells[y : y + height, x : x + width] = value
    return GridMap(cells, CELL, percent=True)


def look_out(grid, at=(1, 1), **changes):
    query = FrontierQuery(grid, Zones(), SETTINGS, Pose(*at, 0), at, 0, math.inf, NONE, NONE, NONE)
    return outlook(query._replace(**changes))


def choose(*arguments, **changes):
    return look_out(*arguments, **changes).best


def test_the_cheapest_frontier_is_not_the_nearest():
    behind_wall, down_the_hall = (-1, 0.05, 2.3, 2, 2), (-1, 5, 0.05, 2, 1.9)
    found = choose(hall((100, 0, 2, 9, 0.1), behind_wall, down_the_hall))
    assert found.place[0] == pytest.approx(5, abs=0.2)
    assert found.total == 2
    assert 3 < found.viewpoint[0] < 5


def test_of_two_alike_the_one_further_from_home_comes_first():
    grid = hall((-1, 0.05, 0.05, 2, 5.9), (-1, 8, 0.05, 1.95, 5.9))
    assert choose(grid, (5, 3), home=(4, 3)).place[0] > 7
    assert choose(grid, (5, 3), home=(6, 3)).place[0] < 3


@pytest.mark.parametrize(("door", "is_frontier"), [(0.3, False), (0.6, True)])
def test_a_room_counts_only_if_the_robot_fits_through_its_door(door, is_frontier):
    grid = hall((100, 5, door, 0.1, 6), (-1, 5.1, 0.05, 4.85, 5.9))
    assert bool(choose(grid)) == is_frontier


def test_false_echoes_along_a_frontier_do_not_seal_it():
    specks = [(100, 5, y, CELL, CELL) for y in np.arange(0.2, 6, 0.3)]
    assert choose(hall((-1, 5.05, 0.05, 4.9, 5.9), *specks))


@pytest.mark.parametrize(
    "seen",
    [[(100, 4.9, 0.35, 0.1, 0.35)], [(100, 4.9, 0.35, 0.1, 0.7), (0, 5.1, 0.05, 3, 0.5)]],
    ids=["in the middle", "at the post, with floor beyond"],
)
def test_someone_in_a_doorway_gets_one_close_look_and_is_then_reported(seen):
    grid = hall((100, 5, 1, 0.1, 6), (-1, 5.1, 0.05, 4.85, 5.9), *seen)
    viewpoint = choose(grid).viewpoint
    assert math.dist(viewpoint, (4.9, 0.5)) < 0.7
    best, (place,) = look_out(grid, spent=np.array([viewpoint]))
    assert best is None
    assert math.dist(place, (5.3, 0.5)) < 0.5


def test_a_chair_s_shadow_is_not_worth_a_trip_but_many_are():
    shadows = [(-1, x, y, 0.6, 0.6) for x in (4, 6, 8) for y in (2, 4)]
    assert choose(hall(shadows[0])) is None
    assert choose(hall(*shadows))


def test_zones_barriers_and_places_given_up_close_a_way():
    grid = hall((100, 5, 0.8, 0.1, 6), (-1, 5, 0.05, 0.1, 0.75), (-1, 5.1, 0.05, 4.85, 5.9))
    place = choose(grid).place
    zone = GridMap(np.full((20, 20), 100, np.int8), CELL, (4.2, 0, 0))
    assert choose(grid, zones=Zones.of_filter(zone)) is None
    assert choose(grid, barriers=np.array([(4.95, 0.4)])) is None
    assert choose(grid, given_up=np.array([place])) is None


def test_no_viewpoint_is_offered_twice():
    grid, spent = hall((-1, 5, 0.05, 4.95, 5.9), size=(10, 1)), NONE
    while viewpoint := choose(grid, (1, 0.5), spent=spent).viewpoint:
        assert all(math.dist(viewpoint, each) > 0.19 for each in spent)
        spent = np.vstack((spent, viewpoint))
    assert len(spent) > 2


def test_ground_far_from_home_and_every_wall_is_left():
    grid = hall((0, 0, 0, 10, 6), (100, 4.5, 2.5, 0.5, 0.5))
    assert choose(grid, (4, 2), leash=1.5) is None
    assert choose(grid, (4, 2), leash=4.0)
    assert choose(grid, (1, 1), leash=1.5)


def test_a_mask_is_dilated_as_scipy_does_it():
    mask = np.random.default_rng(0).random((17, 23)) < 0.02
    for side in (*range(1, 14), 45, 46, 47, 500):
        assert np.array_equal(dilated(mask, side), ndimage.maximum_filter(mask, side)), side
