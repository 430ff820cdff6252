"""Finding the robot with no first pose, and after it is carried."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from localization_rig import FLAT, FLAT_TOUR, Deferred, Robot, Sensor, draw, fence

from bugbot_astar.geometry.pose import Pose

GRID = draw(FLAT, (14, 9), 0.05)
PLACES = [(2, 3, 0), (7, 6, 2), (11, 7.2, -1), (12.5, 1.2, 3), (3.5, 7.5, -2.5), (6, 1.5, 1)]
# Two rooms alike, whose doors lead to a corridor that is not.
TWINS = [
    *fence(0.5, 0.5, 13.5, 7.5),
    *[(x, 0.5, x + 0.1, 4.5) for x in (4.5, 8.6)],
    *[(x, 4.5, x + 3.1, 4.6) for x in (0.5, 4.6)],
    *[(x, 3.3, x + 2, 3.4) for x in (2.5, 6.6)],
    (0.5, 6, 1.5, 7.5),
]


@pytest.mark.parametrize("place", PLACES)
def test_it_is_found_within_a_second_without_moving(place):
    robot = Robot(GRID, FLAT, place, told=False)
    robot.wait(10)
    assert robot.error < 0.02


@pytest.mark.parametrize("place", PLACES[1:])
def test_carried_it_has_no_pose_until_the_search_ends(place):
    robot = Robot(GRID, FLAT, PLACES[0], executor=(executor := Deferred()))
    for _ in range(5):
        robot.step()
        executor.run()
    robot.pose = Pose(*place)
    robot.wait(12)
    assert robot.localization.pose is None
    assert "carried" in robot.localization.problem
    robot.wait(5)
    assert len(executor.jobs) == 1
    robot.turn(0.5)
    for _ in range(15):
        executor.run()
        robot.step()
    assert robot.error < 0.02


def test_a_first_pose_in_the_wrong_room_is_put_right():
    robot = Robot(GRID, FLAT, PLACES[0], told=PLACES[2])
    robot.wait(15)
    assert robot.error < 0.02


def test_between_two_places_alike_it_does_not_guess_and_a_move_settles_it():
    robot = Robot(draw(TWINS, (14, 8), 0.05), TWINS, (7.5, 1.5, 1), told=False)
    robot.wait(20)
    assert np.isnan(robot.errors).all()
    assert robot.localization.is_ambiguous
    assert "(7.5, 1.5)" in robot.localization.problem
    assert "(3.4, 1.5)" in robot.localization.problem
    robot.drive([(6, 2.5), (6, 3.9), (8.15, 3.9), (8.15, 5.5)])
    assert np.nanmax(robot.errors) < 0.05
    assert not robot.localization.is_ambiguous


def test_a_tracked_pose_does_not_move_to_a_room_that_looks_more_like_its_own():
    shelf = (1, 0.5, 2.5, 1)
    grid = draw([*TWINS, (5.1, 0.5, 6.6, 1)], (14, 8), 0.05)
    robot = Robot(grid, TWINS, (2, 1.5, 1))
    robot.wait(5)
    robot.boxes.append(shelf)
    robot.wait(20)
    assert np.max(robot.errors[2:]) < 0.03


def test_in_a_square_room_the_four_headings_fit_alike():
    room = fence(1, 1, 5, 5)
    robot = Robot(draw(room, (6, 6), 0.05), room, (3, 3, 0.3), told=False)
    robot.wait(3)
    assert robot.localization.is_ambiguous


def test_a_narrow_view_waits_until_it_has_seen_enough():
    robot = Robot(GRID, FLAT, PLACES[0], told=False)
    robot.sensors["scan"] = Sensor(beams=320, view=1.0, reach=5)
    robot.drive([*FLAT_TOUR, FLAT_TOUR[-2]])  # it is sure only at about the tour's end
    assert np.nanmax(robot.errors) < 0.15


def test_on_the_wrong_map_it_says_that_nothing_fits():
    pillars = [(x, y, x + 0.5, y + 0.5) for x in range(-2, 8) for y in range(-2, 8)]
    robot = Robot(GRID, pillars, (2.75, 2.75, 0), told=False)
    robot.wait(5)
    assert robot.localization.pose is None
    assert "no place fits" in robot.localization.problem


def test_a_cover_does_not_lose_it_even_where_two_places_are_alike():
    robot = Robot(draw(TWINS, (14, 8), 0.05), TWINS, (7.5, 1.5, 1))
    robot.wait(5)
    robot.boxes = fence(7.1, 1.1, 7.9, 1.9)
    robot.wait(30)
    robot.boxes = TWINS
    robot.wait(10)
    assert np.max(robot.errors[3:]) < 0.02


def test_a_first_pose_holds_in_an_unmapped_pen_that_looks_like_a_corner():
    pen = [(7.5, 5.1, 7.6, 5.9), (6.2, 5.1, 7.6, 5.27), (6.2, 5.73, 7.6, 5.9)]
    robot = Robot(GRID, FLAT + pen, (7, 5.5, 0))
    robot.wait(20)
    assert np.max(robot.errors) < 0.05


def test_forgetting_starts_a_search_and_a_given_pose_wins_over_one_under_way():
    robot = Robot(GRID, FLAT, PLACES[0], executor=(executor := Deferred()))
    robot.sensors["scan"].late = 0
    robot.wait(3)
    executor.run()
    robot.localization.forget()
    robot.wait(2)
    assert robot.localization.pose is None
    robot.pose = Pose(*PLACES[1])
    robot.localization.set_pose(robot.pose)
    executor.run()
    robot.wait(4)
    assert robot.error < 0.02


def test_a_thread_finds_the_same_place():
    with ThreadPoolExecutor(1) as executor:
        robot = Robot(GRID, FLAT, PLACES[1], told=False, executor=executor)
        for _ in range(15):
            robot.step()
            executor.submit(math.sqrt, 1).result()
    assert robot.error < 0.02
