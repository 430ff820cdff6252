"""What the controller is told at each step, and what it can say held the robot back."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from bugbot_astar.control.limits import Limits
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.control.trajectories.motion_kernel import MotionState
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Points, Pose, Velocity
from bugbot_astar.perception.clearance_kernel import Clearance
from bugbot_astar.perception.perception import LocalObstacles

LATEST_STEP = 1.25
"""A step that comes late makes up for it, up to this many control periods."""


class BlockReason(Enum):
    """What keeps the robot from going as it would."""

    SENSED = auto()
    MAPPED = auto()
    MOVER = auto()
    UNSEEN_GROUND = auto()


class ControllerInput(NamedTuple):
    """The robot at one instant, in the odometry's frame."""

    settings: DriveSettings
    seconds: float
    """The time since the last step."""
    pose: Pose
    predicted: Pose
    """Where it will be once the commands already sent have acted."""
    velocity: Velocity
    """The velocity that it will have then."""
    limits: Limits
    surroundings: LocalObstacles
    odom_from_path: Pose
    """The pose, in the odometry's frame, of the frame that the path is given in."""
    speed_limits: Callable[[Points], Floats]
    """Gives the speed limit in m/s at points in the path's frame."""
    must_travel: bool
    """The robot is to edge forwards, whatever its path."""

    @property
    def ramp_time(self) -> float:
        """The seconds of acceleration by which this command may differ from the last."""
        return min(self.seconds, LATEST_STEP * self.limits.period)

    def motion(self) -> MotionState:
        """The robot as it will be once the commands already sent have acted."""
        return MotionState(self.predicted, self.velocity, self.limits)

    def clearance(self) -> Clearance:
        """Measure from the body to the obstacles. Those already too near may come no nearer."""
        points, limits, body = self.surroundings.obstacles, self.limits, self.settings.body
        clearance = Clearance(points, body.corners.copy(), body.radius, limits.comfort)
        clearance.excuse(*self.pose, limits.margin)
        return clearance

    def block_reason_of(self, obstacle: int) -> BlockReason:
        """Say whether the obstacle with this index is sensed or mapped."""
        return BlockReason.SENSED if obstacle < self.surroundings.unmapped else BlockReason.MAPPED
