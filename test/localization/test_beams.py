"""The BugBot's eight beams, on a mat of 2 m."""

import math

import numpy as np
import pytest
from localization_rig import MAT, MAT_LAP, BugBot, fence

from bugbot_astar.geometry.pose import Pose

RIM = fence(0, 0, 2, 2)
ROOM = fence(-0.15, -0.6, 3, 2.2)


def lap(robot):
    """The errors of one lap, in metres."""
    done = len(robot.errors)
    robot.drive(MAT_LAP)
    return np.array(robot.errors[done:])


def test_odometry_alone_is_far_out_and_the_doubt_says_so():
    robot = BugBot([])
    assert lap(robot).max() > 0.1
    assert np.all(np.array(robot.errors[5:]) < 1.5 * np.array(robot.doubts[5:]))


@pytest.mark.parametrize("seed", range(3))
def test_with_a_rim_it_keeps_within_millimetres(seed):
    robot = BugBot(MAT + RIM, seed=seed)
    errors = lap(robot)
    assert np.median(errors) < 0.005
    assert errors.max() < 0.025
    assert np.mean(errors > robot.doubts) < 0.15
    assert np.median(robot.doubts) < 0.015


def test_what_it_learns_of_the_odometry_holds_in_the_dark():
    robot = BugBot(MAT + RIM)
    lap(robot)
    robot.boxes = []
    assert lap(robot).max() < lap(BugBot([])).max() / 4


@pytest.mark.parametrize("beyond", [[], ROOM, fence(-0.12, -0.12, 2.12, 2.12)])
def test_the_room_beyond_a_mat_is_not_taken_for_its_rim(beyond):
    errors = lap(BugBot(MAT + beyond))
    assert np.median(errors) < 0.015
    assert errors.max() < 0.06


def test_walls_of_tape_neither_mislead_it_nor_make_it_lost():
    assert lap(BugBot(RIM)).max() < 0.03
    assert np.array_equal(lap(BugBot(fence(-1, -1, 3, 3))).round(6), lap(BugBot([])).round(6))


def test_unmapped_boxes_do_not_draw_it_off():
    boxes = [(0.1, 1.7, 0.4, 1.85), (1.1, 1.6, 1.25, 1.8), (0.9, 0, 1.2, 0.12), (1.85, 0.4, 2, 0.6)]
    assert lap(BugBot(MAT + RIM + boxes)).max() < 0.03


def test_with_exact_odometry_the_pose_stays_close_and_moves_smoothly():
    robot = BugBot(MAT + RIM)
    robot.scales, robot.bend, robot.jitter, robot.sensors["scan"].scale = (1, 1, 1), 0, 0, 1
    errors = lap(robot)
    assert errors.max() < 0.01
    assert np.abs(np.diff(errors)).max() < 0.005


def test_staring_at_one_wall_makes_it_neither_sure_nor_wrong():
    robot = BugBot(MAT + RIM, pose=(1.0, 1.5, math.pi / 2))
    robot.wait(600)
    assert robot.error < 0.015
    assert 0.02 < robot.doubts[-1] < 0.03


@pytest.mark.parametrize("beyond", [RIM, ROOM])
@pytest.mark.parametrize("offset", [(0.05, -0.05, 0), (-0.1, 0.1, 0), (0, 0, 0.25)])
def test_it_recovers_from_a_careless_first_pose(offset, beyond):
    robot = BugBot(MAT + beyond, told=np.add((0.3, 0.3, math.pi / 2), offset))
    assert lap(robot)[-1] < 0.025


def test_it_recovers_from_a_push_that_the_odometry_missed():
    robot = BugBot(MAT + RIM)
    lap(robot)
    robot.pose = Pose(*np.add(robot.pose, (0.08, 0.06, 0)))
    assert lap(robot)[-300:].max() < 0.015


def test_carried_across_the_mat_it_asks_for_a_pose():
    robot = BugBot(MAT + RIM)
    lap(robot)
    robot.pose = Pose(1.7, 0.3, math.pi / 2)
    robot.wait(15)
    assert robot.localization.pose is None
    assert "carried: give start" in robot.localization.problem
    robot.localization.set_pose(robot.pose)
    robot.wait(15)
    assert robot.error < 0.02
