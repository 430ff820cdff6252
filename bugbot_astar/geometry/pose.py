"""Poses and velocities in the plane: SI units, x forward, y left, yaw anticlockwise."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]
"""Points are an (n, 2) array of x and y in metres."""
NO_POINTS: Points = np.empty((0, 2))
STIR = 0.01
"""The odometry of a robot at rest wanders by less than this many metres, or radians."""


def wrap_angle(angle: float) -> float:
    """Wrap an angle in radians into (-π, π]. One that is not finite gives NaN."""
    return math.pi - (math.pi - angle) % math.tau


def rotate(x: float, y: float, angle: float) -> tuple[float, float]:
    """A vector turned anticlockwise by `angle` radians."""
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * x - sin * y, sin * x + cos * y


def as_points(line: ArrayLike) -> Points:
    """Complex numbers x + iy as rows of (x, y)."""
    return np.ascontiguousarray(line, np.complex128).view(np.float64).reshape(-1, 2)


def as_complex(points: ArrayLike) -> NDArray[np.complex128]:
    """Rows of (x, y) as the complex numbers x + iy. The two may share their memory."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def clamp(value: float, low: float, high: float) -> float:
    """The nearest number to `value` between `low` and `high`."""
    return low if value < low else high if value > high else value


class Pose(NamedTuple):
    """A position in metres and a heading in radians; also the frame that has its origin there."""

    x: float
    y: float
    yaw: float = 0.0

    def compose(self, local: Pose) -> Pose:
        """Convert a pose that is given in this frame to the parent frame."""
        dx, dy = rotate(local.x, local.y, self.yaw)
        return Pose(self.x + dx, self.y + dy, wrap_angle(self.yaw + local.yaw))

    def inverse(self) -> Pose:
        """The parent frame, as seen from this one."""
        x, y = rotate(-self.x, -self.y, -self.yaw)
        return Pose(x, y, -self.yaw)

    def transform(self, points: Points) -> Points:
        """Convert points that are given in this frame to the parent frame."""
        # As complex numbers, since NumPy is slow to broadcast over rows of two.
        moved = as_complex(points) * cmath.rect(1.0, self.yaw)
        moved += complex(self.x, self.y)
        return moved[..., None].view(np.float64)

    def moved(self, forward: float, left: float, turn: float) -> Pose:
        """Add a short motion in the body's frame, in metres and radians, by the midpoint rule."""
        dx, dy = rotate(forward, left, self.yaw + turn / 2)
        return Pose(self.x + dx, self.y + dy, wrap_angle(self.yaw + turn))

    def motion_to(self, other: Pose) -> tuple[float, float, float]:
        """Return the (forward, left, turn) with which `moved` leads from this pose to `other`."""
        turn = wrap_angle(other.yaw - self.yaw)
        return *rotate(other.x - self.x, other.y - self.y, -self.yaw - turn / 2), turn


class Velocity(NamedTuple):
    """A twist in the body's frame: x and y in m/s, and yaw in rad/s."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0


ORIGIN = Pose(0.0, 0.0, 0.0)


def has_stirred(before: Pose, after: Pose) -> bool:
    """Whether a robot has left its rest, between two readings of its odometry."""
    turn = abs(wrap_angle(after.yaw - before.yaw))
    return not (math.dist(before[:2], after[:2]) < STIR and turn < STIR)
