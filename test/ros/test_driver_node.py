"""driver_node with real back ends: `cmd_vel`, and a stand-in for the makers' library."""

import math
import signal
import time

import fake_bugbot
import pytest
import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from ros_rig import Base, native_only, path_through, values
from std_msgs.msg import Float32MultiArray

OTHER_BASE = {"robot": "cmd_vel", "robot_radius": 0.2, "motion_model": "omni"}
LIMITS = {"max_linear_vel": 0.2, "max_angular_vel": 2}


def keep_sending(rig, *command):
    message = Float32MultiArray(data=[float(axis) for axis in command])
    return rig.every(0.05, lambda: rig.publisher("bugbot/drive").publish(message))


def twist_of(message):
    twist = getattr(message, "twist", message)
    return twist.linear.x, twist.linear.y, twist.angular.z


def is_moving(message):
    return any(twist_of(message))


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"robot": "cmd_vel", "robot_radius": 0.2}, "needs motion_model"),
        ({"robot": "library"}, "start"),
        ({"robot": "roomba"}, "one of simulated, library, cmd_vel"),
        ({"max_linear_vell": 0.1}, "did you mean 'max_linear_vel'"),
    ],
)
def test_bad_settings_get_one_sentence(rig, parameters, words):
    rig.start("driver_node", **parameters)
    assert rig.exit_status("driver_node") == 2
    assert words in rig.output("driver_node")


def test_a_stored_odom_frame_of_map_still_reads_as_the_map(rig):
    rig.start("driver_node", start="[1.0, 0.4, 90.0]", odom_frame="map")
    odom = rig.expect("odom")
    assert (odom.header.frame_id, odom.pose.pose.position.y) == (
        "map",
        pytest.approx(0.4, abs=0.01),
    )
    pose = rig.initial_pose(1.0, 1.5)
    rig.insist(
        "initialpose", pose, lambda: abs(rig.heard["odom"][-1].pose.pose.position.y - 1.5) < 0.01
    )


@pytest.fixture
def echo(rig):
    """Named as `ros2 topic echo` is. In the rig's context, Fast DDS would allow only one type."""
    (context := rclpy.Context()).init()
    node = rclpy.create_node("_ros2cli_1", namespace=rig.namespace, context=context)
    yield node.create_subscription(Twist, "wheels", print, 1)
    node.destroy_node()
    context.shutdown()


def test_an_echo_is_not_taken_for_the_base(rig, echo):
    rig.start("driver_node", **OTHER_BASE, cmd_vel_topic="wheels")
    rig.wait(lambda: rig.node.get_subscriptions_info_by_topic(f"{rig.namespace}/wheels"))
    rig.let_pass("driver_status", 3)
    assert "'wheels'" in rig.status("driver_status", "NO_BASE").message
    rig.watch("wheels", kind=TwistStamped)
    rig.status("driver_status", "OK")
    keep_sending(rig, 50, 0, 0)
    rig.expect("wheels", is_moving)


@pytest.mark.parametrize("kind", [TwistStamped, Twist])
def test_cmd_vel_matches_the_base_and_falls_silent_once_stopped(rig, kind, report_stop):
    rig.watch("cmd_vel", kind=kind)
    rig.start("driver_node", **OTHER_BASE, **LIMITS)
    rig.status("driver_status", "OK")
    sender = keep_sending(rig, 50, -25, -100)
    assert twist_of(rig.expect("cmd_vel", is_moving)) == pytest.approx((0.1, 0.05, 2.0))
    assert rig.node.count_publishers("odom") == 0

    began = time.monotonic()
    sender.cancel()
    report_stop(rig.assert_stops(began, "cmd_vel", is_moving))
    assert "No motor command" in rig.status("driver_status", "HALTED").message

    began = time.monotonic()
    for command in ([0.0, 0.0, 0.0], [math.nan, 0.0, 0.0], [50.0]):
        rig.publish("bugbot/drive", Float32MultiArray(data=command))
        rig.let_pass("driver_status", 2)
    assert not rig.since("cmd_vel", began)

    sender.reset()
    rig.expect("cmd_vel", is_moving)
    began = time.monotonic()
    rig.signal("driver_node", signal.SIGINT if kind is Twist else signal.SIGTERM)
    assert rig.assert_stops(began, "cmd_vel", is_moving) < 1
    assert rig.exit_status("driver_node") == 0
    assert "FAULT" not in rig.output("driver_node")


@native_only
def test_a_base_that_goes_away_and_comes_back_is_a_pause(rig):
    def connect():
        return rig.on_its_thread(rig.node.create_subscription, Twist, "cmd_vel", obey, 1)

    def obey(twist):
        base.velocity = twist_of(twist)

    base, subscription = Base(rig, 0, 0), connect()
    for name in ("bridge_node", "driver_node"):
        rig.start(name, **OTHER_BASE, use_scan=False, input_timeout=60)
    rig.insist("plan", path_through((0, 0), (9, 0)), lambda: base.x > 0.02)
    rig.on_its_thread(rig.node.destroy_subscription, subscription)
    assert values(rig.status("drive_status", "NO_BASE"))["active"] == "true"
    base.velocity = 0.0, 0.0, 0.0
    connect()
    rig.wait(lambda: any(base.velocity), "the base to go on")


def test_the_message_type_can_be_forced(rig):
    rig.start("driver_node", **OTHER_BASE, enable_stamped_cmd_vel=True)
    rig.status("driver_status", "NO_BASE")
    found = rig.wait(lambda: rig.node.get_publishers_info_by_topic("cmd_vel"))
    assert [each.topic_type for each in found] == ["geometry_msgs/msg/TwistStamped"]


def test_sigterm_stops_a_library_robot(rig, report_stop):
    log = rig.folder / "bugbot.jsonl"
    rig.start("driver_node", env=fake_bugbot.environment(log=log), robot="library", start="1 2 90")
    keep_sending(rig, 40, 0, 0)
    rig.expect("odom", lambda odom: odom.pose.pose.position.y > 2.05)
    began = time.time()
    rig.signal("driver_node", signal.SIGTERM)
    assert rig.exit_status("driver_node") == 0
    last = fake_bugbot.read_log(log)[-1]
    assert last["call"] == "stop"
    report_stop(last["time"] - began)


def test_an_exception_in_the_back_end_ends_the_goal(rig, report_stop):
    rig.watch("bugbot/drive", "drive_status", "driver_status")
    rig.start("bridge_node")
    rig.status("drive_status")
    environment = fake_bugbot.environment(fault="stopped", fault_after=8.0)
    rig.start("driver_node", env=environment, robot="library", start="0 0 0")
    path = path_through((0, 0), (9, 0))
    rig.insist("plan", path, lambda: rig.heard["drive_status"][-1].name == "DRIVING")
    fault = rig.status("driver_status", "FAULT", since=0)
    began = rig.times["driver_status"][rig.heard["driver_status"].index(fault)]
    assert fault.message in rig.status("drive_status", "CANCELLED", since=0).message
    report_stop(rig.assert_stops(began))
