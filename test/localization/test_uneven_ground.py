"""Ramps that tip a lidar at the floor, and kerbs against which the wheels spin."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from localization_rig import Robot, Sensor, draw, fence

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.drift import WHEELS
from bugbot_astar.localization.floor_lines import floor_echoes
from bugbot_astar.localization.matching import Matcher, Surfaces
from bugbot_astar.localization.pose_filter import PoseFilter
from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.models.sensor import SensorModel


@dataclass
class TiltedLidar(Sensor):
    """Its plane meets the floor along a line, `floor` metres ahead."""

    floor: float = math.inf

    def read(self, boxes, body, chance):
        scan = super().read(boxes, body, chance)
        ahead = np.cos(scan.angle_min + scan.angle_increment * np.arange(self.beams))
        to_floor = np.where(ahead > 0, self.floor / abs(ahead), math.inf)
        return scan._replace(ranges=np.minimum(scan.ranges, to_floor))


HALL = fence(1, 1, 19, 13) + [(x, y, x + 1.3, y + 1.3) for x in (13, 16) for y in (1.1, 3.6)]


@pytest.mark.parametrize("floor", [0.8, 2, 3.5])
@pytest.mark.parametrize("pose", [(6, 3, 0), (8, 11, 0.7), (12.6, 3, 0)])
def test_echoes_from_the_floor_are_told_from_those_of_walls(pose, floor):
    grid = draw(HALL, (20, 14), 0.05)
    robot, estimate = Robot(grid, HALL, pose), PoseFilter(WHEELS, ORIGIN, ORIGIN)
    estimate.place(robot.pose, 0.02, 0.005)
    robot.sensors["scan"] = TiltedLidar(440, 3.8, reach=10, floor=floor)
    robot.step()
    beams = BeamSet.of(robot.placed, SensorModel.of(robot.placed, "scan"), 360)
    found = floor_echoes(Matcher(grid, WallRule()), estimate, beams, Surfaces())
    short_of_floor = floor - beams.rays[:, 0]
    assert found[short_of_floor < 1e-4].all()
    assert not found[short_of_floor > 0.3].any()


def spin(robot, steps):
    """Let the wheels count 2 cm a step, and the robot stay where it is."""
    for _ in range(steps):
        robot.odometry = robot.odometry.moved(0.02, 0, 0)
        robot.step()


def test_spinning_wheels_do_not_carry_the_pose_past_the_end_of_a_wall():
    corridor = [(1, 0.9, 29, 1), (1, 3, 11, 3.1)]
    robot = Robot(draw(corridor, (30, 8), 0.05), corridor, (9, 2, 0))
    robot.sensors["scan"].reach = 3.5
    robot.drive([(12, 2)])
    spin(robot, 200)
    assert np.max(robot.errors[-100:]) < 1


def test_spinning_wheels_do_not_carry_the_pose_past_furniture():
    crates = [(x, y, x + 0.6, y + 0.6) for x in (9, 12) for y in (5, 8)]
    hall = fence(1, 1, 19, 13) + crates
    robot = Robot(draw(hall, (20, 14), 0.05), hall, (7, 7, 0))
    robot.sensors["scan"].reach = 3.5
    robot.drive([(10, 7)])
    spin(robot, 200)
    assert np.max(robot.errors[-200:]) < 0.2


def test_a_view_that_travels_with_the_robot_does_not_hold_its_pose_back():
    corridor = fence(1, 1, 35, 3)
    robot = Robot(draw(corridor, (38, 4), 0.05), corridor, Pose(8, 2))
    robot.sensors["scan"].reach, robot.scales = 3.5, (1, 1, 1)
    for _ in range(200):
        robot.boxes = [*corridor, (robot.pose.x + 1.5, 1.7, robot.pose.x + 2, 2.3)]
        robot.step(0.05)
    assert np.max(robot.errors) < 0.15


class DeadBeams(Sensor):
    """Twenty degrees of its view, on the right, never echo."""

    def read(self, boxes, body, chance):
        scan = super().read(boxes, body, chance)
        scan.ranges[80:100] = math.inf
        return scan


def test_dead_beams_are_not_taken_for_a_door_that_the_map_shows_open():
    mapped = [(1, 3, 29, 3.1), (1, 0.9, 6, 1), (7.5, 0.9, 29, 1)]
    robot = Robot(draw(mapped, (30, 8), 0.05, Pose(0, -4)), fence(1, 1, 29, 3), (6.7, 2, 0))
    robot.sensors["scan"], robot.scales, robot.speed = DeadBeams(reach=3.5), (1, 1, 1), 0.5
    robot.drive([(9, 2)])
    assert np.max(robot.errors) < 0.15


def test_wheels_that_spin_towards_a_wall_do_not_carry_the_pose_along_it():
    corridor = fence(1, 1, 35, 3)
    robot = Robot(draw(corridor, (38, 4), 0.05), corridor, Pose(8, 2, 0.6))
    robot.sensors["scan"].reach = 3.5
    robot.wait(4)
    spin(robot, 300)
    assert np.max(robot.errors) < 1
