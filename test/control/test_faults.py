"""The follower when something is wrong: it stops soon, says why, and learns nothing from it."""

import math
import random

import numpy as np
import pytest
from follower_rig import COUPLED, S_BEND, Base, drive, following, stick

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.robots.command import STOP

LINE = [(0, 0), (3, 0)]
NO_PROGRESS = "FAILED_TO_MAKE_PROGRESS"


def cruising(**robot):
    """A follower and its base after five seconds along LINE."""
    follower, base = following(LINE), Base(**{"mix": COUPLED, "lag": 0.05, **robot})
    drive(follower, base, seconds=4.99)
    return follower, base


def noisy():
    gauss = random.Random(0).gauss
    return lambda pose, now: Pose(*(axis + gauss(0, 0.0003) for axis in pose))


def assert_stopped(follower, run, reason, words):
    assert follower.fault.reason == reason
    assert words in follower.fault.message
    assert run.commands[-1] == STOP
    assert follower.step(run.poses[-1], run.times[-1] + 0.05) == STOP
    assert not follower.arrived


@pytest.mark.parametrize(
    "points", [[], [(0, math.nan)], [(0, 0), (math.inf, 0)], [(1, 2, 3)], [(0, 0), (1e300, 0)]]
)
def test_a_bad_path_is_refused_and_stops_the_robot(points):
    follower, base = cruising()
    with pytest.raises(ValueError, match="path"):
        follower.follow(points)
    assert follower.step(base.pose, 5.0) == STOP


def test_a_bad_goal_heading_is_refused():
    with pytest.raises(ValueError, match="heading"):
        following(LINE, math.nan)


@pytest.mark.parametrize("pose", [Pose(math.nan, 0, 0), Pose(0.6, 0, math.inf)])
def test_a_pose_that_is_not_finite(pose):
    follower, _ = cruising()
    assert follower.step(pose, 5.0) == STOP
    assert follower.fault.reason == "NO_POSE"


@pytest.mark.parametrize("path", [LINE, [(0, 0)]])
def test_a_robot_far_from_the_path_does_not_set_off(path):
    follower = following(path)
    run = drive(follower, Base((0, 0.09, 0)))
    assert run.commands == [STOP]
    assert_stopped(follower, run, "OFF_PATH", "0.09 m")


def test_a_robot_that_is_moved_aside_stops_at_once():
    follower, base = cruising()
    base.pose = base.pose._replace(y=0.1)
    run = drive(follower, base, start_time=5)
    assert run.commands == [STOP]
    assert_stopped(follower, run, "OFF_PATH", "max_path_deviation")


@pytest.mark.parametrize("yaw", [0.0, 2.5])
@pytest.mark.parametrize("signs", [(-1, -1, -1), (-1, -1, 1), (1, -1, 1), (1, 1, -1)])
def test_a_reversed_axis_is_caught_within_a_body_radius_of_the_path(signs, yaw):
    follower = following(S_BEND)
    base = Base((0, 0, yaw), speed=0.5, mix=np.diag(signs) @ COUPLED, lag=0.05)
    run = drive(follower, base, delay=0.05)
    assert_stopped(follower, run, NO_PROGRESS, "wrong direction")
    assert run.deviation(S_BEND) < 0.06


def test_travel_at_right_angles_to_the_heading():
    follower = following(LINE)
    run = drive(follower, Base(mix=[[0, -1, 0], [1, 0, 0], [0, 0, 1]], lag=0.05), delay=0.05)
    assert_stopped(follower, run, NO_PROGRESS, "wrong direction")
    assert run.travel < 0.03


def test_motors_that_reverse_at_full_speed():
    follower, base = cruising()
    base.mix = -base.mix
    run = drive(follower, base, start_time=5)
    assert_stopped(follower, run, NO_PROGRESS, "wrong direction")
    assert run.times[-1] - 5 < 0.7


def test_odometry_that_freezes_on_the_way():
    follower, base = cruising()
    frozen = base.pose
    run = drive(follower, base, start_time=5, sense=lambda pose, now: frozen)
    assert_stopped(follower, run, NO_PROGRESS, "frozen")
    assert run.times[-1] - 5 < 0.6
    assert run.deviation(LINE) < 0.01


@pytest.mark.parametrize("yaw", [0.0, 1.0, 3.0])
@pytest.mark.parametrize("has_compass", [True, False])
def test_firmware_that_always_reports_the_origin(yaw, has_compass):
    follower = following(LINE)
    base = Base((0, 0, yaw), speed=0.5, mix=COUPLED)
    run = drive(
        follower, base, sense=lambda pose, now: Pose(0, 0, pose.yaw if has_compass else yaw)
    )
    assert_stopped(follower, run, NO_PROGRESS, "frozen")
    assert run.travel < 0.07


@pytest.mark.parametrize("seconds", [0.4, 1.0, 60.0])
@pytest.mark.parametrize("motors", [None, stick(0.35)])
def test_a_stall_or_a_lift_does_not_ruin_what_was_learned(seconds, motors):
    follower, base = cruising(motors=motors)
    base.mix = np.zeros((3, 3))
    held = drive(follower, base, start_time=5, seconds=seconds, sense=noisy())
    if seconds > 2:
        assert_stopped(follower, held, NO_PROGRESS, "stuck or lifted")
        assert held.times[-1] - 5 < 2
        follower.follow(LINE)
    base.mix = np.array(COUPLED)
    run = drive(follower, base, start_time=held.times[-1] + 0.05, sense=noisy())
    assert follower.arrived
    assert run.deviation(LINE) < 0.015
    assert np.hypot(*(run.trail[10:] - run.trail[:-10]).T).max() / 0.5 < 1.15 * 0.15


@pytest.mark.parametrize("jump", [(0.06, 0, 0), (-0.3, 0, 0), (0, 0.03, 0), (0, 0, 0.4)])
def test_a_jump_in_the_pose_does_not_ruin_what_was_learned(jump):
    follower, base = cruising()
    base.pose = Pose(*np.add(base.pose, jump))
    run = drive(follower, base, start_time=5)
    assert follower.arrived
    assert run.speeds.max() < 1.1 * 0.15
    assert run.speeds[40:100] == pytest.approx(0.15, rel=0.03)


def test_a_goal_that_cannot_be_settled_on_is_given_up():
    follower = following([(0, 0), (0.2, 0)], xy_goal_tolerance=1e-7)
    run = drive(follower, Base(), sense=noisy())
    assert_stopped(follower, run, NO_PROGRESS, "xy_goal_tolerance")


@pytest.mark.parametrize("now", [0.0, 500.0])
def test_after_the_clock_leaps_it_starts_again_from_rest(now):
    follower, base = cruising()
    run = drive(follower, base, start_time=now)
    assert run.commands[0] == STOP
    assert follower.arrived
