"""Driving on flawed sensors, among things that are not on the map."""

import math

import numpy as np
import pytest
from driving_rig import (
    BASE,
    TRUE_POSE,
    Simulation,
    alter,
    assert_arrived,
    base,
    bugbot,
    room,
    seconds_to_stop,
    trip_to,
    under_way,
)

from bugbot_astar import Autopilot, Pose, Scan
from bugbot_astar.simulation.people import Person

GOAL = (5, 1.5)
OBLONG = [[0.3, 0.18], [-0.3, 0.18], [-0.3, -0.18], [0.3, -0.18]]
TWO_DOORS = [(3, 0, 0.1, 0.5), (3, 1.3, 0.1, 5.4), (3, 7.5, 0.1, 0.5)]


@pytest.mark.parametrize(
    "flaws",
    [
        {},
        {"speckle": 0.01},
        {"veiling": 1.0},
        {"zeros": 0.3},
        {"delay": 0.26, "sweep_time": 0.1},
        {"self_hits": ((0.0, 0.12, 0.1), (2.0, 0.3, 0.1))},
    ],
    ids=str,
)
def test_what_is_not_an_obstacle_does_not_slow_the_robot(flaws):
    simulation = base(start=(1, 1.5, 1), max_linear_vel=0.8)
    alter(simulation, "sensor", **flaws)
    assert_arrived(trip_to(simulation, GOAL), within=8)


def test_a_part_at_the_bodys_very_edge_does_not_hold_the_robot():
    simulation = base()
    alter(simulation, "sensor", mount=Pose(0, 0), self_hits=((0.3, 0.15, 0.18),))
    assert_arrived(trip_to(simulation, GOAL, 15))


def test_it_creeps_over_ground_that_its_own_mast_hides():
    simulation = base(start=(3, 1.5, 0), **TRUE_POSE)
    alter(simulation, "sensor", mount=Pose(0, 0, math.pi), self_hits=((0, 1.6, 0.15),))
    simulation.pilot.drive_straight(-1.5)
    assert 0.05 < -simulation.run(3).twists[:, 0].min() <= 0.1


@pytest.mark.parametrize("seed", range(3))
def test_a_chair_leg_is_an_obstacle(seed):
    simulation = base(seed=seed)
    simulation.scene.posts.append((3, 1.5, 0.012))
    assert_arrived(trip_to(simulation, GOAL), within=13)


def test_a_late_scan_is_placed_where_it_was_taken():
    pilot = Autopilot(None, robot="cmd_vel")
    for tick in range(201):
        pilot.on_odometry(tick / 200, (0, 0, 1.5 * tick / 200))
    pilot.on_scan(1.0, Scan(-0.001, 0.001, 0.1, 8, [2.0] * 3), stamp=0.74)
    x, y = pilot.beliefs().obstacles.mean(axis=0)
    assert math.atan2(y, x) == pytest.approx(1.5 * 0.74, abs=0.002)


def test_a_sensor_upside_down_sees_the_same_things():
    seen = []
    for scan in Scan(0.0, 0.01, 0.1, 8, [1, 1, 2, 2]), Scan(0.03, -0.01, 0.1, 8, [2, 2, 1, 1]):
        pilot = Autopilot(None, robot="cmd_vel")
        pilot.on_odometry(0, (1, 2, 3))
        pilot.on_scan(0, scan, mount=(0.1, 0, 0.5))
        seen.append(pilot.beliefs().obstacles)
    assert len(seen[0])
    assert np.allclose(*seen)


@pytest.mark.parametrize(
    "scan", [Scan(0, 0.1, 0, 9, []), Scan(math.nan, 0.1, 0, 9, [1, 1]), Scan(0, 0, 0, 9, [1, 1])]
)
def test_a_malformed_scan_is_refused_and_the_task_goes_on(scan):
    simulation = under_way(base(), GOAL, 1)
    with pytest.raises(ValueError, match="scan"):
        simulation.pilot.on_scan(simulation.now, scan)
    assert_arrived(simulation.run(20))


def test_with_no_scan_it_never_moves_and_names_the_topic_and_the_setting():
    simulation = base(scan_topic="lidar/scan")
    simulation.robot.sensor = None
    trip = trip_to(simulation, GOAL)
    assert (trip.reason, trip.twists.any()) == ("NO_SCAN", False)
    assert "'lidar/scan'" in trip.message
    assert "use_scan" in trip.message


def test_without_use_scan_mapped_floor_counts_as_seen():
    simulation = base(use_scan=False, drift=False)
    simulation.robot.sensor = None
    assert_arrived(trip_to(simulation, GOAL), within=10)


@pytest.mark.parametrize("robot", [base, bugbot])
@pytest.mark.parametrize("silence", [0.0, math.nan, math.inf, None])
def test_a_sensor_that_fails_stops_the_robot_in_a_second(robot, silence):
    simulation = under_way(robot(), GOAL if robot is base else (1.7, 0.6), 6)
    if silence is None:
        simulation.robot.sensor = None
    else:
        alter(simulation, "sensor", zeros=1.0, silence=silence)
    assert seconds_to_stop(simulation) <= 1.25  # the last scan was still on its way
    assert simulation.run(20).reason == "NO_SCAN"


def test_a_sensor_that_comes_back_in_time_lets_the_task_go_on():
    simulation = under_way(base(), GOAL, 2)
    sensor, simulation.robot.sensor = simulation.robot.sensor, None
    simulation.run(3)
    simulation.robot.sensor = sensor
    assert_arrived(simulation.run(20))


def test_silence_in_an_open_hall_is_no_failure():
    simulation = base(room(12, 10), (1, 5, 0), **TRUE_POSE)
    alter(simulation, "sensor", range_max=2.0, silence=0.0, speckle=0.0)
    assert_arrived(trip_to(simulation, (7, 5)), within=14)


def test_a_sensor_that_has_never_echoed_has_looked_nowhere():
    simulation = base(room(12, 10), (4, 5, 0), **TRUE_POSE)
    alter(simulation, "sensor", zeros=1.0, range_max=2.0)
    assert 0 < trip_to(simulation, GOAL, 5).twists[:, 0].max() <= 0.1


def test_what_enters_the_dead_zone_is_remembered():
    simulation = base(obstacle_lifetime=1)
    alter(simulation, "sensor", range_min=0.6, self_hits=())
    simulation.scene.posts.append((3, 1.5, 0.1))
    trip = trip_to(simulation, (3, 1.5))
    assert (trip.reason, trip.contacts) == ("GOAL_OCCUPIED", 0)


def test_a_lidar_does_not_clear_what_only_a_camera_sees():
    simulation = base(**TRUE_POSE)
    simulation.wait(0.5)
    low_box = [(1.5, y, z) for y in np.linspace(-0.2, 0.2, 60) for z in (0.06, 0.08, 0.1)]
    simulation.pilot.on_points(simulation.now, low_box)
    simulation.wait(3)
    x, y = simulation.pilot.beliefs().obstacles.T
    assert ((abs(x - 2.5) < 0.05) & (abs(y - 1.5) < 0.25)).sum() > 10


def test_an_obstacle_seen_late_in_a_long_task_lasts_no_longer_for_that():
    simulation = base(obstacle_lifetime=2, **TRUE_POSE)
    box = simulation.scene.add_box(3, 2, 0.3, 0.3)
    simulation.pilot.pause()
    trip_to(simulation, GOAL, 8)
    assert len(simulation.pilot.beliefs().obstacles)
    simulation.robot.sensor = None
    simulation.scene.remove_box(box)
    simulation.pilot.cancel()
    simulation.wait(3.5)
    assert not len(simulation.pilot.beliefs().obstacles)


def test_a_taken_goal_is_waited_for_and_not_moved():
    simulation = base()
    box = simulation.scene.add_box(2.85, 1.35, 0.3, 0.3)
    trip = trip_to(simulation, (3, 1.5), 9)
    assert (trip.reason, trip.goal_offset) == ("BLOCKED", 0)
    assert trip.travelled < 1.7
    simulation.scene.remove_box(box)
    assert_arrived(simulation.run(10))


def test_it_waits_for_a_moment_at_a_door_rather_than_go_far_round():
    simulation = base(room(6, 8, TWO_DOORS), (1.5, 0.9, 0))
    simulation.pilot.go_to((5, 0.9))
    simulation.run(1)
    box = simulation.scene.add_box(2.9, 0.7, 0.3, 0.4)
    simulation.run(3)
    simulation.scene.remove_box(box)
    assert_arrived(simulation.run(60), within=13)


def test_it_goes_round_when_the_door_stays_shut():
    simulation = base(room(6, 8, TWO_DOORS), (1.5, 0.9, 0))
    simulation.scene.add_box(3, 0.5, 0.1, 0.8)
    assert_arrived(trip_to(simulation, (5, 0.9)), within=45)


def test_two_shut_doors_far_apart_do_not_keep_it_shuttling():
    simulation = base(room(6, 8, TWO_DOORS), (1.5, 0.9, 0), obstacle_lifetime=3)
    simulation.scene.add_box(3, 0.5, 0.1, 0.8)
    simulation.scene.add_box(3, 6.7, 0.1, 0.8)
    trip = trip_to(simulation, (5, 0.9))
    assert (trip.reason, trip.contacts) == ("NO_VALID_PATH", 0)
    assert "not on the map" in trip.message
    assert trip.duration < 70


@pytest.mark.parametrize("error", [(0, 0.03), (0, -0.03), (0.04, 0), (-0.04, 0.02)])
def test_walls_seen_through_drift_do_not_close_a_doorway(error):
    grid = room(2, 1.2, [(1, 0, 0.08, 0.49), (1, 0.71, 0.08, 0.49)], resolution=0.01)
    simulation = bugbot(grid, robot_radius=0.06, **TRUE_POSE)
    simulation.pilot.set_pose((0.3 + error[0], 0.6 + error[1], 0))
    assert_arrived(trip_to(simulation, (1.7, 0.6)))


@pytest.mark.parametrize("yaw", [0, 1, 3])
@pytest.mark.parametrize("y", [0.51, 0.64])
def test_a_bugbot_looks_before_it_grazes_a_box_beside_its_start(y, yaw):
    simulation = bugbot(start=(0.3, 0.6, yaw))
    simulation.scene.add_box(0.39, y, 0.04, 0.05)
    assert_arrived(trip_to(simulation, (1, 0.6)))


@pytest.mark.parametrize("model", ["omni", "diff"])
@pytest.mark.parametrize("depth", [0.12, 0.2])
def test_a_bugbot_keeps_off_the_side_of_a_box_that_it_saw_only_from_the_front(model, depth):
    simulation = bugbot(start=(0.3, 0.4, 0), motion_model=model)
    simulation.scene.add_box(0.5, 0, depth, 0.55)
    simulation.pilot.go_to((0.68 + depth, 0.3))
    gaps, body = [], simulation.pilot.settings.body
    while simulation.pilot.status.active:
        trip = simulation.run(0.1)
        gaps.append(simulation.scene.gap(body, simulation.robot.true_pose, 1))
    assert_arrived(trip)
    assert min(gaps) > 0.02


@pytest.mark.parametrize("seed", [0, 14])
def test_a_bugbot_parks_by_a_wall_whose_far_echoes_fell_short(seed):
    assert_arrived(trip_to(Simulation("arena", seed=seed), (0.67, 0.5)), within=15)


def test_a_box_dropped_just_ahead_of_a_bugbot_is_not_touched():
    simulation = bugbot()
    simulation.pilot.go_to((1.7, 0.6))
    simulation.run(until=lambda: simulation.robot.true_pose.x > 0.76)
    simulation.scene.add_box(0.9, 0.5, 0.15, 0.2)
    assert_arrived(simulation.run(90))


@pytest.mark.parametrize(
    "sensor",
    [{"beams": 1, "view": 0.1}, {"mount": Pose(-0.04, 0, math.pi)}],
    ids=["one beam", "backwards"],
)
def test_a_sensor_that_cannot_show_the_way_does_not_hold_the_robot_for_good(sensor):
    simulation = bugbot(**TRUE_POSE)
    alter(simulation, "sensor", **sensor)
    assert_arrived(trip_to(simulation, (1, 0.6)), within=20)


def test_holding_its_heading_a_bugbot_creeps_where_it_cannot_look():
    trip = trip_to(bugbot(start=(0.3, 0.6, math.pi / 2), heading_mode="hold"), (0.8, 0.6))
    assert_arrived(trip)
    assert np.hypot(*trip.twists[:, :2].T).max() <= 0.05
    assert abs(trip.poses[:, 2] - math.pi / 2).max() < 0.15


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "route",
    [[(3, 0.3), (3, 2.7)], [(4.6, 1.5), (1.8, 1.5)], [(2, 0.4), (4.2, 2.4)]],
    ids=["crossing", "head on", "slanting"],
)
def test_it_passes_a_walker(route, seed):
    simulation = base(seed=seed)
    simulation.scene.people.append(Person(route, speed=0.6 + 0.3 * seed))
    assert_arrived(trip_to(simulation, (5.4, 1.5)), within=25)


def test_a_walker_is_tracked_and_leaves_no_trail():
    simulation = base(room(6, 8), (1, 4, 0))
    simulation.scene.people.append(walker := Person([(3, 1.5), (3, 7)], speed=1.0))
    simulation.wait(3)
    obstacles, movers, _ = simulation.pilot.beliefs()
    assert movers.tolist() == [pytest.approx([*walker.position, 0, 1, walker.radius], abs=0.25)]
    assert len(obstacles) < 3


def test_an_oblong_passes_a_door_that_its_outer_circle_does_not():
    grid = room(walls=[(3, 0, 0.1, 1.2), (3, 1.8, 0.1, 1.2)])
    assert_arrived(trip_to(base(grid, (1, 0.8, 2), footprint=OBLONG), (5, 2.2)), within=30)


def test_it_backs_out_of_a_bay_too_narrow_to_turn_in():
    grid = room(walls=[(0, 1.1, 1.6, 0.1), (0, 1.8, 1.6, 0.1)])
    trip = trip_to(base(grid, (0.6, 1.5, math.pi), footprint=OBLONG), (4, 2.2))
    assert_arrived(trip, within=30)
    assert trip.twists[:, 0].min() < -0.1


@pytest.mark.parametrize("body", [{}, {"footprint": OBLONG}], ids=["disc", "oblong"])
def test_it_gets_away_from_something_set_down_beside_it(body):
    simulation = base(**body)
    simulation.scene.add_box(0.9, 1.71, 0.3, 0.2)
    assert_arrived(trip_to(simulation, (1, 2.5)), within=30)


def test_with_no_map_it_finds_its_way_out_of_a_dead_end():
    world = room(9, 7, [(2, 2, 3, 0.1), (2, 5, 3, 0.1), (5, 2, 0.1, 3.1)])
    settings = BASE | {"obstacle_max_range": 2.0, "obstacle_lifetime": 2.0, "drift": False}
    simulation = Simulation(None, (1, 3.5, 0), world=world, **settings)
    trip = trip_to(simulation, (7, 3.5))
    assert_arrived(trip, within=60)
    assert trip.trail[abs(trip.trail[:, 1] - 3.5) < 0.3, 0][:200].max() > 2.5


def test_with_no_map_a_far_goal_takes_no_larger_a_grid():
    simulation = Simulation(None, (1, 1.5, 0), world=room(), lateness=0, **BASE)
    assert trip_to(simulation, (1e6, 1.5), 2).travelled > 0.4
    assert simulation.pilot.with_planner(lambda planner: planner.grid.cells.size).result() < 1e6


def test_with_no_map_it_creeps_only_a_little_way_into_the_unseen():
    simulation = Simulation(None, (1, 1.5, 0), world=room(), retry_timeout=1, **BASE)
    alter(simulation, "sensor", mount=Pose(0, 0, math.pi), view=0.2, beams=4, self_hits=())
    trip = trip_to(simulation, GOAL)
    assert (trip.reason, 0.2 < trip.travelled < 0.55) == ("BLOCKED", True)
    assert "neither seen nor mapped" in trip.message
