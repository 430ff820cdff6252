"""ROS messages to and from the package's own types."""

from __future__ import annotations

import math
from array import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseStamped, Quaternion
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from std_msgs.msg import Header

from bugbot_astar.maps.grid import GridMap, check_size
from bugbot_astar.navigation.messages import Place


def nanoseconds(stamp: Time) -> int:
    return int(stamp.sec * 10**9 + stamp.nanosec)


def to_stamp(nanoseconds: int) -> Time:
    return Time(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)


def to_header(nanoseconds: int, frame: str) -> Header:
    return Header(stamp=to_stamp(nanoseconds), frame_id=frame)


def frame_of(header: Header) -> str:
    return str(header.frame_id.lstrip("/"))


def unit_quaternion(q: Quaternion) -> tuple[float, float, float, float] | None:
    """(x, y, z, w) of length one, or None for the zero quaternion."""
    norm = math.hypot(q.x, q.y, q.z, q.w)
    return None if norm < 1e-9 else (q.x / norm, q.y / norm, q.z / norm, q.w / norm)


def to_place(pose: Pose, header: Header) -> Place:
    """A zero quaternion means any heading."""
    yaw = None
    if unit := unit_quaternion(pose.orientation):
        x, y, z, w = unit
        yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return Place(pose.position.x, pose.position.y, yaw, frame_of(header))


def set_pose(pose: Pose, x: float, y: float, yaw: float | None) -> None:
    """The inverse of `to_place`, into an existing message."""
    position, q = pose.position, pose.orientation
    position.x, position.y = float(x), float(y)
    q.z, q.w = (0.0, 0.0) if yaw is None else (math.sin(yaw / 2), math.cos(yaw / 2))


def to_pose_stamped(place: Place, nanoseconds: int) -> PoseStamped:
    message = PoseStamped(header=to_header(nanoseconds, place.frame))
    set_pose(message.pose, place.x, place.y, place.yaw)
    return message


def to_grid(message: OccupancyGrid) -> GridMap:
    """Without a copy. A map that makes no sense raises a ValueError."""
    info = message.info
    check_size(info.height, info.width)
    if len(message.data) != info.width * info.height:
        raise ValueError(
            f"The map is {info.width} x {info.height} cells, but has {len(message.data)} values."
        )
    cells = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
    x, y, yaw, _ = to_place(info.origin, message.header)
    return GridMap(cells, info.resolution, (x, y, yaw or 0.0), percent=True)


def to_occupancy_grid(grid: GridMap, cells: NDArray[np.int8], header: Header) -> OccupancyGrid:
    """`cells` laid over `grid`."""
    # Anything but an array of the field's own type would be converted cell by cell.
    message = OccupancyGrid(header=header, data=array("b", cells.tobytes()))
    message.info.height, message.info.width = cells.shape
    message.info.resolution = grid.resolution
    set_pose(message.info.origin, *grid.origin)
    return message
