"""Simulated pedestrians, who walk fixed routes and stop short of the robot.

Like real ones, they go by the time to a collision and not only by distance (Karamouzas, Skinner
and Guy, 2014).
"""

from __future__ import annotations

import cmath
import math
import random
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Pose, as_complex, as_points, clamp
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings

RADIUS = 0.2
SPEEDS = (0.5, 1.3)
PATIENCE = 2.0
"""Seconds for which a person waits for the robot, before turning back."""
FORESIGHT = 1.0
"""Seconds. A crowd's people are bold: real ones heed a collision that is up to 3 s off."""
FORESEEN = np.linspace(0, 1, 8)
"""The shares of their foresight at which people picture where they and the robot will be."""
LIFE_SIZE_FROM = 10.0
"""On a map that is under this many metres across, people are smaller and slower in proportion."""
TRIES = 50


class Person:
    """A disc that walks to and fro along `route`, (n, 2) metres, at `speed` in m/s.

    They never walk into the robot and never dodge it, so a contact is the robot's doing. They halt
    if walking on would bring them within a radius of it in the next `foresight` seconds. With
    `returns` false they stay at the route's end, and never turn back.
    """

    def __init__(
        self,
        route: ArrayLike,
        speed: float = 1.0,
        radius: float = RADIUS,
        returns: bool = True,
        foresight: float = 0.0,
    ) -> None:
        self.speed, self.radius, self.returns, self.foresight = speed, radius, returns, foresight
        self._route = as_complex(np.reshape(route, (-1, 2))).copy()
        self._stations = np.r_[0.0, abs(np.diff(self._route)).cumsum()]
        self._place = complex(self._route[0])
        self._station, self._direction, self._waited = 0.0, 1, 0.0

    @property
    def position(self) -> tuple[float, float]:
        """The disc's centre, in metres."""
        return self._place.real, self._place.imag

    def walk(self, seconds: float, robot: Body, pose: Pose, velocity: complex = 0j) -> None:
        """Take a short step, unless the robot, which goes at x + iy m/s, is in the way."""
        if self._must_halt(seconds, robot, pose, velocity):
            self._waited += seconds
            if self._waited > PATIENCE and self.returns:
                self._direction, self._waited = -self._direction, 0.0
            return
        station = self._station + self._direction * self.speed * seconds
        self._station, self._waited = clamp(station, 0.0, float(self._stations[-1])), 0.0
        self._place = complex(np.interp(station, self._stations, self._route))
        if self.returns and station != self._station:
            self._direction = -self._direction

    def _must_halt(self, seconds: float, robot: Body, pose: Pose, velocity: complex) -> bool:
        """Whether the next step, or those after it, come too near, and nearer than to stand."""
        centre, room = complex(pose.x, pose.y), 2 * self.radius
        reach = (self.speed + abs(velocity)) * (seconds + self.foresight)
        if abs(self._place - centre) > robot.outer_radius + room + reach:
            return False
        times = seconds + self.foresight * FORESEEN
        stations = self._station + self._direction * self.speed * times
        places = np.interp(stations, self._stations, self._route), np.full(len(times), self._place)
        offsets = np.array(places) - centre - velocity * (times - seconds)
        offsets /= cmath.rect(1, pose.yaw)
        walking, standing = robot.gaps(as_points(offsets)).reshape(2, -1)
        return bool(
            walking[0] < min(standing[0], room) or walking.min() < min(standing.min(), room)
        )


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
            speed = scale * rng.uniform(*SPEEDS)
            people.append(Person(np.concatenate(legs), speed, radius, foresight=FORESIGHT))
        if len(people) == count:
            return people
    raise ValueError(f"There is no room on this map for people: {count} to walk near the start.")
