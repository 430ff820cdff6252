"""Builds ROS messages from the package's own types. `interop.decoding` goes the other way."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, PoseStamped, Quaternion
from geometry_msgs.msg import Pose as PoseMessage
from nav_msgs.msg import OccupancyGrid, Path
from numpy.typing import NDArray
from std_msgs.msg import Header

from bugbot_astar.geometry.pose import Points
from bugbot_astar.maps.grid import GridMap

POSE_SPACING = 0.25
"""The greatest distance between a published path's poses, in metres."""


def to_header(nanoseconds: int, frame: str) -> Header:
    sec, nanosec = divmod(nanoseconds, 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame)


def to_duration(seconds: float) -> Duration:
    whole, part = divmod(seconds if 0 <= seconds < 2**31 else 2**31 - 1, 1)
    return Duration(sec=int(whole), nanosec=int(part * 1e9))


def in_space(x: float, y: float, yaw: float | None) -> tuple[float, ...]:
    """A pose as (x, y, z, qx, qy, qz, qw). None, for any heading, gives the zero quaternion."""
    turn = (0.0, 0.0) if yaw is None else (math.sin(yaw / 2), math.cos(yaw / 2))
    return float(x), float(y), 0.0, 0.0, 0.0, *turn


def to_pose(x: float, y: float, yaw: float | None = None) -> PoseMessage:
    return _pose_message(in_space(x, y, yaw))


def move(header: Header, message: PoseMessage, stamp: int, pose: Sequence[float]) -> None:
    """Fill a header and a pose in place, which takes a fraction of the time of building them."""
    place, turn = message.position, message.orientation
    header.stamp.sec, header.stamp.nanosec = divmod(stamp, 10**9)
    place.x, place.y, *_, turn.z, turn.w = in_space(*pose)


def path_poses(
    points: Points,
    goal_yaw: float | None,
    headings: NDArray[np.float64] | None,
    spacing: float = POSE_SPACING,
) -> list[tuple[float, ...]]:
    """Poses `in_space` that face along a path. The last has the goal's heading.

    With `headings` they face as those say, which is how a car's path shows where it reverses.
    """
    corners, poses = points[:, :2].tolist(), []
    for index, ((x, y), (next_x, next_y)) in enumerate(pairwise(corners)):
        dx, dy = next_x - x, next_y - y
        yaw = math.atan2(dy, dx) if headings is None else headings.item(index)
        parts = math.ceil(math.hypot(dx, dy) / (spacing - 1e-9))
        poses += [in_space(x + dx * n / parts, y + dy * n / parts, yaw) for n in range(parts)]
    return poses + [in_space(x, y, goal_yaw) for x, y in corners[-1:]]


def to_path(header: Header, poses: Iterable[Sequence[float]]) -> Path:
    """A Path through `path_poses`, for a reply. A topic is quicker served by `cdr.write_path`."""
    stamped = [PoseStamped(header=header, pose=_pose_message(each)) for each in poses]
    return Path(header=header, poses=stamped)


def to_occupancy_grid(grid: GridMap, cells: NDArray[np.int8], header: Header) -> OccupancyGrid:
    """An OccupancyGrid that holds `cells`, with the origin and resolution of `grid`."""
    # Anything but an array of the field's own type would be converted cell by cell.
    message = OccupancyGrid(header=header, data=array("b", cells.tobytes()))
    message.info.height, message.info.width = cells.shape
    message.info.resolution = grid.resolution
    message.info.origin = to_pose(*grid.origin)
    return message


def _pose_message(pose: Sequence[float]) -> PoseMessage:
    x, y, *_, z, w = pose
    return PoseMessage(position=Point(x=x, y=y), orientation=Quaternion(z=z, w=w))
