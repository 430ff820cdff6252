"""The autopilot and the simulated BugBot on the arena: the wiring, and every way of stopping."""

import math
import signal
import time

import pytest
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Path
from rcl_interfaces.srv import GetParameters
from ros_rig import (
    FULL_ROS,
    LATCHED,
    map_message,
    path_through,
    stamped,
    timing_only,
    values,
    xy,
)
from sensor_msgs.msg import BatteryState, LaserScan, PointCloud2
from std_msgs.msg import Float32MultiArray
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from bugbot_astar import load_map

START, FAR = (0.325, 0.325, math.pi / 2), (1.725, 1.725)


def signals(*names):
    """Each costs a start, and SIGINT ends every rig anyway."""
    names = ("SIGINT", *names) if FULL_ROS else names
    return pytest.mark.parametrize("number", [getattr(signal, name) for name in names], ids=names)


def revive(rig):
    """Start whichever process is not running, and wait until the robot knows where it is."""
    rig.watch("plan", "pose", "ground_truth", "bugbot/drive")
    rig.watch("plan_status", "drive_status", "driver_status")
    rig.start("autopilot", "--with-map-node", use_scan=False)  # so it sets off without a look round
    rig.start("driver_node")
    rig.status("driver_status", "OK")
    rig.expect("pose")
    rig.expect("drive_status", lambda status: status.name == "IDLE" or values(status)["goal_id"])


def is_at(rig, topic, place, within=0.03):
    return math.dist(xy(rig.heard[topic][-1].pose.pose), place[:2]) < within


@pytest.fixture
def nodes(shared_rig):
    """At rest, at the start."""
    rig = shared_rig
    revive(rig)
    rig.cancel()
    rig.expect("ground_truth", lambda truth: not is_moving(truth))
    rig.wait(lambda: rig.publisher("initialpose").get_subscription_count() >= 2)
    rig.insist(
        "initialpose",
        rig.initial_pose(*START),
        lambda: is_at(rig, "ground_truth", START) and is_at(rig, "pose", START),
    )
    return rig


@pytest.fixture
def sensing(nodes):
    assert nodes.set("bridge_node", use_scan=True).successful
    yield
    nodes.set("bridge_node", use_scan=False)


def is_moving(truth):
    return abs(truth.twist.twist.linear.x) + abs(truth.twist.twist.linear.y) > 0.01


def set_off(rig):
    goal = rig.send_goal(*FAR)
    rig.status("drive_status", "DRIVING", goal=goal, since=0)
    wait_for_motion(rig)
    return goal


def wait_for_motion(rig):
    rig.expect("ground_truth", lambda truth: truth.twist.twist.linear.x > 0.08)


def get(rig, node, name):
    return rig.call(GetParameters, f"{node}/get_parameters", names=[name]).values[0]


def test_the_driver_reports_scan_and_battery_and_moves_no_real_base(nodes):
    nodes.watch("battery", kind=BatteryState)
    scan = nodes.expect("scan")
    assert scan.angle_max == pytest.approx(-scan.angle_min)
    assert nodes.expect("odom").header.frame_id == "odom"
    assert nodes.expect("battery").percentage == 1.0
    assert nodes.node.count_publishers("cmd_vel") == 0


def test_the_goal_command_drives_there(nodes, sensing):
    nodes.start("goal", 0.325, 0.55, "--through", 0.4, 0.45)
    assert nodes.exit_status("goal") == 0, nodes.output("goal")
    assert is_at(nodes, "ground_truth", (0.325, 0.55), 0.05)
    assert "ARRIVED" in nodes.output("goal")


def test_the_goal_command_reports_a_refusal_and_a_missed_visit(nodes):
    nodes.start("goal", 0.74, 0.5)
    assert nodes.exit_status("goal") == 1
    assert "GOAL_OCCUPIED" in nodes.output("goal")
    nodes.start("goal", 0.325, 0.45, "--visit", 0.74, 0.5)
    assert nodes.exit_status("goal") == 1
    assert is_at(nodes, "ground_truth", (0.325, 0.45), 0.05)


def test_a_setting_has_one_value_and_changing_it_ends_nothing(nodes):
    goal = set_off(nodes)
    assert nodes.set("bridge_node", weight=2.0).successful
    assert nodes.set("planner_node", yaw_goal_tolerance=0.2).successful
    assert get(nodes, "planner_node", "weight").double_value == 2.0
    assert get(nodes, "bridge_node", "yaw_goal_tolerance").double_value == 0.2
    assert not nodes.set("bridge_node", controller_frequency=10.0).successful
    assert nodes.set("planner_node", weight=1.0, yaw_goal_tolerance=0.1).successful
    assert values(nodes.status("drive_status", goal=goal))["active"] == "true"


def test_rviz_is_shown_what_the_robot_believes(nodes, sensing):
    nodes.watch("caption", "footprint", kind=Marker, qos=LATCHED)
    nodes.watch("beliefs", kind=MarkerArray)
    nodes.watch("obstacles", kind=PointCloud2)
    nodes.send_goal(*FAR)
    nodes.expect("caption", lambda caption: "cells expanded" in caption.text, since=0)
    nodes.expect("beliefs", lambda shown: "motion" in [each.ns for each in shown.markers])
    assert nodes.expect("obstacles").header.frame_id == "map"
    assert len(nodes.expect("footprint", since=0).points) == 2 * 5


def test_malformed_messages_are_named_and_the_nodes_live_on(nodes, sensing):
    nodes.publish("initialpose", nodes.initial_pose(math.nan, 0), to=2)
    nodes.wait(lambda: "'initialpose' was refused" in nodes.output("autopilot"))
    nodes.insist("scan", LaserScan(), lambda: "'scan' was refused" in nodes.output("autopilot"))
    nodes.publish("through_poses", PoseArray())
    nodes.status("plan_status", "INVALID_GOAL")
    set_off(nodes)


def test_the_same_goal_again_changes_nothing_and_cannot_undo_a_cancel(nodes, report_stop):
    goal = set_off(nodes)
    nodes.publish("goal_pose", stamped(*FAR, sec=goal))
    assert values(nodes.status("drive_status", goal=goal))["active"] == "true"
    began = time.monotonic()
    nodes.cancel()
    nodes.publish("plan", nodes.path_for(goal), to=2)
    nodes.publish("goal_pose", stamped(*FAR, sec=goal))
    nodes.set("planner_node", weight=1.0)
    report_stop(nodes.assert_stops(began))
    nodes.status("drive_status", "CANCELLED", goal=goal)
    nodes.status("plan_status", "CANCELLED", goal=goal)


def test_anothers_path_takes_over_and_an_empty_one_stops(nodes, report_stop):
    goal = set_off(nodes)
    nodes.publish("plan", path_through(START[:2], (0.325, 1.7)), to=2)
    nodes.expect(
        "drive_status", lambda s: s.name == "DRIVING" and f"{goal}." != values(s)["goal_id"][:-9]
    )
    wait_for_motion(nodes)
    began = nodes.publish("plan", Path(), to=2)
    assert "empty path" in nodes.status("drive_status", "CANCELLED", since=began).message
    report_stop(nodes.assert_stops(began))


def test_a_new_goal_that_fails_stops_the_old_one(nodes, report_stop):
    set_off(nodes)
    report_stop(nodes.assert_stops(nodes.publish("goal_pose", stamped(0.74, 0.5))))
    nodes.status("plan_status", "GOAL_OCCUPIED")
    assert not nodes.heard["plan"][-1].poses


@timing_only
def test_a_map_that_closes_the_way_stops_the_robot(nodes, report_stop):
    goal, cells = set_off(nodes), load_map("arena").cells.copy()
    cells[150] = 100
    began = nodes.publish("map", map_message(cells, 0.01))
    report_stop(nodes.assert_stops(began))
    nodes.status("plan_status", "NO_VALID_PATH", goal=goal, since=began)
    assert nodes.set("map_node", map="arena").successful


def test_an_initial_pose_ends_the_goal_and_carries_the_simulated_robot(nodes, report_stop):
    goal = set_off(nodes)
    began = nodes.publish("initialpose", nodes.initial_pose(1.0, 1.6), to=2)
    report_stop(nodes.assert_stops(began))
    assert "new pose" in nodes.status("plan_status", "CANCELLED", goal=goal).message
    nodes.let_pass("pose", 1)
    assert is_at(nodes, "ground_truth", (1.0, 1.6), 0.1)
    assert is_at(nodes, "pose", (1.0, 1.6), 0.1)


def test_cancel_answers_under_a_flood_of_goals(nodes):
    set_off(nodes)
    flood = nodes.every(
        0.01, lambda: nodes.publisher("goal_pose").publish(stamped(1.7, 1 + time.time() % 0.5))
    )
    nodes.let_pass("plan", 20)
    nodes.cancel()
    flood.cancel()
    nodes.let_pass("drive_status")
    nodes.cancel()
    nodes.assert_stops(time.monotonic())


@signals("SIGTERM")
def test_interrupting_the_goal_command_cancels(nodes, number, report_stop):
    nodes.start("goal", *FAR)
    wait_for_motion(nodes)
    began = time.monotonic()
    nodes.signal("goal", number)
    report_stop(nodes.assert_stops(began))
    assert nodes.exit_status("goal") == 1
    nodes.status("drive_status", "CANCELLED")


def test_a_second_publisher_of_commands_ends_the_goal(nodes, report_stop):
    goal = set_off(nodes)
    began = time.monotonic()
    rival = nodes.node.create_publisher(Float32MultiArray, "bugbot/drive", 1)
    assert "ROS_DOMAIN_ID" in nodes.status("driver_status", "FAULT", since=began).message
    assert "More than one" in nodes.status("drive_status", "CANCELLED", goal=goal).message
    nodes.on_its_thread(nodes.node.destroy_publisher, rival)
    report_stop(nodes.assert_stops(began, "ground_truth", is_moving))


def test_a_second_bridge_is_noticed_although_it_has_the_same_name(nodes):
    nodes.start("bridge_node")
    assert "More than one" in nodes.status("driver_status", "FAULT").message
    nodes.signal("bridge_node", signal.SIGKILL)
    nodes.status("driver_status", "OK", timeout=5)


def test_the_map_node_refuses_a_missing_file_and_lives_on(nodes):
    result = nodes.set("map_node", map="nowhere.yaml")
    assert (result.successful, "nowhere.yaml" in result.reason) == (False, True)
    assert "arena" in nodes.set("map_node", map="lesson").reason
    assert nodes.set("map_node", map="arena").successful
    assert nodes.call(Trigger, "lifecycle_manager_navigation/is_active").success


def test_a_map_in_a_new_frame_ends_the_goal(nodes):
    goal = set_off(nodes)
    nodes.set("map_node", frame_id="upstairs")
    assert "'upstairs'" in nodes.status("plan_status", "CANCELLED", goal=goal, since=0).message
    nodes.set("map_node", frame_id="map")


@signals("SIGTERM", "SIGKILL")
def test_losing_the_autopilot_stops_the_robot_and_its_return_moves_nothing(
    nodes, number, report_stop
):
    set_off(nodes)
    began = time.monotonic()
    nodes.signal("autopilot", number)
    report_stop(nodes.assert_stops(began, "ground_truth", is_moving))
    assert nodes.exit_status("autopilot") == (-number if number == signal.SIGKILL else 0)

    began = time.monotonic()
    revive(nodes)
    nodes.let_pass("drive_status", 2)
    assert not any(any(command.data) for command in nodes.since("bugbot/drive", began))
    assert "FAULT" not in [status.name for status in nodes.since("driver_status", began)]
    assert is_at(nodes, "pose", xy(nodes.heard["ground_truth"][-1].pose.pose), 0.1)


@signals("SIGTERM", "SIGKILL")
def test_a_restarted_driver_gets_no_commands(nodes, number, report_stop):
    goal = set_off(nodes)
    began = time.monotonic()
    nodes.signal("driver_node", number)
    nodes.exit_status("driver_node")
    revive(nodes)
    report_stop(nodes.assert_stops(began))
    nodes.status("drive_status", "NO_POSE", "CANCELLED", goal=goal)
    assert is_at(nodes, "ground_truth", START, 0.001)
    nodes.wait(lambda: is_at(nodes, "pose", START))
