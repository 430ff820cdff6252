"""The scripted robots of `localization_rig`, with a mapper and no map, and what judges them."""

import math

import localization_rig
import numpy as np
from localization_rig import fence

from bugbot_astar.executor import InlineExecutor
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.mapping.mapper import Mapper
from bugbot_astar.mapping.settings import MappingSettings


class Mapping:
    """Puts a Mapper in a scripted robot, and notes where the robot truly was at each step."""

    radius = 0.2

    def begin(self, given, told, executor):
        settings = MappingSettings(slam=True, robot_radius=self.radius)
        self.mapper = self.localization = Mapper(settings, executor or InlineExecutor(), self.drift)
        self.mapper.on_map(given)
        self.mapper.on_odometry(self.now, self.odometry, self.now)
        if told is not False:
            self.mapper.set_pose(self.pose if told is True else Pose(*told))
        self.trail = []

    def step(self, forward=0.0, turn=0.0):
        super().step(forward, turn)
        self.trail.append((self.now, *self.pose[:2]))

    @property
    def grid(self):
        self.mapper.draw()
        return self.mapper.drawn

    def track_errors(self):
        """The metres from each row of the trajectory to where the robot then was."""
        (times, *truth), (stamps, x, y, _) = np.transpose(self.trail), self.mapper.trajectory.T
        return np.hypot(
            x - np.interp(stamps, times, truth[0]), y - np.interp(stamps, times, truth[1])
        )


class Base(Mapping, localization_rig.Robot):
    def __init__(self, boxes, pose, given=None, told=True, executor=None, seed=0):
        super().__init__(None, boxes, pose, seed=seed)
        self.begin(given, told, executor)


class BugBot(Mapping, localization_rig.BugBot):
    radius = 0.06

    def __init__(self, boxes, given=None, seed=0):
        super().__init__(boxes, seed=seed)
        self.begin(given, True, None)

    def look_and_drive(self, points):
        for point in points:
            self.turn(math.tau)
            self.drive([point])
        self.wait(8)


def ring(width, height, seed=0):
    """A corridor 2.5 m wide round a block, with cupboards at odd places, and its four corners."""
    chance = np.random.default_rng(seed)
    boxes = [*fence(0, 0, width, height), (2.5, 2.5, width - 2.5, height - 2.5)]
    for along in np.arange(1, width - 2, 2.5):
        low, high = along + chance.uniform(0, 1.5, 2)
        boxes += [(low, 0, low + 0.5, 0.4), (high, height - 0.4, high + 0.5, height)]
    for along in np.arange(1, height - 2, 2.5):
        left, right = along + chance.uniform(0, 1.5, 2)
        boxes += [(0, left, 0.4, left + 0.5), (width - 0.4, right, width, right + 0.5)]
    return boxes, [(width - 1.4, 1.4), (width - 1.4, height - 1.4), (1.4, height - 1.4), (1.4, 1.4)]


def points_of(grid, value):
    """The centres of the cells that hold `value`."""
    return grid.points_to_world(np.argwhere(grid.cells == value)[:, ::-1] + 0.5)


def values_at(grid, points):
    columns, rows = grid.points_to_grid(points).astype(int).T
    return grid.cells[rows, columns]


def gaps(points, boxes):
    """The metres from each point to the nearest box, which is negative inside one."""
    low, high = np.reshape(boxes, (-1, 1, 2, 2)).transpose(2, 0, 1, 3)
    beyond = np.maximum(low - points, points - high)
    outside = np.linalg.norm(np.maximum(beyond, 0), axis=2)
    return (outside + np.minimum(beyond.max(axis=2), 0)).min(axis=0)


def assert_true_to(grid, boxes):
    """Walls lie on the boxes, but for noise at long range, and no floor lies deep inside one."""
    misses = gaps(points_of(grid, 100), boxes)
    assert np.quantile(misses, 0.98) < grid.resolution
    assert misses.max() < 3 * grid.resolution
    assert gaps(points_of(grid, 0)[::7], boxes).min() > -2 * grid.resolution
