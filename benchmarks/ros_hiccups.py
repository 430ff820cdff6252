"""What `cmd_vel` does through gaps, new goals and a killed launch, and memory in each state.

It needs a sourced workspace with this package built, and Linux. It launches the nodes on a
simulated lidar base whose limits are 0.5 m/s and 0.4 m/s², and publishes /clock for them.
"""

from __future__ import annotations

import argparse
import itertools
import math
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Twist
from ros_trial import launched, usage
from std_srvs.srv import Trigger

from bugbot_astar.geometry.pose import Pose, Velocity
from bugbot_astar.interop.decoding import values_of
from bugbot_astar.interop.settings import FrameSettings
from bugbot_astar.maps.loading import load_world
from bugbot_astar.robots.command import MotorCommand
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.ros.backends.sensor_publisher import SensorPublisher
from bugbot_astar.ros.runtime.messages import to_header, to_pose
from bugbot_astar.ros.runtime.process import Process, ros_process
from bugbot_astar.ros.runtime.topics import QUEUED, advertise, optional, subscribe
from bugbot_astar.simulation.robot import SimulatedRobot

Clock = optional("rosgraph_msgs.msg", "Clock")
SPEED, TURN_RATE, PERIOD = 0.5, 1.5, 0.02
BASE: dict[str, Any] = {"motion_model": "diff", "robot_radius": 0.2, "acceleration_time": 1.25}
BASE |= {"max_linear_vel": SPEED, "max_angular_vel": TURN_RATE}
BASE_TIMEOUT = 0.5
"""Seconds after which the base drops a command, as ros2_control's diff_drive_controller does."""
START, ENDS = Pose(2.0, 3.0), (2.0, 38.0)
HALL = {
    "size": [40, 6],
    "resolution": 0.05,
    "walls": [
        *([0, y, 40, 0.1] for y in (0, 5.9)),
        *([x, 0, 0.1, 6] for x in (0, 39.9)),
        *([x, 5.0 * (x % 2) + 0.4, 0.3, 0.3] for x in range(1, 39, 3)),
    ],
}


class Bench:
    """The base, the clock and a user, for one launch. Time passes only during `run`."""

    def __init__(self, process: Process, hall: Path, launch: subprocess.Popen[bytes]) -> None:
        settings = DriverSettings(simulated_robot="lidar_base", **BASE)
        self.robot = SimulatedRobot.from_settings(settings, load_world(hall), START)
        self.launch, self.gap = launch, ""
        self.speeds: list[tuple[float, float]] = []
        """The time of each message on `cmd_vel`, and its speed."""
        self.statuses: list[DiagnosticStatus] = []
        self._process, node = process, process.node
        self._sensors = SensorPublisher(node, process.clock, FrameSettings(), "odom", "scan")
        self._clock = advertise(node, Clock, "/clock", QUEUED)
        self._goals = advertise(node, PoseStamped, "goal_pose", QUEUED)
        self._cancel = node.create_client(Trigger, "cancel")
        self._seconds, self._tick_time, self._ids = 100.0, time.monotonic(), itertools.count(1)
        subscribe(node, Twist, "cmd_vel", self._on_twist, QUEUED)
        subscribe(node, DiagnosticStatus, "drive_status", self.statuses.append, QUEUED)
        self.run(60, lambda: self.statuses and self.statuses[-1].name == "IDLE")

    def run(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        process, end = self._process, time.monotonic() + seconds
        process.run(
            PERIOD,
            self._tick,
            lambda: process.interrupted or time.monotonic() > end or until(),
            steady=True,
        )
        if process.interrupted:
            raise KeyboardInterrupt

    def send_goal(self, x: float, y: float = START.y) -> None:
        header = to_header(next(self._ids), "map")
        self._goals.publish(PoseStamped(header=header, pose=to_pose(x, y)))

    def cancel(self) -> None:
        self._process.call_soon(lambda: self._cancel.call_async(Trigger.Request()))

    def cruise(self) -> float:
        """Head for the further end of the hall, and return its x once at full speed."""
        x = max(ENDS, key=lambda end: abs(end - self.robot.true_pose.x))
        self.send_goal(x)
        self.run(1)
        self.run(30, lambda: self.robot.true_velocity.x > 0.95 * SPEED)
        self.run(0.5)
        del self.speeds[:-1], self.statuses[:]
        return x

    def report(self, name: str, began: float) -> None:
        times, speeds = np.array(self.speeds).T
        stops, steps = times[speeds == 0], np.diff(speeds)
        stop = f"zero after {stops[0] - began:.2f} s" if len(stops) else "never zero"
        reasons = [f"{each.name}/{values_of(each)['active']}" for each in self.statuses]
        print(
            f"{name}: {stop}; steps from {steps.min():+.3f} to {steps.max():+.3f} m/s; "
            f"least {speeds.min():.2f}, last {speeds[-1]:.2f}; {self.robot.contacts} contacts; "
            f"{' '.join(reason for reason, _ in itertools.groupby(reasons))}"
        )
        for message in dict.fromkeys(e.message for e in self.statuses if e.name != "DRIVING"):
            print(f"    {message}")

    def children(self, name: str = "") -> list[int]:
        """The living processes of the launch's session whose command has `name` in it."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                state, _, _, session, *_ = (folder / "stat").read_text().rpartition(")")[2].split()
                is_ours = int(session) == self.launch.pid and state != "Z"
                if is_ours and name in (folder / "cmdline").read_text():
                    found.append(int(folder.name))
        return found

    @contextmanager
    def without(self, what: str) -> Iterator[None]:
        """A gap in the clock, the odometry or the scans; or a stalled program of that name."""
        stalled = self.children(f"/ros/{what}.py\0")
        self.gap = what
        for pid in stalled:
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            self.gap = ""
            for pid in stalled:
                os.kill(pid, signal.SIGCONT)

    def _on_twist(self, twist: Twist) -> None:
        self.speeds.append((time.monotonic(), twist.linear.x))
        velocity = Velocity(twist.linear.x, 0.0, twist.angular.z)
        self.robot.drive(MotorCommand.from_velocity(velocity, SPEED, TURN_RATE))

    def _tick(self, now: float) -> None:
        last_time, self._tick_time = self._tick_time, time.monotonic()
        if self.speeds and self._tick_time - self.speeds[-1][0] > BASE_TIMEOUT:
            self.robot.stop()
        if self.gap == "clock":
            return
        self._seconds += min(self._tick_time - last_time, 5 * PERIOD)
        self._clock.publish(Clock(clock=to_header(round(self._seconds * 1e9), "").stamp))
        reading = self.robot.read(now)
        if self.gap == "odometry":
            self._sensors.publish_scan(reading)
        else:
            self._sensors.publish(
                reading._replace(scan=None) if self.gap == "scan" else reading, now
            )


def hiccups(bench: Bench) -> None:
    gaps = ("clock", 8), ("odometry", 0.7), ("odometry", 3), ("scan", 3), ("driver_node", 2)
    for what, seconds in (*gaps, ("autopilot", 2)):
        bench.cruise()
        began = time.monotonic()
        with bench.without(what):
            bench.run(seconds)
        bench.run(3)
        bench.report(f"No {what} for {seconds} s", began)

    x, began = bench.cruise(), time.monotonic()
    for number in range(50):
        bench.send_goal(x, START.y + 0.5 * math.sin(number))
        bench.run(0.1)
    bench.report("50 goals in 5 s", began)

    bench.cruise()
    began = time.monotonic()
    bench.cancel()
    bench.run(2.5)
    bench.report("A cancel", began)


def memory(bench: Bench, minutes: float) -> None:
    for what in ("nothing", "odometry", "scan", "clock", "driver_node"):
        megabytes = []
        bench.cruise()
        with bench.without(what):
            for _ in range(round(6 * minutes) + 1):
                if what == "nothing":
                    bench.cruise()
                bench.run(10)
                megabytes.append(usage(bench.launch).rss_megabytes)
                del bench.speeds[:-1], bench.statuses[:-1]
        middle, status = megabytes[len(megabytes) // 2], bench.statuses[-1]
        print(
            f"Missing {what}: {megabytes[0]:.1f}, {middle:.1f}, {megabytes[-1]:.1f} MB; "
            f"{status.name}/{values_of(status)['active']}"
        )


def kill(bench: Bench, number: signal.Signals) -> None:
    bench.cruise()
    began = time.monotonic()
    bench.launch.send_signal(number)
    bench.run(10, lambda: not bench.children())
    ended = time.monotonic() - began
    bench.run(0.5)
    bench.report(f"{number.name} to the launch", began)
    print(f"    {len(bench.children())} processes are left after {ended:.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", type=float, metavar="MINUTES", help="in each state")
    parser.add_argument("--signal", choices=("SIGINT", "SIGTERM", "SIGKILL"), default="SIGKILL")
    parser.add_argument("--only-kill", action="store_true", help="skip the other events")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="hiccups_"))
    print(f"The launch's log is in {folder}.")
    (hall := folder / "hall.yaml").write_text(str(HALL))
    given = BASE | {"map": hall, "robot": "cmd_vel", "start": "2 3 0", "use_sim_time": True}
    given |= {"input_timeout": 1e6} if options.memory else {}
    arguments = ["bugbot_astar", "navigation.launch.py", *(f"{k}:={v}" for k, v in given.items())]
    with (
        ros_process("bench", ["--ros-args", "-p", "use_sim_time:=true"]) as process,
        launched(arguments, folder / "log") as launch,
    ):
        bench = Bench(process, hall, launch)
        if options.memory:
            memory(bench, options.memory)
        elif not options.only_kill:
            hiccups(bench)
        kill(bench, signal.Signals[options.signal])


if __name__ == "__main__":
    main()
