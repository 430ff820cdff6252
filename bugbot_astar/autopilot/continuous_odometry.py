"""Takes the leaps out of odometry, such as a motor board's that restarts and counts from zero."""

from __future__ import annotations

import math

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import ORIGIN, Pose, Velocity

# A leap is one step that is longer than these, in metres or radians, and also quicker than these,
# in m/s or rad/s, and than twice the robot's limits. Anything less may be a push, or teleop.
LEAP_DISTANCE, LEAP_ANGLE = 0.1, 0.25
LEAP_SPEED, LEAP_TURN_RATE = 5.0, 10.0


class ContinuousOdometry:
    """Gives each raw pose in an inner frame, in which the robot's motion is continuous."""

    def __init__(self) -> None:
        self.inner_from_raw = ORIGIN
        """The raw odometry's frame, as a pose in the inner one."""
        self._raw: Pose | None = None
        self._stamp = self._time = 0.0
        self._velocity = Velocity()

    def update(
        self, raw: Pose, now: float, stamp: float, settings: DriveSettings, is_driving: bool
    ) -> Pose:
        """Take a pose that came at `now` and was measured at `stamp`, and return the inner one."""
        last, self._raw = self._raw or raw, raw
        seconds = stamp - self._stamp if stamp > self._stamp else max(now - self._time, 0.0)
        self._stamp, self._time = stamp, now
        step = last.motion_to(raw)
        if _is_leap(step, seconds, settings) or (
            is_driving and _has_restarted(last, raw, seconds, settings)
        ):
            # Its true step is not known. It went on as before, until it stopped for want of news.
            coasted = min(seconds, settings.pose_timeout + settings.acceleration_time / 2)
            guess = last.moved(*(coasted * axis for axis in self._velocity))
            self.inner_from_raw = self.inner_from_raw.compose(guess).compose(raw.inverse())
        elif seconds >= 1e-3:
            self._velocity = Velocity(step[0] / seconds, step[1] / seconds, step[2] / seconds)
        return self.inner_from_raw.compose(raw)


def _is_leap(step: tuple[float, float, float], seconds: float, settings: DriveSettings) -> bool:
    farthest = max(LEAP_SPEED, 2 * settings.max_linear_vel) * seconds
    widest = max(LEAP_TURN_RATE, 2 * settings.max_angular_vel) * seconds
    is_far = math.hypot(*step[:2]) > max(LEAP_DISTANCE, farthest)
    return is_far or abs(step[2]) > max(LEAP_ANGLE, widest)


def _has_restarted(last: Pose, raw: Pose, seconds: float, settings: DriveSettings) -> bool:
    """Whether it comes back from a silence at zero, from further off than it can have driven.

    A board that takes a second to restart makes a step too slow to count as a leap.
    """
    is_at_zero = math.hypot(raw.x, raw.y) < LEAP_DISTANCE and abs(raw.yaw) < LEAP_ANGLE
    driven = settings.max_linear_vel * (settings.pose_timeout + settings.acceleration_time)
    is_far = math.dist(last[:2], raw[:2]) > driven + LEAP_DISTANCE
    return seconds > settings.pose_timeout and is_at_zero and is_far
