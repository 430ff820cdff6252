"""Ends the program with a sentence if there is no rclpy. Each program imports this first."""

import sys
from importlib.util import find_spec

if find_spec("rclpy") is None:
    print(
        "This program needs ROS 2, and there is no rclpy: source your ROS 2 workspace first. "
        "Without ROS, try: bugbot-astar drive arena",
        file=sys.stderr,
    )
    sys.exit(2)
