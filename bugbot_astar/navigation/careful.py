"""The follower, made to heed the range sensor."""

from __future__ import annotations

from bugbot_astar.control.follower import Follower
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.navigation.guard import Guard
from bugbot_astar.navigation.lookout import Lookout
from bugbot_astar.navigation.messages import Order
from bugbot_astar.navigation.senses import Sweep
from bugbot_astar.robots.command import STOP, MotorCommand

HOLD_TIME = 1.0
"""Seconds for which the robot waits before an obstacle until it reports BLOCKED."""


class CarefulFollower:
    """Drives one order at a time; `outcome` says when it is over."""

    def __init__(self, settings: DriveSettings) -> None:
        self.outcome: tuple[str, str] | None = None
        """One of the bridge's reasons, and a sentence."""
        self.remaining = self.deviation = 0.0
        """Metres of path left, and metres off it."""
        self._settings = settings
        self._follower = Follower(settings)
        self._guard, self._lookout = Guard(settings), Lookout(settings)
        self._frame = ""
        self._free_time = 0.0  # when the robot was last free to move

    def follow(self, order: Order, now: float) -> None:
        """Raises a ValueError for a path that cannot be followed."""
        if order.frame != self._frame:
            self._guard, self._lookout = Guard(self._settings), Lookout(self._settings)
        self._frame, self._free_time, self.outcome = order.frame, now, None
        self._follower.follow(order.points, order.goal_yaw)
        self.remaining = self._follower.remaining

    def stop(self) -> None:
        self._follower.stop()

    def observe(self, sweep: Sweep, now: float) -> None:
        self._guard.observe(sweep, now)
        self._lookout.observe(sweep, now)

    def step(self, pose: Pose, now: float, is_new: bool) -> MotorCommand:
        """As `Follower.step`, but it stops short of obstacles and of unseen ground."""
        follower = self._follower
        if (route := follower.route) is None:
            return STOP
        for_obstacles = self._guard.speed_limit(pose, route.ahead())
        for_sight, gaze = self._lookout.heed(pose, route, now)
        command = follower.step(pose, now, min(for_obstacles, for_sight), gaze=gaze, is_new=is_new)
        self.remaining, self.deviation = follower.remaining, follower.deviation
        if for_obstacles:
            self._free_time = now
        elif now - self._free_time > HOLD_TIME:
            self.outcome = "BLOCKED", "An obstacle is in the way; remove it."
        if follower.fault:
            self.outcome = follower.fault
        elif follower.arrived:
            self.outcome = "ARRIVED", "Arrived at the end of the path."
        return STOP if self.outcome else command
