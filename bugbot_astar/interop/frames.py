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
        """Read a Pose message and its Header."""
        at, q = pose.position, pose.orientation
        return cls.projected((at.x, at.y, at.z, q.x, q.y, q.z, q.w), header.frame_id)

    @classmethod
    def projected(cls, pose: Sequence[float], frame: str) -> FramedPose:
        """Lay (x, y, z, qx, qy, qz, qw) on the floor. A zero quaternion means any heading."""
        (x, y, _, qx, qy, qz, qw), yaw = pose, None
        if not math.hypot(qx, qy, qz, qw) < 1e-9:
            yaw = math.atan2(2 * (qw * qz + qx * qy), qw * qw + qx * qx - qy * qy - qz * qz)
        return cls(x, y, yaw, frame.lstrip("/"))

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
    def matrix(self) -> NDArray[np.float64]:
        """4 x 4 and homogeneous. It takes points from the frame to its parent."""
        return np.array((*self._rows(), (0.0, 0.0, 0.0, 1.0)))

    @property
    def pose(self) -> Pose:
        """The transform as seen from above."""
        (cos, _, _, x), (sin, _, _, y), _ = self._rows()
        return Pose(x, y, math.atan2(sin, cos))

    @property
    def upright(self) -> float:
        """The cosine of the frame's tilt: 1 if it is level, and -1 if upside down."""
        return self._rows()[2][2]

    def place(self, place: FramedPose) -> Goal:
        """A place in this frame, as a goal in its parent."""
        (xx, xy, _, dx), (yx, yy, _, dy), _ = self._rows()
        point = xx * place.x + xy * place.y + dx, yx * place.x + yy * place.y + dy
        if place.yaw is None:
            return point
        cos, sin = math.cos(wrap_angle(place.yaw)), math.sin(wrap_angle(place.yaw))
        return *point, math.atan2(yx * cos + yy * sin, xx * cos + xy * sin)

    def compose(self, child: Transform) -> Transform:
        """The pose in this frame's parent of a frame that is at `child` in this one."""
        (x, y, z, w), (a, b, c, d) = self._unit_rotation(), child._unit_rotation()
        rotation = (
            w * a + x * d + y * c - z * b,
            w * b + y * d + z * a - x * c,
            w * c + z * d + x * b - y * a,
            w * d - x * a - y * b - z * c,
        )
        dx, dy, dz = child.translation
        shift = [i * dx + j * dy + k * dz + own for i, j, k, own in self._rows()]
        return Transform(self.parent, shift, rotation)

    def inverse(self) -> Transform:
        """The parent's pose in this frame."""
        x, y, z, w = self._unit_rotation()
        turned_back = IDENTITY._replace(rotation=(-x, -y, -z, w))
        return turned_back.compose(IDENTITY._replace(translation=[-e for e in self.translation]))

    def _unit_rotation(self) -> Sequence[float]:
        (x, y, z, w), norm = self.rotation, math.hypot(*self.rotation)
        return (x / norm, y / norm, z / norm, w / norm) if norm else IDENTITY.rotation

    def _rows(self) -> Sequence[Sequence[float]]:
        """The first three of `matrix`. NumPy would take longer to start than this work takes."""
        (x, y, z, w), (dx, dy, dz) = self._unit_rotation(), self.translation
        return (
            (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y), dx),
            (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x), dy),
            (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y), dz),
        )


IDENTITY = Transform("", (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0))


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
            pose = self._to_ancestor(link.parent, chain).pose
            return OdometryPose(link.parent, pose, link.stamp, link.received, True)
        if odom := self._odom:
            offset = self._lookup(self._odom_child, self.base_frame)
            pose = (odom.compose(offset) if offset else odom).pose
            return OdometryPose(
                odom.parent or self.map_frame, pose, odom.stamp, odom.received, False
            )
        return None

    def has_correction(self, odom_frame: str) -> bool:
        """Whether something else says where the odometry's frame is on the map."""
        return self._chain(odom_frame)[-1] == self._chain(self.map_frame)[-1]

    def correction(self, odom_frame: str, now: float) -> Pose | None:
        """The odometry's frame on the map by TF, or None while that is stale or not a number."""
        link = self._lookup(self.map_frame, odom_frame)
        if link is None or now - self.correction_time(odom_frame, now) > STALE_TIME:
            return None
        return link.pose if math.hypot(*link.translation, *link.rotation) < FARTHEST else None

    def correction_time(self, odom_frame: str, now: float) -> float:
        """When the oldest part of the correction was last renewed; `now` if all are static."""
        path = set(self._chain(odom_frame)) ^ set(self._chain(self.map_frame))
        return min((self._renewed.get(name, now) for name in path), default=now)

    def mount(self, frame: str) -> Transform:
        """A sensor's place on the body, with its height above the floor where TF gives that.

        Raises a ValueError that names both frames.
        """
        base = self.base_frame
        if not (link := self._lookup(base, frame or base)):
            if frame == self._odom_child:
                return IDENTITY
            raise ValueError(f"There is no transform from {frame!r} to {base!r}.")
        (x, y, z), body = link.translation, self._lookup(FOOTPRINT, base) or IDENTITY
        return Transform(base, (x, y, z + body.translation[2]), link.rotation)

    def on_map(self, places: Sequence[FramedPose], correction: Pose | None) -> list[Goal]:
        """`places` in the map's frame. Raises a PlanningError that names both frames."""
        frames = {place.frame for place in places} - {"", self.map_frame}
        found = {frame: self._on_map(frame, correction) for frame in frames}
        return [
            found[place.frame].place(place) if place.frame in found else place.goal
            for place in places
        ]

    def _on_map(self, frame: str, correction: Pose | None) -> Transform:
        anchors = {self.map_frame: ORIGIN}
        if correction and (odometry := self.odometry()):
            anchors |= {
                odometry.frame: correction,
                self.base_frame: correction.compose(odometry.pose),
            }
        for anchor, pose in anchors.items():
            if link := self._lookup(anchor, frame):
                return Transform.at(self.map_frame, pose).compose(link)
        raise PlanningError(
            Reason.TF_ERROR,
            f"There is no transform from {frame!r} to {self.map_frame!r}; check the frame's "
            "name, and that the robot has a pose.",
        )

    def _chain(self, frame: str) -> list[str]:
        return ancestry(frame, self._links)

    def _to_ancestor(self, ancestor: str, chain: list[str]) -> Transform:
        links = [self._links[name] for name in chain[: chain.index(ancestor)]]
        return reduce(Transform.compose, reversed(links)) if links else IDENTITY

    def _lookup(self, target: str, source: str) -> Transform | None:
        sources = self._chain(source)
        if target in sources:
            return self._to_ancestor(target, sources)
        targets = self._chain(target)
        if not (shared := [name for name in sources if name in targets]):
            return None
        back = self._to_ancestor(shared[0], targets).inverse()
        return back.compose(self._to_ancestor(shared[0], sources))


def ancestry(frame: str, links: Mapping[str, Transform]) -> list[str]:
    """A frame and its ancestors, by each frame's link to its parent. It ends short of a loop."""
    chain = [frame]
    while (link := links.get(chain[-1])) and link.parent not in chain:
        chain.append(link.parent)
    return chain


def yaw_of(goal: Goal) -> float | None:
    """A goal's heading, or None if any will do."""
    return goal[2] if len(goal) > 2 else None
