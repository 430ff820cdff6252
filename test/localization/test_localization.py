"""Who gives the correction, and what becomes of odd inputs."""

import math

import numpy as np
import pytest
from localization_rig import FLAT, FLAT_TOUR, Deferred, Robot, Sensor, draw

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.localization.localization import Localization
from bugbot_astar.localization.settings import LocalizationSettings
from bugbot_astar.maps.grid import GridMap

GRID = draw(FLAT, (14, 9), 0.05)
START, CLICK, OUTSIDE = (2.0, 3.0, 0.0), (2.2, 3.0, 0.0), Pose(1.0, 2.0, 0.5)


def test_a_first_pose_may_come_before_any_odometry():
    localization = Localization(LocalizationSettings(), Deferred())
    localization.on_map(GRID)
    assert localization.pose is None
    assert "initialpose" in localization.problem
    localization.set_pose(Pose(*START))
    assert localization.pose == START
    localization.on_odometry(0.0, Pose(5, 5, math.pi / 2), 0.0)
    localization.on_odometry(1.0, Pose(5, 6, math.pi / 2), 1.0)
    assert localization.pose == pytest.approx((3, 3, 0))
    assert localization.doubt == 0


def test_with_no_map_the_odometrys_frame_serves():
    robot = Robot(None, FLAT, START, told=False)
    robot.wait(3)
    assert robot.localization.correction == ORIGIN


def test_off_holds_the_correction_where_it_was_put():
    robot = Robot(GRID, FLAT, START, told=CLICK, localization="off")
    robot.wait(3)
    assert robot.error == pytest.approx(0.2)


def test_it_may_be_switched_off_and_on_while_it_runs():
    robot = Robot(GRID, FLAT, START, told=CLICK)
    robot.wait(3)
    robot.localization.settings = LocalizationSettings(localization="off")
    robot.step()
    held = robot.localization.correction
    robot.drive(FLAT_TOUR[:2])
    assert robot.localization.correction == held
    assert robot.error > 0.05
    robot.localization.settings = LocalizationSettings(localization="on")
    robot.wait(2)
    assert robot.error < 0.01


@pytest.mark.parametrize("mode", ["auto", "off"])
def test_an_outside_correction_wins_for_good_and_nothing_is_built(mode):
    robot = Robot(GRID, FLAT, START, executor=(executor := Deferred()), localization=mode)
    localization = robot.localization
    localization.on_correction(OUTSIDE)
    localization.on_map(draw(FLAT, (14, 9), 0.1))
    localization.set_pose(Pose(*START))
    localization.forget()
    robot.wait(3)
    assert (localization.correction, localization.is_ours) == (OUTSIDE, False)

    localization.on_correction(None)
    robot.wait(3)
    assert localization.pose is None
    assert "outside localizer" in localization.problem
    localization.on_correction(OUTSIDE)
    assert localization.correction == OUTSIDE
    assert not executor.jobs


def test_on_ignores_an_outside_correction():
    robot = Robot(GRID, FLAT, START, told=CLICK, localization="on")
    robot.localization.on_correction(OUTSIDE)
    robot.wait(3)
    assert robot.localization.is_ours
    assert robot.error < 0.01


def test_a_new_map_counts_at_once_and_builds_nothing_while_tracking():
    robot = Robot(GRID, FLAT, START, executor=(executor := Deferred()))
    for _ in range(5):
        robot.step()
        executor.run()
    cells = GRID.cells.copy()
    cells.flags.writeable = False  # as when it is a view of a message
    robot.localization.on_map(GridMap(cells, 0.05, (0.06, 0, 0)))
    robot.wait(3)
    assert robot.localization.pose.x == pytest.approx(2.06, abs=0.01)
    assert not executor.jobs


def test_the_same_inputs_give_the_same_poses():
    robots = [Robot(GRID, FLAT, START, told=False) for _ in range(2)]
    for robot in robots:
        robot.drive(FLAT_TOUR[:1])
    assert robots[0].localization.pose == robots[1].localization.pose is not None


@pytest.mark.parametrize(("beams", "told"), [(1, True), (8, True), (40, False), (5000, True)])
@pytest.mark.parametrize("value", [0, math.nan, math.inf, -math.inf, 0.02, 1e6, 1e300])
def test_a_senseless_scan_does_no_lasting_harm(value, beams, told):
    robot = Robot(GRID, FLAT, START, told=told)
    scan = Scan(0, math.tau / max(beams, 8), 0.01, math.inf, np.full(beams, value))
    robot.feed(scan, robot.now)
    robot.wait(5 if told else 18)
    assert robot.error < 0.02


@pytest.mark.parametrize("beams", [8, 360])
@pytest.mark.parametrize("told", [False, (0, 0, 0), (-1e6, 1e6, 0)])
@pytest.mark.parametrize("cells", [[[0]], [[100]], [[-1] * 9], np.zeros((3, 500))])
def test_a_senseless_map_or_pose_raises_nothing(cells, told, beams):
    robot = Robot(GridMap(cells, 0.05), FLAT, START, told=told)
    robot.sensors["scan"] = Sensor(beams)
    robot.drive([(2.3, 3)])
    pose = robot.localization.pose
    assert (pose is None) == (told is False)
    assert np.isfinite(robot.localization.covariance).all()
