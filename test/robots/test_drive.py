"""When a position that does not change counts as frozen odometry."""

import pytest

from bugbot_astar import Pose, Velocity
from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.robots.base_drive import BaseDrive
from bugbot_astar.robots.drive import FROZEN


@pytest.mark.parametrize(("speed", "is_frozen"), [(0.01, False), (0.3, True)])
def test_a_turn_on_the_spot_need_not_move_the_robot_but_a_wide_one_must(speed, is_frozen):
    drive, faults = BaseDrive(DriveSettings.for_robot(robot="cmd_vel", robot_radius=0.2)), set()
    for step in range(200):
        drive.observe(Pose(min(step, 20) * speed / 20, 0, step / 20), step / 20, is_new=True)
        drive.command(Velocity(speed, 0, 1))
        faults.add(drive.fault)
    assert (FROZEN in faults) == is_frozen
