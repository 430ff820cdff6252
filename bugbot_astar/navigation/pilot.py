"""The bridge's decisions: which paths to drive, and when to stop."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.navigation.careful import CarefulFollower
from bugbot_astar.navigation.messages import NO_POINTS, RECOVERABLE, Order, Status
from bugbot_astar.navigation.senses import Senses
from bugbot_astar.navigation.settings import NavigationSettings
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.robots.command import STOP, MotorCommand

DRIVING = "DRIVING", "Following the path."
NO_ROBOT = Status("IDLE", "Waiting for odometry on 'odom'.")


class Pilot:
    """Turns orders into motor commands. Once it has ended a goal, it never drives it again."""

    def __init__(self, drive: DriveSettings, settings: NavigationSettings, senses: Senses) -> None:
        self.status = NO_ROBOT
        self._senses = senses
        self._order = Order(NO_POINTS)
        self._ended: deque[int] = deque(maxlen=1000)
        self._began = 0.0
        self._steered_by: float | None = None  # when the odometry of the last step came
        self._scan_fault = ""
        self._planner = self._driver = Status("", "")
        self._planner_time = self._driver_time = -math.inf
        self.configure(drive, settings)

    def configure(self, drive: DriveSettings, settings: NavigationSettings) -> None:
        """Take new settings. The follower starts afresh, so the planner is asked for a new path."""
        self.drive, self._settings = drive, settings
        self.follower = CarefulFollower(drive)
        if self.status.reason == "DRIVING":
            self._report("OFF_PATH", "The driving settings changed; waiting for a new path.")

    def on_order(self, order: Order, now: float) -> None:
        current = self._order
        same_goal = order.goal_id != 0 and order.goal_id == current.goal_id
        if not len(order.points):
            if not (same_goal and self.status.active):
                self.stop("IDLE", "Stopped by an empty path; the planner's status says why.")
            elif self.status.reason == "DRIVING":
                self._report("BLOCKED", "The planner has no way for now; see 'plan_status'.")
            return
        resent = order.path_id == current.path_id and np.array_equal(order.points, current.points)
        if order.goal_id in self._ended or (same_goal and resent):
            return
        if self._senses.odometry_time is None:
            # Not echoing the goal makes the planner send it again, when odometry may have come.
            self.refuse("NO_POSE", "A path came, but no odometry has on 'odom'; start the driver.")
            return
        if not same_goal:
            self._end(current.goal_id)
            self._began = now
        self._order = order
        try:
            self.follower.follow(order, now)
            self._report(*DRIVING)
        except ValueError as error:
            self._report("INVALID_PATH", str(error))

    def on_plan_status(self, status: Status, now: float) -> None:
        goal_id = self._order.goal_id
        if goal_id and self._planner.goal_id == goal_id:
            if not status.goal_id:
                self.stop("CANCELLED", "The planner restarted; send the goal again.")
            elif status.goal_id != goal_id:
                self.stop("CANCELLED", "The planner has a newer goal.")
        self._planner, self._planner_time = status, now

    def on_driver_status(self, status: Status, now: float) -> None:
        if self._driver.reason and status.figures.get("run") != self._driver.figures.get("run"):
            self.stop("NO_POSE", "The driver restarted; check the pose and send the goal again.")
        self._driver, self._driver_time = status, now

    def cancel(self, pending_id: int = 0) -> None:
        """End the goal being driven, and any that the planner has yet to send a path for."""
        message = "Cancelled; send a new goal to go on."
        self.stop("CANCELLED", message)
        pending_id = pending_id or (self._planner.goal_id if self._planner.active else 0)
        if pending_id and pending_id not in self._ended:
            self._end(pending_id)
            self.status = Status("CANCELLED", message, pending_id)

    def stop(self, reason: str, message: str) -> None:
        """End the goal for good, if there is one."""
        if self.status.reason == "DRIVING" or (self.status.active and reason != "IDLE"):
            self._report(reason, message)
        elif self.status.active:  # keep the cause for which the planner has given up
            self._report(self.status.reason, self.status.message, final=True)

    def refuse(self, reason: str, message: str) -> None:
        """Stop, and say why a path was not taken."""
        self.stop(reason, message)
        self.status = Status(reason, message)

    def step(self, now: float) -> MotorCommand:
        """The command for this instant. Call it at `controller_frequency`."""
        if self.status.active:
            self._watch_nodes(now)
        elif self.status is NO_ROBOT and self._senses.odometry_time is not None:
            self.status = Status("IDLE", "Waiting for a path on 'plan'.")
        if not self.status.active:
            return STOP
        try:
            pose = self._senses.pose(self._order.frame, now, self.drive.pose_timeout)
        except PlanningError as error:
            self._report("NO_POSE", error.message)
            return STOP
        self._look(now)
        return self._follow(pose, now) if self.status.reason == "DRIVING" else STOP

    def _watch_nodes(self, now: float) -> None:
        timeout = self._settings.node_timeout
        # Only a node that was alive when the goal began is missed: a path may be another planner's.
        alive, silent = self._began - timeout, now - timeout
        if self._order.goal_id and alive < self._planner_time < silent:
            self.stop("CANCELLED", "The planner fell silent; restart it and send the goal again.")
        elif alive < self._driver_time < silent:
            self.stop("NO_POSE", "The driver fell silent; restart it and send the goal again.")
        elif alive < self._driver_time and self._driver.reason == "FAULT":
            self.stop("CANCELLED", f"The driver has stopped the robot. {self._driver.message}")

    def _look(self, now: float) -> None:
        try:
            if self._settings.use_scan and (sweep := self._senses.take_sweep(self._order.frame)):
                self.follower.observe(sweep, now)
                self._scan_fault = ""
        except PlanningError as error:
            self._scan_fault = f"The scan cannot be placed. {error.message}"

    def _follow(self, pose: Pose, now: float) -> MotorCommand:
        if self._settings.use_scan and (fault := self._sensor_fault(now)):
            self._report("BLOCKED", fault)
            return STOP
        is_new = self._senses.odometry_time != self._steered_by
        self._steered_by = self._senses.odometry_time
        command = self.follower.step(pose, now, is_new)
        self._report(*(self.follower.outcome or DRIVING))
        return command

    def _sensor_fault(self, now: float) -> str:
        scan_time = self._senses.scan_time
        if scan_time is not None and now - scan_time > self._settings.scan_timeout:
            return "The range sensor gives no readings on 'scan'; mend it, or unset use_scan."
        return self._scan_fault

    def _report(self, reason: str, message: str, final: bool = False) -> None:
        active = not final and (reason == "DRIVING" or reason in RECOVERABLE)
        figures = {
            "remaining": self.follower.remaining,
            "time_remaining": self.follower.remaining / self.drive.max_linear_vel,
            "deviation": self.follower.deviation,
        }
        order = self._order
        self.status = Status(reason, message, order.goal_id, active, order.path_id, figures=figures)
        if reason != "DRIVING":
            self.follower.stop()
        if not active:
            self._end(order.goal_id)

    def _end(self, goal_id: int) -> None:
        if goal_id:
            self._ended.append(goal_id)
