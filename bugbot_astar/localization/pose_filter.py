"""An extended Kalman filter for the robot's pose on the map, and for its sensors' biases."""

from __future__ import annotations

import copy
import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Pose, clamp, rotate, wrap_angle
from bugbot_astar.localization.drift import OdometryModel

Array = NDArray[np.float64]

BIASES = slice(3, 10)
"""The state is x, y, yaw, the odometry's biases, DEPTH, and then each range sensor's scale."""
ODOMETRY_SCALES = (3, 4)
DEPTH = 10
"""How far into a wall's cells it echoes: 0 on a drawn map, and up to a half on one from SLAM."""
UNMOVED = np.eye(3, BIASES.stop)
BIAS_MEMORY = 300.0
"""Metres of travel after which a bias may have changed altogether, as on another floor."""
ROUGHNESS = (0.05, 30.0)
"""Limits of the learned factor on the variance of the odometry's random errors."""


class PoseFilter:
    """Where the robot was on the map when its odometry read `odometry`."""

    def __init__(self, drift: OdometryModel, odometry: Pose, pose: Pose) -> None:
        self.drift = drift
        self.odometry = odometry
        self.mean: Array = np.zeros(DEPTH + 1)
        self.covariance: Array = np.diag(np.square((0, 0, 0, *drift.biases, 0)))
        self._sensors: dict[str, list[int]] = {}
        self._roughness = [1.0, 1.0]  # of the position and of the yaw
        self._unchecked = 0.0  # metres and radians moved since `learn_roughness`
        self.place(pose, *drift.placing)

    @property
    def pose(self) -> Pose:
        """The likeliest."""
        x, y, yaw = self.mean[:3].tolist()
        return Pose(x, y, wrap_angle(yaw))

    @property
    def correction(self) -> Pose:
        """The odometry's frame on the map."""
        return _correction(*self.mean[:3].tolist(), self.odometry)

    @property
    def window(self) -> tuple[float, float]:
        """The metres and radians from its pose within which the robot is all but sure to be."""
        xx, yy, yaw = self.covariance.diagonal()[:3].tolist()
        return min(4 * math.sqrt(max(xx, yy, 0)), 3.0), 4 * math.sqrt(max(yaw, 0))

    def covariance_of(self, unknowns: list[int]) -> Array:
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

    def place(self, pose: Pose, metres: float, radians: float) -> None:
        """Start afresh from `pose`, with these deviations. What is known of the biases stays."""
        self.mean[:3] = pose
        self.covariance[:3] = self.covariance[:, :3] = 0
        self.covariance[:3, :3] = np.diag((metres**2, metres**2, radians**2))

    def unknowns(self, sensor: str, scale_spread: float, depth_spread: float) -> list[int]:
        """Where in the state x, y, yaw, the depth and this sensor's scale are.

        The deviations count when the sensor is new.
        """
        if sensor not in self._sensors:
            self._sensors[sensor] = [0, 1, 2, DEPTH, len(self.mean)]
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
        _, _, yaw, *biases = self.mean[: BIASES.stop].tolist()
        ahead, aside, skew, turning, veering, sin_part, cos_part = biases
        turned = (
            turn * (1 + turning) + forward * veering + bend_sin * sin_part + bend_cos * cos_part
        )
        cos, sin = math.cos(yaw + skew + turned / 2), math.sin(yaw + skew + turned / 2)
        dx = cos * forward * (1 + ahead) - sin * left * (1 + aside)
        dy = sin * forward * (1 + ahead) + cos * left * (1 + aside)
        self.mean[:3] += dx, dy, turned

        slopes = np.array(
            (
                (1, 0, -dy, cos * forward, -sin * left, -dy, 0, 0, 0, 0),
                (0, 1, dx, sin * forward, cos * left, dx, 0, 0, 0, 0),
                (0, 0, 1, 0, 0, 0, turn, forward, bend_sin, bend_cos),
            )
        )
        covariance = self.covariance
        covariance[:3] = slopes @ covariance[: BIASES.stop]
        covariance[:, :3] = covariance[:, : BIASES.stop] @ slopes.T
        self._add_noise(math.hypot(forward, left), abs(turn))
        return slopes

    def update(
        self,
        unknowns: list[int],
        information: Array,
        information_vector: Array,
        degenerate_direction: Array | None = None,
    ) -> None:
        """Take a measurement of `unknowns`, as its log-likelihood's curvature and slope here.

        With a `degenerate_direction`, the place along it, the scales and the depth are left as they
        are. A corridor says nothing of them, but each scan's flaws would add up as if it did.
        """
        links = self.covariance[:, unknowns]
        gain = np.linalg.solve(np.eye(len(unknowns)) + links[unknowns] @ information, links.T).T
        shift, gained = gain @ information_vector, gain @ information @ links.T
        if degenerate_direction is not None:
            kept = np.diag([float(i in ODOMETRY_SCALES or i >= DEPTH) for i in range(len(shift))])
            kept[:2, :2] = np.outer(degenerate_direction, degenerate_direction)
            shift, gained = shift - kept @ shift, gained - kept @ gained @ kept
        self.mean += shift
        self.covariance -= (gained + gained.T) / 2

    def learn_roughness(self, shift: Array, expected: Array) -> None:
        """Compare a correction of the pose with the variances that it was expected to have."""
        rate, self._unchecked = min(self._unchecked / 2, 0.15), 0.0
        if rate:
            x, y, yaw = (shift * shift).tolist()
            expected_x, expected_y, expected_yaw = (expected + 1e-12).tolist()
            for which, ratio in enumerate(
                ((x + y) / (expected_x + expected_y), yaw / expected_yaw)
            ):
                factor = 1 + rate * (clamp(ratio, 0, 10) - 1)
                self._roughness[which] = clamp(self._roughness[which] * factor, *ROUGHNESS)

    def _add_noise(self, metres: float, radians: float) -> None:
        drift = self.drift
        self._unchecked += metres + radians
        # A turn on the spot moves the body a little too.
        position = self._roughness[0] * drift.slip**2 * (metres + 0.1 * radians)
        yaw = self._roughness[1] * (drift.veer**2 * metres + drift.spin**2 * radians)
        wander = [bias * bias * metres / BIAS_MEMORY for bias in drift.biases]
        diagonal = self.covariance.reshape(-1)[:: len(self.mean) + 1]
        diagonal[: BIASES.stop] += (position, position, yaw, *wander)


@lru_cache(maxsize=32)
def _correction(x: float, y: float, yaw: float, odometry: Pose) -> Pose:
    """It is asked for many times between two scans."""
    return Pose(x, y, wrap_angle(yaw)).compose(odometry.inverse())


def doubt_of(covariance: Array) -> float:
    """Two standard deviations of the position, the worst way, in metres."""
    (xx, xy), (_, yy) = covariance[:2, :2].tolist()
    return 2 * math.sqrt(max((xx + yy) / 2 + math.hypot((xx - yy) / 2, xy), 0))
