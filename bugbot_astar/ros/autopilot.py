"""autopilot: planner_node and bridge_node in one process, with one Autopilot between them."""

from __future__ import annotations

import bugbot_astar.ros.runtime.required  # noqa: F401

# isort: split

from bugbot_astar.ros.bridge_node import BridgeNode
from bugbot_astar.ros.map_node import host_map_node
from bugbot_astar.ros.planner_node import PlannerNode
from bugbot_astar.ros.runtime.parameters import take_overrides
from bugbot_astar.ros.runtime.process import ros_process
from bugbot_astar.ros.server.navigation_server import NavigationServer


def main() -> None:
    with ros_process("planner_node") as process:
        nodes = process.node, process.add_node("bridge_node")
        server = NavigationServer(process, nodes, take_overrides(nodes))
        planner = PlannerNode(server, drives=True)
        BridgeNode(server, nodes[1], planner.own_stamps)
        host_map_node(server)
        with planner.live_page():
            server.run()


if __name__ == "__main__":
    main()
