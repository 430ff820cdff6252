"""Placing a scan where it was taken."""

import math

import pytest

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.localization.odometry.deskewing import Deskewer
from bugbot_astar.localization.odometry.history import Odometry

AHEAD = Scan(0.0, 0.1, 0.01, 10.0, [1.0])


def spinning(rate, seconds, first_stamp=0.0):
    """Turning at 1.5 rad/s, with odometry at `rate` Hz."""
    odometry = Odometry()
    for tick in range(round(seconds * rate) + 1):
        time = tick / rate
        odometry.add(time, Pose(0, 0, math.remainder(1.5 * time, math.tau)), first_stamp + time)
    return odometry


@pytest.mark.parametrize("rate", [10, 200])
@pytest.mark.parametrize("age", [0.0, 0.26, -0.05])
def test_a_scan_with_a_plausible_stamp_is_placed_there(rate, age):
    scan = Deskewer(spinning(rate, 23, first_stamp=1000)).place(23, AHEAD, 1023 - age, ORIGIN)
    yaw = 1.5 * (23 - age)
    assert scan.points[0] == pytest.approx((math.cos(yaw), math.sin(yaw)), abs=1e-6)
    assert scan.time == pytest.approx(23 - age)


@pytest.mark.parametrize("stamp", [7.0, 12.0, 0.0, 1e9, math.nan])
def test_a_scan_with_a_stamp_from_another_clock_is_taken_to_be_fresh(stamp):
    odometry = spinning(10, 10)
    assert Deskewer(odometry).place(10, AHEAD, stamp, ORIGIN).body == pytest.approx(odometry.pose)


def test_a_driver_that_never_changes_its_stamp_is_taken_to_be_fresh():
    odometry = spinning(10, 10)
    deskewer = Deskewer(odometry)
    for tick in range(1, 30):
        odometry.add(now := 10 + tick / 10, Pose(tick / 10, 0, 0), now)
        scan = deskewer.place(now, AHEAD, 0.0, ORIGIN)
        assert scan.body == pytest.approx(odometry.pose, abs=1e-6)


def test_stamps_that_go_back_start_a_new_history():
    odometry = spinning(10, 2)
    odometry.add(2.1, Pose(7, 0, 0), 0.5)
    assert Deskewer(odometry).place(2.1, AHEAD, 0.4, ORIGIN).body == (7, 0, 0)
