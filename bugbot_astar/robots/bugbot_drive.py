"""From a velocity to a BugBot's motor power, by a model that is learned on the way."""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose, Velocity, wrap_angle
from bugbot_astar.robots.command import Command, MotorCommand
from bugbot_astar.robots.drive import CONTRARY, STUCK, Drive
from bugbot_astar.robots.motor_model import FULL_SPEED, FULL_TURN_RATE, MotorModel
from bugbot_astar.robots.stiction import StictionCompensator

CONTRARY_TRAVEL = 0.02
"""Motion the wrong way is a fault after this many seconds of full speed: 1 cm or 3°."""
BLIND_TURN = 0.2
"""After turning this many radians, a position that has never changed is put to the test."""
STALL_TIME = 1.0
CHECKPOINT_TIME = 2.0
"""Seconds. A fault undoes at least this much learning."""


class BugBotDrive(Drive):
    """A BugBot takes power, not speed, and no two answer alike."""

    def __init__(self, settings: DriveSettings) -> None:
        super().__init__(settings)
        self._model = MotorModel(settings)
        self._stiction = StictionCompensator()
        self._checkpoints = [self._model.estimate] * 2
        self._checkpoint_age = self._stalled_time = 0.0
        self._power = np.zeros(3)
        self._first_pose: Pose | None = None
        self._turn_in_one_place = 0.0
        """Radians since the first pose; infinite once the position has changed."""

    @property
    def latency(self) -> float:
        return self._model.latency.seconds

    @property
    def top_speeds(self) -> tuple[float, float]:
        forward, _, turn = self._model.estimate.gains.diagonal().tolist()
        return (
            min(self.settings.max_linear_vel, forward * FULL_SPEED),
            min(self.settings.max_angular_vel, turn * FULL_TURN_RATE),
        )

    @property
    def must_travel(self) -> bool:
        # A turn on the spot pushes a BugBot aside by centimetres, which a dead position would hide.
        is_pushed_aside = self.settings.motion.moves_sideways
        return is_pushed_aside and BLIND_TURN < self._turn_in_one_place < math.inf

    def configure(self, settings: DriveSettings) -> None:
        self.settings = self._model.settings = settings

    def predict(self, pose: Pose) -> Pose:
        return self._model.predict(pose)

    def _command(self, velocity: Velocity) -> Command:
        if not any(velocity):
            self.velocity, self._power = Velocity(), np.zeros(3)
            return Command()
        power = self._model.power_for(velocity)
        # All three axes give way together, which keeps the direction.
        share = min(self._model.safe_share(power), self._stiction.safe_share(power))
        self.velocity = Velocity(*(axis * share for axis in velocity))
        self._power = self._stiction.pulsed(power * share)
        return Command(self.velocity, MotorCommand.from_power(*self._power.tolist()))

    def _learn(self, pose: Pose, seconds: float, is_new: bool) -> str:
        model, first = self._model, self._first_pose or pose
        self._first_pose = first
        if self._turn_in_one_place < math.inf:
            turn = abs(wrap_angle(pose.yaw - first.yaw))
            self._turn_in_one_place = turn if pose[:2] == first[:2] else math.inf
        if self.still_time > 4 * self.latency:  # what moves it now is not its motors
            self._restart()
        model.sent(self._power, seconds)
        model.observe(pose)
        self._stiction.observe(model, seconds)
        self._checkpoint_age += seconds * model.is_moving
        if self._checkpoint_age > CHECKPOINT_TIME:
            self._checkpoints = [self._checkpoints[1], model.estimate]
            self._checkpoint_age = 0.0

        if not model.is_held:
            self._stalled_time = 0.0
        elif not self._stiction.is_searching:
            self._stalled_time += seconds
        if model.contrary_travel > CONTRARY_TRAVEL:
            return CONTRARY
        return STUCK if self._stalled_time > STALL_TIME else ""

    @property
    def _may_not_have_started(self) -> bool:
        return self._stiction.is_searching and not self._model.is_moving

    def _restart(self) -> None:
        super()._restart()
        if self.fault:  # Whatever went wrong may have been teaching the model for a while.
            self._model.estimate = self._checkpoints[1] = self._checkpoints[0]
            self._stiction = StictionCompensator()
        self._power, self._stalled_time = np.zeros(3), 0.0
        self._model.restart()
        self._stiction.restart()
