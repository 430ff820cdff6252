"""What ROS itself costs: `ros2 launch` and two bare rclpy nodes that carry our traffic.

    python benchmarks/ros_floor.py [--seconds 20]

One hears the simulated base of beside_nav2.py and sends commands at 20 Hz, and the other passes
them on to `cmd_vel`. Neither decides anything. The launch runs this same file, so each part imports
only what it needs.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any


def generate_launch_description() -> Any:
    from launch.actions import ExecuteProcess

    from launch import LaunchDescription

    commands = ([sys.executable, __file__, "--node", name] for name in ("pilot", "driver"))
    threads = {"OPENBLAS_NUM_THREADS": "1"}
    return LaunchDescription([ExecuteProcess(cmd=c, additional_env=threads) for c in commands])


def run_node(name: str) -> None:
    import rclpy
    from geometry_msgs.msg import Twist
    from nav_msgs.msg import Odometry
    from rclpy.executors import ExternalShutdownException
    from sensor_msgs.msg import LaserScan
    from tf2_msgs.msg import TFMessage

    rclpy.init()
    node = rclpy.create_node(name)
    if name == "driver":
        wheels = node.create_publisher(Twist, "cmd_vel", 1)
        node.create_subscription(Twist, "command", wheels.publish, 1)
    else:
        commands = node.create_publisher(Twist, "command", 1)
        node.create_timer(0.05, lambda: commands.publish(Twist()))
        for kind, topic in ((Odometry, "odom"), (LaserScan, "scan"), (TFMessage, "/tf")):
            node.create_subscription(kind, topic, lambda _: None, 1)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


def measure(seconds: float) -> None:
    from ros_trial import Base, launched, usage
    from tours import HALL, tour

    from bugbot_astar.maps.loading import load_world
    from bugbot_astar.ros.runtime.process import ros_process

    world = load_world(HALL)
    with (
        ros_process("simulated_base") as process,
        tempfile.TemporaryDirectory() as folder,
        launched([__file__], Path(folder, "floor.log")) as launch,
    ):
        base = Base(process, world, tour(world, 0, 0)[0])
        base.run(8.0)
        before = usage(launch)
        base.run(seconds)
        after = usage(launch)
    share = (after.processor_seconds - before.processor_seconds) / seconds
    print(f"{share:.1%} of a core; PSS {after.pss_megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20.0)
    parser.add_argument("--node", help=argparse.SUPPRESS)
    options = parser.parse_args()
    run_node(options.node) if options.node else measure(options.seconds)
