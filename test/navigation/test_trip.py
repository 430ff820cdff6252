"""Whole trips in simulation."""

import math

import numpy as np
import pytest

from bugbot_astar import Planner
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.arena import build_arena
from bugbot_astar.maps.loading import load_world
from bugbot_astar.navigation.trip import run_trip
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.robots.simulated import SimulatedRobot

ARENA = load_world("arena")


def drive(world, start, goal, yaw=None, kind=SimulatedRobot, **options):
    robot = kind(world.true_grid, Pose(*start), DriverSettings())
    return robot, run_trip(Planner(world.grid), DriveSettings(), robot, goal, yaw, **options)


def mat(walls=(), unmapped=(), size=(2, 1.2)):
    document = {"size": list(size), "resolution": 0.01, "walls": list(walls)}
    return build_arena({**document, "unmapped": list(unmapped)})


def test_the_arena_takes_one_path():
    robot, trip = drive(ARENA, ARENA.start, ARENA.goal, -1.0)
    assert (trip.reason, len(trip.paths), trip.contacts) == ("ARRIVED", 1, 0)
    assert trip.final_error == math.dist(robot.true_pose[:2], ARENA.goal) < 0.02
    assert abs(robot.true_pose.yaw + 1) < 0.1


def test_a_refused_goal_moves_nothing():
    robot, trip = drive(ARENA, ARENA.start, (0.74, 0.5))
    assert (trip.reason, trip.paths, robot.true_pose) == ("GOAL_OCCUPIED", [], ARENA.start)


def test_arrival_at_a_moved_goal_says_so():
    _, trip = drive(ARENA, ARENA.start, (0.67, 0.5))
    assert (trip.arrived, "moved" in trip.message) == (True, True)


def test_a_start_against_a_wall_backs_away():
    _, trip = drive(ARENA, (0.635, 0.5, 0.0), (0.3, 0.8))
    assert (trip.reason, trip.contacts) == ("ARRIVED", 0)


@pytest.mark.parametrize("drift", [(0, 0.03), (0, -0.03), (0.04, 0), (-0.04, 0.02)])
def test_walls_seen_through_drift_do_not_close_a_doorway(drift):
    class Drifted(SimulatedRobot):
        def read(self, now):
            reading = super().read(now)
            x, y, yaw = reading.pose
            return reading._replace(pose=Pose(x + drift[0], y + drift[1], yaw))

    world = mat(walls=[[1, 0, 0.08, 0.49], [1, 0.71, 0.08, 0.49]])
    _, trip = drive(world, (0.3, 0.6, 0), (1.7, 0.6), kind=Drifted)
    assert (trip.reason, len(trip.paths), trip.contacts) == ("ARRIVED", 1, 0)


def test_two_closed_doors_far_apart_do_not_keep_it_shuttling():
    doors = [[1, 0.1, 0.08, 0.4], [1, 3.5, 0.08, 0.4]]
    world = mat([[1, 0, 0.08, 0.1], [1, 0.5, 0.08, 3], [1, 3.9, 0.08, 0.1]], doors, size=(2, 4))
    _, trip = drive(world, (0.5, 1, 0), (1.6, 1))
    assert (trip.reason, trip.contacts) == ("NO_VALID_PATH", 0)
    assert trip.duration < 300


def test_a_box_dropped_just_ahead_is_not_touched():
    boxed = mat(unmapped=[[0.9, 0.5, 0.15, 0.2]])

    class Surprised(SimulatedRobot):
        def read(self, now):
            if self.true_pose.x > 0.76 and not hasattr(self, "dropped"):
                self.dropped = self._walls = type(self._walls)(boxed.true_grid)
                self._free_travel = 0.0
            return super().read(now)

    _, trip = drive(mat(), (0.3, 0.6, 0), (1.7, 0.6), kind=Surprised)
    assert (trip.reason, trip.contacts, len(trip.paths) > 1) == ("ARRIVED", 0, True)


@pytest.mark.parametrize("yaw", [0, 1, 3])
@pytest.mark.parametrize("y", [0.51, 0.64])
def test_a_box_beside_the_start_is_not_touched(y, yaw):
    """It reaches 2 cm into the robot's way, but is out of view of one that faces that way."""
    _, trip = drive(mat(unmapped=[[0.36, y, 0.04, 0.05]]), (0.3, 0.6, yaw), (1.7, 0.6))
    assert (trip.reason, trip.contacts) == ("ARRIVED", 0)


@pytest.mark.parametrize(
    "alter",
    [
        pytest.param(lambda scan: None, id="none"),
        pytest.param(lambda scan: scan._replace(ranges=scan.ranges[:1]), id="one beam"),
        pytest.param(lambda scan: scan._replace(angle_min=2.8, ranges=[9.0] * 8), id="backwards"),
        pytest.param(lambda scan: scan._replace(ranges=[0.0] * 7 + [9.0]), id="dark floor"),
    ],
)
def test_a_sensor_that_cannot_show_the_way_does_not_hold_the_robot_for_good(alter):
    class Fitted(SimulatedRobot):
        def read(self, now):
            reading = super().read(now)
            return reading._replace(scan=reading.scan and alter(reading.scan))

    _, trip = drive(mat(), (0.3, 0.6, 0), (1.7, 0.6), kind=Fitted)
    assert trip.arrived
    assert trip.duration < 25


@pytest.mark.parametrize("has_sensor", [True, False])
@pytest.mark.parametrize("seed", [0, 7, 19])
def test_a_robot_that_turns_the_wrong_way_is_told_so_before_it_strays(seed, has_sensor):
    class Miswired(SimulatedRobot):
        def drive(self, command):
            super().drive(command._replace(clockwise=-command.clockwise))

        def read(self, now):
            reading = super().read(now)
            return reading if has_sensor else reading._replace(scan=None)

    robot = Miswired(mat().grid, Pose(0.3, 0.6, 0), DriverSettings(seed=seed))
    trip = run_trip(Planner(mat().grid), DriveSettings(), robot, (1.7, 0.6))
    assert "wrong direction" in trip.message
    assert abs(trip.trail[:, 1] - 0.6).max() < 0.06
    assert trip.duration < 5


def test_an_interruption_leaves_the_robot_stopped():
    def interrupt(seconds, _):
        if seconds > 3:
            raise KeyboardInterrupt

    robot = SimulatedRobot(ARENA.grid, Pose(*ARENA.start))
    with pytest.raises(KeyboardInterrupt):
        run_trip(Planner(ARENA.grid), DriveSettings(), robot, ARENA.goal, on_step=interrupt)
    assert np.allclose(robot.read(4.5).velocity, 0, atol=1e-3)
