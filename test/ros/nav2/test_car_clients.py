"""BasicNavigator plans for and drives a simulated car, whose settings come from a Nav2 file."""

import math

import numpy as np
import pytest
from ros_rig import native_only, stamped, xy, yaw_of

from bugbot_astar.interop.parameter_file import from_file

robot_navigator = pytest.importorskip("nav2_simple_commander.robot_navigator")
pytestmark = native_only

NAV2_FILE = """
local_costmap:
  local_costmap:
    ros__parameters: {footprint: "[[0.44, 0.15], [-0.11, 0.15], [-0.11, -0.15], [0.44, -0.15]]"}
controller_server:
  ros__parameters:
    FollowPath: {motion_model: Ackermann, AckermannConstraints: {min_turning_r: 0.75}, vx_max: 1.0}
"""


def test_its_path_shows_where_it_reverses_and_is_smoothed_and_followed(shared_rig):
    rig = shared_rig
    (room := rig.folder / "room.yaml").write_text("size: [5, 2]\nresolution: 0.05\n")
    (file := rig.folder / "nav2.yaml").write_text(NAV2_FILE)
    given = from_file(str(file), report=lambda _: None)
    given |= {"map": room, "world": room, "robot": "simulated", "start": "'2.5 0.6 0'"}
    given["footprint"] = f'"{given["footprint"]}"'
    rig.start("autopilot", "--with-map-node", **given)
    rig.start("driver_node", **given)
    rig.watch("ground_truth")
    rig.status("drive_status", "IDLE")
    commander = robot_navigator.BasicNavigator(namespace=rig.namespace)

    path = commander.getPath(stamped(0, 0), stamped(1.5, 1.2, math.pi))
    steps = np.diff([complex(*xy(each.pose)) for each in path.poses])
    along = steps / abs(steps) * np.exp([-1j * yaw_of(each.pose) for each in path.poses[:-1]])
    assert abs(along.imag).max() < 0.1
    assert along.real.min() < 0 < along.real.max()

    commander.followPath(commander.smoothPath(path))
    rig.wait(commander.isTaskComplete, timeout=60)
    assert commander.getResult() == robot_navigator.TaskResult.SUCCEEDED
    pose = rig.expect("ground_truth").pose.pose
    assert math.dist(xy(pose), (1.5, 1.2)) < 0.15
    assert abs(math.remainder(yaw_of(pose) - math.pi, math.tau)) < 0.15
    commander.destroy_node()
