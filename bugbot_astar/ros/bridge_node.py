"""bridge_node: motor commands out. Alone, it follows each path that comes on `plan`, once."""

from __future__ import annotations

import bugbot_astar.ros.runtime.required  # noqa: F401

# isort: split

from collections.abc import Container
from functools import partial
from uuid import uuid4

from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import Float32MultiArray, Header, MultiArrayDimension
from std_srvs.srv import Trigger

from bugbot_astar.autopilot.task import Task
from bugbot_astar.geometry.path import MAX_PATH_POINTS
from bugbot_astar.interop.frames import FramedPose
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.ros.outputs.status import StatusPublisher
from bugbot_astar.ros.runtime.goal_handle import GoalHandle
from bugbot_astar.ros.runtime.messages import frame_of, nanoseconds
from bugbot_astar.ros.runtime.navigation_server import NavigationServer
from bugbot_astar.ros.runtime.parameters import take_overrides
from bugbot_astar.ros.runtime.process import ros_process
from bugbot_astar.ros.runtime.topics import NEWEST, QUEUED, advertise, subscribe
from bugbot_astar.status import Reason, Status

BYTES_A_POSE = 128
"""On the wire, with a frame's name of any usual length."""


class BridgeNode:
    """Sends a command at every tick: zeros whenever it is not driving."""

    def __init__(
        self, stack: NavigationServer, node: Node, own_stamps: Container[int] = ()
    ) -> None:
        self._stack, self._own_stamps = stack, own_stamps
        self._commands = advertise(node, Float32MultiArray, "bugbot/drive", NEWEST)
        self._command = Float32MultiArray()
        # The label lets the driver tell two living bridges from a living and a dead one.
        self._command.layout.dim = [MultiArrayDimension(label=uuid4().hex[:8], size=3, stride=3)]
        self._status = StatusPublisher(node, stack.clock, "drive_status")
        self._followed: tuple[GoalHandle | None, list[FramedPose], int] = None, [], 0
        # Volatile, although `plan` is latched: a restart must not take up an old path.
        subscribe(node, Path, "plan", self._on_path, QUEUED, raw=True)
        node.create_service(Trigger, "cancel", self._on_cancel)
        stack.outputs.insert(0, self._publish)

    def _on_path(self, raw: bytes) -> None:
        """Unpacking a path is slow, so one that is ours or too long is known without that."""
        stack = self._stack
        if nanoseconds(deserialize_message(raw, Header).stamp) in self._own_stamps:
            return
        if len(raw) > BYTES_A_POSE * MAX_PATH_POINTS:
            stack.submit(_refuse_long_path, is_goal=False)
            return
        path = deserialize_message(raw, Path)
        if not path.poses:
            stack.cancel("Stopped by an empty path.")
            return
        places = [FramedPose.of(each.pose, each.header) for each in path.poses]
        places = [place._replace(frame=place.frame or frame_of(path.header)) for place in places]
        goal_id = nanoseconds(path.poses[-1].header.stamp)
        if (order := stack.order) and goal_id == order.id and not order.status.active:
            return  # a goal that has ended stays ended
        if order and order.status.active and (order, places, goal_id) == self._followed:
            return
        order = stack.submit(partial(self._follow, places), goal_id, is_goal=False)
        self._followed = order, places, goal_id

    def _follow(self, places: list[FramedPose]) -> Task:
        try:
            return self._stack.follow(places)
        except PlanningError as error:
            if error.reason == Reason.TF_ERROR:
                raise PlanningError(Reason.INVALID_PATH, error.message) from error
            raise

    def _on_cancel(self, _: Trigger.Request, reply: Trigger.Response) -> Trigger.Response:
        self._stack.cancel("Cancelled; send a new goal to go on.")
        reply.success, reply.message = True, "The robot is stopped."
        return reply

    def _publish(self, now: float) -> None:
        stack, order = self._stack, self._stack.order
        self._command.data = [float(axis) for axis in stack.command]
        self._commands.publish(self._command)
        if order:
            status = stack.explain(order.status, now)
            self._status.publish(now, status, order.id, partial(_figures, order))
        else:
            idle = Status(Reason.IDLE, "Waiting for a goal, or for a path on 'plan'.")
            self._status.publish(now, stack.readiness(now, drives=True) or idle)


def _refuse_long_path() -> Task:
    raise PlanningError(Reason.INVALID_PATH, f"A path may have at most {MAX_PATH_POINTS:,} poses.")


def _figures(order: GoalHandle) -> dict[str, object]:
    names = "remaining", "time_remaining", "deviation"
    return {name: getattr(order.task, name, 0.0) for name in names}


def main() -> None:
    with ros_process("bridge_node") as process:
        stack = NavigationServer(process, [process.node], take_overrides([process.node]))
        BridgeNode(stack, process.node)
        stack.run()


if __name__ == "__main__":
    main()
