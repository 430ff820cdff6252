"""What the robot does when its way is not as the map says: wait, go round, make way or give up."""

import math

import numpy as np
import pytest
from driving_rig import (
    BASE,
    TRUE_POSE,
    Simulation,
    assert_arrived,
    base,
    farthest_from,
    mask,
    room,
    tamper,
    trip_to,
    under_way,
)

from bugbot_astar import Pose
from bugbot_astar.autopilot.machine import make_way
from bugbot_astar.control.progress import SlipDetector
from bugbot_astar.maps.zones import Zones

ONE_DOOR = [(3, 0, 0.15, 1.55), (3, 2.45, 0.15, 1.55)]


def meet(grid, ends, seed=0, **settings):
    """Two robots swap places, and see each other only by their lidars. Returns the least gap."""
    robots = [base(grid, end, seed=seed + n, **TRUE_POSE | settings) for n, end in enumerate(ends)]
    radius, least = robots[0].pilot.settings.robot_radius, math.inf
    for robot, end in zip(robots, ends[::-1], strict=True):
        robot.pilot.go_to(end[:2])
    while any(robot.pilot.status.active for robot in robots) and robots[0].now < 70:
        for robot, other in zip(robots, robots[::-1], strict=True):
            robot.scene.posts[:] = [(*other.robot.true_pose[:2], radius)]
            robot._step()
        least = min(least, math.dist(*(robot.robot.true_pose[:2] for robot in robots)))
    assert [robot.pilot.status.reason for robot in robots] == ["ARRIVED"] * 2
    assert [robot.robot.contacts for robot in robots] == [0, 0]
    return least - 2 * radius


def test_two_robots_take_turns_at_one_door():
    assert meet(room(6.15, 4, ONE_DOOR), [(1, 2, 0), (5.15, 2, math.pi)]) > 0.02


def test_two_robots_pass_in_a_corridor_that_only_just_holds_both():
    assert meet(room(1.3, 6), [(0.65, 1, 1.57), (0.65, 5, -1.57)], robot_radius=0.22) > 0.02


def test_a_robot_with_nowhere_to_stand_aside_waits_until_the_other_has_done_so(monkeypatch):
    find = make_way.find_lay_by
    monkeypatch.setattr(
        make_way, "find_lay_by", lambda start, *rest: find(start, *rest) if start.x < 3 else None
    )
    ends = [(1, 0.68, 0), (5, 0.62, math.pi)]  # The first robot's turn comes last.
    assert meet(room(6, 1.3), ends, robot_radius=0.22, retry_timeout=4) > 0.02


def test_one_robot_backs_out_of_a_corridor_that_holds_only_one():
    grid = room(7, 3, [(2, 0, 3, 1.1), (2, 1.9, 3, 1.1)])
    assert meet(grid, [(1, 1.5, 0), (6, 1.5, math.pi)]) > 0.02


@pytest.mark.parametrize("change", ["wall", "zone"])
def test_a_new_wall_or_zone_is_gone_round_at_once_however_long_the_detour(change):
    simulation = base(start=(1, 0.5, 0), **TRUE_POSE)
    under_way(simulation, (5, 0.5), 1)
    if change == "wall":
        simulation.pilot.on_map(room(walls=[(3, 0, 0.2, 2.2)]))
    else:
        simulation.pilot.on_zones(Zones.of_filter(mask(3, 0, 0.2, 2.2)))
    assert simulation.run(1).paths[-1][:, 1].max() > 2.3
    assert_arrived(simulation.run(30), within=17)


def test_a_through_pose_under_a_pallet_is_passed_as_nearly_as_may_be():
    simulation = base(room(8, 5), (1, 2.5, 0), **TRUE_POSE)
    simulation.scene.add_box(3.4, 2.1, 1.2, 0.8)
    simulation.pilot.go_through([(2, 2.5), (4, 2.5), (7, 2.5)])
    assert_arrived(trip := simulation.run(60), within=35)
    assert farthest_from(trip.trail, [(4, 2.5)]) < 0.4 + 2.5 * 0.23
    assert "Goal 2 was taken" in trip.message


def test_a_row_of_poses_through_a_bin_is_driven_round_it_once():
    simulation = base(**TRUE_POSE)
    simulation.scene.posts.append((3, 1.5, 0.2))
    simulation.pilot.go_through([(x, 1.5) for x in np.arange(1.25, 5.01, 0.25)])
    assert_arrived(trip := simulation.run(60), within=20)
    assert trip.travelled < 5.5


def test_a_through_pose_in_a_room_that_is_shut_is_not_passed():
    simulation = base(room(7, 4, ONE_DOOR), (2, 2, 0), retry_timeout=2, **TRUE_POSE)
    simulation.scene.add_box(3, 1.55, 0.15, 0.9)
    simulation.pilot.go_through([(6, 2), (1, 2)])
    assert simulation.run(60).reason == "NO_VALID_PATH"


def test_many_goals_under_the_robot_do_not_keep_it_from_starting():
    simulation = base(**TRUE_POSE)
    simulation.pilot.go_through([(1, 1.5)] * 70 + [(2, 1.5)])
    assert_arrived(simulation.run(20), within=5)


def test_poses_a_few_centimetres_apart_are_driven_at_full_speed():
    simulation = base(**TRUE_POSE)
    simulation.pilot.go_through([(x, 1.5) for x in np.arange(1, 5, 0.05)])
    assert_arrived(simulation.run(30), within=10.5)


def test_it_waits_longer_than_retry_timeout_for_an_aisle_when_going_round_costs_more():
    grid = room(6, 10, [(3, 0, 0.1, 0.5), (3, 1.3, 0.1, 7.4)])
    simulation = base(grid, (2, 0.9, 0), retry_timeout=4, **TRUE_POSE)
    box = simulation.scene.add_box(3, 0.5, 0.1, 0.8)
    assert trip_to(simulation, (4, 0.9), 8).reason == "BLOCKED"
    simulation.scene.remove_box(box)
    assert_arrived(trip := simulation.run(60))
    assert trip.travelled < 2.3


def test_wheels_that_spin_do_not_count_as_progress():
    simulation = under_way(base(room(walls=[(4, 0, 0.5, 0.6)])), (5, 1.5), 2)
    caught = simulation.robot.true_pose
    tamper(simulation, lambda it: (setattr(simulation.robot, "true_pose", caught), it)[1])
    trip = simulation.run(60)
    assert (trip.reason, trip.duration < 2 + 10) == ("FAILED_TO_MAKE_PROGRESS", True)
    assert "wheels turn" in trip.message


def test_with_no_map_and_drift_a_long_wall_is_not_forgotten():
    world = room(14, 20, [(5, 0, 0.1, 18), (5, 18.9, 0.1, 1.1)])
    simulation = Simulation(None, (3.8, 11, 0), world=world, seed=4, **BASE)
    assert_arrived(trip_to(simulation, (8, 11), 80))


@pytest.mark.parametrize(
    "goals",
    [
        [(3, 1.5), (2.42, 1.77), (2.59, 1.87), (3.53, 1.09), (3.33, 1.68), (4.5, 2.4)],
        [(3, 1.5), (3.9, 2.2), (3.8, 2.4), (2, 2.3), (1.9, 2.1), (2.6, 0.7)],
    ],
)
def test_a_fast_base_neither_cuts_off_a_hook_in_its_route_nor_circles_in_it(goals):
    simulation = base(max_linear_vel=1.0, acceleration_time=0.4, **TRUE_POSE)
    simulation.pilot.go_through(goals)
    trip = simulation.run(40)
    assert_arrived(trip, within=20)
    assert max(np.hypot(*(trip.poses[:, :2] - goal).T).min() for goal in goals) < 0.25


def test_driving_round_and_round_one_spot_is_not_taken_for_spinning_wheels():
    detector = SlipDetector(radius=0.35)
    for angle in np.arange(0, 30, 0.05):
        pose = Pose(0.15 * np.sin(angle), -0.15 * np.cos(angle), angle)
        detector.update(pose, pose, 0.05)
        assert not detector.is_slipping
