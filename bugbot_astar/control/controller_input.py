"""What the controller is told at each step, and what it can say held the robot back."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from bugbot_astar.control.limits import Limits
from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Points, Pose, Velocity
from bugbot_astar.perception.clearance_kernel import Clearance
from bugbot_astar.perception.perception import LocalObstacles


class BlockReason(Enum):
    """What keeps the robot from going as it would."""

    SENSED = auto()
    MAPPED = auto()
    MOVER = auto()
    UNSEEN_GROUND = auto()


class ControllerInput(NamedTuple):
    """The robot at one instant, in the odometry's frame."""

    pose: Pose
    predicted: Pose
    """Where it will be once the commands already sent have acted."""
    velocity: Velocity
    """What it will have then."""
    limits: Limits
    surroundings: LocalObstacles
    placement: Pose
    """Of the route's frame."""
    speed_limits: Callable[[Points], Floats]
    """In m/s, at points of the route."""
    must_travel: bool
    """The robot is to edge forwards, whatever its route."""

    def clearance(self, body: Body) -> Clearance:
        """From `body` to the obstacles. One that is too near already may only come no nearer."""
        points, limits = self.surroundings.obstacles, self.limits
        clearance = Clearance(points, body.corners.copy(), body.radius, limits.comfort)
        clearance.excuse(*self.pose, limits.margin)
        return clearance

    def kind_of(self, obstacle: int) -> BlockReason:
        """Of the obstacle with this index."""
        return BlockReason.SENSED if obstacle < self.surroundings.unmapped else BlockReason.MAPPED
