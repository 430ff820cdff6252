"""Time the autopilot's control period and its cost, with nothing to disturb it and under load.

    python benchmarks/ros_control.py [--seconds 30] [CASE ...]

A simulated lidar base drives across a hall of 4 million cells. Each period is the time between two
commands on `bugbot/drive`. Run it on a native ROS 2 on Linux, on a quiet machine. To see how clouds
fare with the small receive buffer that many systems allow, on Cyclone DDS, set
CYCLONEDDS_URI='<Internal><SocketReceiveBufferSize max="208KiB"/></Internal>'.
"""

from __future__ import annotations

import argparse
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from array import array
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.qos import QoSProfile
from rich.console import Console
from rich.table import Table
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Float32MultiArray

from bugbot_astar import load_map
from bugbot_astar.interop.decoding import values_of
from bugbot_astar.ros.outputs.displays import XYZ
from bugbot_astar.ros.runtime import messages
from bugbot_astar.ros.runtime.topics import LATCHED, NEWEST, QUEUED, SENSOR, poll

NOMINAL = 0.05
WALLS = [[x, y, 0.2, 7] for x in range(5, 100, 5) for y in range(x % 10 // 5 * 3, 92, 10)]
HALL = f"size: [100, 100]\nresolution: 0.05\nwalls: {WALLS}\nstart: [2, 2, 0]\n"
BASE = ["robot:=simulated", "simulated_robot:=lidar_base", "motion_model:=diff"]
BASE += ["robot_radius:=0.22", "max_linear_vel:=0.5"]
CASES = {
    "plain": "driving",
    "map": "a new map every second",
    "cloud": "a 640 x 480 cloud at 15 Hz",
    "lossy": "the same, sent best-effort",
    "bare": "the reliable cloud, to a bare rclpy node instead",
    "web": "the live page served, but not open",
    "page": "the page opened in Chromium",
    "deaf": "a page that asks for more and never reads",
}
CLOUD_QOS = {"cloud": QUEUED, "lossy": SENSOR, "bare": QUEUED}
WEB_CASES = "web", "page", "deaf"
TESTS = Path(__file__).parents[1] / "test"
COLUMNS = ["case", "within 1.5 periods, %", "99th percentile, ms", "longest, ms", "core, %", "MB"]
COLUMNS += ["clouds a second"]


def floor_cloud() -> PointCloud2:
    """What a depth camera sees of an empty floor, with NaN for the upper half of its picture."""
    ahead, left = np.meshgrid(np.linspace(0.5, 4, 480), np.linspace(-0.6, 0.6, 640), indexing="ij")
    points = np.dstack([ahead, left * ahead, 0 * ahead, 0 * ahead]).astype("<f4")
    points[240:] = np.nan
    cloud = PointCloud2(height=480, width=640, point_step=16, row_step=16 * 640, fields=XYZ)
    cloud.header.frame_id, cloud.data = "base_link", array("B", points.tobytes())
    return cloud


def disturb(case: str, hall: str) -> None:
    """The map's and the cloud's publisher is a process of its own, so that it delays no reading."""
    rclpy.init()
    node, grid, chance = rclpy.create_node("load"), load_map(hall), np.random.default_rng(0)
    maps = node.create_publisher(OccupancyGrid, "map", LATCHED)

    def send_map() -> None:
        row, column = chance.integers(1000, 1990, 2)
        grid.cells[row : row + 4, column : column + 4] = 100
        maps.publish(messages.to_occupancy_grid(grid, grid.cells, messages.to_header(0, "map")))

    send_map()
    if case == "map":
        node.create_timer(1.0, send_map)
    if case in CLOUD_QOS:
        cloud, clouds = floor_cloud(), node.create_publisher(PointCloud2, "camera", CLOUD_QOS[case])
        node.create_timer(1 / 15, lambda: clouds.publish(cloud))
    rclpy.spin(node)


def browse(case: str, address: str) -> None:
    """Keep the live page open until interrupted."""
    if case == "page":
        chromium = runpy.run_path(str(TESTS / "browser.py"))["Browser"]
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
            closing(chromium(profile)) as browser,
        ):
            browser.open(address)
            signal.pause()
    page = runpy.run_path(str(TESTS / "page_client.py"))["PageClient"](address)
    wire = page.socket.get_extra_info("socket").dup()  # The client's own loop would read.
    seen = b'{"type": "seen"}'
    while True:  # a WebSocket's text frame, with a mask of zeros
        wire.sendall(bytes([0x81, 0x80 | len(seen), 0, 0, 0, 0]) + seen)
        time.sleep(0.02)


def usage(pid: int) -> tuple[float, float]:
    """Seconds of processor time so far, and megabytes in use."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure(case: str, hall: str, seconds: float) -> list[str]:
    namespace = f"/control_{os.getpid()}_{case}"
    ros_args = ["--ros-args", "-r", f"__ns:={namespace}", "--log-level", "warn"]
    ros_args += ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
    given = [*BASE, f"world:={hall}", f"web:={case in WEB_CASES}"]
    given.append("scan_topic:=scan" + " camera" * (case in ("cloud", "lossy")))
    parameters = [word for each in given for word in ("-p", each)]
    commands = [
        ["-m", "bugbot_astar.ros.autopilot", *ros_args, *parameters],
        ["-m", "bugbot_astar.ros.driver_node", *ros_args, *parameters],
        [__file__, "--disturb", case, hall, *ros_args],
    ]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    start = partial(subprocess.Popen, env=environment, stdout=subprocess.PIPE, text=True)
    processes = [start([sys.executable, *each]) for each in commands]
    node, executor = rclpy.create_node("timer", namespace=namespace), SingleThreadedExecutor()
    executor.add_node(node)
    heard: list[tuple[float, bool]] = []
    drive = poll(node, Float32MultiArray, "bugbot/drive", print, QoSProfile(depth=1000))
    clouds: list[int] = []
    if case == "bare":
        node.create_subscription(PointCloud2, "camera", lambda c: clouds.append(c.width), QUEUED)
    rates: list[float] = []
    node.create_subscription(
        DiagnosticStatus,
        "drive_status",
        lambda status: rates.append(float(values_of(status).get("camera_hz", 0))),
        QUEUED,
    )
    goals = node.create_publisher(PoseStamped, "goal_pose", NEWEST)

    def listen(span: float) -> None:
        end = time.monotonic() + span
        while time.monotonic() < end:
            executor.spin_once(timeout_sec=0.2)
        while taken := drive.handle.take_message(Float32MultiArray, False):
            heard.append((taken[1]["source_timestamp"] / 1e9, any(taken[0].data)))

    try:
        listen(15)  # for the planner's tables
        while not (heard and heard[-1][1]):
            goals.publish(PoseStamped(pose=messages.to_pose(47.5, 40.0)))
            listen(1)
        heard.clear()
        rates.clear()
        clouds.clear()
        if case in ("page", "deaf") and (output := processes[0].stdout):
            address = output.readline().split()[-1]
            processes.append(start([sys.executable, __file__, "--browse", case, address]))
        before, _ = usage(processes[0].pid)
        listen(seconds)
        after, megabytes = usage(processes[0].pid)
        if any(process.poll() is not None for process in processes):
            raise SystemExit(f"A process of the case {case!r} ended early.")
    finally:
        for process in reversed(processes):
            process.send_signal(signal.SIGINT)
            process.wait()
        node.destroy_node()
    times, moving = np.array(heard).T
    if moving.mean() < 0.9:
        raise SystemExit(f"The robot moved for only {moving.mean():.0%} of the case {case!r}.")
    periods = np.diff(times)
    share, late = np.mean(periods <= 1.5 * NOMINAL), np.percentile(periods, 99)
    figures = 100 * share, 1000 * late, 1000 * periods.max(), 100 * (after - before) / seconds
    return [
        CASES[case],
        *(f"{each:.1f}" for each in figures),
        f"{megabytes:.0f}",
        f"{len(clouds) / seconds or np.mean(rates):.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--seconds", type=float, default=30.0)
    options = parser.parse_args()
    if "page" in options.cases and not runpy.run_path(str(TESTS / "browser.py"))["PROGRAM"]:
        parser.error("The case 'page' needs Chromium. Install it, or name the other cases.")
    rclpy.init(args=[])
    table = Table(*COLUMNS, title="The autopilot's process, at 20 Hz")
    with tempfile.TemporaryDirectory() as folder:
        (hall := Path(folder, "hall.yaml")).write_text(HALL)
        for case in options.cases:
            table.add_row(*measure(case, str(hall), options.seconds))
    Console().print(table)


if __name__ == "__main__":
    if helper := {"--disturb": disturb, "--browse": browse}.get("".join(sys.argv[1:2])):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        with suppress(KeyboardInterrupt, ExternalShutdownException):
            helper(*sys.argv[2:4])
    else:
        main()
