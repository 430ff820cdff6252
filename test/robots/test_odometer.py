import math

import numpy as np
import pytest
from fake_bugbot import FakeBugBot

from bugbot_astar import Autopilot, GridMap
from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.robots.command import STOP
from bugbot_astar.robots.library import scan_from_grid
from bugbot_astar.robots.odometer import Odometer, SensorSample
from bugbot_astar.robots.protocol import RobotError

AT_REST = SensorSample(0.0, (0, 0), 0)
PATH = [(0, 0), (0.4, 0.3), (0.4, 1.0)]


@pytest.mark.parametrize(
    ("position", "heading", "start_aligned", "mat_aligned"),
    [
        ((0, 0), 0, (0, 0, 0), (0, 0, 1.5708)),
        ((0, 50), 0, (0.5, 0, 0), (0, 0.5, 1.5708)),
        ((30, 0), 90, (0, -0.3, -1.5708), (0.3, 0, 0)),
        ((-20, 40), 315, (0.4, 0.2, 0.7854), (-0.2, 0.4, 2.3562)),
        ((10, -25), 180, (-0.25, -0.1, 3.1416), (0.1, -0.25, -1.5708)),
        ((12.5, 80), 30, (0.8, -0.125, -0.5236), (0.125, 0.8, 1.0472)),
    ],
)
def test_the_librarys_pose_in_ros_terms(position, heading, start_aligned, mat_aligned):
    pose, _ = Odometer(AT_REST).update(SensorSample(1, position, heading), STOP)
    assert pose == pytest.approx(start_aligned, abs=1e-4)
    assert Pose(0, 0, math.pi / 2).compose(pose) == pytest.approx(mat_aligned, abs=1e-4)


def test_the_librarys_velocity_in_ros_terms():
    _, velocity = Odometer(AT_REST).update(SensorSample(0.5, (0, 0), 10, (3, 10)), STOP)
    assert velocity == pytest.approx((0.10, -0.03, -math.radians(20)))


def test_a_sample_that_is_not_a_number_is_passed_on_and_forgotten():
    odometer = Odometer(AT_REST)
    assert math.isnan(odometer.update(SensorSample(1, (0, 0), math.inf), STOP)[0].x)
    assert odometer.update(SensorSample(2, (0, 50), 0), STOP)[0] == pytest.approx((0.5, 0, 0))


class Drive:
    """The Autopilot, the odometer and the stand-in, on a clock of their own."""

    def __init__(self, has_velocity, **options):
        self.now, self.has_velocity = 0.0, has_velocity
        self.fake = FakeBugBot(clock=lambda: self.now, wall=150, **options)
        floor = GridMap(np.zeros((60, 60)), 0.05, (-1, -1, 0))
        self.pilot = Autopilot(floor, robot="library", localization="off")
        self.pilot.set_pose((0, 0, 0))
        self.pilot.follow(PATH, 0.0)

    def sample(self):
        velocity = self.fake.velocity() if self.has_velocity else None
        return SensorSample(self.now, self.fake.position(), self.fake.heading(), velocity)

    def run(self):
        odometer, command = Odometer(self.sample()), STOP
        last = Pose(0, 0)
        while self.pilot.status.active:
            self.now += 0.05
            pose, _ = odometer.update(self.sample(), command)
            assert math.dist(pose[:2], last[:2]) < 0.02, "odometry never jumps"
            self.pilot.on_odometry(self.now, last := pose)
            self.pilot.on_scan(self.now, scan_from_grid(self.fake.tof_grid()))
            command = self.pilot.step(self.now).drive
            self.fake.drive(*command)


@pytest.mark.parametrize(
    ("has_velocity", "compass", "axes"),
    [
        *[(True, 70, axes) for axes in (70, 0, 77, 160, 250)],
        *[(True, 0, axes) for axes in (0, 3, 20, 180)],
        (True, 5, 0),
        (False, 0, 0),
        (False, 120, 120),
        (False, 120, 0),
    ],
)
def test_a_heading_that_is_misaligned_with_the_position_is_corrected(has_velocity, compass, axes):
    drive = Drive(has_velocity, compass=compass, axes=axes)
    drive.run()
    x, y, yaw = drive.fake.true_pose
    assert drive.pilot.status.reason == "ARRIVED", drive.pilot.status
    assert math.dist((x, y), PATH[-1]) < 0.02
    assert abs(wrap_angle(yaw)) < 0.1


@pytest.mark.parametrize(("compass", "axes"), [(0, 40), (0, 180), (15, 0), (15, 15)])
def test_or_ends_in_a_stop_where_it_cannot_be_measured(compass, axes):
    drive = Drive(False, compass=compass, axes=axes)
    try:
        drive.run()
        message = drive.pilot.status.message
    except RobotError as error:
        message = str(error)
    assert "heading" in message
    assert math.hypot(*drive.fake.true_pose[:2]) < 0.06
