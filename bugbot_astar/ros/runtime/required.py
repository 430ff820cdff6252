"""Readies Python for rclpy, or ends with a sentence if there is none. Programs import it first."""

import sys
from importlib.util import find_spec

from bugbot_astar.ros.runtime.lazy_imports import import_lazily

if find_spec("rclpy") is None:
    print(
        "This program needs ROS 2, and there is no rclpy: source your ROS 2 workspace first. "
        "Without ROS, try: bugbot-astar drive arena",
        file=sys.stderr,
    )
    sys.exit(2)

# ROS would load its code generator with the first message: 3 MB that it is written to do without.
sys.modules.setdefault("rosidl_generator_py.generate_py_impl", None)  # type: ignore[arg-type]
import_lazily()
