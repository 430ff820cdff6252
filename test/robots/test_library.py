"""The real robot's back end, against a stand-in for the makers' library."""

import math
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import fake_bugbot
import pytest
from fake_bugbot import FakeBugBot

from bugbot_astar.robots import contract, library
from bugbot_astar.robots.command import MotorCommand
from bugbot_astar.robots.library import LibraryRobot, scan_from_grid
from bugbot_astar.robots.protocol import RobotError
from bugbot_astar.robots.watchdog import Watchdog

FORWARD = MotorCommand(50, 0, 0)


@pytest.fixture
def connect():
    robots = []

    def connected(**options):
        fake = FakeBugBot(**options)
        robots.append(LibraryRobot(fake))
        return robots[-1], fake

    yield connected
    for robot in robots:
        robot.close()


def eventually(function):
    deadline = time.monotonic() + 10
    while not (result := function()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def never_called(*arguments):
    pytest.fail("The library was called before it had been recognised.")


def names(*calls, **others):
    return SimpleNamespace(**dict.fromkeys(("connect", "go", *calls), never_called), **others)


@pytest.mark.parametrize(
    ("module", "words"),
    [
        (names("stop", Robot=SimpleNamespace(drive=lambda self, left, right: 0)), "tank-drive"),
        (names("stop", "position", "heading", drive=lambda left, right: 0), "tank-drive"),
        (names(*contract.REQUIRED_CALLS, "lidar_grid"), "on-robot"),
        (names(*contract.REQUIRED_CALLS, CONTRACT_VERSION=2), "version 2"),
        (names("drive", "stop"), "no position, heading"),
    ],
)
def test_look_alikes_are_refused_by_their_names_alone(module, words):
    with pytest.raises(RobotError, match=words):
        LibraryRobot(module)


def test_a_missing_library_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "bugbot", None)
    with pytest.raises(RobotError, match="PYTHONPATH"):
        LibraryRobot()


def test_a_robot_that_does_not_answer_is_explained(connect):
    with pytest.raises(RobotError, match=r"script stopped.*dongle"):
        connect(fault="stopped", fault_after=-1)


def test_the_library_is_imported_only_when_chosen(tmp_path):
    script = (
        "import sys, bugbot_astar.cli.drive; from bugbot_astar.cli.robots import LibraryRobot;"
        "assert 'bugbot' not in sys.modules; LibraryRobot().close()"
    )
    variables = fake_bugbot.environment(log=tmp_path / "log")
    subprocess.run([sys.executable, "-c", script], env={**os.environ, **variables}, check=True)
    assert {event["call"] for event in fake_bugbot.read_log(tmp_path / "log")} == {"stop"}


def test_connecting_leaves_our_globals_and_the_robots_heading_alone(connect):
    _, fake = connect(compass=70)
    assert not {"drive", "wait"} & {*vars(contract), *vars(library)}
    assert fake.heading() == 70


def test_the_lessons_connect_is_used_where_it_exists():
    calls = []
    contract.connect(SimpleNamespace(connect=lambda: calls.append("connect"), go=never_called))
    assert calls == ["connect"]


def test_it_reports_pose_scan_and_battery(connect):
    robot, _ = connect(compass=123, wall=80)
    reading = eventually(lambda: robot.read(0))
    assert reading.pose == pytest.approx((0, 0, 0))
    assert reading.mount == (0.04, 0, 0)
    assert 0 <= reading.age < reading.scan_age + 0.1
    assert reading.scan.ranges[3] == 0.8
    assert reading.battery == 0.87


def test_only_four_calls_are_needed(connect):
    robot, _ = connect(without=["go", "velocity", "tof_grid", "battery", "reset_position"])
    robot.drive(FORWARD)
    reading = eventually(lambda: robot.read(0))
    assert reading.pose.x > 0
    assert (reading.scan, reading.battery) == (None, None)


def test_the_dead_man_is_fed_only_by_fresh_commands(connect):
    robot, fake = connect()
    robot.drive(FORWARD)
    eventually(lambda: fake.events[-1]["call"] == "dead_man")
    assert [event["call"] for event in fake.events] == ["stop", "drive", "dead_man"]


def test_a_blocked_read_delays_no_stop_and_gives_no_stale_pose(connect):
    robot, fake = connect(fault="blocked")
    robot.drive(FORWARD)
    assert fake.is_reading.wait(10)
    robot.read(0)
    assert robot.read(0) is None
    robot.stop()
    assert fake.events[-1]["call"] == "stop"
    assert fake.events[-1]["time"] - fake.events[-2]["time"] < 2, "the read was still blocked"


def test_a_sensor_that_timed_out_may_recover(connect):
    robot, fake = connect()
    failures = [TimeoutError()]

    def position():
        if failures:
            raise failures.pop()
        return 0, 10

    fake.position = position
    eventually(lambda: (reading := robot.read(0)) and reading.pose.x == pytest.approx(0.1))
    assert not failures


def test_an_error_in_the_library_stops_the_robot_for_good(connect):
    robot, fake = connect(fault="stopped")
    watchdog = Watchdog(robot, 0.3)
    watchdog.drive(FORWARD, 0)
    eventually(lambda: (watchdog.read(0), watchdog.failure)[1])
    assert "script stopped" in watchdog.failure
    assert fake.events[-1]["call"] == "stop"


def test_the_scan_is_the_level_rows_from_right_to_left():
    grid = [5] * 16 + [10, 20, 0, 0, 400, 60, 70, 80] + [11, 19, 30, 0, 400, 400, 70, 80] + [5] * 32
    scan = scan_from_grid(grid)
    expected = [0.8, 0.7, 0.6, math.inf, math.nan, 0.3, 0.19, 0.1]
    assert scan.ranges == pytest.approx(expected, nan_ok=True)
    assert math.degrees(scan.angle_min + 7 * scan.angle_increment) == pytest.approx(19.69, abs=0.01)


def test_a_failed_range_sensor_is_not_clear_space(connect):
    robot, _ = connect(fault="blind", fault_after=-1)
    assert all(map(math.isnan, eventually(lambda: robot.read(0)).scan.ranges))


def test_a_battery_gauge_that_times_out_does_not_starve_the_pose():
    def battery():
        raise TimeoutError

    fake = FakeBugBot()
    fake.battery = battery
    robot = LibraryRobot(fake)
    assert eventually(lambda: robot.read(0)).battery is None
    robot.close()
