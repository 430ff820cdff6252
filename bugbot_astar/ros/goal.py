"""goal: send a goal or start exploring, show progress, and exit 0 on arrival. Ctrl-C cancels."""

from __future__ import annotations

import bugbot_astar.ros.runtime.required  # noqa: F401

# isort: split

import argparse
import math
import sys
import time
from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseArray, PoseStamped
from rclpy.utilities import remove_ros_args
from std_srvs.srv import Trigger

from bugbot_astar.interop.decoding import values_of
from bugbot_astar.interop.frames import Goal
from bugbot_astar.ros.outputs.status import id_text
from bugbot_astar.ros.runtime.messages import to_header, to_pose
from bugbot_astar.ros.runtime.process import Process, ros_process
from bugbot_astar.ros.runtime.topics import NEWEST, QUEUED, advertise, subscribe

PERIOD = 0.1
CANCEL_PERIOD = 0.5
"""Seconds after which a cancel that has had no effect is sent again."""
DISCOVERY_TIMEOUT = 15.0
"""Seconds to wait for a planner that has not answered yet."""
SILENCE_TIMEOUT = 5.0
"""Seconds to wait for a planner that has answered before."""
BRIDGE_TIMEOUT = 2.0
"""Seconds to wait for a bridge to be discovered, when the planner runs alone and has a path."""


class GoalClient:
    """Sends a goal, or several, and follows the nodes' statuses until it has ended.

    With no `goals`, it has the robot explore.
    """

    def __init__(
        self, process: Process, goals: Sequence[Goal], frame: str = "", visit: bool = False
    ) -> None:
        self._process, node, stamp = process, process.node, time.time_ns()
        self._id, header = id_text(stamp), to_header(stamp, frame)
        if not goals:
            topic, self._message = "explore", header
        elif len(goals) == 1:
            topic, self._message = "goal_pose", PoseStamped(header=header, pose=to_pose(*goals[0]))
        else:
            topic = "visit_poses" if visit else "through_poses"
            self._message = PoseArray(header=header, poses=[to_pose(*goal) for goal in goals])
        self._publisher = advertise(node, type(self._message), topic, NEWEST)
        self._cancel = node.create_client(Trigger, "cancel")
        self._is_sent = self._is_echoed = self._is_left_to_bridge = self._has_heard_bridge = False
        self.outcome = self._shown = ""
        self._heard_time, self._shown_time = time.monotonic(), 0.0
        self._cancel_time = -math.inf
        self._has_missed, self._is_exploring = False, not goals
        subscribe(node, DiagnosticStatus, "plan_status", self._on_plan_status, QUEUED)
        self._drive = subscribe(
            node, DiagnosticStatus, "drive_status", self._on_drive_status, QUEUED
        )

    def run(self) -> bool:
        """Wait for the end, and return whether the robot arrived at every goal."""
        self._process.run(PERIOD, self._tick, until=lambda: self.outcome, steady=True)
        self._show(self.outcome)
        return self.outcome.startswith("ARRIVED") and not self._has_missed

    def _tick(self, now: float) -> None:
        if self._process.interrupted:
            self._keep_cancelling()
        elif not self._is_echoed and self._publisher.get_subscription_count():
            self._publisher.publish(self._message)  # again and again, as discovery may lose it
            self._is_sent = True
        silence = time.monotonic() - self._heard_time
        if silence > BRIDGE_TIMEOUT and self._is_left_to_bridge and not self._has_found_bridge():
            self.outcome = self._shown
        elif silence > (SILENCE_TIMEOUT if self._is_echoed else DISCOVERY_TIMEOUT):
            node = "bridge_node" if self._is_left_to_bridge else "planner_node"
            where = "Is it running, in this namespace and ROS_DOMAIN_ID?"
            self.outcome = f"NO_PLANNER: {node} does not answer. {where}"

    def _has_found_bridge(self) -> bool:
        """Whether there is a bridge, or was one that has spoken."""
        publishers = self._process.node.count_publishers(self._drive.topic_name)
        return self._has_heard_bridge or publishers > 0

    def _keep_cancelling(self) -> None:
        """Cancel until a node says that the goal is over, since it may still be on its way."""
        if self._cancel.service_is_ready() and self._is_sent:
            # Sparingly, since a request that waits in a queue would end someone's next goal.
            is_due = time.monotonic() - self._cancel_time > CANCEL_PERIOD
            if is_due and not self._shown.startswith("CANCELLED"):
                self._cancel_time = time.monotonic()
                self._cancel.call_async(Trigger.Request())
        elif self._is_sent:
            self.outcome = "CANCELLED: There is no bridge_node to tell."
        else:
            self.outcome = "CANCELLED: The goal was not sent."

    def _on_plan_status(self, status: DiagnosticStatus) -> None:
        values, line = values_of(status), f"{status.name}: {status.message}"
        if self.outcome:
            return
        if values.get("goal_id") != self._id:
            if self._is_echoed:
                self.outcome = "CANCELLED: Another goal took its place, or the planner restarted."
            return
        if not self._is_left_to_bridge:
            self._is_echoed, self._heard_time = True, time.monotonic()
        self._has_missed = bool(values.get("missed"))
        if values["active"] == "true":
            self._show(line)
        elif status.name == "OK":
            self._is_left_to_bridge = True  # the planner runs alone, and knows no more
            self._show(line)
        else:
            self.outcome = line

    def _on_drive_status(self, status: DiagnosticStatus) -> None:
        values, line = values_of(status), f"{status.name}: {status.message}"
        if values.get("goal_id") != self._id or self.outcome:
            return
        self._heard_time, self._has_heard_bridge = time.monotonic(), True
        if values["active"] != "true":
            self.outcome = line if self._is_left_to_bridge else ""
        elif status.name != "DRIVING":
            self._show(line)
        elif self._is_exploring:
            return  # the planner's status tells how far it has come
        elif time.monotonic() - self._shown_time > 0.9 and float(values["remaining"]):
            self._shown_time = time.monotonic()
            end = "\r" if sys.stdout.isatty() else "\n"
            print(f"{float(values['remaining']):6.2f} m to go", end=end, flush=True)

    def _show(self, line: str) -> None:
        if line != self._shown:
            self._shown = line
            print(line, flush=True)


def finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise argparse.ArgumentTypeError(f"{text} is not a finite number")
    return number


def main() -> None:
    parser = argparse.ArgumentParser(prog="goal", description=__doc__)
    parser.add_argument("x", type=finite, nargs="?", help="metres")
    parser.add_argument("y", type=finite, nargs="?", help="metres")
    parser.add_argument(
        "yaw_deg", type=finite, nargs="?", help="the final heading; any if left out"
    )
    parser.add_argument("--frame", default="", help="the goals' frame; the map's if left out")
    first = parser.add_mutually_exclusive_group()
    first.add_argument(
        "--explore", action="store_true", help="with slam: see all that can be reached, and return"
    )
    for flag, verb in (("--through", "pass on the way"), ("--visit", "stop at first")):
        first.add_argument(
            flag,
            action="append",
            nargs="+",
            type=finite,
            default=[],
            metavar=("X Y", "DEG"),
            help=f"a place to {verb}; give it again for each, in order",
        )
    asked = parser.parse_args(remove_ros_args()[1:])
    last = [each for each in (asked.x, asked.y, asked.yaw_deg) if each is not None]
    if asked.explore == bool(last):
        parser.error("give either X and Y, or --explore")
    places = [] if asked.explore else [*asked.through, *asked.visit, last]
    if any(len(place) not in (2, 3) for place in places):
        parser.error("each place is X and Y, and may have a heading in degrees")
    goals = [(*place[:2], *map(math.radians, place[2:])) for place in places]
    with ros_process("goal") as process:
        arrived = GoalClient(process, goals, asked.frame, bool(asked.visit)).run()
    sys.exit(0 if arrived else 1)


if __name__ == "__main__":
    main()
