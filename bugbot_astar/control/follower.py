"""The path follower: path + pose -> body velocity -> motor command."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from bugbot_astar.control.guidance import Gaze, Guidance
from bugbot_astar.control.monitor import Fault, Monitor
from bugbot_astar.control.route import Route
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose, Velocity, clamp
from bugbot_astar.robots.command import STOP, MotorCommand
from bugbot_astar.robots.response import Response
from bugbot_astar.robots.stiction import Stiction

SETTLING_TIME = 0.5
"""Seconds with the motors off before the pose is trusted to be final."""
# Shares of the goal tolerances: where the motors stop, and where the robot must come to rest.
AIM = 0.6
ACCEPT = 0.9
LONGEST_STEP = 0.5
"""Seconds. After a longer gap the robot has stopped by itself."""
CHECKPOINT_TIME = 2.0
"""Seconds. A fault undoes at least this much learning."""


class Follower:
    """Drives along paths, and keeps what it learns about the robot from one to the next.

    Give it a path with `follow`, then call `step` at the controller's frequency until it has
    `arrived` or has a `fault`. Both last until the next path, and mean zero commands.
    """

    def __init__(self, settings: DriveSettings) -> None:
        self.settings = settings
        self.arrived = False
        self.fault: Fault | None = None
        self.deviation = 0.0
        """Metres from the path at the last step."""
        self._guidance: Guidance | None = None
        self._is_driving = False
        self._response = Response(settings)
        self._stiction = Stiction()
        self._checkpoints = [self._response.knowledge] * 2
        self._checkpoint_age = 0.0
        self._restart()

    def _restart(self) -> None:
        self._time: float | None = None
        self._velocity, self._power = Velocity(), np.zeros(3)
        self._settled_time: float | None = None
        self._monitor = Monitor(self.settings)
        self._response.restart()
        self._stiction.restart()

    @property
    def remaining(self) -> float:
        """Metres of path left."""
        if self._guidance is None:
            return 0.0
        return self._guidance.route.length - self._guidance.route.progress

    @property
    def route(self) -> Route | None:
        """The path and the progress along it; None unless driving."""
        return self._guidance.route if self._guidance and self._is_driving else None

    def follow(self, points: ArrayLike, goal_yaw: float | None = None) -> None:
        """Take a path of (n, 2) metres, joining it wherever the robot is.

        With `goal_yaw` None any final heading will do. A path that is empty or not finite stops
        the robot and raises a ValueError.
        """
        previous, was_driving = self._guidance, self._is_driving
        self._is_driving = False
        route = Route(points, slack=self.settings.max_linear_vel / 15)
        if goal_yaw is not None and not math.isfinite(goal_yaw):
            raise ValueError(f"The goal's heading must be a finite angle, not {goal_yaw}.")
        if previous and was_driving and np.array_equal(route.points, previous.route.points):
            previous.goal_yaw = goal_yaw  # Sent again: carry on from the same stretch.
        else:
            self._guidance = Guidance(route, goal_yaw, self.settings)
            self._monitor.expect_progress()
            self._settled_time = None
            if previous and was_driving:
                self._guidance.held_yaw = previous.held_yaw
            else:
                self._restart()
        self._is_driving, self.arrived, self.fault = True, False, None

    def stop(self) -> None:
        """Drop the path. Every later step gives STOP."""
        self._is_driving = self.arrived = False

    def step(
        self,
        pose: Pose,
        now: float,
        speed_limit: float = math.inf,
        *,
        gaze: Gaze | None = None,
        is_new: bool = True,
    ) -> MotorCommand:
        """The command for the latest `pose`, at time `now` in seconds.

        While no newer reading has come, pass the same pose with `is_new` False; the caller then
        decides how long to bear the silence. `speed_limit`, in m/s, takes effect at once and leaves
        the robot free to turn, as `gaze` may ask it to.
        """
        guidance = self._guidance
        if guidance is None or not self._is_driving:
            return STOP
        if not math.isfinite(sum(pose)):
            return self._fail(Fault("NO_POSE", "The pose is not finite. Check the odometry."))
        speed_limit = speed_limit if speed_limit > 0 else 0.0
        seconds = self._advance_clock(now)
        self._learn(pose, seconds)
        predicted = self._response.predict(pose)
        if self._response.has_jumped:
            guidance.note_jump()
        guidance.route.advance(predicted.x, predicted.y)
        self.deviation = guidance.route.distance_to(pose.x, pose.y)
        if fault := self._find_fault(pose, is_new, seconds, speed_limit):
            return self._fail(fault)
        if self._is_settling(guidance, pose, predicted, seconds):
            self._velocity, self._power = Velocity(), np.zeros(3)
            return STOP
        wanted = guidance.velocity(predicted, speed_limit, gaze)
        if self._monitor.doubts_position(pose):
            wanted = guidance.creep(pose)
        return self._command(wanted, speed_limit, seconds)

    def _advance_clock(self, now: float) -> float:
        if self._time is not None and not 0 <= now - self._time <= LONGEST_STEP:
            self._restart()
        seconds = 0.0 if self._time is None else now - self._time
        self._time = now
        return seconds

    def _learn(self, pose: Pose, seconds: float) -> None:
        self._response.sent(self._power, seconds)
        self._response.observe(pose)
        self._stiction.observe(self._response, seconds)
        self._checkpoint_age += seconds
        if self._checkpoint_age > CHECKPOINT_TIME:
            self._checkpoints = [self._checkpoints[1], self._response.knowledge]
            self._checkpoint_age = 0.0

    def _find_fault(
        self, pose: Pose, is_new: bool, seconds: float, speed_limit: float
    ) -> Fault | None:
        monitor, is_powered = self._monitor, not self._stiction.is_searching
        speed = math.hypot(*self._velocity[:2])
        may_be_sticking = self._stiction.is_searching and not self._stiction.has_moved
        # Time spent held back by the caller is not the robot's failure.
        freedom = min(speed_limit / self.settings.max_linear_vel, 1.0)
        wrong_motion = monitor.check_motion(self._response, is_powered, seconds)
        frozen = monitor.check_odometry(pose, speed, may_be_sticking, seconds)
        return (
            # Only a reading can show how the robot moves: silence looks just like a standstill.
            ((wrong_motion or frozen) if is_new else None)
            or monitor.check_deviation(self.deviation)
            or monitor.check_progress(self.remaining, seconds * freedom)
        )

    def _fail(self, fault: Fault) -> MotorCommand:
        self.fault, self._is_driving = fault, False
        # Whatever went wrong may have been teaching the model for a while.
        self._response.knowledge = self._checkpoints[1] = self._checkpoints[0]
        if fault.reason == "FAILED_TO_MAKE_PROGRESS":
            self._stiction = Stiction()
        return STOP

    def _is_settling(self, guidance: Guidance, pose: Pose, predicted: Pose, seconds: float) -> bool:
        """Stop well inside the tolerances, and claim arrival only where the robot comes to rest."""
        if self._settled_time is None:
            is_slow = math.hypot(*self._velocity[:2]) < self.settings.max_linear_vel / 3
            if not (is_slow and guidance.is_near_goal(predicted, AIM)):
                return False
            self._settled_time = 0.0
        else:
            self._settled_time += seconds
        if self._settled_time >= SETTLING_TIME:
            self._settled_time = None
            self.arrived = guidance.is_near_goal(pose, ACCEPT)
            self._is_driving = not self.arrived
        return True

    def _command(self, wanted: Velocity, speed_limit: float, seconds: float) -> MotorCommand:
        velocity = self._accelerate_towards(wanted, speed_limit, seconds)
        power = self._response.power_for(velocity)
        # All three axes give way together, which keeps the direction.
        share = min(self._response.safe_share(power), self._stiction.safe_share(power))
        self._velocity = Velocity(velocity.x * share, velocity.y * share, velocity.yaw * share)
        self._power = self._stiction.pulsed(power * share)
        return MotorCommand.from_power(*self._power.tolist())

    def _accelerate_towards(self, wanted: Velocity, speed_limit: float, seconds: float) -> Velocity:
        settings, (x, y, yaw) = self.settings, self._velocity
        step = seconds / settings.acceleration_time
        change = math.hypot(wanted.x - x, wanted.y - y)
        part = min(1.0, settings.max_linear_vel * step / change) if change else 0.0
        x, y = x + part * (wanted.x - x), y + part * (wanted.y - y)
        # Braking for the caller's limit is not gradual: there is something in the way.
        speed, limit = math.hypot(x, y), max(speed_limit, math.hypot(wanted.x, wanted.y))
        allowed = limit / speed if speed > limit else 1.0
        turn_step = settings.max_angular_vel * step
        return Velocity(
            x * allowed, y * allowed, clamp(wanted.yaw, yaw - turn_step, yaw + turn_step)
        )
