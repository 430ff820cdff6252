"""When a position that does not change counts as frozen odometry, and the command's ramp."""

import numpy as np
import pytest

from bugbot_astar import Pose, Velocity
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.robots.base_drive import BaseDrive
from bugbot_astar.robots.car_drive import CarDrive
from bugbot_astar.robots.drive import FROZEN


@pytest.mark.parametrize(("speed", "is_frozen"), [(0.01, False), (0.3, True)])
def test_a_turn_on_the_spot_need_not_move_the_robot_but_a_wide_one_must(speed, is_frozen):
    drive, faults = BaseDrive(DriveSettings.for_robot(robot="cmd_vel", robot_radius=0.2)), set()
    for step in range(200):
        drive.observe(Pose(min(step, 20) * speed / 20, 0, step / 20), step / 20, is_new=True)
        drive.command(Velocity(speed, 0, 1))
        faults.add(drive.fault)
    assert (FROZEN in faults) == is_frozen


@pytest.mark.parametrize("car", [{}, {"motion_model": "ackermann", "minimum_turning_radius": 0.5}])
def test_after_a_sudden_stop_the_command_rises_from_zero(car):
    limits = {"max_linear_vel": 0.5, "max_angular_vel": 1.0, "acceleration_time": 1.0}
    settings = DriveSettings.for_robot(robot="cmd_vel", robot_radius=0.2, **limits, **car)
    drive, pose, twists = (CarDrive if car else BaseDrive)(settings), Pose(0, 0), []
    for step in range(60):
        drive.observe(pose, step / 20, is_new=True)
        wanted = np.minimum(np.add(drive.velocity, (0.025, 0, 0.025)), 0.5)  # as the controller's
        twists.append(drive.command(Velocity(*(wanted * (step != 25)).tolist())).twist)
        pose = pose.moved(*np.divide(drive.velocity, 20))
    assert (twists[24].x, twists[25].x, twists[-1].x) == pytest.approx((0.5, 0, 0.5))
    assert (np.diff(twists, axis=0).max(axis=0) <= (0.0251, 0, 0.056)).all()
