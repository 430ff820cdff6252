"""An extended Kalman filter for the robot's pose on the map, and for its sensors' biases."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Pose, clamp, rotate, wrap_angle
from bugbot_astar.localization import kalman_kernel
from bugbot_astar.localization.drift import OdometryModel

Array = NDArray[np.float64]
Unknowns = NDArray[np.intc]
"""The indices of some parts of the state."""

BIASES = slice(3, 10)
"""The state is x, y, yaw, the odometry's biases, DEPTH, and then each range sensor's scale."""
POSITION, POSE = np.arange(2, dtype=np.intc), np.arange(3, dtype=np.intc)
ODOMETRY_SCALES = (3, 4)
DEPTH = 10
"""How far into a wall's cells it echoes: 0 on a drawn map, and up to a half on one from SLAM."""
UNMOVED = np.eye(3, BIASES.stop)
BIAS_MEMORY = 300.0
"""Metres of travel after which a bias may have changed altogether, as on another floor."""
ROUGHNESS = (0.05, 30.0)
"""Limits of the learned factor on the variance of the odometry's random errors."""


class PoseFilter:
    """Where the robot was on the map when its odometry read `odometry`.

    `pose` is the likeliest, and `correction` is the odometry's frame on the map by that.
    """

    def __init__(self, drift: OdometryModel, odometry: Pose, pose: Pose) -> None:
        self.drift = drift
        self.odometry = odometry
        self.mean: Array = np.zeros(DEPTH + 1)
        self.covariance: Array = np.diag(np.square((0, 0, 0, *drift.biases, 0)))
        self._wander = self.covariance.diagonal()[: BIASES.stop] / BIAS_MEMORY  # over a metre
        self._sensors: dict[str, Unknowns] = {}
        self._roughness = [1.0, 1.0]  # of the position and of the yaw
        self._unchecked = 0.0  # metres and radians moved since `learn_roughness`
        self.place(pose, *drift.placing)

    @property
    def variances(self) -> tuple[float, float, float]:
        """Those of its pose's x, y and yaw."""
        entry = self.covariance.item
        return entry(0, 0), entry(1, 1), entry(2, 2)

    @property
    def window(self) -> tuple[float, float]:
        """The metres and radians from its pose within which the robot is all but sure to be."""
        xx, yy, yaw = self.variances
        return min(4 * math.sqrt(max(xx, yy, 0)), 3.0), 4 * math.sqrt(max(yaw, 0))

    def covariance_of(self, unknowns: Unknowns) -> Array:
        """The covariance of some parts of the state."""
        return self.covariance.take(unknowns, 0).take(unknowns, 1)

    def copy(self) -> PoseFilter:
        """One that goes its own way from here."""
        twin = copy.copy(self)
        twin.mean, twin.covariance = self.mean.copy(), self.covariance.copy()
        twin._sensors, twin._roughness = dict(self._sensors), list(self._roughness)
        return twin

    def pushed(self) -> PoseFilter:
        """One that knows only roughly where this is, and nothing of biases that may be spoilt."""
        fresh = PoseFilter(self.drift, self.odometry, self.pose)
        fresh.place(self.pose, *self.drift.push)
        return fresh

    def loosen(self, shift: Array) -> None:
        """Allow for a further error of the pose, of about this x, y and yaw either way."""
        self.covariance[:3, :3] += np.outer(shift, shift)

    def allow_for(self, slip: Pose) -> None:
        """Allow for a motion, in the body's frame, that the odometry may have missed."""
        self.loosen(np.array((*rotate(slip.x, slip.y, self.mean[2]), slip.yaw)))

    def take_back(self, x: float, y: float) -> None:
        """Undo so many metres of travel on the map. Some part of that may have been real."""
        self.mean[:2] -= x, y
        self._read_pose()
        self.loosen(np.array((x, y, 0)) / 2)

    def place(self, pose: Pose, metres: float, radians: float) -> None:
        """Start afresh from `pose`, with these deviations. What is known of the biases stays."""
        self.mean[:3] = pose
        self._read_pose()
        self.covariance[:3] = self.covariance[:, :3] = 0
        self.covariance[:3, :3] = np.diag((metres**2, metres**2, radians**2))

    def shift(self, change: Array) -> None:
        """Add to the whole state."""
        self.mean += change
        self._read_pose()

    def unknowns(self, sensor: str, scale_spread: float, depth_spread: float) -> Unknowns:
        """Where in the state x, y, yaw, the depth and this sensor's scale are.

        The deviations count when the sensor is new.
        """
        if sensor not in self._sensors:
            self._sensors[sensor] = np.array((*POSE, DEPTH, len(self.mean)), np.intc)
            self.mean = np.append(self.mean, 0.0)
            self.covariance = np.pad(self.covariance, (0, 1))
            self.covariance[-1, -1] = scale_spread**2
            self.covariance[DEPTH, DEPTH] += depth_spread**2
        return self._sensors[sensor]

    def predict(self, odometry: Pose) -> Array:
        """Follow the odometry to where it reads this.

        Returns the slopes of the new pose by the old one and by the odometry's biases.
        """
        if odometry == self.odometry:
            return UNMOVED
        before, self.odometry = self.odometry, odometry
        forward, left, turn = before.motion_to(odometry)
        bend_sin = math.sin(odometry.yaw) - math.sin(before.yaw)
        bend_cos = math.cos(odometry.yaw) - math.cos(before.yaw)
        x, y, yaw, *biases = self.mean[: BIASES.stop].tolist()
        ahead, aside, skew, turning, veering, sin_part, cos_part = biases
        turned = (
            turn * (1 + turning) + forward * veering + bend_sin * sin_part + bend_cos * cos_part
        )
        cos, sin = math.cos(yaw + skew + turned / 2), math.sin(yaw + skew + turned / 2)
        dx = cos * forward * (1 + ahead) - sin * left * (1 + aside)
        dy = sin * forward * (1 + ahead) + cos * left * (1 + aside)
        self.mean[0], self.mean[1], self.mean[2] = x + dx, y + dy, yaw + turned
        self._read_pose()

        slopes = np.array(
            (
                (1, 0, -dy, cos * forward, -sin * left, -dy, 0, 0, 0, 0),
                (0, 1, dx, sin * forward, cos * left, dx, 0, 0, 0, 0),
                (0, 0, 1, 0, 0, 0, turn, forward, bend_sin, bend_cos),
            )
        )
        metres, radians = math.hypot(forward, left), abs(turn)
        kalman_kernel.propagate(self.covariance, slopes, self._noise(metres, radians))
        self._unchecked += metres + radians
        return slopes

    def update(
        self,
        unknowns: Unknowns,
        information: Array,
        information_vector: Array,
        weight: float = 1.0,
        degenerate_direction: Array | None = None,
    ) -> None:
        """Take a measurement of `unknowns`, as its log-likelihood's curvature and slope here.

        With a `degenerate_direction`, the place along it, the scales and the depth are left as they
        are. A corridor says nothing of them, but each scan's flaws would add up as if it did.
        """
        mean, covariance = self.mean, self.covariance
        measurement = unknowns, information, information_vector, weight
        if degenerate_direction is None:
            kalman_kernel.update(mean, covariance, *measurement)
        else:
            old_mean, old_covariance = mean.copy(), covariance.copy()
            kalman_kernel.update(mean, covariance, *measurement)
            kept = np.diag([float(i in ODOMETRY_SCALES or i >= DEPTH) for i in range(len(mean))])
            kept[:2, :2] = np.outer(degenerate_direction, degenerate_direction)
            mean += kept @ (old_mean - mean)
            regained = kept @ (old_covariance - covariance) @ kept
            covariance += (regained + regained.T) / 2
        self._read_pose()

    def learn_roughness(self, before: Pose, variances: Sequence[float]) -> None:
        """Compare a correction from `before` with what was expected of a pose of such variances."""
        rate, self._unchecked = min(self._unchecked / 2, 0.15), 0.0
        pairs = zip(variances, self.variances, strict=True)
        xx, yy, yaw = (max(old - new, old / 10) + 1e-12 for old, new in pairs)
        metres = math.dist(before[:2], self.pose[:2])
        radians = wrap_angle(self.pose.yaw - before.yaw)
        for which, ratio in enumerate((metres**2 / (xx + yy), radians**2 / yaw)):
            factor = 1 + rate * (clamp(ratio, 0, 10) - 1)
            self._roughness[which] = clamp(self._roughness[which] * factor, *ROUGHNESS)

    def _read_pose(self) -> None:
        x, y, yaw = self.mean[:3].tolist()
        self.pose = Pose(x, y, wrap_angle(yaw))
        self.correction = self.pose.compose(self.odometry.inverse())

    def _noise(self, metres: float, radians: float) -> Array:
        """The variances that a motion adds to the pose and the biases."""
        drift = self.drift
        # A turn on the spot moves the body a little too.
        position = self._roughness[0] * drift.slip**2 * (metres + 0.1 * radians)
        yaw = self._roughness[1] * (drift.veer**2 * metres + drift.spin**2 * radians)
        noise = self._wander * metres
        noise[0], noise[1], noise[2] = position, position, yaw
        return noise


def doubt_of(covariance: Array) -> float:
    """Two standard deviations of the position, the worst way, in metres."""
    xx, xy, yy = covariance.item(0, 0), covariance.item(0, 1), covariance.item(1, 1)
    return 2 * math.sqrt(max((xx + yy) / 2 + math.hypot((xx - yy) / 2, xy), 0))
