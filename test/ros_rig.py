"""Starts nodes as processes and talks to them by their public names only."""

import itertools
import math
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path as FilePath

import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from ros_nursery import STRICT
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Float32MultiArray
from std_srvs.srv import Trigger

from bugbot_astar.ros.runtime.topics import NEWEST, drain, poll

DEEP = QoSProfile(depth=100)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
FULL_ROS = shutil.which("ros2") is not None
timing_only = pytest.mark.skipif(
    not FULL_ROS, reason="it times a stop, on a native ROS; test/autopilot checks the behaviour"
)
native_only = pytest.mark.skipif(
    not FULL_ROS, reason="emulation is slow, and a test beside it covers the same code"
)
# ROS's wheels run in CI, often emulated, where a process may stall for a second or more.
PATIENT = (
    {}
    if FULL_ROS
    else {
        "pose_timeout": 2.0,
        "node_timeout": 4.0,
        "scan_timeout": 3.0,
        "command_timeout": 1.0,
        "input_timeout": 10.0,
        "max_planning_time": 20.0,
        "odom_frequency": 20.0,
        "controller_frequency": 10.0,
    }
)
LISTENING_PERIOD = 0.005 if FULL_ROS else 0.1
PATIENCE = 30 if FULL_ROS else 90
TYPES = {
    "plan": Path,
    "odom": Odometry,
    "ground_truth": Odometry,
    "pose": PoseWithCovarianceStamped,
    "scan": LaserScan,
    "map": OccupancyGrid,
    "costmap": OccupancyGrid,
    "expanded": OccupancyGrid,
    "goal_pose": PoseStamped,
    "initialpose": PoseWithCovarianceStamped,
    "bugbot/drive": Float32MultiArray,
    "plan_status": DiagnosticStatus,
    "drive_status": DiagnosticStatus,
    "driver_status": DiagnosticStatus,
}
_numbers = itertools.count(1)
_debris = set()


def remove_debris():
    """Fast DDS's shared memory, which a killed process cannot remove itself."""
    for name in _debris:
        for file in (name, f"{name}_el", f"{name}_sl"):
            with suppress(OSError):
                os.remove(file)


def set_pose(pose, x, y, yaw):
    """No yaw is the zero quaternion."""
    pose.position.x, pose.position.y = float(x), float(y)
    turn = (0.0, 0.0) if yaw is None else (math.sin(yaw / 2), math.cos(yaw / 2))
    pose.orientation.z, pose.orientation.w = turn


def yaw_of(pose):
    return 2 * math.atan2(pose.orientation.z, pose.orientation.w)


def xy(pose):
    return pose.position.x, pose.position.y


def stamped(x, y, yaw=None, frame="map", sec=0):
    message = PoseStamped()
    message.header.frame_id, message.header.stamp.sec = frame, sec
    set_pose(message.pose, x, y, yaw)
    return message


def path_through(*points):
    """As another planner would send it: unstamped, and with any final heading."""
    path = Path(poses=[stamped(*point) for point in points])
    path.header.frame_id = "map"
    return path


def map_message(cells, resolution, origin=(0, 0, 0)):
    message = OccupancyGrid(data=array("b", cells.astype("int8").tobytes()))
    message.header.frame_id = "map"
    message.info.height, message.info.width = cells.shape
    message.info.resolution = resolution
    set_pose(message.info.origin, *origin)
    return message


def as_arguments(parameters):
    return [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]


def values(status):
    return {each.key: each.value for each in status.values}


class Heard(Sequence):
    """A topic's messages. Most are never looked at, so each is decoded only when it is."""

    def __init__(self, kind):
        self.raw = []
        self._decode = cache(lambda index: deserialize_message(self.raw[index], kind))

    def __len__(self):
        return len(self.raw)

    def __getitem__(self, index):
        chosen = range(len(self))[index]
        return list(map(self._decode, chosen)) if isinstance(index, slice) else self._decode(chosen)


class Repeater:
    """A timer that does not wake rclpy's executor, which costs an emulator more than its work."""

    def __init__(self, period, callback):
        self.period, self.callback = period, callback
        self.reset()

    def reset(self):
        self.is_running, self.due = True, time.monotonic() + self.period

    def cancel(self):
        self.is_running = False


class Rig:
    """One namespace. Its node's callbacks and timers take turns, and it records what it watches."""

    def __init__(self, folder, nursery):
        self.nursery, self._watched = nursery, []
        self.folder, self.namespace = folder, f"/test_{os.getpid()}_{next(_numbers)}"
        self.remaps = [
            f"{name}:={self.namespace}{name}" for name in ("/tf", "/tf_static", "/clock")
        ]
        self.remaps = ["--ros-args", *(word for rule in self.remaps for word in ("-r", rule))]
        self.node = rclpy.create_node(
            "rig", namespace=self.namespace, cli_args=self.remaps, start_parameter_services=False
        )
        self.processes, self.heard, self.times = {}, {}, {}
        self.expects_tracebacks = False
        self._publishers, self._clients, self._is_open = {}, {}, True
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._turn, self._repeaters = threading.Lock(), [Repeater(LISTENING_PERIOD, self._listen)]
        self._threads = [
            threading.Thread(target=f, daemon=True) for f in (self._spin, self._repeat)
        ]
        for thread in self._threads:
            thread.start()

    def every(self, period, callback):
        self._repeaters.append(repeater := Repeater(period, callback))
        return repeater

    def _spin(self):
        while self._is_open:
            handler, _, _ = self._executor.wait_for_ready_callbacks()
            with self._turn:
                handler()
            handler.result()

    def _repeat(self):
        while self._is_open:
            first = min(self._repeaters, key=lambda each: each.due)
            time.sleep(max(first.due - time.monotonic(), 0))
            first.due = max(first.due + first.period, time.monotonic())
            with self._turn:
                if first.is_running:
                    first.callback()

    def _listen(self):
        for subscription in self._watched:
            drain(subscription)

    def close(self):
        for name in self.processes:
            self.signal(name, signal.SIGINT)
        for name, process in self.processes.items():
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                self.signal(name, signal.SIGKILL)
        self._is_open = False
        self._executor.create_task(lambda: None)
        for thread in self._threads:
            thread.join()
        self.node.destroy_node()
        for name in self.processes:
            output = self.output(name)
            assert self.expects_tracebacks or "Traceback" not in output, output

    # Processes

    def run(self, name, command):
        with open(self.folder / f"{name}.log", "ab") as log:
            environment = {**os.environ, "ROS_LOG_DIR": str(self.folder), **STRICT}
            self.processes[name] = subprocess.Popen(
                command, stdout=log, stderr=log, env=environment
            )
        return self.processes[name]

    def start(self, name, *arguments, module=None, env=None, **parameters):
        """Start a node unless it is running."""
        if name in self.processes and self.processes[name].poll() is None:
            return self.processes[name]
        words = [*map(str, arguments), *self.remaps, "-r", f"__ns:={self.namespace}"]
        words += as_arguments({**PATIENT, **parameters})
        log, env = self.folder / f"{name}.log", {"ROS_LOG_DIR": str(self.folder), **(env or {})}
        log.touch()
        module = module or f"bugbot_astar.ros.{name}"
        self.processes[name] = self.nursery.start(module, words, log, env)
        return self.processes[name]

    def signal(self, name, number):
        process = self.processes[name]
        if number == signal.SIGKILL:
            with suppress(OSError):
                mapped = FilePath(f"/proc/{process.pid}/maps").read_text()
                _debris.update(re.findall(r"/dev/shm/(?:sem\.)?fast\w+", mapped))
        process.send_signal(number)

    def exit_status(self, name):
        return self.processes[name].wait(240)

    def output(self, name):
        return (self.folder / f"{name}.log").read_text()

    # Listening

    def watch(self, *topics, kind=None, qos=None):
        for topic in topics:
            if topic not in self.heard:
                its_kind = kind or TYPES[topic]
                heard, times = self.heard[topic], self.times[topic] = Heard(its_kind), []

                def record(raw, heard=heard, times=times):
                    times.append(time.monotonic())
                    heard.raw.append(raw)

                usual = qos_profile_sensor_data if topic in ("odom", "scan") else DEEP
                self._watched.append(
                    poll(self.node, its_kind, topic, record, qos or usual, raw=True)
                )

    def wait(self, condition, what="a condition", timeout=PATIENCE):
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            if time.monotonic() > deadline:
                logs = "".join(
                    f"\n--- {name}\n{self.output(name)[-1500:]}" for name in self.processes
                )
                raise AssertionError(f"Waited in vain for {what}.{logs}")
            time.sleep(0.02 if FULL_ROS else 0.05)
        return result

    def expect(self, topic, accept=lambda _: True, since=None, timeout=PATIENCE):
        """The first acceptable message after the time `since`, which is now unless given."""
        self.watch(topic)
        since = time.monotonic() if since is None else since
        what = f"a fitting message on {topic}"
        return self.wait(
            lambda: next(filter(accept, self.since(topic, since)), None), what, timeout
        )

    def since(self, topic, moment):
        return self.heard[topic][bisect_left(self.times[topic], moment) :]

    def status(self, topic, *reasons, goal=None, since=None, timeout=PATIENCE):
        def accept(status):
            is_ours = goal is None or values(status)["goal_id"] == f"{goal}.000000000"
            return is_ours and (status.name in reasons or not reasons)

        return self.expect(topic, accept, since, timeout)

    def let_pass(self, topic, count=4):
        """Give the nodes time to misbehave, measured by a topic's heartbeat."""
        self.watch(topic)
        target = len(self.heard[topic]) + count
        self.wait(lambda: len(self.heard[topic]) >= target, f"{count} messages on {topic}")

    def assert_stops(self, since, topic="bugbot/drive", moving=lambda command: any(command.data)):
        """Commands become zeros and stay so for two seconds. Returns the seconds that took."""

        def last_motion():
            newest_first = reversed(range(len(heard)))
            return next((self.times[topic][n] for n in newest_first if moving(heard[n])), since)

        def is_still():
            return not moving(heard[-1]) and time.monotonic() - max(last_motion(), since) > 2

        heard = self.heard[topic]
        self.wait(is_still, "the robot to stop", timeout=30)
        moved = max(last_motion(), since)
        return next((when for when in self.times[topic] if when > moved), since) - since

    # Talking

    def publisher(self, topic, kind=None, qos=10):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind or TYPES[topic], topic, qos)
        return self._publishers[topic]

    def on_its_thread(self, function, *arguments, **keywords):
        """For what the spinning thread must not find half done."""
        task = self._executor.create_task(function, *arguments, **keywords)
        self.wait(task.done)
        return task.result()

    def reply(self, send, *arguments):
        future = self.on_its_thread(send, *arguments)
        self.wait(future.done, "a reply")
        return future.result()

    def send_action(self, kind, name, **fields):
        """Returns the goal's handle."""
        from rclpy.action import ActionClient

        if name not in self._clients:
            self._clients[name] = self.on_its_thread(ActionClient, self.node, kind, name)
        self.wait(self._clients[name].server_is_ready, name)
        return self.reply(self._clients[name].send_goal_async, kind.Goal(**fields))

    def publish(self, topic, message, to=1):
        """Once, when `to` subscribers are matched. Returns the time of sending."""
        publisher = self.publisher(topic, type(message))
        self.wait(lambda: publisher.get_subscription_count() >= to, f"subscribers to {topic}")
        sent = time.monotonic()
        publisher.publish(message)
        return sent

    def insist(self, topic, message, done):
        """Publish until it has had its effect: discovery may lose the first."""

        def attempt():
            self.publish(topic, message)
            time.sleep(0.3)
            return done()

        return self.wait(attempt, f"{topic} to take effect")

    def send_goal(self, x, y, yaw=None, frame="map"):
        """Returns its id, once the planner has echoed it."""
        self.watch("plan_status")
        goal, began = next(_numbers), time.monotonic()

        def is_echoed():
            ids = (values(status)["goal_id"] for status in self.since("plan_status", began))
            return f"{goal}.000000000" in ids

        self.insist("goal_pose", stamped(x, y, yaw, frame, goal), is_echoed)
        return goal

    def path_for(self, goal, since=0):
        def is_ours(path):
            return path.poses and path.poses[-1].header.stamp.sec == goal

        return self.expect("plan", is_ours, since)

    def initial_pose(self, x, y, yaw=0.0):
        message = PoseWithCovarianceStamped()
        message.header.frame_id = "map"
        set_pose(message.pose.pose, x, y, yaw)
        return message

    def call(self, kind, name, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        client = self._clients[name]
        self.wait(client.service_is_ready, name)
        for _ in range(6):  # a reply is lost if the server has yet to discover this client
            reply, deadline = client.call_async(kind.Request(**fields)), time.monotonic() + 10
            self.wait(lambda: reply.done() or time.monotonic() > deadline)  # noqa: B023
            if reply.done():
                return reply.result()
        raise AssertionError(f"{name} does not answer.")

    def cancel(self):
        assert self.call(Trigger, "cancel").success

    def set(self, node, **parameters):
        changes = [
            Parameter(key, value=value).to_parameter_msg() for key, value in parameters.items()
        ]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=changes).results[-1]


class Simulation:
    """Publishes /clock. Slow time lets emulated nodes steer as promptly as native ones do."""

    def __init__(self, rig):
        self.seconds = 100.0
        self._clock = rig.publisher("/clock", Clock)
        self.timer = rig.every(0.025 if FULL_ROS else 0.08, self._step)

    def _step(self):
        self.seconds += 0.025 if FULL_ROS else 0.05
        message = Clock()
        message.clock.sec, message.clock.nanosec = divmod(round(self.seconds * 1e9), 10**9)
        self._clock.publish(message)


class Base:
    """A plain base that turns `velocity` into odometry, and can be made to misbehave."""

    def __init__(self, rig, x, y, yaw=0.0, frame="map", clock=time.monotonic, topic="odom"):
        self.reset(x, y, yaw)
        self._rig, self._frame, self._clock, self._time = rig, frame, clock, clock()
        self._odom, self._commands = rig.publisher(topic, Odometry), None
        rig.every(0.04 if FULL_ROS else 0.08, self._step)

    def reset(self, x, y, yaw=0.0):
        self.x, self.y, self.yaw, self.velocity = x, y, yaw, (0.0, 0.0, 0.0)
        self.gain, self.is_silent = 1.0, False

    def obey_bridge(self):
        """As a base with the default speed limits."""

        def obey(command):
            forward, right, clockwise = command.data
            self.velocity = forward * 0.0015, right * -0.0015, clockwise * -0.015

        self._commands = poll(self._rig.node, Float32MultiArray, "bugbot/drive", obey, NEWEST)

    def _step(self):
        if self._commands:
            drain(self._commands)
        before, self._time = self._time, self._clock()
        forward, left, turn = (self.gain * (self._time - before) * each for each in self.velocity)
        self.x += forward * math.cos(self.yaw) - left * math.sin(self.yaw)
        self.y += forward * math.sin(self.yaw) + left * math.cos(self.yaw)
        self.yaw += turn
        odom = Odometry(child_frame_id="base_link")
        odom.header.frame_id = self._frame
        odom.header.stamp = self._rig.node.get_clock().now().to_msg()
        set_pose(odom.pose.pose, self.x, self.y, self.yaw)
        if not self.is_silent:
            self._odom.publish(odom)
