"""The odometry between two keyframes, with how it depends on the odometry's biases.

This is preintegration: the graph can then learn the biases without the odometry's readings.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.localization.drift import OdometryModel
from bugbot_astar.localization.pose_filter import BIASES, Array, PoseFilter


class Motion(NamedTuple):
    """Where the robot is in some frame, by the odometry with `biases` taken out."""

    pose: Pose
    covariance: Array
    """3 x 3, if the biases are right."""
    slopes: Array
    """How a unit of each bias would move the pose."""
    biases: Array


class DeadReckoning:
    """Follows the odometry from where it read `odometry`, in the body's frame of that moment."""

    def __init__(self, drift: OdometryModel, odometry: Pose, biases: Array) -> None:
        self._filter = PoseFilter(drift, odometry, ORIGIN)
        self._filter.place(ORIGIN, 0.0, 0.0)
        self._filter.mean[BIASES] = self._biases = biases

    @property
    def odometry(self) -> Pose:
        """The newest reading."""
        return self._filter.odometry

    @property
    def pose(self) -> Pose:
        """Where the robot was at that reading."""
        return self._filter.pose

    @property
    def motion(self) -> Motion:
        """The same, with its errors."""
        covariance = self._filter.covariance
        links = covariance[:3, BIASES]
        slopes = links / (covariance.diagonal()[BIASES] + 1e-18)
        return Motion(self.pose, covariance[:3, :3] - slopes @ links.T, slopes, self._biases)

    def follow(self, odometry: Pose, slip: Pose = ORIGIN) -> None:
        """Go on to a new reading. The scans may have shown a `slip` that the odometry missed."""
        self._filter.predict(odometry)
        if any(slip):
            self._filter.allow_for(slip)


def rotation(yaw: float) -> Array:
    """The matrix that turns a small change of x, y and yaw by `yaw` radians."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array(((cos, -sin, 0.0), (sin, cos, 0.0), (0.0, 0.0, 1.0)))


def inverse(matrix: Array) -> Array:
    """The information that a covariance stands for, or the other way round."""
    return np.asarray(np.linalg.inv(matrix), np.float64)


def continued(start: Pose, covariance: Array, motion: Motion) -> Motion:
    """A `motion` that set off from `start`, in the frame that `start` and its covariance are in."""
    end, turn = start.compose(motion.pose), rotation(start.yaw)
    covariance = levered(covariance, start, end) + turn @ motion.covariance @ turn.T
    return Motion(end, covariance, turn @ motion.slopes, motion.biases)


def levered(covariance: Array, start: Pose, end: Pose) -> Array:
    """The covariance of `end`, if it is joined rigidly to a `start` that has this one."""
    lever = np.array(((1, 0, start.y - end.y), (0, 1, end.x - start.x), (0, 0, 1)))
    moved: Array = lever @ covariance @ lever.T
    return moved
