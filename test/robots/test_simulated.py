import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.arena import build_arena
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.robots import open_robot
from bugbot_astar.robots.command import MotorCommand
from bugbot_astar.robots.motors import Traits
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.robots.simulated import SimulatedRobot
from bugbot_astar.robots.walls import Walls

FLOOR = GridMap(np.zeros((40, 40)), 0.5, (-10, -10, 0))


def run(robot, command, seconds, start=0.0):
    robot.read(start)
    robot.drive(MotorCommand(*command))
    return [robot.read(start + step / 20) for step in range(1, round(seconds * 20) + 1)]


@pytest.mark.parametrize(
    ("command", "pose"),
    [((50, 0, 0), (0.15, 0, 0)), ((0, 50, 0), (0, -0.15, 0)), ((0, 0, 50), (0, 0, -1.5))],
)
def test_right_and_clockwise_are_positive(command, pose):
    robot = SimulatedRobot(FLOOR, Pose(0, 0), traits=Traits())
    assert run(robot, command, 1)[-1].pose == pytest.approx(pose)


@given(st.integers(0, 10_000), st.tuples(*[st.floats(-33, 33)] * 3))
def test_the_response_is_the_makers_model(seed, command):
    traits = Traits(wheel_gains=Traits.from_seed(seed).wheel_gains, coupling=0.25)
    mix = np.array([[1, 1, 1], [-1, 1, -1], [1, -1, -1], [-1, -1, 1]])
    wheels = mix @ (np.array(command) * (1, 1, -1) / 100)
    lon, lat, rot = np.linalg.pinv(mix) @ (wheels * traits.wheel_gains)
    expected = (lon + rot / 4, -(lat - rot / 4), rot + (lon - lat) / 4)
    assert traits.response(MotorCommand(*command)) == pytest.approx(expected, abs=1e-12)


def test_seeds_cover_the_range_of_robots():
    robots = [Traits.from_seed(seed) for seed in range(500)]
    ranges = {"full_speed": (0.2, 0.5), "wheel_gains": (0.7, 1.3), "lag": (0.009, 0.1)}
    for name, limits in {**ranges, "dead_band": (0, 0.1), "sensing_delay": (0, 0.1)}.items():
        values = np.array([getattr(robot, name) for robot in robots])
        assert (values.min(), values.max()) == pytest.approx(limits, abs=0.005)


def test_a_seed_repeats_exactly():
    first, again, other = (
        run(SimulatedRobot(FLOOR, Pose(0, 0), DriverSettings(seed=seed, drift=True)), (40, 9, 9), 1)
        for seed in (7, 7, 8)
    )
    assert first == again != other


def test_sticky_motors_need_35_per_cent():
    robot = SimulatedRobot(FLOOR, Pose(0, 0), DriverSettings(sticky=True))
    assert run(robot, (34, 0, 0), 1)[-1].pose == (0, 0, 0)
    assert run(robot, (36, 0, 0), 1, start=1)[-1].pose.x > 0.04


def test_lag_and_sensing_delay():
    robot = SimulatedRobot(FLOOR, Pose(0, 0), traits=Traits(lag=0.1, sensing_delay=0.1))
    readings = run(robot, (100, 0, 0), 1)
    assert readings[1].pose.x == 0
    assert readings[3].velocity.x == pytest.approx(0.3 * (1 - 1 / math.e))
    assert robot.true_pose.x - readings[-1].pose.x == pytest.approx(0.03, abs=1e-4)


def test_drift_is_a_random_walk_of_the_makers_noise():
    robots = [
        SimulatedRobot(FLOOR, Pose(0, 0), DriverSettings(seed=n, drift=True)) for n in range(200)
    ]
    errors = [run(robot, (0, 0, 0), 0.5)[-1].pose for robot in robots]
    expected = np.array([0.02, 0.02, 0.03]) * math.sqrt(0.45 / 120)
    assert np.std(errors, axis=0) == pytest.approx(expected, rel=0.15)
    assert {robot.true_pose for robot in robots} == {(0, 0, 0)}


def test_a_diff_robot_never_slides():
    robot = SimulatedRobot(FLOOR, Pose(0, 0), DriverSettings(motion_model="diff"))
    assert {reading.velocity.y for reading in run(robot, (30, 30, 30), 1)} == {0}


@pytest.mark.parametrize("yaw", [0.0, 2.0])
def test_a_wall_stops_the_body_and_counts_once_a_touch(yaw):
    cells = np.zeros((10, 10))
    cells[:, 6] = 100
    grid = GridMap(cells, 0.1, (3, -2, yaw))
    robot = SimulatedRobot(grid, Pose(*grid.cell_to_world(5, 2), yaw), traits=Traits())
    run(robot, (50, 0, 0), 1.9)
    assert robot.contacts == 0
    run(robot, (50, 0, 0), 1, start=1.9)
    assert robot.contacts == 1
    assert grid.to_grid(*robot.true_pose[:2])[0] == pytest.approx(5.4, abs=0.02)
    run(robot, (-50, 0, 0), 4, start=2.9)
    assert robot.contacts == 2, "the map's edge is solid too"


def random_scene(seed):
    """A rotated map, a free point in cells, and the corners of all the solid squares."""
    random = np.random.default_rng(seed)
    cells = random.choice([0, 100, -1], (9, 12), p=[0.8, 0.1, 0.1])
    point = random.uniform((0, 0), (12, 9))
    cells[int(point[1]), int(point[0])] = 0
    squares = np.argwhere(np.pad(cells == 100, 1, constant_values=True))[:, ::-1] - 1
    return GridMap(cells, 0.25, random.uniform(-3, 3, 3)), point, squares


@given(st.integers(0, 10_000))
def test_clearance_is_the_distance_to_the_nearest_square(seed):
    grid, point, squares = random_scene(seed)
    expected = 0.25 * np.hypot(*(np.clip(point, squares, squares + 1) - point).T).min()
    clearance = Walls(grid).clearance(*grid.points_to_world(point), 0.4)
    assert clearance == pytest.approx(min(expected, 0.4))


@given(st.integers(0, 10_000))
def test_a_beam_ends_on_the_first_square_that_it_meets(seed):
    grid, point, squares = random_scene(seed)
    bearings = np.linspace(0.01, 6, 9)
    pose = Pose(*grid.points_to_world(point), grid.origin[2])
    for bearing, seen in zip(bearings, Walls(grid).ranges(pose, bearings, 1.5), strict=True):
        times = (np.stack([squares, squares + 1]) - point) / (np.cos(bearing), np.sin(bearing))
        enters, leaves = times.min(0).max(1), times.max(0).min(1)
        expected = 0.25 * enters[(enters <= leaves) & (enters >= 0)].min()
        assert seen == pytest.approx(expected if expected <= 1.5 else math.inf)


def test_the_sensor_sees_an_unmapped_box_across_45_degrees_at_15_hz():
    world = build_arena({"size": [6, 4], "resolution": 0.01, "unmapped": [[1.5, 2.0, 0.1, 0.5]]})
    robot = open_robot(DriverSettings(start="1 2 0"), world)
    scans = [reading.scan for reading in run(robot, (0, 0, 0), 2) if reading.scan]
    assert len(scans) == pytest.approx(30, abs=1)
    bearings = scans[0].angle_min + scans[0].angle_increment * np.arange(8)
    assert np.degrees(bearings[[0, -1]]) == pytest.approx([-19.69, 19.69], abs=0.01)
    assert scans[0].ranges == pytest.approx([math.inf] * 4 + list(0.5 / np.cos(bearings[4:])))


def test_placing_it_and_leaps_of_the_clock():
    robot = SimulatedRobot(FLOOR, Pose(0, 0), traits=Traits(sensing_delay=0.1))
    moved = run(robot, (50, 0, 0), 1)[-1].pose
    assert robot.read(1e9).pose == robot.read(0).pose == moved
    robot.place(Pose(1e300, 2, 1))
    assert robot.read(0.5).pose == pytest.approx((1e300, 2, 1))


@pytest.mark.parametrize("text", ["1 2 90", "1, 2, 90", " [1.0, 2e0, 450] ", "(1,2,90)"])
def test_start_as_people_type_it(text):
    assert DriverSettings(start=text).start_pose == pytest.approx((1, 2, math.pi / 2))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"start": "1"}, "start must be"),
        ({"start": "1 nan"}, "start must be"),
        ({"start": "here"}, "start must be"),
        ({"world": "lesson"}, "arena"),
        ({"robot": "library"}, "Put the robot"),
        ({"robot": "cmd_vel"}, "ROS"),
    ],
)
def test_settings_that_do_not_fit_are_explained(settings, words):
    with pytest.raises(ValueError, match=words):
        open_robot(DriverSettings(**settings))
