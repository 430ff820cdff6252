"""bridge_node by itself, on other planners' paths, with a plain base, two sensors and /clock."""

import math
import time
from array import array

import numpy as np
import pytest
from nav_msgs.msg import Path
from ros_rig import (
    FULL_ROS,
    LATCHED,
    Base,
    Simulation,
    native_only,
    path_through,
    timing_only,
    values,
)
from sensor_msgs.msg import LaserScan, PointCloud2, PointField

LONG = path_through((0, 0), (4, 0))
BASE = {"robot": "cmd_vel", "robot_radius": 0.06, "xy_goal_tolerance": 0.03}
TOPICS = {"odom_topic": "wheels", "scan_topic": "[lidar, camera]"}
ROOM = 5.0
FLOOR = [(x / 10, y / 10, -0.1, 0) for x in range(2, 14) for y in range(-3, 4)]
"""It lies lower than the frames say."""


class SensingBase(Base):
    """In a round room. Only its camera sees the low `box`, whose near side is at that x."""

    def __init__(self, rig, simulation):
        super().__init__(rig, 0, 0, clock=lambda: simulation.seconds, topic="wheels")
        self.simulation, self.box, self.is_blind = simulation, math.inf, False
        self.lidar_is_silent = False
        self.obey_bridge()

    def start_sensing(self):
        self._rig.publisher("lidar", LaserScan), self._rig.publisher("camera", PointCloud2)
        self._rig.every(0.1 if FULL_ROS else 0.25, self._look)

    def _look(self):
        bearings = self.yaw + np.linspace(-math.pi, math.pi, 180, endpoint=False)
        along = self.x * np.cos(bearings) + self.y * np.sin(bearings)
        ranges = np.sqrt(along**2 + ROOM**2 - self.x**2 - self.y**2) - along
        scan = LaserScan(angle_min=-math.pi, angle_increment=math.tau / 180, range_max=12.0)
        scan.ranges = array("f", 0 * ranges if self.is_blind else ranges)
        if not self.lidar_is_silent:
            self._rig.publisher("lidar").publish(scan)
        ahead = min(self.box - self.x, 2.0)
        points = [(ahead, y, z, 0) for y in np.linspace(-0.3, 0.3, 40) for z in (0.12, 0.14, 0.16)]
        points += FLOOR
        cloud = PointCloud2(height=1, width=len(points), point_step=16, row_step=16 * len(points))
        cloud.fields = [
            PointField(name=name, offset=4 * axis, datatype=PointField.FLOAT32, count=1)
            for axis, name in enumerate("xyz")
        ]
        cloud.data = array("B", np.array(points, "<f4").tobytes())
        self._rig.publisher("camera").publish(cloud)


@pytest.fixture(scope="module")
def running_base(shared_rig):
    rig = shared_rig
    rig.publisher("plan", qos=LATCHED).publish(LONG)  # from before the bridge's time
    rig.watch("bugbot/drive", "drive_status")
    rig.start("bridge_node", use_sim_time=True, input_timeout=1.0, **BASE, **TOPICS)
    rig.expect("drive_status", lambda status: "use_sim_time is set" in status.message)
    base = SensingBase(rig, Simulation(rig))
    assert "'camera'" in rig.status("drive_status", "NO_SCAN").message
    rig.publish("plan", LONG)
    ended = rig.expect("drive_status", lambda s: s.name == "NO_SCAN" and s.level == s.ERROR)
    assert "use_scan" in ended.message
    base.start_sensing()
    rig.let_pass("drive_status")
    assert not any(any(command.data) for command in rig.heard["bugbot/drive"])
    return base


@pytest.fixture
def base(shared_rig, running_base):
    shared_rig.publish("plan", Path())
    shared_rig.expect("drive_status", lambda status: values(status)["active"] == "false")
    running_base.reset(0, 0)
    running_base.is_blind = False
    shared_rig.let_pass("drive_status", 2)
    return running_base


@pytest.fixture
def bridge(shared_rig, base):
    return shared_rig


def set_off(bridge, base):
    bridge.publish("plan", LONG)
    bridge.wait(lambda: base.x > 0.05, "the base to move")


def test_it_follows_an_unstamped_path_and_then_stays_put(bridge, base):
    bridge.publish("plan", path_through((0, 0), (0.15, 0), (0.2, 0.1, 0.5)))
    bridge.status("drive_status", "ARRIVED")
    assert math.dist((base.x, base.y), (0.2, 0.1)) < 0.03
    assert abs(base.yaw - 0.5) < 0.1
    began, base.x = time.monotonic(), 0.25
    bridge.let_pass("drive_status", 2)
    assert not any(any(command.data) for command in bridge.since("bugbot/drive", began))


def test_clouds_alone_are_taken_reliably_and_the_status_tells_what_they_show(bridge, base):
    def reliabilities(topic):
        subscriptions = bridge.node.get_subscriptions_info_by_topic(
            bridge.node.resolve_topic_name(topic)
        )
        return [each.qos_profile.reliability.name for each in subscriptions]

    bridge.wait(lambda: reliabilities("camera") == ["RELIABLE"], "a reliable subscription")
    assert reliabilities("lidar") == ["BEST_EFFORT"]
    bridge.expect("drive_status", lambda status: float(values(status).get("camera_hz", 0)) > 0)
    learned = "To 'camera', the floor is 0.10 m below"
    bridge.expect("drive_status", lambda status: learned in values(status).get("sensors", ""))


def test_a_limit_can_be_lowered_but_not_raised_past_the_launchs(bridge, base):
    assert not bridge.set("bridge_node", max_linear_vel=0.3).successful
    assert bridge.set("bridge_node", max_linear_vel=0.06).successful
    began = time.monotonic()
    set_off(bridge, base)
    assert 30 < max(command.data[0] for command in bridge.since("bugbot/drive", began)) < 40.01
    assert bridge.set("bridge_node", max_linear_vel=0.15).successful


def test_a_path_with_nan_or_a_strange_frame_is_refused(bridge, base, report_stop):
    set_off(bridge, base)
    report_stop(bridge.assert_stops(bridge.publish("plan", path_through((0, 0), (math.nan, 1)))))
    bridge.status("drive_status", "INVALID_PATH")
    path = path_through((0, 0), (1, 0))
    path.poses[0].header.frame_id = "kitchen"
    bridge.publish("plan", path)
    bridge.expect("drive_status", lambda status: "'kitchen' to 'map'" in status.message)


@pytest.mark.parametrize(
    ("gap", "reason", "words"),
    [("is_silent", "NO_POSE", "'wheels'"), ("lidar_is_silent", "NO_SCAN", "'lidar'")],
)
def test_a_gap_in_an_input_is_a_pause(bridge, base, gap, reason, words):
    assert bridge.set("bridge_node", input_timeout=60.0).successful
    set_off(bridge, base)
    setattr(base, gap, True)
    waiting = bridge.status("drive_status", reason)
    assert (words in waiting.message, values(waiting)["active"]) == (True, "true")
    bridge.wait(lambda: not any(base.velocity), "the base to stop")
    setattr(base, gap, False)
    bridge.wait(lambda: any(base.velocity), "the base to go on")
    assert bridge.set("bridge_node", input_timeout=1.0).successful


def test_odometry_that_stays_away_ends_the_task(bridge, base, report_stop):
    set_off(bridge, base)
    began, base.is_silent = time.monotonic(), True
    ended = bridge.expect("drive_status", lambda status: values(status)["active"] == "false")
    assert (ended.name, "'wheels'" in ended.message) == ("NO_POSE", True)
    base.is_silent = False
    report_stop(bridge.assert_stops(began))


@timing_only
@pytest.mark.parametrize(
    ("fault", "reason", "words"),
    [
        pytest.param({"x": math.nan}, "NO_POSE", "NaN", id="odometry is NaN"),
        pytest.param({"gain": 0.0}, "FAILED_TO_MAKE_PROGRESS", "frozen", id="odometry freezes"),
        pytest.param({"gain": 0.002}, "FAILED_TO_MAKE_PROGRESS", "progress", id="no progress"),
        pytest.param({"gain": -1.0}, "FAILED_TO_MAKE_PROGRESS", "direction", id="wrong direction"),
        pytest.param({"y": 0.5}, "OFF_PATH", "from its path", id="straying"),
        pytest.param({"is_blind": True}, "NO_SCAN", "'lidar'", id="a failed sensor"),
    ],
)
def test_it_stops_and_stays_stopped(bridge, base, fault, reason, words, report_stop):
    set_off(bridge, base)
    began = time.monotonic()
    vars(base).update(fault)
    ended = bridge.expect("drive_status", lambda status: values(status)["active"] == "false")
    assert (ended.name, words in ended.message) == (reason, True)
    base.reset(0.2, 0)  # the fault goes away, which must not start the robot again
    report_stop(bridge.assert_stops(began))


@pytest.mark.parametrize(
    "skipped", [pytest.param(0, marks=native_only), 30], ids=["goes on", "catches up"]
)
def test_a_paused_clock_is_waited_for_beyond_every_timeout(bridge, base, skipped, report_stop):
    set_off(bridge, base)
    began = time.monotonic()
    base.simulation.timer.cancel()
    assert "clock is paused" in bridge.status("drive_status", "NO_POSE", since=began).message
    report_stop(bridge.assert_stops(began))
    assert values(bridge.status("drive_status"))["active"] == "true"
    base.simulation.seconds += skipped
    base.simulation.timer.reset()
    bridge.wait(lambda: any(base.velocity), "the base to go on")


@native_only
def test_a_cancel_is_answered_while_the_clock_is_paused(bridge, base):
    set_off(bridge, base)
    base.simulation.timer.cancel()
    bridge.cancel()
    assert values(bridge.status("drive_status", "CANCELLED"))["active"] == "false"
    base.simulation.timer.reset()


def test_a_clock_that_goes_back_ends_the_task(bridge, base, report_stop):
    set_off(bridge, base)
    began, base.gain = time.monotonic(), 0.0
    base.simulation.seconds -= 50
    assert "rewound" in bridge.status("drive_status", "NO_POSE", since=began).message
    report_stop(bridge.assert_stops(began))


def test_it_stops_short_of_what_only_the_camera_sees(bridge, base):
    base.box = 0.35
    bridge.publish("plan", LONG)
    bridge.status("drive_status", "BLOCKED")
    assert base.box - base.x > 0.06
    bridge.insist(
        "camera",
        PointCloud2(height=1, width=5),
        lambda: "needs the fields x, y and z" in bridge.output("bridge_node"),
    )
