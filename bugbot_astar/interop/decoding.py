"""Decodes ROS messages into the package's own types.

Only the messages' fields are read, so those of rclpy and those of a recording will both do.
A message that makes no sense raises a ValueError.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.scan import Scan
from bugbot_astar.interop.frames import FramedPose, Transform
from bugbot_astar.maps.grid import GridMap, check_size

FLOAT_TYPES = {7: "f4", 8: "f8"}
"""NumPy's names for PointField.FLOAT32 and PointField.FLOAT64."""
MAX_SCAN_TILT = math.radians(45)


def nanoseconds(time: Any) -> int:
    """A Time or a Duration as whole nanoseconds."""
    return int(time.sec * 10**9 + time.nanosec)


def frame_of(header: Any) -> str:
    """A Header's frame, without the leading slash that ROS 1's programs write."""
    return str(header.frame_id.lstrip("/"))


def values_of(status: Any) -> dict[str, str]:
    """A DiagnosticStatus's values, by their keys."""
    return {each.key: each.value for each in status.values}


def decode_transform(
    header: Any, translation: Any, rotation: Any, received: float | None
) -> Transform:
    """The parts of a TransformStamped or an Odometry. `received` is None for a static one."""
    return Transform(
        frame_of(header),
        (translation.x, translation.y, translation.z),
        (rotation.x, rotation.y, rotation.z, rotation.w),
        nanoseconds(header.stamp) / 1e9,
        received,
    )


def decode_grid(message: Any) -> GridMap:
    """An OccupancyGrid as a map that shares its memory."""
    info = message.info
    check_size(info.height, info.width)
    if len(message.data) != info.width * info.height:
        raise ValueError(
            f"The map is {info.width} x {info.height} cells, but has {len(message.data)} values."
        )
    cells = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
    x, y, yaw, _ = FramedPose.of(info.origin, message.header)
    return GridMap(cells, info.resolution, (x, y, yaw or 0.0), percent=True)


def decode_places(poses: Iterable[Any], frame: str = "") -> list[FramedPose]:
    """Some PoseStampeds. Those that name no frame are in `frame`."""
    places = (FramedPose.of(each.pose, each.header) for each in poses)
    return [place._replace(frame=place.frame or frame) for place in places]


def decode_scan(message: Any, upright: float) -> Scan:
    """A LaserScan, as `seen_from_above`."""
    scan = Scan(*(getattr(message, field) for field in Scan._fields))
    return seen_from_above(scan, frame_of(message.header), upright)


def seen_from_above(scan: Scan, frame: str, upright: float) -> Scan:
    """A scan made in `frame`. `upright` is the cosine of that frame's tilt: -1 if upside down."""
    if abs(upright) < math.cos(MAX_SCAN_TILT):
        raise ValueError(f"TF says that the scan's frame {frame!r} is not level.")
    if upright > 0:
        return scan
    return scan._replace(angle_min=-scan.angle_min, angle_increment=-scan.angle_increment)


def decode_cloud(cloud: Any) -> NDArray[np.floating]:
    """A PointCloud2 as (n, 3), without a copy where x, y and z lie side by side.

    sensor_msgs_py's `read_points` would misread padded rows, and needs ROS to be imported.
    """
    fields = {each.name: each for each in cloud.fields}
    if not all(name in fields and fields[name].datatype in FLOAT_TYPES for name in "xyz"):
        raise ValueError("A point cloud needs the fields x, y and z, as floats.")
    kinds = [
        (">" if cloud.is_bigendian else "<") + FLOAT_TYPES[fields[name].datatype] for name in "xyz"
    ]
    offsets = [fields[name].offset for name in "xyz"]
    row_step = cloud.row_step or cloud.width * cloud.point_step
    if not cloud.width * cloud.height:
        return np.empty((0, 3))
    if not 12 * cloud.width * cloud.height <= cloud.height * row_step <= len(cloud.data):
        raise ValueError(
            f"The cloud is {cloud.width} x {cloud.height} points, in {len(cloud.data)} bytes."
        )
    shape, strides = (cloud.height, cloud.width), (row_step, cloud.point_step)
    try:
        if kinds == ["<f4"] * 3 and offsets == [offsets[0] + 4 * axis for axis in range(3)]:
            points = np.ndarray((*shape, 3), "<f4", cloud.data, offsets[0], (*strides, 4))
        else:
            axes = zip(kinds, offsets, strict=True)
            points = np.dstack([np.ndarray(shape, k, cloud.data, at, strides) for k, at in axes])
    except (TypeError, ValueError) as error:
        raise ValueError("The cloud's offsets and steps do not fit its data.") from error
    return points.reshape(-1, 3)
