"""Time a goal's round trip through planner_node, beside `Planner.plan` and a bare rclpy node.

    python benchmarks/ros_latency.py [MAP ...] [--robot-radius 0.22]

The bare node answers each goal with the very Path that planner_node sent, built in advance. Run it
on a native ROS 2 and a quiet machine.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from statistics import median

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Path
from numpy.typing import NDArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bugbot_astar import GridMap, Planner, PlannerSettings, PlanningError, load_map
from bugbot_astar.ros.outputs.displays import expansion_order
from bugbot_astar.ros.runtime import messages
from bugbot_astar.ros.runtime.topics import LATCHED, NEWEST

Point = tuple[float, float]
PAUSE = 0.03
"""Seconds of rest before each timing, so that each starts equally cold."""
COLUMNS = ["map", "plan", "bare node", "planner_node", "over bare", "costmap", "expanded"]


def run_bare_node() -> None:
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, reply = rclpy.create_node("bare_node"), [Path()]
    publisher = node.create_publisher(Path, "bare_plan", LATCHED)
    node.create_subscription(Path, "next_reply", partial(reply.__setitem__, 0), NEWEST)
    node.create_subscription(PoseStamped, "bare_goal", lambda _: publisher.publish(reply[0]), 1)
    rclpy.spin(node)


class Client:
    """Sends goals and waits for paths."""

    def __init__(self) -> None:
        self.node = rclpy.create_node("client")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.heard: list[Path] = []
        kinds = {"goal_pose": PoseStamped, "bare_goal": PoseStamped, "next_reply": Path}
        kinds |= {"initialpose": PoseWithCovarianceStamped, "map": OccupancyGrid}
        self.to = {name: self.node.create_publisher(kinds[name], name, LATCHED) for name in kinds}
        for topic in ("plan", "bare_plan"):
            self.node.create_subscription(Path, topic, self.heard.append, NEWEST)

    def ask(self, topic: str, goal: PoseStamped) -> None:
        self.heard.clear()
        self.to[topic].publish(goal)
        while not self.heard:
            self._executor.spin_once()

    def rest(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self._executor.spin_once(timeout_sec=0.05)


def milliseconds(job: Callable[[], object]) -> float:
    time.sleep(PAUSE)
    began = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - began)


def seeded_goals(planner: Planner, count: int) -> tuple[Point, list[Point]]:
    """A start, and goals that it can reach."""
    costs, generator = planner.costmap(), np.random.default_rng(0)
    free = np.argwhere((costs >= 0) & (costs < 99))
    while True:
        start, *ends = (planner.grid.cell_to_world(*c) for c in generator.choice(free, 2 * count))
        goals = []
        for end in ends:
            try:
                planner.plan(start, end)
                goals.append(end)
            except PlanningError:
                continue
        if len(goals) >= count:
            return start, goals[:count]


def measure(client: Client, grid: GridMap, radius: float, count: int) -> list[float]:
    """Median milliseconds, in the order of COLUMNS."""
    planner, header = Planner(grid, PlannerSettings(robot_radius=radius)), messages.to_header(0, "")
    client.to["map"].publish(messages.to_occupancy_grid(grid, grid.cells, header))
    planner.prepare()
    start, goals = seeded_goals(planner, count)
    pose = PoseWithCovarianceStamped()
    pose.pose.pose = messages.to_pose(*start, 0.0)
    client.to["initialpose"].publish(pose)
    client.rest(5 + grid.cells.size * 4e-6)  # the node builds its own tables
    display = client.node.create_publisher(OccupancyGrid, "display", LATCHED)

    def show(cells: Callable[[], NDArray[np.int8]]) -> None:
        display.publish(messages.to_occupancy_grid(grid, cells(), header))

    rows = []
    for end in goals:
        stamp = messages.to_header(time.time_ns(), "")
        goal = PoseStamped(header=stamp, pose=messages.to_pose(*end, 0.0))
        ours = milliseconds(partial(client.ask, "goal_pose", goal))
        client.to["next_reply"].publish(client.heard[0])
        bare = milliseconds(partial(client.ask, "bare_goal", goal))
        plan = milliseconds(partial(planner.plan, start, end))
        costmap = milliseconds(partial(show, planner.costmap))
        expanded = milliseconds(partial(show, partial(expansion_order, planner)))
        rows.append((plan, bare, ours, ours / bare, costmap, expanded))
    return [median(column) for column in zip(*rows, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", default=["arena"])
    parser.add_argument("--robot-radius", type=float, default=0.06)
    parser.add_argument("--goals", type=int, default=60)
    options = parser.parse_args()
    ros_args = ["--ros-args", "-r", f"__ns:=/latency_{os.getpid()}", "--log-level", "error"]
    planner = ["-m", "bugbot_astar.ros.planner_node", *ros_args]
    planner += ["-p", f"robot_radius:={options.robot_radius}"]
    commands = [planner, [__file__, "--bare", *ros_args]]
    nodes = [subprocess.Popen([sys.executable, *command]) for command in commands]
    rclpy.init(args=ros_args)
    table = Table(*COLUMNS, title="Medians, in milliseconds but for the ratio")
    try:
        client = Client()
        while not all(publisher.get_subscription_count() for publisher in client.to.values()):
            client.rest(0.1)
        for name in options.maps:
            times = measure(client, load_map(name), options.robot_radius, options.goals)
            table.add_row(Text(PurePath(name).stem), *(f"{each:.2f}" for each in times))
    finally:
        for node in nodes:
            node.terminate()
            node.wait()
    Console().print(table)


if __name__ == "__main__":
    run_bare_node() if "--bare" in sys.argv else main()
