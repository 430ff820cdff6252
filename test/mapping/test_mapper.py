"""Maps and tracks, held against the boxes that the beams were cast on."""

import math

import numpy as np
import pytest
from localization_rig import FLAT, FLAT_TOUR, MAT, MAT_LAP, Sensor, draw, fence
from mapping_rig import Base, BugBot, assert_true_to, gaps, points_of, values_at

from bugbot_astar import load_map
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.grid import FREE, OCCUPIED, UNKNOWN

START = (2.0, 3.0, 0.3)


def test_a_flat_is_mapped_to_the_cell_in_the_frame_that_it_is_told():
    robot = Base(FLAT, START)
    robot.wait(3)
    robot.drive(FLAT_TOUR)
    assert robot.track_errors().max() < 0.02
    assert np.all(np.array(robot.errors) <= np.maximum(robot.doubts, 0.01))
    assert robot.doubts[-1] < 0.1
    assert robot.grid.resolution == 0.05
    assert_true_to(robot.grid, FLAT)
    assert (values_at(robot.grid, [(1, 1), (7, 6), (12.5, 5)]) == FREE).all()
    assert (values_at(robot.grid, [(1, 6.3), (7.5, 8), (13, 7.5)]) == UNKNOWN).all()
    west_wall = np.column_stack((np.full(50, 0.5), np.linspace(1, 5.5, 50)))
    walls = points_of(robot.grid, OCCUPIED)
    assert np.linalg.norm(west_wall[:, None] - walls, axis=2).min(axis=1).max() < 0.05


def test_untold_the_frame_is_where_the_robot_first_stood():
    robot = Base(FLAT, START, told=False)
    robot.wait(3)
    robot.drive(FLAT_TOUR[:1])
    expected = Pose(*START).inverse().compose(robot.pose)
    assert robot.mapper.pose == pytest.approx(expected, abs=0.02)


def test_people_leave_no_walls_whether_they_walk_past_or_stand_and_then_go():
    robot = Base([*FLAT, (3.5, 4.5, 3.9, 4.9)], START)
    robot.wait(30)
    assert gaps(points_of(robot.grid, OCCUPIED), FLAT).max() > 0.5
    for y in np.linspace(4.5, 1.5, 30):
        robot.boxes[-1] = (3.5, y, 3.9, y + 0.4)
        robot.step(forward=0.02)
    robot.boxes.pop()
    robot.drive([(3, 3.6), (7, 3.6)])
    assert_true_to(robot.grid, FLAT)


def test_eight_beams_map_the_mat_by_looking_round():
    boxes = MAT + fence(0, 0, 2, 2)
    robot = BugBot(boxes)
    robot.wait(8)
    assert robot.mapper.wants_look_round
    robot.look_and_drive(MAT_LAP[:5])
    assert robot.grid.resolution == 0.01
    assert robot.track_errors().max() < 0.06
    assert np.quantile(gaps(points_of(robot.grid, OCCUPIED), boxes), 0.97) < 0.05
    floor = np.mgrid[0.1:1.9:0.05, 0.1:1.9:0.05].reshape(2, -1).T
    assert np.mean(values_at(robot.grid, floor[gaps(floor, boxes) > 0.1]) == FREE) > 0.97


def test_a_ring_of_sixteen_beams_maps_by_gathering_them():
    robot = Base(FLAT, START)
    robot.sensors = {"scan": Sensor(16)}
    robot.turn(2)
    robot.drive([(3, 4.5), (4, 2.5)])
    walls = points_of(robot.grid, OCCUPIED)
    assert len(walls) > 200
    assert np.median(abs(gaps(walls, FLAT))) < 0.05


def test_silence_makes_no_floor_behind_a_wall_that_echoes_later(tmp_path):
    room = fence(0, 0, 3, 3)
    robot = Base(room[1:], (1.5, 1.5, 0))
    robot.wait(3)
    assert values_at(robot.grid, [(-0.5, 1.5)]) == FREE
    robot.boxes = room
    robot.drive([(0.6, 0.6), (0.6, 2.4)])
    saved = load_map(robot.mapper.save(tmp_path / "map.yaml"))
    assert points_of(saved, FREE).min() > -0.1


@pytest.mark.parametrize("told", [(2.2, 2.8, 0.5), False])
def test_it_finds_itself_on_a_given_map_and_extends_it(told):
    given = draw(FLAT, (6, 9), 0.05)
    robot = Base(FLAT, START, given, told)
    robot.wait(15)
    robot.drive(FLAT_TOUR)
    assert robot.track_errors().max() < 0.04
    assert_true_to(robot.grid, FLAT)
    assert values_at(robot.grid, [(12.5, 5)]) == FREE
    assert np.mean(values_at(robot.grid, points_of(given, OCCUPIED)) == OCCUPIED) > 0.97


def test_a_robot_that_is_carried_finds_itself_and_draws_no_second_flat():
    robot = Base(FLAT, START)
    robot.wait(3)
    robot.drive(FLAT_TOUR)
    robot.pose = Pose(3, 2.5, math.pi)
    robot.wait(25)
    robot.drive([(2, 4)])
    assert robot.mapper.is_mapping
    assert robot.error < 0.04
    assert_true_to(robot.grid, FLAT)
