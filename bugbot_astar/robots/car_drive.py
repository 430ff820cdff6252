"""Drives a car by a twist, as ros2_control's steering controllers take it.

The twist's ratio of turn to travel sets the wheels, so they turn only while it asks for travel.
"""

from __future__ import annotations

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Pose, Velocity, clamp
from bugbot_astar.models.motion import Steering
from bugbot_astar.robots.base_drive import BaseDrive
from bugbot_astar.robots.command import Command, MotorCommand
from bugbot_astar.robots.steering_estimator import SteeringEstimator

TRAVEL_ALONE = 1.0, 0.0
"""The latency is the motor's, which braking depends on. The steering has a model of its own."""


class CarDrive(BaseDrive):
    """A `cmd_vel` base whose turns come from its steering, which it learns."""

    def __init__(self, settings: DriveSettings) -> None:
        super().__init__(settings)
        self._estimator = SteeringEstimator(settings.motion.turning_radius)
        self._wanted = self._asked = 0.0
        """The last curvature that the controller wanted, and what was asked for to get it."""

    @property
    def steering(self) -> Steering:
        return self._estimator.steering(self.latency)

    def configure(self, settings: DriveSettings) -> None:
        super().configure(settings)
        if settings.motion.turning_radius != self._estimator.radius:
            self._estimator = SteeringEstimator(settings.motion.turning_radius)

    def predict(self, pose: Pose) -> Pose:
        """A servo often answers sooner than the motor. The rest of the way is on the last arc."""
        delay = min(self._estimator.delay, self.latency)
        steered = self._log.replay(pose, self._pose_time - delay, 1.0)
        rest = pose.motion_to(super().predict(pose))[0] - pose.motion_to(steered)[0]
        return steered.moved(rest, 0.0, rest * self.steering.curvature)

    def _command(self, velocity: Velocity) -> Command:
        if velocity.x:
            self._wanted = velocity.yaw / velocity.x
            self._asked = self._estimator.to_ask(self._wanted)
        speed, most = self._ramp(velocity).x, self.settings.max_angular_vel
        self.velocity = Velocity(self.velocity.x, 0.0, self.velocity.x * self._wanted)
        twist = Velocity(speed, 0.0, clamp(speed * self._asked, -most, most))
        return Command(twist, MotorCommand.from_velocity(twist, *self._full_power))

    def _learn(self, pose: Pose, seconds: float, is_new: bool) -> str:
        before = self.steering.curvature
        self._estimator.steer(self._asked, seconds)
        speed = self.velocity.x
        self._twist = Velocity(speed, 0.0, speed * (before + self.steering.curvature) / 2)
        return super()._learn(pose, seconds, is_new)

    def _fit(self, squares: Floats, products: Floats, seen: Velocity, span: float) -> None:
        super()._fit(squares * TRAVEL_ALONE, products * TRAVEL_ALONE, seen, span)
        self._estimator.learn(seen.x, seen.yaw, span)
