"""What a site asks beyond safety: pauses at waypoints, lower limits, and zones round the body."""

import numpy as np
import pytest
from driving_rig import TRUE_POSE, assert_arrived, base, room, trip_to

from bugbot_astar.autopilot.settings import AutopilotSettings

FRONT = "front points=[[0.6,0.3],[0,0.3],[0,-0.3],[0.6,-0.3]]"

OBLONG = [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]
DEAD_END = [(0.5, 1.0, 1.5, 0.15), (0.5, 1.85, 1.5, 0.15), (0.5, 1.0, 0.1, 1.0)]


def test_spin_keeps_to_its_own_top_rate():
    simulation = base(max_rotational_vel=0.6, **TRUE_POSE)
    simulation.pilot.spin(1.5)
    trip = simulation.run(10)
    assert_arrived(trip)
    assert trip.twists[:, 2].max() == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize(
    ("walls", "limit", "fastest"),
    [([(1.2, 1.0, 0.1, 0.15)], 0.0, 0.0), (DEAD_END, 0.0, 0.1), (DEAD_END, 0.2, 0.2)],
    ids=["room to turn", "a trap", "a lower limit"],
)
def test_a_limit_on_reversing_along_paths_still_lets_the_robot_out_of_a_trap(walls, limit, fastest):
    settings = {"footprint": OBLONG, "max_path_reverse_vel": limit, **TRUE_POSE}
    simulation = base(room(4, 3, walls), (1.8, 1.5, np.pi), **settings)
    trip = trip_to(simulation, (2.6, 1.5, np.pi))
    assert_arrived(trip)
    assert -trip.twists[:, 0].min() == pytest.approx(fastest, abs=0.005)


def test_that_limit_does_not_hold_when_the_robot_is_told_to_back_up():
    simulation = base(start=(2, 1.5, 0), max_path_reverse_vel=0, **TRUE_POSE)
    simulation.pilot.drive_straight(-0.5)
    trip = simulation.run(10)
    assert_arrived(trip)
    assert trip.twists[:, 0].min() < -0.3


def test_visit_stands_at_each_waypoint_for_the_pause():
    simulation = base(waypoint_pause=2, **TRUE_POSE)
    task, stays = simulation.pilot.visit([(1.4, 1.5), (1.8, 1.5)]), np.zeros(2)

    def count_stay():
        stays[task.goal_index] += 0.05 * task.status.message.startswith("Pausing")
        assert not (task.status.message.startswith("Pausing") and task.is_moving)

    assert_arrived(simulation.run(30, until=count_stay))
    assert stays == pytest.approx([2, 2], abs=0.11)


def test_someone_who_steps_up_to_a_pausing_robot_does_not_end_its_patrol():
    simulation = base(waypoint_pause=2, collision_polygons=FRONT, retry_timeout=1, **TRUE_POSE)
    simulation.pilot.visit([(1.0, 1.5)])
    assert simulation.run(0.8).message == "Pausing at waypoint 1."
    simulation.scene.posts.append((1.5, 1.5, 0.1))
    assert_arrived(simulation.run(5))


def test_with_stop_on_failure_visit_ends_at_the_first_miss():
    simulation = base(room(walls=[(3, 1, 1, 1)]), stop_on_failure=True, **TRUE_POSE)
    task = simulation.pilot.visit([(1.4, 1.5), (3.5, 1.5), (1, 2.5)])
    trip = simulation.run(30)
    assert (trip.reason, [index for index, _ in task.missed]) == ("GOAL_OCCUPIED", [1])
    assert simulation.robot.true_pose[:2] == pytest.approx((1.4, 1.5), abs=0.1)


def test_an_echo_in_a_stop_polygon_holds_the_robot_until_it_is_gone_or_the_wait_is_over():
    simulation = base(collision_polygons=FRONT, retry_timeout=3, **TRUE_POSE)
    simulation.scene.posts.append((1.5, 1.8, 0.1))  # Beside its way, so only the polygon minds.
    trip = trip_to(simulation, (2.5, 1.5), 2)
    assert (trip.reason, "stop polygon 'front'" in trip.message) == ("BLOCKED", True)
    assert not trip.twists.any()
    simulation.scene.posts.clear()
    assert_arrived(simulation.run(20))
    simulation.scene.posts.append((3.0, 1.8, 0.1))
    simulation.wait(0.5)
    trip = trip_to(simulation, (4, 1.5), 4)
    assert (trip.reason, simulation.pilot.status.active) == ("BLOCKED", False)


def test_a_slowdown_polygon_scales_the_speed_only_while_it_is_entered():
    simulation = base(collision_polygons="near radius=0.9 slowdown_ratio=0.4", **TRUE_POSE)
    simulation.scene.posts.append((1.2, 2.1, 0.1))
    trip = trip_to(simulation, (3.2, 1.5))
    assert_arrived(trip)
    assert trip.twists[:60, 0].max() == pytest.approx(0.2, abs=0.005)
    assert trip.twists[:, 0].max() > 0.45


@pytest.mark.parametrize(
    ("text", "words"),
    [("front", "points or a radius"), ("a radius=1 slowdown_ratio=30", "at most 1")],
)
def test_a_bad_polygon_is_named(text, words):
    with pytest.raises(ValueError, match=words):
        AutopilotSettings.for_robot(collision_polygons=text)
