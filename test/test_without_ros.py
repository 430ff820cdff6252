"""The ROS programs, where there is no ROS."""

import subprocess
import sys
from pathlib import Path

import pytest

from bugbot_astar.interop.settings import NODE_SETTINGS

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("program", [*NODE_SETTINGS, "autopilot", "goal", "demo"])
def test_without_ros_a_program_says_so_in_a_sentence(program):
    hidden = "import runpy, sys; sys.modules['rclpy'] = None"
    code = f"{hidden}; runpy.run_module('bugbot_astar.ros.{program}', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"needs ROS 2" in done.stderr
