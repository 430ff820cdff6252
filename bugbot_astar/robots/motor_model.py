"""Identifies how motor power turns into motion, by recursive least squares, while driving.

The model is velocity = gains @ power, with a 3 x 3 matrix of gains.
Both vectors are (forward, left, anticlockwise). Power is a fraction of full power, and
velocity a fraction of a nominal full speed, so the first guess is the identity.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose, Velocity
from bugbot_astar.robots.latency import LatencyEstimator

Vector = NDArray[np.float64]

# The makers' highest figure for full speed, so that a wrong first guess errs on the slow side.
FULL_SPEED = 0.5
FULL_TURN_RATE = 3.0
FULL_SPEEDS = np.array((FULL_SPEED, FULL_SPEED, FULL_TURN_RATE))
AVERAGING_TIME = 0.3
"""Seconds over which power and motion are averaged before they are compared."""
RESTING_SAMPLE = 0.2
"""Seconds after which an unchanged pose means that a robot at rest has not set off."""
INITIAL_GAIN_SIGMA = 0.4
"""The standard deviation of each gain before anything is learned."""
GAIN_DRIFT = 0.02
"""How far a gain is thought to wander in a second of driving."""
MOTION_NOISE = 0.05
"""The standard deviation of a measured velocity. It covers the effect of a dead band too."""
TOLERATED_SIGMA = 0.04
"""Power is held down until the velocity that it gives is known this well."""
LEAST_MOTION = 0.02
"""Slower motion than this says nothing about the motors."""
ASKEW = 0.4
"""The cosine of the angle beyond which motion is contrary to what was expected."""
SLUGGISH = 0.15
"""Less than this share of the expected motion is a stall."""
JUMP = 0.04
"""A pose this many seconds of full speed from where it was expected has jumped."""


class GainEstimate(NamedTuple):
    """The gains, and the covariance that each of their rows has."""

    gains: Vector
    covariance: Vector


class MotorModel:
    """Call `sent` for the power applied and `observe` for the pose, once a control step."""

    def __init__(self, settings: DriveSettings) -> None:
        self.settings = settings
        self.estimate = GainEstimate(np.eye(3), INITIAL_GAIN_SIGMA**2 * np.eye(3))
        self.latency = LatencyEstimator()
        self.restart()

    def restart(self) -> None:
        """Forget the recent motion, but not what was learned."""
        self.is_stalled = False
        """The motors are powered, but the robot hardly moves."""
        self.is_held = False
        """The same, and with power enough that the motion would be plain to see."""
        self.is_moving = False
        self.contrary_travel = 0.0
        """How far the robot has kept moving against its commands, in seconds of full speed."""
        self._is_contrary = False
        self._pose: Pose | None = None
        self._pose_age = 0.0
        self._last_innovation = np.zeros(3)
        # Power × seconds that has yet to act, and that has acted since the last pose.
        self._pending, self._applied = np.zeros(3), np.zeros(3)
        self._mean_power, self._mean_motion = np.zeros(3), np.zeros(3)

    def sent(self, power: Vector, seconds: float) -> None:
        """Note that the motors were given `power` for the last `seconds`."""
        impulse = power * seconds
        acted = (self._pending + impulse / 2) * -math.expm1(-seconds / self.latency.seconds)
        self._pending += impulse - acted
        self._applied += acted
        self._pose_age += seconds

    def observe(self, pose: Pose) -> None:
        """Learn from the latest pose, which may be the same one as last time."""
        if self._pose is not None:
            patience = self.settings.pose_timeout if self.is_moving else RESTING_SAMPLE
            if self._pose_age <= 0 or (pose == self._pose and self._pose_age < patience):
                return
            self._compare(np.array(self._pose.motion_to(pose)) / FULL_SPEEDS, self._pose_age)
        self._pose, self._pose_age, self._applied = pose, 0.0, np.zeros(3)

    def predict(self, pose: Pose) -> Pose:
        """Where the robot will be once the commands already sent have acted."""
        if self.is_stalled:
            return pose
        return pose.moved(*self.velocity_for(self._pending + self._applied))

    def velocity_for(self, power: Vector) -> Velocity:
        """What the model expects of `power`."""
        return Velocity(*(self.estimate.gains.dot(power) * FULL_SPEEDS).tolist())

    def power_for(self, velocity: Velocity) -> Vector:
        """The power that gives `velocity`, however much that is."""
        gains, wanted = self.estimate.gains, np.array(velocity) / FULL_SPEEDS
        if self.settings.motion.moves_sideways:
            return np.asarray(np.linalg.solve(gains, wanted), dtype=np.float64)
        forward, turn = np.linalg.solve(gains[::2, ::2], wanted[::2])
        return np.array((forward, 0.0, turn))

    def safe_share(self, power: Vector) -> float:
        """The part of `power` that the motors can give and whose effect is known well enough."""
        sigma = math.sqrt(max(power.dot(self.estimate.covariance).dot(power), 0.0))
        return 1 / max(1.0, sigma / TOLERATED_SIGMA, float(sum(map(abs, power.tolist()))))

    def _compare(self, motion: Vector, seconds: float) -> None:
        gains = self.estimate.gains
        expected = gains.dot(self._applied)
        # A leap is a shove, unless it repeats: then it is how the robot moves.
        innovation = motion - expected
        size = _norm(innovation)
        is_new = _norm(innovation - self._last_innovation) > size / 2
        self._last_innovation = innovation
        if is_new and size > JUMP + _norm(expected) / 2:
            motion = expected * (not self.is_stalled)

        weight = -math.expm1(-seconds / AVERAGING_TIME)
        power_change = self._applied / seconds - self._mean_power
        self._mean_power += weight * power_change
        self._mean_motion += weight * (motion / seconds - self._mean_motion)

        expected = gains.dot(self._mean_power)
        self._judge(expected.tolist(), motion.tolist())
        # A position that has never changed may be dead, and would teach it to add power.
        is_alive = any(self._mean_motion[:2].tolist()) or _norm(expected[:2]) < LEAST_MOTION / 2
        if self.is_moving and is_alive:
            self._learn(self._mean_motion - expected, power_change, seconds)

    def _judge(self, expected: list[float], step: list[float]) -> None:
        seen, expected_speed = self._mean_motion.tolist(), math.hypot(*expected)
        astray = _if_contrary(expected, seen)
        # The model could learn to explain away reversed travel as the push of a turn, or the other
        # way round. Once the power is mostly for one, no sound robot goes against it.
        *travel, turn = self._mean_power.tolist()
        if not astray and math.hypot(*travel) > 1.5 * abs(turn):
            astray = _if_contrary([*travel, 0.0], [*seen[:2], 0.0])
        elif not astray and abs(turn) > 1.5 * math.hypot(*travel):
            astray = _if_contrary([0.0, 0.0, turn], [0.0, 0.0, seen[2]])
        # A step does not count if it is the first, which may be a small jump of the pose, or if it
        # goes the way of the newest power, to which the means have yet to catch up.
        if not astray:
            self.contrary_travel = 0.0
        elif self._is_contrary and _is_askew(self._applied.tolist(), astray):
            self.contrary_travel += _dot(step, astray) / math.hypot(*astray)
        self._is_contrary = astray is not None
        is_driven = expected_speed > LEAST_MOTION and not astray
        self.is_stalled = is_driven and _dot(expected, seen) < SLUGGISH * expected_speed**2
        self.is_moving = is_driven and not self.is_stalled
        self.is_held = self.is_stalled
        self.is_stalled |= math.hypot(*seen) < SLUGGISH * expected_speed / 4 and any(self._applied)

    def _learn(self, innovation: Vector, power_change: Vector, seconds: float) -> None:
        gains, covariance = self.estimate
        change = gains.dot(power_change)
        if size := _norm(change):
            self.latency.learn(
                -float(innovation.dot(change)) / size, size / AVERAGING_TIME, seconds
            )
        # The latency is known only roughly, which matters while the power is changing.
        noise = MOTION_NOISE**2 + (0.3 * _norm(power_change)) ** 2
        spread = covariance.dot(self._mean_power)
        variance = float(spread.dot(self._mean_power))
        # What is far outside the expected scatter, such as the start of a stall, counts for less.
        noise *= max(1.0, float(innovation.dot(innovation)) / (4 * (variance + noise))) ** 2
        kalman_gain = spread / (variance + noise)
        gains = gains + innovation[:, None] * kalman_gain
        covariance = covariance - spread[:, None] * kalman_gain
        for axis in range(3):
            if covariance[axis, axis] < INITIAL_GAIN_SIGMA**2:
                covariance[axis, axis] += GAIN_DRIFT**2 * seconds
        if _is_plausible(gains):
            self.estimate = GainEstimate(gains, covariance)


def _is_plausible(gains: Vector) -> bool:
    """Whether each axis mainly moves its own way, which also keeps the matrix invertible."""
    (a, b, c), (d, e, f), (g, h, i) = gains.tolist()
    determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return bool(min(a, e, i) > 0.1 and min(determinant, (a * i - c * g) * e) > 0.25 * a * e * i)


def _if_contrary(meant: list[float], seen: list[float]) -> list[float] | None:
    """The motion seen, if it is far from the direction meant."""
    is_clear = min(math.hypot(*meant), math.hypot(*seen)) > LEAST_MOTION
    return seen if is_clear and _is_askew(meant, seen) else None


def _is_askew(first: list[float], second: list[float]) -> bool:
    return _dot(first, second) < ASKEW * math.hypot(*first) * math.hypot(*second)


def _dot(first: list[float], second: list[float]) -> float:
    return sum(a * b for a, b in zip(first, second, strict=True))


def _norm(vector: Vector) -> float:
    return math.hypot(*vector.tolist())
