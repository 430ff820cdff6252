"""Drive the arena through the four nodes, without `launch`, and draw the trip."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from nav_msgs.msg import Odometry, Path

from bugbot_astar.maps.loading import load_world
from bugbot_astar.navigation.messages import Place
from bugbot_astar.navigation.senses import one_frame
from bugbot_astar.ros.goal import Errand
from bugbot_astar.ros.messages import to_place
from bugbot_astar.ros.paths import to_order
from bugbot_astar.ros.process import Process, ros_process
from bugbot_astar.ros.settings import NODE_SETTINGS
from bugbot_astar.ros.status import subscribe_status
from bugbot_astar.ros.topics import LATCHED, SENSOR
from bugbot_astar.settings import Footprint
from bugbot_astar.views.trip_pictures import draw_drive


@contextmanager
def running_nodes(ros_args: list[str]) -> Iterator[list[subprocess.Popen[bytes]]]:
    """The four nodes as processes, with their defaults: the arena and the simulated robot."""
    nodes = [
        subprocess.Popen([sys.executable, "-m", f"bugbot_astar.ros.{name}", *ros_args])
        for name in NODE_SETTINGS
    ]
    try:
        yield nodes
    finally:
        for node in nodes:
            node.terminate()
        for node in nodes:
            node.wait()


def wait_for_nodes(process: Process, nodes: list[subprocess.Popen[bytes]]) -> bool:
    """Whether both the planner and the bridge got ready, before a signal came or a node died."""
    reasons = {"planner": "", "bridge": ""}
    subscribe_status(process.node, "plan_status", lambda s: reasons.update(planner=s.reason))
    subscribe_status(process.node, "drive_status", lambda s: reasons.update(bridge=s.reason))
    process.node.create_timer(0.2, lambda: None)

    def is_ready() -> bool:
        return set(reasons.values()) == {"IDLE"}

    process.spin_until(
        lambda: is_ready() or process.interrupted or any(node.poll() for node in nodes)
    )
    return is_ready()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", metavar="FILE", help="where to draw the trip")
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help="for every node")
    options = parser.parse_args()
    world = load_world("arena")
    assert world.goal is not None
    # A namespace of its own keeps the demo's commands away from any real robot.
    ros_args = ["--ros-args", "-r", f"__ns:=/demo_{os.getpid()}", "-r", "/tf:=tf"]
    ros_args += ["--log-level", "error", *options.ros_args]
    paths: list[Path] = []
    trail: list[Odometry] = []
    with ros_process("demo", ros_args) as process:
        with running_nodes(ros_args) as nodes:
            if not wait_for_nodes(process, nodes):
                sys.exit("The nodes did not start.")
            process.node.create_subscription(Path, "plan", paths.append, LATCHED)
            process.node.create_subscription(Odometry, "odom", trail.append, SENSOR)
            arrived = Errand(process, Place(*world.goal)).run()
        if options.picture:
            lines = [to_order(path, one_frame).points for path in paths if path.poses]
            driven = np.array([to_place(odom.pose.pose, odom.header)[:2] for odom in trail])
            draw_drive(options.picture, world.grid, lines, [driven], Footprint().robot_radius)
    sys.exit(0 if arrived else 1)


if __name__ == "__main__":
    main()
