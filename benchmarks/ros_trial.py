"""A simulated lidar base on `cmd_vel`, and a navigation stack launched to drive it. Linux only.

The base has the body and limits in Nav2's own parameter file, which both stacks are given.
"""

from __future__ import annotations

import math
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from action_msgs.msg import GoalStatus
from ament_index_python.packages import get_package_share_directory
from geometry_msgs.msg import Twist, TwistStamped
from nav2_msgs.action import NavigateToPose
from PIL import Image
from rclpy.action import ActionClient
from tf2_msgs.msg import TFMessage
from tours import BASE

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.interop.cdr import write_transform
from bugbot_astar.interop.settings import FrameSettings
from bugbot_astar.maps.world import World
from bugbot_astar.robots.command import FULL_POWER, MotorCommand
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.ros.backends.sensor_publisher import SensorPublisher
from bugbot_astar.ros.runtime.messages import in_space, to_pose
from bugbot_astar.ros.runtime.process import Process
from bugbot_astar.ros.runtime.topics import LATCHED, QUEUED
from bugbot_astar.simulation.motors import BaseMotors
from bugbot_astar.simulation.robot import SimulatedRobot

LAUNCHES = {
    "nav2": ["nav2_bringup", "bringup_launch.py"],
    "ours": ["bugbot_astar", "navigation.launch.py", "robot:=cmd_vel"],
}
MOTORS = BaseMotors(acceleration=2.5, turn_acceleration=3.2, command_delay=0.05)
KIND_LIDAR: dict[str, Any] = {"self_hits": (), "speckle": 0.0, "veiling": 0.0, "silence": math.inf}
"""Nav2 expects these flaws to have been filtered out. The noise and the lost beams stay."""
RIM = 2
"""Cells."""
PERIOD = 0.02
COMMAND_TIMEOUT = 0.5
TRIP_TIMEOUT = 180.0
"""Seconds. In a warehouse, a goal behind the next shelf may be over 30 m away."""


class Trip(NamedTuple):
    has_succeeded: bool
    seconds: float
    miss: float
    """Metres from the goal, in truth."""


class Usage(NamedTuple):
    processor_seconds: float
    pss_megabytes: float
    rss_megabytes: float


class Base:
    """It moves, in real time, only during `run`."""

    def __init__(self, process: Process, world: World, start: Pose, **settings: Any) -> None:
        given = DriverSettings(simulated_robot="lidar_base", **BASE, **settings)
        self.robot = robot = SimulatedRobot.from_settings(given, world, start)
        assert robot.sensor
        robot.motors, robot.sensor = MOTORS, replace(robot.sensor, **KIND_LIDAR)
        self.commands = 0
        """How many have asked for motion."""
        self._first_moved_at = math.inf
        self.least_gap = math.inf
        self._process, node = process, process.node
        self._sensors = SensorPublisher(node, process.clock, FrameSettings(), "odom", "scan")
        link = write_transform(0, "base_link", "base_footprint", in_space(*ORIGIN))
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(link)
        is_stamped = os.environ["ROS_DISTRO"] >= "kilted"
        node.create_subscription(TwistStamped if is_stamped else Twist, "cmd_vel", self._go, QUEUED)
        self._commanded_at = -math.inf
        self._client = ActionClient(node, NavigateToPose, "navigate_to_pose")

    def run(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        process, end = self._process, time.monotonic() + seconds
        process.run(
            PERIOD, self._tick, lambda: process.interrupted or time.monotonic() > end or until()
        )
        if process.interrupted:
            raise KeyboardInterrupt

    def first_trip(self, goal: Pose, launch: subprocess.Popen[bytes]) -> float:
        """Ask until the stack drives, and return the time on the steady clock when it began to."""
        end = time.monotonic() + TRIP_TIMEOUT
        while not self.commands:
            if time.monotonic() > end or launch.poll() is not None:
                raise RuntimeError("The stack never drove; its log may say why.")
            self.run(0.1)
            if self._client.server_is_ready():
                self.trip(goal)
        return self._first_moved_at

    def trip(self, goal: Pose) -> Trip:
        request, began = NavigateToPose.Goal(), time.monotonic()
        request.pose.header.frame_id, request.pose.pose = "map", to_pose(*goal)
        handle, end = self._ask(partial(self._client.send_goal_async, request), 2.0), None
        if (
            handle
            and handle.accepted
            and not (end := self._ask(handle.get_result_async, TRIP_TIMEOUT))
        ):
            self._ask(handle.cancel_goal_async, 5.0)
        has_succeeded = end is not None and end.status == GoalStatus.STATUS_SUCCEEDED
        seconds = time.monotonic() - began
        self.run(2.0, lambda: not any(self.robot.true_velocity))
        return Trip(has_succeeded, seconds, math.dist(goal[:2], self.robot.true_pose[:2]))

    def _ask(self, send: Callable[[], Any], timeout: float) -> Any:
        """The reply, or None. Sent from any other thread, rclpy loses one that comes at once."""
        replies: list[Any] = []
        self._process.call_soon(lambda: send().add_done_callback(replies.append))
        self.run(timeout, lambda: replies)
        return replies[0].result() if replies else None

    def _go(self, message: Twist | TwistStamped) -> None:
        twist = getattr(message, "twist", message)
        shares = twist.linear.x / BASE["max_linear_vel"], -twist.angular.z / BASE["max_angular_vel"]
        forward, clockwise = np.clip(shares, -1, 1).tolist()
        self.robot.drive(MotorCommand(FULL_POWER * forward, 0.0, FULL_POWER * clockwise))
        self._commanded_at = time.monotonic()
        if any(shares):
            self.commands += 1
            self._first_moved_at = min(self._first_moved_at, self._commanded_at)

    def _tick(self, now: float) -> None:
        robot = self.robot
        if now - self._commanded_at > COMMAND_TIMEOUT:
            robot.stop()
        reading = robot.read(now)
        self._sensors.publish(reading, now)
        if reading.scan:
            gap = robot.scene.gap(robot.settings.body, robot.true_pose, 0.5)
            self.least_gap = min(self.least_gap, gap)


def write_inputs(folder: Path, world: World, start: Pose) -> list[str]:
    """The map, and Nav2's default parameters with a first pose, as launch arguments."""
    grid = world.grid
    # The simulator's world ends in a wall, which AMCL must find on the map.
    cells = np.pad(grid.cells, RIM, constant_values=100)
    origin = Pose(*grid.origin).compose(Pose(-RIM * grid.resolution, -RIM * grid.resolution, 0.0))
    shades = np.select([cells < 0, cells >= 50], [205, 0], 254).astype(np.uint8)
    Image.fromarray(shades[::-1]).save(folder / "map.pgm")
    layout = {"image": "map.pgm", "resolution": grid.resolution, "origin": list(origin)}
    layout |= {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    (folder / "map.yaml").write_text(yaml.safe_dump(layout))

    defaults = Path(get_package_share_directory("nav2_bringup"), "params", "nav2_params.yaml")
    parameters = yaml.safe_load(defaults.read_text())
    first_pose = {"set_initial_pose": True, "initial_pose": start._asdict()}
    parameters["amcl"]["ros__parameters"] |= first_pose
    # On a small computer Nav2 gives up goals because its own servers take over 20 ms to answer.
    parameters["bt_navigator"]["ros__parameters"]["default_server_timeout"] = 1000
    (folder / "params.yaml").write_text(yaml.safe_dump(parameters))
    return [f"map:={folder / 'map.yaml'}", f"params_file:={folder / 'params.yaml'}"]


@contextmanager
def launched(arguments: list[str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("w") as output:
        launch = subprocess.Popen(
            ["ros2", "launch", *arguments], stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield launch
    finally:
        launch.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            launch.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(launch.pid, signal.SIGKILL)


def usage(launch: subprocess.Popen[bytes]) -> Usage:
    """Of the launch and every process that it has started."""
    ticks, kilobytes = 0, {"Pss:": 0, "Rss:": 0}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has just ended
            fields = (process / "stat").read_text().rpartition(")")[2].split()
            if int(fields[3]) == launch.pid:
                ticks += sum(map(int, fields[11:15]))
                words = (process / "smaps_rollup").read_text().split()
                for name in kilobytes:
                    kilobytes[name] += int(words[words.index(name) + 1])
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), *(k * 1024 / 1e6 for k in kilobytes.values()))
