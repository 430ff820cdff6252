"""The launch files, where `ros2` is on the PATH and colcon has built this package."""

import math
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from geometry_msgs.msg import Twist
from ros_rig import FULL_ROS, LATCHED, Base, Rig, values, xy

if not FULL_ROS or subprocess.run(["ros2", "pkg", "prefix", "bugbot_astar"]).returncode:
    pytest.skip("needs `ros2`, with this package built and sourced", allow_module_level=True)


def launch(rig, file, *arguments):
    command = ["ros2", "launch", "bugbot_astar", file, "rviz:=false", f"namespace:={rig.namespace}"]
    rig.run("launch", [*command, *arguments])


def drive_to(rig, x, y, timeout=120):
    command = ["ros2", "run", "bugbot_astar", "goal", str(x), str(y)]
    goal = rig.run("goal", [*command, "--ros-args", "-r", f"__ns:={rig.namespace}"])
    assert goal.wait(timeout) == 0, rig.output("goal")
    assert values(rig.status("driver_status"))["contacts"] == "0"


def test_the_demo_crosses_the_arena_with_a_whole_number_for_its_weight(rig):
    rig.watch("plan_status")
    launch(rig, "demo.launch.py", "heuristic:=octile", "weight:=2")
    drive_to(rig, 1.725, 1.725)
    assert values(rig.status("plan_status", "ARRIVED"))["bound"] == "2.0"


def test_with_no_map_a_rehearsed_base_finds_its_way(rig):
    (room := rig.folder / "room.yaml").write_text(
        "size: [4, 3]\nresolution: 0.05\nwalls: [[1.9, 0, 0.2, 1.6]]"
    )
    arguments = ["params_file:=turtlebot3.yaml", "robot:=simulated", "max_linear_vel:=0.4"]
    arguments.append("scan_topic:=scan camera/points")
    launch(rig, "navigation.launch.py", *arguments, "map:=none", f"world:={room}", "start:=1 1 0")
    drive_to(rig, 3, 1)
    assert xy(rig.expect("ground_truth").pose.pose) == pytest.approx((3, 1), abs=0.3)
    assert len(rig.expect("scan").ranges) == 360


def test_two_robots_share_a_map_and_not_their_goals(rig, tmp_path_factory):
    other = Rig(tmp_path_factory.mktemp("other"), rig.nursery)
    try:
        shared = ["robot:=simulated", f"map_topic:={rig.namespace}/shared_map"]
        launch(rig, "navigation.launch.py", "map:=arena", *shared)
        launch(other, "navigation.launch.py", "start:=1.7 0.3 90", *shared)
        other.status("plan_status", "IDLE")
        drive_to(rig, 0.325, 0.7)
        assert other.status("plan_status").name == "IDLE"
        assert xy(other.expect("ground_truth").pose.pose) == (1.7, 0.3)
        drive_to(other, 1.7, 0.7)
        assert xy(rig.expect("ground_truth").pose.pose) == pytest.approx((0.325, 0.7), abs=0.03)
    finally:
        other.close()


def test_with_no_robot_it_only_plans_and_reads_a_file_saved_on_windows(rig):
    arena, file = rig.folder / "my arène.yaml", rig.folder / "réglages 1.yaml"
    arena.write_text("size: [1, 1]\nresolution: 1e-2\n")
    text = "planner_node:\r\n  ros__parameters:\r\n    robot_radius: 18e-2\r\n"
    file.write_bytes(text.encode("utf-8-sig"))
    launch(rig, "navigation.launch.py", f"map:={arena}", f"params_file:={file}")
    rig.watch("costmap", qos=LATCHED)
    assert list(rig.expect("costmap", since=0).data[5000:5050]).count(99) == 20
    assert rig.node.count_publishers("bugbot/drive") == 0


def test_the_launch_itself_loads_none_of_the_library():
    code = "import runpy, sys; runpy.run_path(sys.argv[1]); print(*sys.modules)"
    file = Path(__file__).parents[2] / "launch" / "navigation.launch.py"
    loaded = subprocess.check_output([sys.executable, "-c", code, file], text=True).split()
    assert "bugbot_astar" in loaded
    assert not {"bugbot_astar.geometry", "bugbot_astar.settings"} & set(loaded)


def test_the_driver_loads_only_the_messages_that_it_uses_and_no_yaml():
    code = "import sys, bugbot_astar.ros.driver_node; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "std_msgs.msg._float32_multi_array" in loaded
    assert not {"std_msgs.msg._bool", "yaml.loader", "bugbot_astar.simulation"} & set(loaded)


def test_a_node_loads_numpys_extras_only_when_they_are_used():
    code = """
import sys, bugbot_astar.ros.driver_node, numpy
print("numpy.fft" in sys.modules, numpy.fft.fft([1, 2])[0].real, numpy.median([1, 2, 6]))
from numpy.random import default_rng
from scipy.sparse.linalg import splu
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False 3.0 2.0\n"


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("heuristic:=best", "heuristic must be one of auto"),
        ("heurstic:=zero", "did you mean 'heuristic'"),
        ("footprint:=[[6, 6], [-6, 6], [-6, -6], [6, -6]]", "in metres"),
        ("save_map:=house.yaml", "give slam:=true too"),
        ("map:=nowhere.yaml", "no map file 'nowhere.yaml'"),
    ],
)
def test_a_mistake_ends_the_launch_with_one_sentence(rig, argument, words):
    launch(rig, "demo.launch.py", argument)
    rig.exit_status("launch")
    assert words in rig.output("launch")


def test_a_parents_arguments_do_no_harm_and_tf_can_stay_where_it_is(rig):
    (parent := rig.folder / "navigation.launch.xml").write_text(
        f"""<launch>
          <arg name="robots" default="3"/> <arg name="use_rviz" default="true"/>
          <include file="$(find-pkg-share bugbot_astar)/launch/demo.launch.py">
            <arg name="rviz" value="false"/> <arg name="namespace" value="{rig.namespace}"/>
            <arg name="remap_tf" value="false"/> <arg name="base_frame" value="red/base"/>
          </include>
        </launch>"""
    )
    rig.run("launch", ["ros2", "launch", parent])
    rig.status("plan_status", "IDLE")
    assert not rig.node.count_publishers(f"{rig.namespace}/tf")
    assert rig.expect("odom").child_frame_id == "red/base"


def test_it_crosses_a_real_map(rig, shared):
    house = shared / "maps" / "aws_small_house" / "map.yaml"
    arguments = ["params_file:=turtlebot3.yaml", "robot:=simulated", "max_linear_vel:=0.6"]
    launch(rig, "navigation.launch.py", *arguments, f"map:={house}", "start:=8.2 -2.5 180")
    drive_to(rig, -7.1, -3.1)


def living_children(launch):
    """They are listed before the launch ends, since they then get a new parent."""
    tasks = Path(f"/proc/{launch.pid}/task")
    pids = [pid for file in tasks.glob("*/children") for pid in file.read_text().split()]

    def is_alive(pid):
        with suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"

    return lambda: list(filter(is_alive, pids))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a parent-death signal")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["SIGTERM", "SIGKILL"])
def test_nothing_outlives_the_launch_and_the_base_stops(rig, number, monkeypatch, report_stop):
    viewer = rig.folder / "lib" / "rviz2" / "rviz2"
    index = rig.folder / "share" / "ament_index" / "resource_index" / "packages"
    for folder in (viewer.parent, index, rig.folder / "share" / "rviz2"):
        folder.mkdir(parents=True)
    (index / "rviz2").touch()
    viewer.write_text("#!/bin/sh\nexec sleep 120\n")
    viewer.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(rig.folder), prepend=os.pathsep)
    rig.watch("cmd_vel", kind=Twist)
    base = Base(rig, 0.325, 0.325, math.pi / 2)
    base.obey_bridge()
    robot = ["robot:=cmd_vel", "robot_radius:=0.06", "motion_model:=omni", "use_scan:=false"]
    launch(rig, "navigation.launch.py", "map:=arena", "rviz:=true", *robot)
    rig.status("driver_status", "OK")
    rig.send_goal(0.325, 1.7)
    rig.expect("cmd_vel", lambda twist: twist.linear.x > 0.1)
    children, began = living_children(rig.processes["launch"]), time.monotonic()
    assert len(children()) == 3
    assert all(
        f"[{name}-" in rig.output("launch") for name in ("autopilot", "driver_node", "rviz2")
    )
    rig.signal("launch", number)
    rig.wait(lambda: not children(), "the launch's processes to end")
    report_stop(rig.assert_stops(began, "cmd_vel", lambda twist: twist.linear.x))


def test_without_rviz_the_demo_says_so_and_starts_nothing(rig):
    if not subprocess.run(["ros2", "pkg", "prefix", "rviz2"], capture_output=True).returncode:
        pytest.skip("rviz2 is installed")
    launch(rig, "demo.launch.py", "rviz:=true")
    assert rig.exit_status("launch") != 0
    assert "give rviz:=false" in rig.output("launch")
    assert "process started" not in rig.output("launch")
