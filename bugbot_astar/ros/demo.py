"""Drive the arena through the nodes, without `launch`, and draw the trip."""

from __future__ import annotations

import bugbot_astar.ros.runtime.required  # noqa: F401

# isort: split

import argparse
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry, Path

from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.autopilot.trip import Trip
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.interop.frames import FramedPose
from bugbot_astar.maps.loading import load_world
from bugbot_astar.ros.goal import GoalClient
from bugbot_astar.ros.launching.lifetime import ENDS_WITH_PARENT
from bugbot_astar.ros.map_node import HOSTED
from bugbot_astar.ros.runtime.process import ros_process
from bugbot_astar.ros.runtime.topics import LATCHED, SENSOR, subscribe
from bugbot_astar.status import Reason
from bugbot_astar.views.pictures.trips import save_trip


@contextmanager
def running_nodes(ros_args: list[str]) -> Iterator[list[subprocess.Popen[bytes]]]:
    """The two processes, with their defaults: the arena and the simulated BugBot."""
    python = [*ENDS_WITH_PARENT, sys.executable]
    nodes = [
        subprocess.Popen([*python, "-m", f"bugbot_astar.ros.{name}", *options, *ros_args])
        for name, *options in (("autopilot", HOSTED), ("driver_node",))
    ]
    try:
        yield nodes
    finally:
        for node in nodes:
            node.terminate()
        for node in nodes:
            node.wait()


def position(stamped: PoseStamped) -> tuple[float, float]:
    return stamped.pose.position.x, stamped.pose.position.y


def pose_of(message: Odometry | PoseWithCovarianceStamped) -> Pose:
    return Pose(*FramedPose.of(message.pose.pose, message.header).goal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", metavar="FILE", help="where to draw the trip")
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help="for every node")
    options = parser.parse_args()
    world = load_world("arena")
    assert world.goal is not None
    # A namespace of its own keeps the demo's commands away from any real robot.
    ros_args = ["--ros-args", "-r", f"__ns:=/demo_{os.getpid()}", "-r", "/tf:=tf"]
    ros_args += ["-r", "/tf_static:=tf_static", "--log-level", "error", *options.ros_args]
    paths: list[Path] = []
    truth: deque[Odometry] = deque(maxlen=1)
    rows: list[tuple[float, Pose, Pose]] = []

    def record(believed: PoseWithCovarianceStamped) -> None:
        if truth:
            rows.append((time.monotonic(), pose_of(truth[0]), pose_of(believed)))

    with ros_process("demo", ros_args) as process:
        subscribe(process.node, Path, "plan", paths.append, LATCHED)
        subscribe(process.node, Odometry, "ground_truth", truth.append, SENSOR)
        subscribe(process.node, PoseWithCovarianceStamped, "pose", record, SENSOR)
        with running_nodes(ros_args) as nodes:

            def has_failed() -> bool:
                return process.interrupted or any(node.poll() for node in nodes)

            process.run(0.1, lambda now: None, until=lambda: rows or has_failed(), steady=True)
            if has_failed():
                sys.exit("The nodes did not start.")
            client = GoalClient(process, [world.goal])
            arrived = client.run()
    if options.picture:
        name, _, message = client.outcome.partition(": ")
        times, poses, believed = (np.array(column) for column in zip(*rows, strict=True))
        lines = [np.array([position(each) for each in path.poses]) for path in paths if path.poses]
        trip = Trip(
            Reason.__members__.get(name, Reason.FAULT),
            message,
            AutopilotSettings.for_robot().body,
            world.grid,
            goals=[world.goal],
            paths=lines,
            poses=poses,
            believed=believed,
            times=times - times[0],
            duration=times[-1] - times[0],
        )
        save_trip(trip, options.picture)
    sys.exit(0 if arrived else 1)


if __name__ == "__main__":
    main()
