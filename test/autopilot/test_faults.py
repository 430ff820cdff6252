"""When a robot or localizer misbehaves, it stops soon, says why, and blames nothing sound."""

import math
import random

import numpy as np
import pytest
from driving_rig import (
    TRUE_POSE,
    Simulation,
    alter,
    assert_arrived,
    base,
    bugbot,
    farthest_from,
    room,
    seconds_to_stop,
    tamper,
    trip_to,
    under_way,
)

from bugbot_astar.geometry.pose import Pose

GOALS = {base: (5, 1.5), bugbot: (1.7, 0.6)}
NO_PROGRESS = "FAILED_TO_MAKE_PROGRESS"
both_robots = pytest.mark.parametrize("robot", [base, bugbot])


def cruising(robot, **settings):
    return under_way(robot(**TRUE_POSE | settings), GOALS[robot], 3 if robot is base else 9)


def miswire(simulation, signs):
    drive = simulation.robot.drive
    simulation.robot.drive = lambda command: drive(command._make(np.multiply(command, signs)))


def assert_stops(simulation, within, reason, words):
    assert seconds_to_stop(simulation) <= within + 1e-6
    status = simulation.pilot.status
    assert (status.reason, status.active) == (reason, False)
    assert words in status.message


@both_robots
def test_odometry_that_turns_nan(robot):
    simulation = cruising(robot)
    tamper(simulation, lambda reading: reading._replace(pose=Pose(math.nan, 0, 0)))
    assert_stops(simulation, 0.05, "NO_POSE", "NaN")


@both_robots
def test_odometry_that_freezes(robot):
    simulation = cruising(robot)
    frozen = simulation.pilot.localization.odometry.pose
    tamper(simulation, lambda reading: reading._replace(pose=frozen))
    assert_stops(simulation, 0.55, NO_PROGRESS, "frozen")


@pytest.mark.parametrize("yaw", [0.0, 1.0, 3.0])
@pytest.mark.parametrize("has_compass", [True, False])
def test_firmware_that_always_reports_the_origin(yaw, has_compass):
    simulation = bugbot(start=(0.5, 0.6, yaw), **TRUE_POSE)
    tamper(simulation, lambda it: it._replace(pose=Pose(0, 0, it.pose.yaw * has_compass)))
    trip = trip_to(simulation, (1.7, 0.6))
    assert (trip.reason, "frozen" in trip.message) == (NO_PROGRESS, True)
    assert np.hypot(*(trip.trail - (0.5, 0.6)).T).max() < 0.07


@both_robots
def test_a_robot_that_is_stuck_is_told_so_and_drives_well_once_freed(robot):
    simulation, jitter = cruising(robot), random.Random(0).gauss
    tamper(simulation, lambda it: it._replace(pose=it.pose._replace(x=it.pose.x + jitter(0, 1e-4))))
    simulation.robot.is_held = True
    assert_stops(simulation, 2, NO_PROGRESS, "stuck or lifted")
    simulation.wait(0.5)
    simulation.robot.is_held = False
    trip = trip_to(simulation, GOALS[robot])
    assert_arrived(trip)
    assert farthest_from(trip.paths[0], trip.trail) < 0.015


@both_robots
def test_motors_that_reverse_at_full_speed(robot):
    simulation = cruising(robot)
    miswire(simulation, -1)
    assert_stops(simulation, 1.2 if robot is base else 0.7, NO_PROGRESS, "wrong direction")


@pytest.mark.parametrize("seed", [0, 7, 19])
@pytest.mark.parametrize("signs", [(-1, -1, -1), (-1, -1, 1), (1, 1, -1)])
def test_a_miswired_bugbot_is_told_so_before_it_strays(signs, seed):
    simulation = bugbot(seed=seed)
    miswire(simulation, signs)
    trip = trip_to(simulation, GOALS[bugbot])
    assert "wrong direction" in trip.message
    assert farthest_from(trip.paths[0], trip.trail) < 0.06


def test_a_late_base_that_is_held_at_first_gets_smooth_commands():
    simulation = base(start=(1, 1.5, 0.5), **TRUE_POSE)
    alter(simulation, "motors", command_delay=0.3, sensing_delay=0.0)
    simulation.robot.is_held = True
    trip_to(simulation, GOALS[base], 1.5)
    simulation.robot.is_held = False
    trip = simulation.run(30)
    assert_arrived(trip, within=13)
    assert abs(np.diff(trip.twists[:, 0])).max() <= 0.05 + 1e-9
    assert abs(trip.twists[-100:-30, 2]).max() < 0.1


def test_an_omni_base_has_its_whole_speed_on_a_diagonal():
    simulation = base(room(6, 6), (1, 1, 0), motion_model="omni", heading_mode="hold")
    assert np.hypot(*trip_to(simulation, (4, 4)).twists[:, :2].T).max() > 0.49


def test_a_shove_beside_a_mapped_box_does_not_drive_the_robot_into_it():
    grid = room(walls=[(3, 1.75, 0.5, 0.5)])
    simulation = base(grid, cost_travel_multiplier=0, **TRUE_POSE)
    simulation.pilot.go_to(GOALS[base])
    simulation.run(until=lambda: simulation.robot.true_pose.x > 2.3)
    simulation.robot.shove(0, 0.16)
    assert_arrived(simulation.run(30))


def test_slow_brakes_stop_short_of_a_wall_that_is_seen_late():
    simulation = base(room(14, 1.4), (1, 0.7, 0), max_linear_vel=1, acceleration_time=3)
    alter(simulation, "sensor", range_max=2.0)
    simulation.scene.add_box(9, 0, 0.2, 1.4)
    trip = trip_to(simulation, (13, 0.7))
    assert (trip.reason, trip.contacts) == ("NO_VALID_PATH", 0)


@pytest.mark.parametrize(
    "settings",
    [
        {"max_linear_vel": 15},
        {"max_angular_vel": 0.15},
        {"motion_model": "diff", "max_linear_vel": 1, "acceleration_time": 0.05},
        {"sticky": True, "controller_frequency": 10},
    ],
    ids=str,
)
def test_a_bugbot_crosses_the_arena_at_odd_settings(settings):
    assert_arrived(trip_to(Simulation("arena", seed=2, **settings), (1.725, 1.725)))


@pytest.mark.parametrize("seed", range(3))
def test_a_very_slow_bugbot_is_not_taken_for_a_broken_one(seed):
    assert_arrived(trip_to(bugbot(max_linear_vel=0.02, seed=seed), (0.5, 0.7)))


def test_a_base_that_cannot_reach_its_limit_comes_to_no_harm():
    simulation = base(room(walls=[(2.5, 0, 0.1, 2), (4, 1, 0.1, 2)]), max_linear_vel=5)
    alter(simulation, "motors", top_speed=0.5, acceleration=1.0)
    assert_arrived(trip_to(simulation, GOALS[base]), within=25)


@pytest.mark.parametrize("seed", range(4))
def test_given_its_true_pose_a_bugbot_keeps_to_its_path(seed):
    trip = trip_to(Simulation("arena", seed=seed, **TRUE_POSE), (1.725, 1.725))
    assert_arrived(trip)
    assert farthest_from(trip.paths[0], trip.trail) < 0.014


def test_a_goal_that_cannot_be_settled_on_is_given_up():
    trip = trip_to(bugbot(xy_goal_tolerance=1e-7), (0.5, 0.6))
    assert trip.reason == NO_PROGRESS
    assert "xy_goal_tolerance" in trip.message


@pytest.mark.parametrize("seed", range(4))
def test_it_arrives_by_an_outside_localizer_that_jumps(seed):
    simulation, chance = base(drift=False), random.Random(seed)
    simulation.pilot.go_to((4, 2, -2))
    while simulation.pilot.status.active:
        jump = chance.gauss(0, 0.04), chance.gauss(0, 0.04)
        simulation.pilot.on_correction(simulation.now, (1 + jump[0], 1.5 + jump[1], 0))
        trip = simulation.run(0.7)
    assert_arrived(trip, within=30)
    assert math.dist(simulation.pilot.pose[:2], (4, 2)) <= 0.1


def test_a_jump_of_the_correction_moves_the_map_and_not_what_was_sensed():
    simulation = base(**TRUE_POSE)
    simulation.scene.add_box(3, 1.3, 0.3, 0.4)
    under_way(simulation, GOALS[base], 2)
    alter(simulation, "sensor", range_max=0.3, self_hits=())
    simulation.pilot.on_correction(simulation.now, (1, 1.1, 0))
    assert simulation.run(8).contacts == 0
    _, y = simulation.pilot.beliefs().obstacles.T
    assert np.percentile(y, 50) < 1.35


@pytest.mark.parametrize(("stale_for", "reason"), [(3, "ARRIVED"), (6, "NO_POSE")])
def test_a_stale_localizer_is_waited_for_at_a_standstill(stale_for, reason):
    simulation = under_way(base(drift=False), GOALS[base], 2)
    simulation.pilot.on_correction(simulation.now, None)
    assert not simulation.run(stale_for).twists[41:].any()
    simulation.pilot.on_correction(simulation.now, (1, 1.5, 0))
    assert simulation.run(20).reason == reason


def test_a_robot_that_is_carried_stops_and_can_then_take_a_goal():
    grid = room(12, 6, [(4, 0, 0.2, 4), (8, 2.5, 1, 0.6), (10, 0, 0.3, 1.5), (1, 4, 1.5, 0.3)])
    simulation = under_way(base(grid), (3, 3), 2)
    simulation.robot.carry(Pose(9, 4.5, 2))
    assert seconds_to_stop(simulation) < 0.6
    assert simulation.run(10).reason == "NO_POSE"
    trip = trip_to(simulation, (7, 4.5))
    assert_arrived(trip)
    assert trip.final_error < 0.15


def test_a_bugbot_that_is_carried_touches_nothing_and_asks_for_its_pose():
    simulation = under_way(Simulation("arena"), (1.7, 1.7), 8)
    simulation.robot.carry(Pose(1.0, 0.3, 2))
    trip = simulation.run(120)
    assert (trip.arrived, trip.contacts) == (False, 0)
    # It finds that it was carried, or only that it is unsure, by what it happens to face.
    assert any(asks in trip.message.lower() for asks in ("its pose again", "give start, or a pose"))


def test_a_clock_that_leaps_ahead_does_not_throw_the_robot():
    simulation = cruising(base)
    simulation.now += 0.3
    assert_arrived(simulation.run(30))
