"""Creeps along a straight line to a point on it, to within millimetres.

The method is line-of-sight guidance (Fossen, Breivik and Skjetne, 2003), with a lookahead that
shrinks with the distance left, so that the robot is on the line and parallel to it well before
the end. The stopping check limits each command, as it does any other.
"""

from __future__ import annotations

import math

from bugbot_astar.control.controller import Controller
from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.reference_path import ReferencePath
from bugbot_astar.control.trajectories.pure_pursuit_kernel import closing_rate
from bugbot_astar.geometry.pose import Pose, Velocity, rotate, wrap_angle

LOOKAHEAD = 0.3
"""The robot aims at the line this share of the way to its end."""
CLOSING_GAIN = 0.7
"""In 1/s. Slowing early softens a touch, and shrinks the error that a late detection makes."""
SLOWEST = 0.35
"""The last millimetres are driven at this share of the speed, or a base's dead band would win."""
DAMPING = 3.0
"""The heading settles this many times as quickly as the offset, or the robot would weave."""
WIDEST_ERROR = 0.5
"""A base that turns on the spot stands still while it is this many radians off its course."""


class DockingController(Controller):
    """Drives along the x axis of the path's frame to its origin, at `creeps` times a creep."""

    def __init__(self, is_reverse: bool, creeps: float = 1.0) -> None:
        super().__init__(may_leave_path=False)
        self._is_reverse, self._creeps = is_reverse, creeps

    def step(self, path: ReferencePath, state: ControllerInput) -> Velocity:
        """The velocity to command."""
        pose = state.odom_from_path.inverse().compose(state.predicted)
        path.advance(pose)
        self.block_reason = None
        limit = float(state.speed_limits(path.line.at(path.progress))[0])
        self.speed_limit = min(self._creeps * state.limits.creep, state.limits.speed, limit)
        return self._checked(self._steer(pose, state), state, state.motion(), state.clearance())

    def _steer(self, pose: Pose, state: ControllerInput) -> Velocity:
        limits, top = state.limits, self.speed_limit
        gain = min(limits.gain, CLOSING_GAIN * self._creeps)
        speed = max(closing_rate(-pose.x, gain, limits.braking, top), SLOWEST * top)
        heading = pose.yaw + math.pi * self._is_reverse
        lookahead = max(
            -LOOKAHEAD * pose.x, state.settings.scale / 2, DAMPING * speed / limits.gain
        )
        if radius := limits.model.turning_radius:
            # A car must not head for the line more steeply than it can straighten out again.
            lookahead = max(lookahead, math.sqrt(radius * abs(pose.y)))
        course = math.atan2(-pose.y, lookahead)
        error = wrap_angle(-heading if limits.model.moves_sideways else course - heading)
        if radius:
            turn = DAMPING * speed * error / lookahead
        else:
            turn = closing_rate(error, limits.gain, limits.turn_braking, limits.turn_rate / 2)
            speed *= max(1 - (error / WIDEST_ERROR) ** 2, 0.0)
        travel = course if limits.model.moves_sideways else heading
        return limits.model.attainable(Velocity(*rotate(speed, 0.0, travel - pose.yaw), turn))


def has_reached_end(state: ControllerInput) -> bool:
    """Whether the robot, if it brakes now, comes to rest at the origin of the path's frame."""
    speed, limits = math.hypot(*state.velocity[:2]), state.limits
    left = -state.odom_from_path.inverse().compose(state.predicted).x
    return left <= speed * (limits.period / 2 + speed / (2 * limits.acceleration))
