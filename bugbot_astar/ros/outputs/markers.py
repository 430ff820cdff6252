"""Builds RViz's markers: the footprint, the caption, the ground truth and the predicted motion."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.ros.launching.rviz_view import bounds
from bugbot_astar.ros.runtime.messages import to_header, to_pose

if TYPE_CHECKING:
    from bugbot_astar.autopilot.autopilot import Beliefs
    from bugbot_astar.autopilot.settings import AutopilotSettings
    from bugbot_astar.geometry.footprint import Body
    from bugbot_astar.maps.grid import GridMap
    from bugbot_astar.planning.result import Plan
    from bugbot_astar.status import Status

Colour = tuple[float, float, float, float]
ORANGE, WHITE, RED = (1.0, 0.6, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0), (0.9, 0.0, 0.0, 1.0)
BLUE, PURPLE, GREY = (0.0, 0.3, 1.0, 1.0), (0.6, 0.0, 0.8, 0.7), (0.4, 0.4, 0.4, 1.0)
BLACK = 0.0, 0.0, 0.0, 1.0
HEIGHT = 0.02
"""Metres above the floor, so that the grids do not hide a marker."""
PREDICTION_TIME = 1.0
"""Seconds of a moving obstacle's predicted motion that are drawn."""
CAPTION_COLUMNS = 64


def body(shape: Body, frame: str) -> Marker:
    """The footprint's outline, fixed to the robot's frame, and so where it believes that it is."""
    marker = _outline(frame, "", shape, None, shape.outer_radius / 4, ORANGE)
    marker.frame_locked = True
    return marker


def truth(shape: Body, pose: Pose, people: Iterable[Sequence[float]], frame: str) -> MarkerArray:
    """A simulated robot's true outline, and a disc for each person's (x, y, radius)."""
    robot = _outline(frame, "robot", shape, pose, shape.outer_radius / 10, BLACK)
    robot.pose.position.z += HEIGHT
    discs = (_disc(frame, "people", (x, y), radius, GREY) for x, y, radius in people)
    return _numbered([robot, *discs])


def caption_text(settings: AutopilotSettings, plan: Plan | None, status: Status) -> str:
    search = f"{settings.algorithm}, heuristic {settings.heuristic}, weight {settings.weight:g}"
    lines = [search + " (streaks are jumps)" * (settings.heuristic == "auto")]
    if plan:
        lines.append(f"{plan.expanded:,} cells expanded, blue to red; path {plan.length:.2f} m")
    return "\n".join(lines + textwrap.wrap(f"{status.reason}: {status.message}", CAPTION_COLUMNS))


def caption(text: str, grid: GridMap, frame: str) -> Marker:
    """A text marker that stands above the map, and is as wide."""
    (left, _), (right, top) = bounds(grid)
    size = 2 * (right - left) / CAPTION_COLUMNS
    middle = (left + right) / 2, top + size * (text.count("\n") + 2) / 2
    return _text(frame, "caption", middle, text, size, WHITE)


def beliefs(
    seen: Beliefs, pose: Pose | None, trouble: str, settings: AutopilotSettings, frame: str
) -> MarkerArray:
    """The moving things, the robot's next seconds of motion, and why it has stopped."""
    width, shown = settings.scale / 6, [Marker(action=Marker.DELETEALL)]
    if len(seen.trajectory) > 1:
        shown.append(_line(frame, "motion", Marker.LINE_STRIP, seen.trajectory, width, BLUE))
    for x, y, vx, vy, radius in seen.movers.tolist():
        way = (x, y), (x + PREDICTION_TIME * vx, y + PREDICTION_TIME * vy)
        shown.append(_disc(frame, "moving things", (x, y), radius, PURPLE))
        shown.append(_line(frame, "moving things", Marker.LINE_LIST, way, width, PURPLE))
    if trouble and pose and math.isfinite(sum(pose)):
        above = pose.x, pose.y + 1.8 * settings.scale
        shown.append(_text(frame, "reason", above, trouble, 0.8 * settings.scale, RED))
    return _numbered(shown)


def _numbered(markers: list[Marker]) -> MarkerArray:
    for number, marker in enumerate(markers):
        marker.id = number
    return MarkerArray(markers=markers)


def _marker(frame: str, group: str, kind: int, at: Sequence[float], colour: Colour) -> Marker:
    marker = Marker(
        header=to_header(0, frame), ns=group, type=kind, pose=to_pose(at[0], at[1], 0.0)
    )
    marker.pose.position.z = HEIGHT
    marker.color = ColorRGBA(**dict(zip("rgba", colour, strict=True)))
    return marker


def _disc(frame: str, group: str, at: Sequence[float], radius: float, colour: Colour) -> Marker:
    marker = _marker(frame, group, Marker.CYLINDER, at, colour)
    marker.scale.x = marker.scale.y = 2 * float(radius)
    marker.scale.z = HEIGHT
    return marker


def _line(
    frame: str,
    group: str,
    kind: int,
    points: Iterable[Sequence[float]],
    width: float,
    colour: Colour,
) -> Marker:
    marker = _marker(frame, group, kind, (0.0, 0.0), colour)
    marker.points = [Point(x=float(point[0]), y=float(point[1])) for point in points]
    marker.scale.x = width
    return marker


def _outline(
    frame: str, group: str, shape: Body, pose: Pose | None, width: float, colour: Colour
) -> Marker:
    """The body's edge, and a line from its centre that shows which way it faces."""
    edge = shape.outline(pose)
    nose = (pose or ORIGIN).transform(np.array([(0.0, 0.0), (shape.outer_radius, 0.0)]))
    ends = np.vstack((np.roll(edge.repeat(2, axis=0), -1, axis=0), nose))
    return _line(frame, group, Marker.LINE_LIST, ends, max(width, 0.003), colour)


def _text(
    frame: str, group: str, at: Sequence[float], text: str, size: float, colour: Colour
) -> Marker:
    marker = _marker(frame, group, Marker.TEXT_VIEW_FACING, at, colour)
    marker.text, marker.scale.z = text, float(size)
    marker.scale.x = marker.scale.z / 3  # a space's width, which RViz does not scale by itself
    return marker
