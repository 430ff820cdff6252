"""Builds ROS messages from the package's own types. `interop.decoding` goes the other way."""

from __future__ import annotations

import math
from array import array
from itertools import pairwise

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, PoseStamped, Quaternion, TransformStamped
from geometry_msgs.msg import Pose as PoseMessage
from nav_msgs.msg import OccupancyGrid, Path
from numpy.typing import NDArray
from std_msgs.msg import Header

from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.maps.grid import GridMap

POSE_SPACING = 0.25
"""The greatest distance between a published path's poses, in metres."""


def to_header(nanoseconds: int, frame: str) -> Header:
    sec, nanosec = divmod(nanoseconds, 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame)


def to_duration(seconds: float) -> Duration:
    whole, part = divmod(seconds if 0 <= seconds < 2**31 else 2**31 - 1, 1)
    return Duration(sec=int(whole), nanosec=int(part * 1e9))


def to_quaternion(yaw: float | None) -> Quaternion:
    """A yaw in radians as a Quaternion. None, for any heading, gives the zero quaternion."""
    return (
        Quaternion(w=0.0) if yaw is None else Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    )


def to_pose(x: float, y: float, yaw: float | None = None) -> PoseMessage:
    return PoseMessage(position=Point(x=float(x), y=float(y)), orientation=to_quaternion(yaw))


def to_transform(header: Header, child: str, pose: Pose) -> TransformStamped:
    link = TransformStamped(header=header, child_frame_id=child)
    link.transform.translation.x, link.transform.translation.y = float(pose.x), float(pose.y)
    link.transform.rotation = to_quaternion(pose.yaw)
    return link


def to_path(
    points: Points,
    goal_yaw: float | None,
    header: Header,
    goal_id: int = 0,
    spacing: float = POSE_SPACING,
    headings: NDArray[np.float64] | None = None,
) -> Path:
    """A Path whose poses face along it, but for the last, which has the goal's heading and id.

    With `headings` they face as those say, which is how a car's path shows where it reverses.
    """
    corners, poses = points[:, :2].tolist(), []
    for index, ((x, y), (next_x, next_y)) in enumerate(pairwise(corners)):
        dx, dy = next_x - x, next_y - y
        heading = to_quaternion(math.atan2(dy, dx) if headings is None else headings.item(index))
        parts = math.ceil(math.hypot(dx, dy) / (spacing - 1e-9))
        for part in range(parts):
            point = Point(x=x + dx * part / parts, y=y + dy * part / parts)
            pose = PoseMessage(position=point, orientation=heading)
            poses.append(PoseStamped(header=header, pose=pose))
    for x, y in corners[-1:]:
        last = to_header(goal_id, header.frame_id) if goal_id else header
        poses.append(PoseStamped(header=last, pose=to_pose(x, y, goal_yaw)))
    return Path(header=header, poses=poses)


def to_occupancy_grid(grid: GridMap, cells: NDArray[np.int8], header: Header) -> OccupancyGrid:
    """An OccupancyGrid that holds `cells`, with the origin and resolution of `grid`."""
    # Anything but an array of the field's own type would be converted cell by cell.
    message = OccupancyGrid(header=header, data=array("b", cells.tobytes()))
    message.info.height, message.info.width = cells.shape
    message.info.resolution = grid.resolution
    message.info.origin = to_pose(*grid.origin)
    return message
