"""Tells a dock from what lies before it, by where each point is from the docked body.

The dock's shape is not known. It is whatever lies at the docked body's leading end, or close
beside the body without being in its way. All else stops the robot as usual.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.autopilot.docking.dock_state import Berth
from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.geometry.pose import Pose, clamp

SWEEP_STEPS = 8


def without_guides(robot: ControllerInput, berth: Berth) -> ControllerInput:
    """`robot`, blind to what stands so close beside its berth that it could not pass otherwise."""
    return _without(robot, _is_guide(robot, berth))


def without_dock(
    robot: ControllerInput, berth: Berth, echo_depth: float, map_depth: float
) -> ControllerInput:
    """`robot`, blind to the dock.

    The dock's echoes may seem to lie `echo_depth` metres inside the docked body, and its cells on
    the map `map_depth`.
    """
    body, around = robot.settings.body, robot.surroundings
    points = berth.pose.inverse().transform(around.obstacles)
    inwards = -1 if berth.type.backwards else 1
    leading_end = float((inwards * body.outline()[:, 0]).max())
    if berth.type.detection_x < 0:  # A footprint with room to spare may reach past the tag.
        leading_end = clamp(-berth.type.detection_x, leading_end / 2, leading_end)
    depths = np.where(np.arange(len(points)) < around.sensed, echo_depth, map_depth)
    is_dock = inwards * points[:, 0] > leading_end - depths
    is_dock[is_dock] = body.gaps(points[is_dock]) < robot.limits.comfort
    return _without(robot, is_dock | _is_guide(robot, berth))


def _is_guide(robot: ControllerInput, berth: Berth) -> NDArray[np.bool_]:
    body, from_berth = robot.settings.body, berth.pose.inverse()
    points = from_berth.transform(robot.surroundings.obstacles)
    is_guide: NDArray[np.bool_] = np.hypot(*points.T) < body.outer_radius + robot.limits.comfort
    outwards = 1 if berth.type.backwards else -1
    way_in = np.linspace(0, outwards * 2 * body.outer_radius, SWEEP_STEPS)
    gaps = [body.gaps(Pose(-x, 0.0).transform(points[is_guide])) for x in way_in]
    _, aside, turn = from_berth.compose(robot.pose)
    swing = abs(turn) * body.outer_radius * bool(body.footprint)
    is_guide[is_guide] = np.min(gaps, axis=0) > abs(aside) + swing
    return is_guide


def _without(robot: ControllerInput, is_dropped: NDArray[np.bool_]) -> ControllerInput:
    around, is_kept = robot.surroundings, ~is_dropped
    return robot._replace(
        surroundings=around._replace(
            obstacles=around.obstacles[is_kept],
            unmapped=int(is_kept[: around.unmapped].sum()),
            sensed=int(is_kept[: around.sensed].sum()),
        )
    )
