"""Shows a patrol's progress in Nav2's RViz panel. Importing this needs nav2_msgs.

Nav2's waypoint follower sends each waypoint to `navigate_to_pose`, and the panel listens in on
that action. So a patrol reports there too, as a goal that no client has sent.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from nav2_msgs.action import NavigateToPose
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node

from bugbot_astar.ros.nav2.reports import fill
from bugbot_astar.ros.runtime.topics import LATCHED, QUEUED, advertise

TOPIC = "navigate_to_pose/_action/{}"


class PanelFeedback:
    """Publishes beside the action's own server, under the patrol's goal id."""

    def __init__(self, node: Node) -> None:
        self._kind = NavigateToPose.Impl.FeedbackMessage
        self._feedback = advertise(node, self._kind, TOPIC.format("feedback"), QUEUED)
        self._status = advertise(node, GoalStatusArray, TOPIC.format("status"), LATCHED)

    def publish_feedback(self, handle: ServerGoalHandle, values: Mapping[str, Any]) -> None:
        """Publish those of a patrol's figures that the action's feedback has."""
        feedback = fill(NavigateToPose.Feedback(), values)
        self._feedback.publish(self._kind(goal_id=handle.goal_id, feedback=feedback))

    def publish_status(self, handle: ServerGoalHandle) -> None:
        """Publish how the patrol's own goal stands."""
        status = GoalStatus(status=handle.status)
        status.goal_info.goal_id = handle.goal_id
        self._status.publish(GoalStatusArray(status_list=[status]))
