"""Simulated pedestrians, who walk fixed routes and stop short of the robot."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Points, Pose, clamp, rotate
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings

RADIUS = 0.2
SPEEDS = (0.5, 1.3)
PATIENCE = 2.0
"""Seconds for which a person waits for the robot, before turning back."""
LIFE_SIZE_FROM = 10.0
"""On a map that is under this many metres across, people are smaller and slower in proportion."""
TRIES = 50


class Person:
    """A disc that walks to and fro along `route`, (n, 2) metres, at `speed` in m/s.

    They never steer round the robot, but stop a radius short of it. So a contact is the robot's
    doing. With `returns` false they stay at the route's end, and never turn back.
    """

    def __init__(
        self, route: ArrayLike, speed: float = 1.0, radius: float = RADIUS, returns: bool = True
    ) -> None:
        self.speed, self.radius, self.returns = speed, radius, returns
        self._route: list[list[float]] = np.reshape(route, (-1, 2)).astype(float).tolist()
        self.position: Sequence[float] = self._route[0]
        self._next, self._direction, self._waited = 0, 1, 0.0

    def walk(self, seconds: float, robot: Body, pose: Pose) -> None:
        """Take a short step, unless the robot is in the way."""
        (x, y), (to_x, to_y) = self.position, self._route[self._next]
        share = min(1.0, self.speed * seconds / (math.hypot(to_x - x, to_y - y) or 1e-12))
        step = x + share * (to_x - x), y + share * (to_y - y)
        if self._is_too_near(step, robot, pose):
            self._waited += seconds
            if self._waited > PATIENCE and self.returns:
                self._direction = -self._direction
                self._aim_at_next()
            return
        self.position, self._waited = step, 0.0
        if share == 1:
            if self.returns and not 0 <= self._next + self._direction < len(self._route):
                self._direction = -self._direction
            self._aim_at_next()

    def _aim_at_next(self) -> None:
        self._next = int(clamp(self._next + self._direction, 0, len(self._route) - 1))
        self._waited = 0.0

    def _is_too_near(self, step: Sequence[float], robot: Body, pose: Pose) -> bool:
        if math.dist(step, pose[:2]) > robot.outer_radius + 2 * self.radius:
            return False
        places = [rotate(x - pose.x, y - pose.y, -pose.yaw) for x, y in (self.position, step)]
        before, after = robot.gaps(places)
        return bool(after < min(before, 2 * self.radius))


def crowd(grid: GridMap, count: int, seed: int, robot: Body, start: Pose) -> list[Person]:
    """People who each walk between random places that the robot at `start` could reach too."""
    if not count:
        return []
    rng = random.Random(seed)
    scale = min(1.0, max(grid.cells.shape) * grid.resolution / LIFE_SIZE_FROM)
    radius, people = RADIUS * scale, list[Person]()
    settings = PlannerSettings(robot_radius=radius, footprint_padding=radius / 4)
    planner = Planner(grid, settings, background=False)
    costs = planner.costmap()
    cells = np.argwhere((costs >= 0) & (costs < 99))
    for _ in range(TRIES * count if len(cells) else 0):
        first, *others = (grid.cell_to_world(*cell) for cell in rng.choices(cells, k=3))
        if math.dist(first, start[:2]) < robot.outer_radius + 4 * radius:
            continue
        with suppress(PlanningError):
            planner.plan(start[:2], first)
            legs = planner.plan(first, others[0]).points, planner.plan(*others).points
            route = _corners(np.concatenate(legs))
            people.append(Person(route, scale * rng.uniform(*SPEEDS), radius))
        if len(people) == count:
            return people
    raise ValueError(f"There is no room on this map for people: {count} to walk near the start.")


def _corners(path: Points) -> Points:
    """A path's ends and bends, since a person loses a part of a step at each point."""
    headings = np.arctan2(*np.diff(path, axis=0).T)
    corners: Points = path[np.r_[True, abs(np.diff(headings)) > 1e-6, True]]
    return corners
