"""Serves Nav2's lifecycle, as its clients and its RViz panel expect. A pause stops the robot."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from bugbot_astar.interop.settings import Nav2Settings
from bugbot_astar.ros.runtime.topics import optional, serve
from bugbot_astar.ros.server.navigation_server import NavigationServer

STATE_IDS = {"unconfigured": 1, "inactive": 2, "active": 3, "finalized": 4}
STARTUP, PAUSE, RESUME, RESET, SHUTDOWN, CONFIGURE, CLEANUP = range(7)
STATE_AFTER = {
    STARTUP: "active",
    PAUSE: "inactive",
    RESUME: "active",
    RESET: "unconfigured",
    SHUTDOWN: "finalized",
    CONFIGURE: "inactive",
    CLEANUP: "unconfigured",
}
SERVERS = (
    *("bt_navigator", "planner_server", "controller_server", "smoother_server", "behavior_server"),
    *("waypoint_follower", "velocity_smoother", "collision_monitor", "docking_server"),
    "route_server",
)
REFUSAL = "Navigation is {}; resume or start it with Nav2's RViz panel, or with lifecycleStartup()."


class Lifecycle:
    """A pause keeps the task for the resume. Any other way out of `active` ends it."""

    def __init__(self, server: NavigationServer) -> None:
        self._server = server
        self._obey(STARTUP if server.parameters.get(Nav2Settings).autostart else RESET)
        _serve_manager(
            server.node, "lifecycle_manager_navigation", SERVERS, lambda: self._state, self._obey
        )

    def _obey(self, command: int) -> None:
        server, self._state = self._server, STATE_AFTER[command]
        refusal = "" if self._state == "active" else REFUSAL.format(self._state)
        server.readiness.refusal = refusal
        if command == PAUSE:
            server.pilot.pause()
        else:
            if refusal:
                server.cancel(refusal)
            server.pilot.resume()
        server.process.wake()


def serve_always_active(node: Node, manager: str, server: str) -> list[Any]:
    """Serve the lifecycle of a part that need never stop, since it moves nothing."""
    return _serve_manager(node, manager, [server], lambda: "active", lambda command: None)


def _serve_manager(
    node: Node,
    manager: str,
    servers: Sequence[str],
    state: Callable[[], str],
    obey: Callable[[int], None],
) -> list[Any]:
    def is_active(_: Any, reply: Any) -> Any:
        reply.success = state() == "active"
        return reply

    def manage(request: Any, reply: Any) -> Any:
        if request.command in STATE_AFTER:
            obey(request.command)
            reply.success = True
        return reply

    def get_state(_: Any, reply: Any) -> Any:
        reply.current_state.id, reply.current_state.label = STATE_IDS[state()], state()
        return reply

    state_type = optional("lifecycle_msgs.srv", "GetState")
    services = [
        (Trigger, f"{manager}/is_active", is_active),
        (optional("nav2_msgs.srv", "ManageLifecycleNodes"), f"{manager}/manage_nodes", manage),
        *((state_type, f"{server}/get_state", get_state) for server in servers),
    ]
    return [serve(node, kind, name, answer) for kind, name, answer in services if kind]
