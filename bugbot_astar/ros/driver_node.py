"""driver_node: sends motor commands to a robot, and stops it if the autopilot's process dies."""

from __future__ import annotations

import bugbot_astar.ros.runtime.required  # noqa: F401

# isort: split

import math
import os
import time
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped

from bugbot_astar.interop.settings import (
    NODE_SETTINGS,
    PARAMETER_NAMES,
    BaseTopicSettings,
    FrameSettings,
)
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.robots.watchdog import Watchdog
from bugbot_astar.ros.backends.cmd_vel import CmdVelRobot
from bugbot_astar.ros.backends.hosted_robot import HostedRobot
from bugbot_astar.ros.inputs.command_input import CommandInput
from bugbot_astar.ros.outputs.status import PERIOD, StatusPublisher
from bugbot_astar.ros.runtime.parameters import Parameters, take_overrides
from bugbot_astar.ros.runtime.process import RESTING_PERIOD, Process, ros_process
from bugbot_astar.ros.runtime.topics import HEARTBEAT_PERIOD, NEWEST, subscribe
from bugbot_astar.status import Reason, Status

STARTUP_HOLD = 0.6
"""Seconds without motion or odometry, in which a driving bridge learns of a restart and stops."""
BACKLOG_TIME = 0.2
"""Seconds for which commands are dropped after this process has stalled: they may be old."""


class DriverNode:
    """Passes commands through a watchdog, which runs on the steady clock even in simulation."""

    def __init__(self, process: Process) -> None:
        self._process, self._node = process, process.node
        node, given = process.node, take_overrides([process.node])
        parameters = Parameters([node], NODE_SETTINGS["driver_node"], given, PARAMETER_NAMES)
        self._settings = settings = parameters.get(DriverSettings)
        self._topics = parameters.get(BaseTopicSettings)
        self._status = StatusPublisher(node, process.clock, "driver_status")
        self._robot: CmdVelRobot | HostedRobot
        if settings.robot == "cmd_vel":
            _require_facts(given)
            frame = parameters.get(FrameSettings).base_frame
            self._robot = CmdVelRobot(node, settings, self._topics, frame)
        else:
            self._robot = HostedRobot(node, process.clock, parameters)
            subscribe(node, PoseWithCovarianceStamped, "initialpose", self._place, NEWEST)
        self._watchdog = Watchdog(self._robot, settings.command_timeout)
        self._run = os.urandom(4).hex()  # lets the autopilot notice a restart
        self._commands = CommandInput(node, self._on_command)
        self._command_time = -math.inf
        self._ready_time = time.monotonic() + STARTUP_HOLD
        self._due_time, self._stall_time = math.inf, -math.inf
        process.on_failure = self._watchdog.fail

    def run(self) -> None:
        is_base = isinstance(self._robot, CmdVelRobot)
        period = 1 / self._topics.odom_frequency
        self._process.run(period, self._tick, on_exit=self._close, steady=is_base)

    def _close(self) -> None:
        self._ready_time = math.inf  # commands are still heard while the last messages leave
        self._watchdog.close()
        status = Status(Reason.IDLE, "The driver was shut down.")
        self._status.publish(self._process.clock.now(), status, figures=self._figures)

    def _has_backlog(self) -> bool:
        """Whether this process has just stood still for longer than a command may be obeyed."""
        if time.monotonic() - self._due_time > self._settings.command_timeout:
            self._stall_time = time.monotonic()
        return time.monotonic() - self._stall_time < BACKLOG_TIME

    def _on_command(self, command: Sequence[float]) -> None:
        received = time.monotonic()
        if received >= self._ready_time and not self._has_backlog():
            was_moving, self._command_time = self._watchdog.is_moving, received
            self._watchdog.drive(command, received)
            if self._watchdog.is_moving != was_moving:
                self._process.wake()

    def _place(self, message: PoseWithCovarianceStamped) -> None:
        assert isinstance(self._robot, HostedRobot)
        self._robot.place(message)
        self._watchdog.drive((0, 0, 0), time.monotonic())

    def _tick(self, now: float) -> float | None:
        has_backlog, began = self._has_backlog(), time.monotonic()
        self._watchdog.check(began)
        status = self._check(now)._replace(active=self._watchdog.is_moving)
        if not has_backlog:  # the autopilot waits for this, and then sets off from rest
            has_heartbeat = status.active or isinstance(self._robot, HostedRobot)
            period = HEARTBEAT_PERIOD if has_heartbeat else PERIOD
            self._status.publish(now, status, figures=self._figures, period=period)
        pause = self._pause(began)
        self._due_time = began + max(pause or 0.0, HEARTBEAT_PERIOD)
        return pause

    def _pause(self, now: float) -> float | None:
        """A base needs no reading, so its driver sleeps until a heartbeat or the timeout is due."""
        if isinstance(self._robot, HostedRobot) or self._robot.is_repeating_stop:
            return None
        left = self._command_time + self._settings.command_timeout - now
        return min(left, HEARTBEAT_PERIOD) if self._watchdog.is_moving else RESTING_PERIOD

    def _check(self, now: float) -> Status:
        self._commands.inspect_graph()
        watchdog, conflict = self._watchdog, self._commands.conflict
        if time.monotonic() < self._ready_time:
            return Status(Reason.IDLE, "Starting.")
        if conflict:
            watchdog.halt(conflict)
        watchdog.read(now)
        if watchdog.problem and (watchdog.failure or conflict):
            return Status(Reason.FAULT, watchdog.problem)
        if isinstance(self._robot, CmdVelRobot) and not self._robot.has_base:
            topic = self._topics.cmd_vel_topic
            return Status(Reason.NO_BASE, f"Waiting for the base to subscribe to {topic!r}.")
        if watchdog.problem:
            return Status(Reason.HALTED, watchdog.problem)
        return Status(Reason.OK, f"Ready, with robot: {self._settings.robot}.")

    def _figures(self) -> dict[str, object]:
        figures = self._robot.figures() if isinstance(self._robot, HostedRobot) else {}
        return figures | {"run": self._run}


def _require_facts(given: dict[str, Any]) -> None:
    missing = [] if given.keys() & {"robot_radius", "footprint"} else ["robot_radius or footprint"]
    if missing := missing + ["motion_model"] * ("motion_model" not in given):
        raise ValueError(
            f"robot: cmd_vel needs {', and '.join(missing)}, since the defaults are a BugBot's. "
            "config/turtlebot3.yaml is an example."
        )


def main() -> None:
    with ros_process("driver_node") as process:
        DriverNode(process).run()


if __name__ == "__main__":
    main()
