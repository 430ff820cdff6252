"""Things that move: a lidar tracks them, and a robot with a narrow sensor looks out for them."""

import numpy as np
import pytest
from driving_rig import TRUE_POSE, alter, assert_arrived, base, bugbot, room, trip_to, under_way

from bugbot_astar import Pose
from bugbot_astar.simulation.people import Person

FAR_END = (1.7, 0.6)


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


def test_the_floor_between_two_walls_is_no_walker_when_the_robot_pitches():
    simulation = base(room(6, 1.1), (1, 0.55, 0), **TRUE_POSE)
    for ahead in np.linspace(3, 1, 15):
        alter(simulation, "sensor", floor_ahead=ahead, zeros=0.0)
        simulation.wait(0.1)
        assert not len(simulation.pilot.beliefs().movers)


def stand(simulation, x, y):
    """Someone stands at (x, y) from the robot."""
    place = simulation.robot.true_pose.compose(Pose(x, y))[:2]
    simulation.scene.people.append(Person([place], 0, 0.04, returns=False))


@pytest.mark.parametrize(("model", "side"), [("omni", 0.09), ("omni", -0.09), ("diff", 0.09)])
def test_after_a_wait_a_bugbot_looks_for_someone_who_has_come_up_to_its_corner(model, side):
    simulation = under_way(bugbot(motion_model=model, **TRUE_POSE), (0.9, 0.6), 5)
    simulation.pilot.pause()
    simulation.run(2)
    stand(simulation, 0.14, side)
    simulation.pilot.resume()
    assert_arrived(simulation.run(30))


@pytest.mark.parametrize("period", [0.2, 1])
def test_a_bugbot_that_keeps_getting_new_goals_finishes_looking_both_ways(period):
    simulation = bugbot()
    for _ in range(round(15 / period)):
        trip_to(simulation, FAR_END, period)
    assert simulation.robot.true_pose.x > 1.2


@pytest.mark.parametrize("side", [1, -1])
def test_a_bugbot_looks_into_a_bend_though_it_saw_that_ground_from_afar(side):
    simulation = bugbot(**TRUE_POSE)
    simulation.pilot.follow([(0.3, 0.6), (0.8, 0.6), (1.2, 0.6 + 0.2 * side)])
    simulation.run(until=lambda: simulation.robot.true_pose.x > 0.55)
    simulation.scene.people.append(Person([(0.87, 0.6 + 0.135 * side)], 0, 0.04, returns=False))
    assert_arrived(simulation.run(15))


def test_a_bugbot_faces_whoever_holds_it_up_and_so_sees_them_go():
    simulation = bugbot(room(1.2, 0.24, resolution=0.01), (0.3, 0.12, 0), **TRUE_POSE)
    stand(simulation, 0.15, 0.07)
    simulation.pilot.go_to((0.8, 0.12))
    trip = simulation.run(15, until=lambda: simulation.pilot.status.reason == "BLOCKED")
    assert trip.reason == "BLOCKED"
    simulation.scene.people.clear()
    assert_arrived(simulation.run(15))


def with_a_passer_by(route, returns=False):
    """A BugBot at full speed along y = 0.6, to which someone appears."""
    simulation = bugbot(**TRUE_POSE)
    simulation.pilot.go_to((1.2, 0.6))
    simulation.run(until=lambda: simulation.robot.true_pose.x > 0.45)
    simulation.scene.people.append(Person(route, 0.15, 0.04, returns))
    return simulation


def speed_over(simulation, seconds):
    x = simulation.robot.true_pose.x
    simulation.run(seconds)
    return (simulation.robot.true_pose.x - x) / seconds


def test_a_bugbot_stands_while_someone_passes_close_by_and_then_goes_gently():
    simulation = with_a_passer_by([(1.0, 0.7), (0.6, 0.8), (0.1, 1.0)])
    simulation.run(1.5)
    assert abs(speed_over(simulation, 1)) < 0.02
    assert "lets it pass" in simulation.pilot.status.message
    simulation.run(15, until=lambda: simulation.robot.true_pose.x > 0.8)
    assert 0.08 < speed_over(simulation, 1.5) < 0.12
    assert_arrived(simulation.run(10))


def test_among_walkers_a_bugbot_takes_seconds_to_gather_speed():
    simulation = with_a_passer_by([(1.0, 0.7), (0.6, 0.8), (0.1, 1.0)])
    trip = simulation.run(20, until=lambda: simulation.robot.true_pose.x > 0.9)
    speeds = np.hypot(*trip.twists[:, :2].T)
    assert speeds[-1] > 0.08
    assert len(speeds) - np.flatnonzero(speeds < 0.03)[-1] > 1 / 0.05
    assert np.diff(speeds[np.flatnonzero(speeds < 0.03)[-1] :]).max() < 0.05 * 0.05


def test_someone_who_paces_beside_the_goal_for_good_does_not_end_a_bugbots_trip():
    simulation = with_a_passer_by([(1.35, 0.66), (1.35, 0.8)], returns=True)
    assert_arrived(trip := simulation.run(200))
    assert trip.duration > 30  # It did wait.


@pytest.mark.parametrize("side", [0.03, 0.2])
def test_a_box_that_stands_still_or_is_taken_away_leaves_a_bugbot_its_speed(side):
    simulation = bugbot()
    box = simulation.scene.add_box(1.0, 0.58, side, side)
    simulation.wait(2)
    simulation.scene.remove_box(box)
    assert_arrived(trip_to(simulation, FAR_END), within=20)
