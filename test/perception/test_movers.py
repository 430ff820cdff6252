"""Things that move: a lidar tracks them, and a sensor of few beams makes the robot wary."""

import math

import pytest
from driving_rig import TRUE_POSE, alter, assert_arrived, base, bugbot, room, trip_to

from bugbot_astar import Pose
from bugbot_astar.simulation.people import Person

FAR_END = (1.7, 0.6)


def speed_over(simulation, seconds):
    before = simulation.robot.true_pose
    simulation.run(seconds)
    return math.dist(before[:2], simulation.robot.true_pose[:2]) / seconds


def wary_bugbot(**settings):
    """A BugBot on its way, which has seen someone cross ahead."""
    simulation = bugbot(**settings)
    simulation.pilot.go_to(FAR_END)
    simulation.run(until=lambda: simulation.robot.true_pose.x > 0.45)
    simulation.scene.people.append(Person([(1.3, 0.4), (1.3, 1.1)], 0.25, 0.04, returns=False))
    simulation.run(2.5)
    simulation.scene.people.clear()
    return simulation


@pytest.mark.parametrize("speed", [0.1, 0.17])
def test_a_slow_walker_is_tracked(speed):
    simulation = base(room(6, 8), (1, 4, 0))
    simulation.scene.people.append(walker := Person([(3, 3.5), (3, 7)], speed))
    simulation.wait(4)
    ((x, y, _, along, _),) = simulation.pilot.beliefs().movers
    assert (x, y) == pytest.approx(walker.position, abs=0.1)
    assert along == pytest.approx(speed, abs=0.15)


def test_posts_that_the_robot_drives_past_are_not_taken_for_walkers():
    simulation = base(max_linear_vel=0.8)
    simulation.scene.posts += [(x, y, 0.1) for x in (2, 3, 4) for y in (0.7, 2.3)]
    simulation.pilot.go_to((5, 1.5))
    assert_arrived(simulation.run(10, until=lambda: len(simulation.pilot.beliefs().movers) > 0))


def test_a_walker_who_halts_in_the_dead_zone_is_remembered():
    simulation = base(retry_timeout=1, **TRUE_POSE)
    alter(simulation, "sensor", range_min=0.8, self_hits=(), mount=Pose(0, 0))
    simulation.scene.people.append(Person([(3, 1.5), (1.7, 1.5)], 0.6, 0.1, returns=False))
    simulation.wait(6)
    simulation.pilot.drive_straight(1)
    trip = simulation.run(10)
    assert (trip.reason, trip.contacts) == ("BLOCKED", 0)


@pytest.mark.parametrize(("model", "side"), [("omni", 0.08), ("omni", -0.09), ("diff", 0.085)])
def test_a_wary_bugbot_gives_time_to_someone_who_steps_in_unseen_by_its_corner(model, side):
    simulation = wary_bugbot(motion_model=model)
    x, y, _ = simulation.robot.true_pose
    route = [(x + 0.16, y + 3 * side), (x + 0.15, y + side), (x + 0.05, y)]
    simulation.scene.people.append(Person(route, 0.25, 0.04))
    assert simulation.run(5).contacts == 0
    assert simulation.robot.true_pose.x > x + 0.01


def test_a_wary_bugbot_speeds_up_when_nothing_has_moved_for_two_minutes():
    simulation = wary_bugbot(controller_frequency=5, **TRUE_POSE)
    assert 0.01 < speed_over(simulation, 3) < 0.025
    sensor, simulation.robot.sensor = simulation.robot.sensor, None
    simulation.pilot.cancel()
    simulation.wait(117)
    simulation.robot.sensor = sensor
    trip_to(simulation, FAR_END, 6)
    assert speed_over(simulation, 2) > 0.08


@pytest.mark.parametrize("side", [0.03, 0.2])
def test_a_box_that_stands_still_or_is_taken_away_leaves_a_bugbot_its_speed(side):
    simulation = bugbot()
    box = simulation.scene.add_box(1.0, 0.58, side, side)
    simulation.wait(2)
    simulation.scene.remove_box(box)
    assert_arrived(trip_to(simulation, FAR_END), within=20)
