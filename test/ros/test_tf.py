"""The autopilot among other users of TF, with tf2 itself as the judge of what it publishes."""

import math
import time

import pytest
import rclpy.time
from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped
from ros_rig import LATCHED, map_message, stamped, values, xy, yaw_of
from std_srvs.srv import Empty

from bugbot_astar import load_map

tf2_ros = pytest.importorskip("tf2_ros")
ROOM = """
size: [6, 4]
resolution: 0.05
walls: [[2.9, 0, 0.2, 2.4], [0.6, 3, 1, 0.3], [4.5, 1.8, 0.4, 0.4],
        [0, 0, 6, 0.05], [0, 3.95, 6, 0.05], [0, 0, 0.05, 4], [5.95, 0, 0.05, 4]]
"""
BASE = {
    **{"robot": "simulated", "simulated_robot": "lidar_base", "motion_model": "diff"},
    **{"robot_radius": 0.15, "max_linear_vel": 0.4, "start": "1 1 0"},
}


def start(rig, **parameters):
    (room := rig.folder / "room.yaml").write_text(ROOM)
    rig.watch("bugbot/drive", "drive_status", "plan", "pose", "ground_truth")
    rig.start("autopilot", "--with-map-node", map=room, **BASE, **parameters)
    rig.start("driver_node", world=room, **BASE, **parameters)


def listen(rig):
    buffer = tf2_ros.Buffer()
    rig.listener = tf2_ros.TransformListener(buffer, rig.node)
    return buffer


def services(rig):
    names = rig.node.get_service_names_and_types_by_node("planner_node", rig.namespace)
    return {name.removeprefix(f"{rig.namespace}/") for name, _ in names}


def outside_localizer(rig, x=0.0):
    broadcaster = tf2_ros.TransformBroadcaster(rig.node)

    def send():
        link = TransformStamped(child_frame_id="odom")
        link.header.frame_id, link.header.stamp = "map", rig.node.get_clock().now().to_msg()
        link.transform.translation.x = x
        broadcaster.sendTransform(link)

    return rig.every(0.1, send)


@pytest.fixture(scope="module")
def localized(shared_rig):
    start(shared_rig)
    buffer = listen(shared_rig)
    shared_rig.wait(lambda: buffer.can_transform("map", "base_link_scan", rclpy.time.Time()))
    return buffer


def test_tf_and_amcls_names_say_where_the_robot_is(shared_rig, localized):
    rig = shared_rig
    goal = rig.send_goal(2.0, 1.5)
    rig.status("plan_status", "ARRIVED", goal=goal)
    rig.let_pass("plan_status", 2)
    truth = xy(rig.expect("ground_truth").pose.pose)
    shift = localized.lookup_transform("map", "base_link", rclpy.time.Time()).transform.translation
    assert math.dist((shift.x, shift.y), truth) < 0.05
    rig.watch("amcl_pose", kind=PoseWithCovarianceStamped, qos=LATCHED)
    assert math.dist(xy(rig.expect("amcl_pose").pose.pose), truth) < 0.05


def test_it_finds_itself_again_when_asked(shared_rig, localized):
    rig = shared_rig
    rig.call(Empty, "reinitialize_global_localization")
    rig.let_pass("plan_status", 2)
    found, truth = rig.expect("pose", timeout=20), rig.expect("ground_truth")
    assert math.dist(xy(found.pose.pose), xy(truth.pose.pose)) < 0.1


def test_a_goal_in_the_robots_frame_is_transformed_once_whatever_its_stamp(shared_rig, localized):
    rig = shared_rig
    here = rig.expect("pose").pose.pose
    goal = rig.send_goal(-0.5, 0.0, yaw=0.0, frame="base_link")  # stamped in 1970
    last = rig.path_for(goal).poses[-1].pose
    x, y = xy(here)
    behind = x - 0.5 * math.cos(yaw_of(here)), y - 0.5 * math.sin(yaw_of(here))
    assert xy(last) == pytest.approx(behind, abs=0.03)
    rig.status("plan_status", "ARRIVED", goal=goal)
    assert math.dist(xy(rig.expect("ground_truth").pose.pose), behind) < 0.15


def test_it_steps_aside_and_then_waits_for_a_busy_localizer(shared_rig, localized, report_stop):
    rig, other = shared_rig, outside_localizer(shared_rig, x=0.07)
    rig.wait(lambda: "reinitialize_global_localization" not in services(rig))
    rig.watch("/tf", kind=pytest.importorskip("tf2_msgs.msg").TFMessage)
    began = time.monotonic()
    rig.let_pass("plan_status", 3)
    links = [link for message in rig.since("/tf", began) for link in message.transforms]
    assert {e.transform.translation.x for e in links if e.child_frame_id == "odom"} == {0.07}

    goal = rig.send_goal(5.0, 1.0)
    rig.expect("bugbot/drive", lambda command: any(command.data))
    other.cancel()
    began = time.monotonic()
    assert "'odom' to 'map'" in rig.status("plan_status", "NO_POSE", goal=goal).message
    report_stop(rig.assert_stops(began))
    other.reset()
    rig.status("drive_status", "DRIVING", goal=goal, timeout=5)
    rig.cancel()


def test_beside_a_silent_amcl_it_keeps_quiet_and_lays_a_turned_map_as_amcl_does(rig):
    rig.publisher("amcl_pose", PoseWithCovarianceStamped, LATCHED)
    rig.publisher("map", qos=LATCHED).publish(map_message(load_map("arena").cells, 0.01, (0, 0, 1)))
    rig.watch("costmap", qos=LATCHED)
    buffer = listen(rig)
    rig.start("autopilot")
    rig.start("driver_node")
    rig.expect("drive_status", lambda status: "rig has given no transform" in status.message)
    rig.expect("costmap", lambda grid: yaw_of(grid.info.origin) == 0, since=0)
    rig.let_pass("plan_status", 6)
    assert not buffer.can_transform("map", "odom", rclpy.time.Time())
    assert not services(rig) & {"reinitialize_global_localization", "amcl/get_state"}
    rig.publish("goal_pose", stamped(1.7, 1.7))
    rig.status("plan_status", "NO_POSE")


def test_a_misnamed_scan_topic_is_named_beside_the_one_that_there_is(rig):
    rig.start("autopilot", "--with-map-node", scan_topic="lidar", input_timeout=1)
    rig.start("driver_node", "--ros-args", "-r", "driver_status:=unheard")
    rig.expect("drive_status", lambda status: f"{rig.namespace}/scan" in status.message)
    goal = rig.send_goal(1.7, 1.7)
    ended = rig.expect("plan_status", lambda status: values(status)["active"] == "false")
    assert (ended.name, values(ended)["goal_id"]) == ("NO_SCAN", f"{goal}.000000000")
    assert all(word in ended.message for word in ("'lidar'", "use_scan"))


def test_a_listed_sensor_that_is_absent_is_named_with_the_way_to_go_without_it(rig):
    rig.start("autopilot", "--with-map-node", scan_topic="[scan, camera]")
    rig.start("driver_node")
    advice = "'camera'. To go without it, give scan_topic:='scan'."
    rig.expect("drive_status", lambda status: advice in status.message)
