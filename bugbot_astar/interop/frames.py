"""A transform tree like tf2's, which finds the robot and its sensors from TF and `odom`.

Unlike tf2 it keeps only each frame's newest transform, so a lookup cannot fail for an old stamp
or for one from another clock.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.path import FARTHEST
from bugbot_astar.geometry.pose import ORIGIN, Pose, wrap_angle
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason

STALE_TIME = 3.0
"""Seconds. A correction that is not renewed for so long has lost its localizer, for now."""
MAX_FRAMES = 10_000
FOOTPRINT = "base_footprint"

Matrix = NDArray[np.float64]
"""A 4 x 4 homogeneous matrix, which takes points from a child frame to its parent."""
Goal = tuple[float, ...]
"""(x, y) or (x, y, yaw), in metres and radians."""


class FramedPose(NamedTuple):
    """A pose in a named frame. A yaw of None means any heading, and no frame means the map's."""

    x: float
    y: float
    yaw: float | None = None
    frame: str = ""

    @classmethod
    def of(cls, pose: Any, header: Any) -> FramedPose:
        """Read a Pose message and its Header. A zero quaternion means any heading."""
        q, yaw = pose.orientation, None
        if not math.hypot(q.x, q.y, q.z, q.w) < 1e-9:
            ahead = q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z
            yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), ahead)
        return cls(pose.position.x, pose.position.y, yaw, header.frame_id.lstrip("/"))

    @property
    def goal(self) -> Goal:
        return (self.x, self.y) if self.yaw is None else (self.x, self.y, self.yaw)


class Transform(NamedTuple):
    """A frame's pose in its parent: a translation in metres, and a quaternion (x, y, z, w)."""

    parent: str
    translation: Sequence[float]
    rotation: Sequence[float]
    stamp: float = 0.0
    received: float | None = None
    """When it came, in seconds on our own clock; None for a static transform."""

    @classmethod
    def at(
        cls, parent: str, pose: Pose, stamp: float = 0.0, received: float | None = None
    ) -> Transform:
        rotation = 0.0, 0.0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)
        return cls(parent, (pose.x, pose.y, 0.0), rotation, stamp, received)

    @property
    def matrix(self) -> Matrix:
        norm = math.hypot(*self.rotation) or 1.0
        (x, y, z, w), (dx, dy, dz) = (part / norm for part in self.rotation), self.translation
        return np.array(
            [
                (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y), dx),
                (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x), dy),
                (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y), dz),
                (0.0, 0.0, 0.0, 1.0),
            ]
        )


class OdometryPose(NamedTuple):
    """The base's pose in the odometry's frame, with its stamp and time of receipt in seconds."""

    frame: str
    pose: Pose
    stamp: float
    received: float | None
    is_from_tf: bool


class TransformTree:
    """The newest transform of each frame. `odom` gives the robot's pose only where TF does not."""

    def __init__(self, map_frame: str, odom_frame: str, base_frame: str) -> None:
        self.map_frame = map_frame
        self._odom_frame, self._base_frame = odom_frame, base_frame
        self._links: dict[str, Transform] = {}
        self._renewed: dict[str, float] = {}
        self._parents: set[str] = set()
        self._odom: Transform | None = None
        self._odom_child = ""

    def on_transform(self, child: str, link: Transform) -> None:
        """Store the transform from the frame `child` to its parent."""
        old = self._links.get(child)
        if not child or child == link.parent or len(self._links) + len(self._parents) > MAX_FRAMES:
            raise ValueError(
                f"It joins {link.parent!r} to {child!r}, or there are too many frames."
            )
        # A busy slam_toolbox repeats its last transform, stamp and all.
        if link.received is None:
            self._renewed.pop(child, None)
        elif not (old and link.stamp and old.stamp == link.stamp):
            self._renewed[child] = link.received
        self._links[child] = link
        self._parents.add(link.parent)

    def on_odom(self, child: str, link: Transform) -> None:
        """Store an Odometry message's pose of the frame `child`."""
        self._odom, self._odom_child = link, child

    @property
    def base_frame(self) -> str:
        """The robot's frame: the setting or, if TF has no such frame, the odometry's child."""
        if self._base_frame in self._links or self._base_frame in self._parents:
            return self._base_frame
        return self._odom_child or (FOOTPRINT if FOOTPRINT in self._links else self._base_frame)

    def odometry(self) -> OdometryPose | None:
        """The newest odometry, or None if none has come."""
        chain = self._chain(self.base_frame)
        if self.map_frame in chain:
            del chain[chain.index(self.map_frame) + 1 :]
        moving = [link for name in chain[:-1] if (link := self._links[name]).received is not None]
        if moving and chain[-1] != self._odom_child:
            named = self._odom_frame, self._odom and self._odom.parent
            below_map = [
                link for link in reversed(moving) if link.parent != self.map_frame
            ] or moving
            link = next((each for each in below_map if each.parent in named), below_map[0])
            pose = planar(self._to_ancestor(link.parent, chain))
            return OdometryPose(link.parent, pose, link.stamp, link.received, True)
        if odom := self._odom:
            offset = self._lookup(self._odom_child, self.base_frame)
            pose = planar(odom.matrix if offset is None else odom.matrix @ offset)
            return OdometryPose(
                odom.parent or self.map_frame, pose, odom.stamp, odom.received, False
            )
        return None

    def has_correction(self, odom_frame: str) -> bool:
        """Whether something else says where the odometry's frame is on the map."""
        return self._chain(odom_frame)[-1] == self._chain(self.map_frame)[-1]

    def correction(self, odom_frame: str, now: float) -> Pose | None:
        """The odometry's frame on the map by TF, or None while that is stale or not a number."""
        matrix = self._lookup(self.map_frame, odom_frame)
        if matrix is None or now - self.correction_time(odom_frame, now) > STALE_TIME:
            return None
        return planar(matrix) if abs(matrix).max() < FARTHEST else None

    def correction_time(self, odom_frame: str, now: float) -> float:
        """When the oldest part of the correction was last renewed; `now` if all are static."""
        path = set(self._chain(odom_frame)) ^ set(self._chain(self.map_frame))
        return min((self._renewed.get(name, now) for name in path), default=now)

    def mount(self, frame: str) -> Matrix:
        """A sensor's place on the body, with its height above the floor where TF gives that.

        Raises a ValueError that names both frames.
        """
        matrix = self._lookup(self.base_frame, frame or self.base_frame)
        if matrix is None and frame == self._odom_child:
            return np.eye(4)
        if matrix is None:
            raise ValueError(f"There is no transform from {frame!r} to {self.base_frame!r}.")
        if (on_floor := self._lookup(FOOTPRINT, self.base_frame)) is not None:
            matrix[2, 3] += on_floor[2, 3]
        return matrix

    def on_map(self, places: Sequence[FramedPose], correction: Pose | None) -> list[Goal]:
        """`places` in the map's frame. Raises a PlanningError that names both frames."""
        frames = {place.frame for place in places} - {"", self.map_frame}
        found = {frame: self._on_map(frame, correction) for frame in frames}
        return [
            _transformed(place, found[place.frame]) if place.frame in found else place.goal
            for place in places
        ]

    def _on_map(self, frame: str, correction: Pose | None) -> Matrix:
        anchors = {self.map_frame: ORIGIN}
        if correction and (odometry := self.odometry()):
            anchors |= {
                odometry.frame: correction,
                self.base_frame: correction.compose(odometry.pose),
            }
        for anchor, pose in anchors.items():
            if (matrix := self._lookup(anchor, frame)) is not None:
                return np.asarray(Transform.at(self.map_frame, pose).matrix @ matrix)
        raise PlanningError(
            Reason.TF_ERROR,
            f"There is no transform from {frame!r} to {self.map_frame!r}; check the frame's "
            "name, and that the robot has a pose.",
        )

    def _chain(self, frame: str) -> list[str]:
        return ancestry(frame, self._links)

    def _to_ancestor(self, ancestor: str, chain: list[str]) -> Matrix:
        matrices = [self._links[name].matrix for name in chain[: chain.index(ancestor)]]
        return reduce(np.matmul, reversed(matrices)) if matrices else np.eye(4)

    def _lookup(self, target: str, source: str) -> Matrix | None:
        sources, targets = self._chain(source), self._chain(target)
        shared = next((name for name in sources if name in targets), None)
        if shared is None:
            return None
        matrix = self._to_ancestor(shared, sources)
        if shared != target:
            back = self._to_ancestor(shared, targets)
            matrix[:3, 3] -= back[:3, 3]
            matrix[:3] = back[:3, :3].T @ matrix[:3]
        return matrix


def ancestry(frame: str, links: Mapping[str, Transform]) -> list[str]:
    """A frame and its ancestors, by each frame's link to its parent. It ends short of a loop."""
    chain = [frame]
    while (link := links.get(chain[-1])) and link.parent not in chain:
        chain.append(link.parent)
    return chain


def yaw_of(goal: Goal) -> float | None:
    """A goal's heading, or None if any will do."""
    return goal[2] if len(goal) > 2 else None


def planar(matrix: Matrix) -> Pose:
    """Project a transform onto the floor, as x, y and yaw."""
    (cos, _, _, x), (sin, _, _, y) = matrix[:2].tolist()
    return Pose(x, y, math.atan2(sin, cos))


def _transformed(place: FramedPose, matrix: Matrix) -> Goal:
    (xx, xy, _, dx), (yx, yy, _, dy) = matrix[:2].tolist()
    point = xx * place.x + xy * place.y + dx, yx * place.x + yy * place.y + dy
    if place.yaw is None:
        return point
    cos, sin = math.cos(wrap_angle(place.yaw)), math.sin(wrap_angle(place.yaw))
    return *point, math.atan2(yx * cos + yy * sin, xx * cos + xy * sin)
