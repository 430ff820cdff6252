"""From the pose of a dock's tag to the robot's docked pose, as Nav2's simple docks do it."""

from __future__ import annotations

import math
from typing import Any

from bugbot_astar.autopilot.docking.settings import DockType
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.interop.decoding import decode_transform, frame_of, nanoseconds
from bugbot_astar.interop.frames import Transform, TransformTree


def decode_detection(
    message: Any, kind: DockType, frames: TransformTree, on_map: Pose | None
) -> tuple[Pose, float | None]:
    """The docked pose in the body's frame from a PoseStamped, and the stamp at which that holds.

    The robot stands `on_map`. Raises a ValueError if the message's frame cannot be placed.
    """
    frame, odometry = frame_of(message.header), frames.odometry()
    fixed = {frames.map_frame: on_map} | ({odometry.frame: odometry.pose} if odometry else {})
    if body := fixed.get(frame):  # The robot's motion since the stamp does not matter.
        to_body, stamp = Transform.at("", body.inverse()), None
    else:
        to_body, stamp = frames.mount(frame), nanoseconds(message.header.stamp) / 1e9
    place, turn = message.pose.position, message.pose.orientation
    tag = to_body.compose(decode_transform(message.header, place, turn, None)).matrix
    pitch, yaw = kind.detection_pitch, kind.detection_yaw
    way_in = math.cos(pitch) * math.cos(yaw), math.cos(pitch) * math.sin(yaw), -math.sin(pitch)
    ahead, left = (tag[:2, :3] @ way_in).tolist()
    facing_in = Pose(float(tag[0, 3]), float(tag[1, 3]), math.atan2(left, ahead))
    return facing_in.compose(Pose(kind.detection_x, kind.detection_y, kind.facing.yaw)), stamp
