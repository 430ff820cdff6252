"""The record of one task, from which its figures and its pictures are made."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Points, wrap_angle
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.pictured import Pictured
from bugbot_astar.status import Reason, Status

Rows = NDArray[np.float64]


def _no_rows() -> Rows:
    return np.empty((0, 3))


class GroundTruth(NamedTuple):
    """What is really there, which only a simulation knows. Each disc is x, y and radius."""

    grid: GridMap
    posts: Rows
    people: Rows


class Moment(NamedTuple):
    """One frame of an animation: what the robot believed, on the map, and what was true."""

    step: int
    """Its row in the trip's `times` and `poses`."""
    status: Status
    path: Points
    obstacles: Points
    movers: Rows
    """(n, 5): x, y, the speed along each, and the radius."""
    trajectory: Rows
    """(n, 3): where it meant to be in the next seconds."""
    surroundings: GroundTruth | None


@dataclass(frozen=True, eq=False, repr=False)
class Trip(Pictured):
    """How a task went, or has gone so far. Metres, seconds and radians, on the map.

    `times`, `poses`, `believed` and `twists` have a row for each control step. In a trip of over
    12,000 steps they are thinned evenly.
    """

    reason: Reason
    message: str
    body: Body
    grid: GridMap | None
    """The map that the robot was given, or with `slam` the one that it has made."""
    zones: Zones = field(default_factory=Zones)
    goals: Sequence[Sequence[float]] = ()
    paths: Sequence[Points] = ()
    """The paths that were in force, in order; at most a few hundred."""
    poses: Rows = field(default_factory=_no_rows)
    """Where the robot was: truly in simulation, and otherwise as it believed."""
    believed: Rows = field(default_factory=_no_rows)
    """Where it believed that it was; NaN while it did not know."""
    times: Sequence[float] = ()
    twists: Rows = field(default_factory=_no_rows)
    """What it was told to do."""
    duration: float = 0.0
    max_deviation: float = 0.0
    """The farthest that it believed itself to be from its path."""
    goal_offset: float = 0.0
    """How far the goal was moved away from an obstacle."""
    replans: int = 0
    missed: Sequence[tuple[int, Status]] = ()
    """Each of `goals` that `visit` gave up on, and why."""
    touches: Sequence[int] | None = None
    """The step of each contact. None for a real robot, which cannot tell."""
    moments: Sequence[Moment] = ()
    """The frames of an animation: at most a few hundred, evenly spaced."""
    maps: Sequence[tuple[float, GridMap]] = ()
    """With `slam`: some of the trip's times, a few dozen at most, and the map as it was then."""

    def __repr__(self) -> str:
        contacts = "" if self.touches is None else f", contacts={self.contacts}"
        return f"Trip({self.reason}, {self.travelled:.2f} m in {self.duration:.1f} s{contacts})"

    @property
    def arrived(self) -> bool:
        """Whether it reached the goal, and every waypoint before it."""
        return self.reason == Reason.ARRIVED and not self.missed

    @property
    def contacts(self) -> int:
        """How often the simulated robot touched something."""
        return len(self.touches or ())

    @property
    def trail(self) -> Points:
        """The x and y of the `poses` that are known."""
        trail: Points = self.poses[np.isfinite(self.poses).all(axis=1), :2]
        return trail

    @property
    def travelled(self) -> float:
        return float(np.hypot(*np.diff(self.trail, axis=0).T).sum())

    @property
    def pose_errors(self) -> Rows:
        """How far its belief was from the truth at each step."""
        errors: Rows = np.hypot(*(self.believed - self.poses)[:, :2].T)
        return errors

    @property
    def final_error(self) -> float:
        """The metres from the trail's end to the last goal, or to where that was moved."""
        ends = [path[-1] for path in self.paths[-1:]]
        if self.goals and not self.goal_offset:
            ends = [np.array(self.goals[-1][:2])]
        return math.dist(self.trail[-1], ends[0]) if ends and len(self.trail) else math.nan

    @property
    def final_yaw_error(self) -> float:
        """The radians by which it missed the last goal's heading; 0 if that had none."""
        if not self.goals or len(goal := self.goals[-1]) < 3:
            return 0.0
        return abs(wrap_angle(goal[2] - self.poses[-1, 2])) if len(self.poses) else math.nan
