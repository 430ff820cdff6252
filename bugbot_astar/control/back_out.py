"""A short move that wins room for a robot that is wedged among obstacles."""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Pose

FARTHEST = 0.8
"""The longest move, as a share of the robot's scale."""
STEPS = 12


def back_out(state: ControllerInput) -> Floats | None:
    """Rows of (x, y, yaw) in the odometry's frame, to the roomiest place nearby, if any is better.

    Nothing comes nearer on the way than it may.
    """
    limits, pose, obstacles = state.limits, state.pose, state.clearance()

    def room(place: Pose) -> float:
        return obstacles.at(*place, 4 * limits.margin)

    most, best = room(pose) + limits.margin / 2, None
    for turn, slip, curvature in limits.model.short_moves:
        turning = (pose._replace(yaw=pose.yaw + turn * part / 4) for part in range(1, 5))
        if any(room(place) < limits.margin for place in turning):
            continue
        turned = pose._replace(yaw=pose.yaw + turn)
        way = [pose, turned]
        for step in range(1, STEPS + 1):
            distance = FARTHEST * state.settings.scale * step / STEPS
            forward, left = distance * math.cos(slip), distance * math.sin(slip)
            x, y, _ = turned.moved(forward, left, curvature * forward)
            end = Pose(x, y, turned.yaw + curvature * forward)
            way = [*(way if curvature else way[:2]), end]
            if (gap := room(end)) < limits.margin:
                break
            if gap > most + limits.margin / 10:
                most, best = gap, np.array(way)
    return best
