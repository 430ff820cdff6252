"""The one rule for frames: a pose is used as it is in its own frame, and otherwise goes via TF."""

from __future__ import annotations

import math

from rclpy.node import Node
from rclpy.time import Time

from bugbot_astar.navigation.messages import Place
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.ros.clock import Clock
from bugbot_astar.ros.messages import nanoseconds, unit_quaternion
from bugbot_astar.status import Reason

try:
    import tf2_ros
except ImportError:  # The nodes still work in a single frame.
    tf2_ros = None

STALE_TIME = 3.0
"""Seconds. A moving transform that is not renewed for so long has lost its localiser."""


class Frames:
    """Uses the newest transform, so neither an old stamp nor one from another clock can fail."""

    def __init__(self, node: Node, clock: Clock) -> None:
        self._clock = clock
        self._renewed: dict[tuple[str, str], tuple[int, float]] = {}
        if tf2_ros:
            self._buffer = tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(self._buffer, node)

    def forget(self) -> None:
        """After a rewind, TF would refuse every transform as older than those it holds."""
        if tf2_ros:
            self._buffer.clear()

    def transform(self, place: Place, frame: str) -> Place:
        """`place` in `frame`. Raises a PlanningError that names both frames."""
        if not place.frame or not frame or place.frame == frame:
            return place
        failure = f"There is no transform from {place.frame!r} to {frame!r}"
        if not tf2_ros:
            raise PlanningError(Reason.TF_ERROR, f"{failure}: tf2_ros is not installed.")
        try:
            found = self._buffer.lookup_transform(frame, place.frame, Time())
        except tf2_ros.TransformException as error:
            advice = "start its localiser, and give every node the same use_sim_time"
            raise PlanningError(Reason.TF_ERROR, f"{failure}; {advice}.") from error
        if self._is_stale((place.frame, frame), nanoseconds(found.header.stamp)):
            raise PlanningError(Reason.TF_ERROR, f"{failure} any more; check the localiser.")

        x, y, z, w = unit_quaternion(found.transform.rotation) or (0, 0, 0, 1)
        # Where the source's x and y axes point, seen from above.
        x_axis = complex(1 - 2 * (y * y + z * z), 2 * (x * y + w * z))
        y_axis = complex(2 * (x * y - w * z), 1 - 2 * (x * x + z * z))
        shift = found.transform.translation
        point = complex(shift.x, shift.y) + place.x * x_axis + place.y * y_axis
        if place.yaw is None:
            return Place(point.real, point.imag, None, frame)
        heading = math.cos(place.yaw) * x_axis + math.sin(place.yaw) * y_axis
        return Place(point.real, point.imag, math.atan2(heading.imag, heading.real), frame)

    def _is_stale(self, link: tuple[str, str], stamp: int) -> bool:
        now = self._clock.now()
        if not stamp or self._renewed.get(link, (0, 0))[0] != stamp:  # a static one has no stamp
            self._renewed[link] = stamp, now
        return now - self._renewed[link][1] > STALE_TIME
