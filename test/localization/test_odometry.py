"""Placing a scan where it was taken."""

import math

import pytest

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.localization.odometry import Odometry

AHEAD = Scan(0.0, 0.1, 0.01, 10.0, [1.0])


def spinning(rate, seconds, first_stamp=0.0):
    """Turning at 1.5 rad/s, with odometry at `rate` Hz."""
    odometry = Odometry()
    for tick in range(round(seconds * rate) + 1):
        time = tick / rate
        odometry.add(time, Pose(0, 0, math.remainder(1.5 * time, math.tau)), first_stamp + time)
    return odometry


@pytest.mark.parametrize("rate", [10, 200])
@pytest.mark.parametrize("age", [0.0, 0.26, 3.0, -0.05])
def test_a_late_or_early_scan_is_placed_at_its_stamp(rate, age):
    sweep = spinning(rate, 23, first_stamp=1000).place(AHEAD, 1023 - age, ORIGIN)
    yaw = 1.5 * (23 - age)
    assert sweep.points[0] == pytest.approx((math.cos(yaw), math.sin(yaw)), abs=1e-6)
    assert sweep.time == pytest.approx(23 - age)


def test_a_stamp_from_another_clock_means_now():
    odometry = spinning(10, 2)
    assert odometry.place(AHEAD, 1e9, ORIGIN).body == odometry.pose


def test_stamps_that_go_back_start_a_new_history():
    odometry = spinning(10, 2)
    odometry.add(2.1, Pose(7, 0, 0), 0.5)
    assert odometry.place(AHEAD, 0.4, ORIGIN).body == (7, 0, 0)
