"""bridge_node: publishes motor commands. Alone, it follows each path on `plan`, once."""

from __future__ import annotations

import bugbot_astar.ros.runtime.required  # noqa: F401

# isort: split

import os
from collections.abc import Container
from functools import partial
from typing import NoReturn

from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import Float32MultiArray
from std_srvs.srv import Trigger

from bugbot_astar.autopilot.missions.fixed import FollowPath
from bugbot_astar.autopilot.task import CANCELLED
from bugbot_astar.geometry.path import MAX_PATH_POINTS
from bugbot_astar.interop.cdr import read_stamp, write_floats
from bugbot_astar.interop.decoding import decode_places, frame_of, nanoseconds
from bugbot_astar.interop.frames import FramedPose
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.ros.outputs.status import StatusPublisher
from bugbot_astar.ros.runtime.parameters import take_overrides
from bugbot_astar.ros.runtime.process import ros_process
from bugbot_astar.ros.runtime.topics import NEWEST, QUEUED, advertise, serve, subscribe
from bugbot_astar.ros.server.navigation_server import GoalHandle, NavigationServer
from bugbot_astar.status import Reason, Status

TASK_FIGURES = "remaining", "time_remaining", "deviation"
BYTES_PER_POSE = 128
"""The most that a serialized PoseStamped takes, with a frame's name of any usual length."""


class BridgeNode:
    """Sends a command at every tick: zeros whenever it is not driving."""

    def __init__(
        self, server: NavigationServer, node: Node, own_stamps: Container[int] = ()
    ) -> None:
        self._server, self._own_stamps = server, own_stamps
        self._commands = advertise(node, Float32MultiArray, "bugbot/drive", NEWEST)
        # The label lets the driver tell two living bridges from a living and a dead one.
        self._label = os.urandom(4).hex()
        self._status = StatusPublisher(node, server.clock, "drive_status")
        self._followed: tuple[GoalHandle | None, list[FramedPose], int] = None, [], 0
        # Volatile, although `plan` is latched: a restart must not take up an old path.
        subscribe(node, Path, "plan", self._on_path, QUEUED, raw=True)
        serve(node, Trigger, "cancel", self._on_cancel)
        server.outputs.insert(0, self._publish)

    def _on_path(self, raw: bytes) -> None:
        """Follow a path. Deserializing is slow, so one that is ours or too long is found first."""
        server = self._server
        if read_stamp(raw) in self._own_stamps:
            return
        if len(raw) > BYTES_PER_POSE * MAX_PATH_POINTS:
            server.submit(_refuse_long_path, is_planned=False)
            return
        path = deserialize_message(raw, Path)
        if not path.poses:
            server.cancel("Stopped by an empty path.")
            return
        places = decode_places(path.poses, frame_of(path.header))
        goal_id = nanoseconds(path.poses[-1].header.stamp)
        goal = server.goal_handle
        if goal and goal.task.outcome and goal_id == goal.id:
            return  # a goal that has ended stays ended
        if goal and not goal.task.outcome and (goal, places, goal_id) == self._followed:
            return
        goal = server.submit(partial(self._follow, places), goal_id, is_planned=False)
        self._followed = goal, places, goal_id

    def _follow(self, places: list[FramedPose]) -> FollowPath:
        try:
            return self._server.follow(places)
        except PlanningError as error:
            if error.reason == Reason.TF_ERROR:
                raise PlanningError(Reason.INVALID_PATH, error.message) from error
            raise

    async def _on_cancel(self, _: Trigger.Request, reply: Trigger.Response) -> Trigger.Response:
        """Reply once the command is zero, or once a newer goal has taken over."""
        server, task = self._server, self._server.pilot.task
        server.cancel(CANCELLED)
        if task:
            await server.outcome(task)
        reply.success = True
        is_followed = server.pilot.status.active
        reply.message = (
            "Cancelled; a newer goal goes on." if is_followed else "The robot is stopped."
        )
        return reply

    def _publish(self, now: float) -> None:
        server, goal = self._server, self._server.goal_handle
        self._commands.publish(write_floats(self._label, server.command))
        if goal:
            status = server.readiness.status_of(goal.task)
            self._status.publish(now, status, goal.id, self._figures)
        else:
            idle = Status(Reason.IDLE, "Waiting for a goal, or for a path on 'plan'.")
            status = server.readiness.problem(now, drives=True) or idle
            self._status.publish(now, status, figures=self._figures)

    def _figures(self) -> dict[str, object]:
        pilot, figures = self._server.pilot, {}
        if pilot.task:
            figures = {name: getattr(pilot.task, name) for name in TASK_FIGURES}
        figures |= {f"{topic}_hz": rate for topic, rate in self._server.sensors.rates().items()}
        if notes := pilot.sensor_notes:
            figures["sensors"] = " ".join(notes)
        return figures


def _refuse_long_path() -> NoReturn:
    raise PlanningError(Reason.INVALID_PATH, f"A path may have at most {MAX_PATH_POINTS:,} poses.")


def main() -> None:
    with ros_process("bridge_node") as process:
        given = take_overrides([process.node])
        if given.pop("slam", False):  # the planner beside it builds the map, and publishes it
            given = {name: given[name] for name in given.keys() - {"map", "save_map"}}
        server = NavigationServer(process, [process.node], given)
        BridgeNode(server, process.node)
        server.run()


if __name__ == "__main__":
    main()
