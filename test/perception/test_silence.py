"""What silence means: a failed sensor, a dark thing, glass, or just an open hall."""

import math

import numpy as np
import pytest
from driving_rig import BASE, TRUE_POSE, alter, assert_arrived, base, bugbot, room, trip_to

from bugbot_astar import Autopilot, GridMap, Pose, Scan
from bugbot_astar.simulation import Simulation
from bugbot_astar.simulation.camera import DepthCamera

GOAL = (5, 1.5)
NARROW = {"view": math.radians(69), "beams": 140, "self_hits": (), "mount": Pose(0, 0)}


def obstacles_near(simulation, x, y, distance=0.3):
    return (np.hypot(*(simulation.pilot.beliefs().obstacles - (x, y)).T) < distance).sum()


@pytest.mark.parametrize("silence", [0.0, math.nan, math.inf])
def test_a_lidar_that_is_dead_from_its_first_scan_never_moves_the_robot(silence):
    simulation = base(input_timeout=1, **TRUE_POSE)
    alter(simulation, "sensor", zeros=1.0, silence=silence)
    trip = trip_to(simulation, GOAL)
    assert (trip.reason, trip.twists.any()) == ("NO_SCAN", False)
    assert "'scan' sees nothing" in trip.message


@pytest.mark.parametrize("heading_mode", ["travel", "hold"])
def test_a_narrow_sensor_that_is_dead_is_found_out_before_the_robot_has_gone_far(heading_mode):
    simulation = bugbot(input_timeout=1, heading_mode=heading_mode, **TRUE_POSE)
    alter(simulation, "sensor", zeros=1.0)
    trip = trip_to(simulation, (1.7, 0.6))
    assert trip.reason == "NO_SCAN"
    assert math.dist(trip.trail[0], trip.trail[-1]) < 0.07
    assert (np.ptp(np.unwrap(trip.poses[:, 2])) > 5) == (heading_mode == "travel")


def test_a_narrow_sensor_that_faces_glass_turns_to_look_and_drives_on():
    glass = room(walls=[(2.5, 0, 0.1, 3)])
    simulation = Simulation(glass, (1, 1.5, 0), world=room(30), **BASE | TRUE_POSE)
    alter(simulation, "sensor", **NARROW | {"range_max": 2.2, "speckle": 0.0})
    assert_arrived(trip_to(simulation, (2, 1.5)), within=10)


@pytest.mark.parametrize("surroundings", ["edge", "unknown"])
def test_the_maps_edge_and_unknown_cells_are_not_expected_to_echo(surroundings):
    cells = room(3, 3).cells
    cells[cells == 100] = -1 if surroundings == "unknown" else 0
    simulation = base(GridMap(cells, 0.05), **TRUE_POSE)
    simulation.scene.has_rim = False
    alter(simulation, "sensor", speckle=0.0)
    assert_arrived(trip_to(simulation, (1.3, 1.5)))


def test_a_camera_that_has_never_had_a_valid_pixel_has_failed():
    simulation = base(input_timeout=1, **TRUE_POSE)
    simulation.robot.sensor, simulation.camera = None, DepthCamera(depth_max=0.0, pixels=(8, 6))
    trip = trip_to(simulation, GOAL)
    assert (trip.reason, trip.twists.any()) == ("NO_SCAN", False)


def test_a_thing_that_stops_echoing_is_remembered_for_as_long_as_it_hides_the_wall():
    simulation = base(obstacle_lifetime=2, **TRUE_POSE)
    simulation.scene.posts.append((3.2, 1.5, 0.2))
    simulation.scene.dark_range = 1.5
    assert_arrived(trip_to(simulation, (2.3, 1.5, 0)))
    simulation.wait(4)
    assert obstacles_near(simulation, 3.2, 1.5) > 10
    assert_arrived(trip_to(simulation, GOAL), within=12)


def test_a_thing_that_goes_dark_bit_by_bit_is_not_taken_to_have_walked_off():
    simulation = base(seed=502, max_linear_vel=0.27)
    simulation.scene.posts.append((3.3, 1.59, 0.24))
    simulation.scene.dark_range = 1.76
    trip_to(simulation, GOAL, 4)
    assert obstacles_near(simulation, 3.3, 1.59) > 10


def test_a_thing_that_has_left_the_front_of_a_glass_wall_fades():
    glass = room(8, 8, [(3, 0, 0.1, 8)])
    simulation = Simulation(glass, (2, 4, 0), world=room(30, 8), **BASE | TRUE_POSE)
    alter(simulation, "sensor", range_max=5.0)
    simulation.scene.posts.append((2.7, 4, 0.1))
    simulation.wait(0.5)
    assert obstacles_near(simulation, 2.7, 4) > 5
    simulation.scene.posts.clear()
    simulation.wait(3)
    assert not obstacles_near(simulation, 2.7, 4)


@pytest.mark.parametrize("yaw", [0, 2])
def test_a_narrow_sensor_with_a_dead_zone_sets_off(yaw):
    simulation = base(start=(1, 1.5, yaw), **TRUE_POSE)
    alter(simulation, "sensor", **NARROW, range_min=0.3)
    assert_arrived(trip_to(simulation, (3, 1.5)), within=12)


@pytest.mark.parametrize(
    ("listed", "alive", "dead", "moves"),
    [
        ("scan", "scan", "spare", True),
        ("scan", "spare", "scan", False),
        ("scan spare", "scan", "spare", False),
        ("scan", "front", "rear", True),
        ("scan", "sonar", "front", False),
    ],
)
def test_only_a_sensor_that_is_listed_or_stands_in_for_one_is_needed(listed, alive, dead, moves):
    pilot = Autopilot(None, robot="cmd_vel", robot_radius=0.2, scan_topic=listed)
    for now, names in (0, (dead, alive)), (2, (alive,)):
        pilot.on_odometry(now, (0, 0, 0))
        for name in names:
            beams = 1 if name == "sonar" else 360
            pilot.on_scan(now, Scan(0, math.pi / 180, 0.1, 8, [3.0] * beams), sensor=name)
    pilot.drive_straight(1)
    assert (pilot.step(2).twist.x > 0) == moves
    assert moves or f"'{dead}'" in pilot.status.message


@pytest.mark.parametrize("footprint", [None, [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]])
def test_with_no_map_a_lidar_that_is_dead_from_its_first_scan_never_moves_the_robot(footprint):
    body = {"footprint": footprint} if footprint else {}
    simulation = Simulation(None, (1, 2.65, 0), world=room(), retry_timeout=1, **BASE | body)
    alter(simulation, "sensor", zeros=1.0)
    trip = trip_to(simulation, (1.5, 5))
    assert (trip.reason, trip.contacts, trip.travelled) == ("NO_SCAN", 0, 0)
    assert "'scan' has yet to see anything" in trip.message


def test_with_no_map_one_echo_is_enough_for_a_robot_to_cross_an_open_hall():
    simulation = Simulation(None, (5, 5, 0), world=room(12, 10), **BASE)
    alter(simulation, "sensor", range_max=2.0, speckle=0.0)
    assert not trip_to(simulation, (6.5, 5), 1).travelled
    simulation.scene.posts.append((3.3, 5, 0.1))
    assert_arrived(simulation.run(10))


def test_with_no_map_a_narrow_sensor_that_faces_nothing_turns_until_it_sees_something():
    simulation = Simulation(None, (0.5, 4, 0), world=room(8, 8))
    assert_arrived(trip_to(simulation, (0.8, 4)))
