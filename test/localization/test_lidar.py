"""Tracking with a lidar."""

import math

import numpy as np
import pytest
from localization_rig import FLAT, FLAT_TOUR, MAT, MAT_LAP, Robot, Sensor, draw, fence

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.grid import UNKNOWN

GRID = draw(FLAT, (14, 9), 0.05)
START = (2.0, 3.0, 0.0)


def tour(robot, points=FLAT_TOUR):
    """The worst error after the first scans, in metres; NaN if the pose was ever lost."""
    robot.wait(4)
    robot.drive(points)
    return np.max(robot.errors[4:])


@pytest.mark.parametrize("cell", [0.02, 0.05, 0.1])
def test_it_tracks_to_a_centimetre_from_a_rough_click(cell):
    robot = Robot(draw(FLAT, (14, 9), cell), FLAT, START, told=(2.3, 2.7, 0.4))
    assert tour(robot) < 0.012
    assert np.all(np.array(robot.errors[4:]) < robot.doubts[4:])
    assert robot.doubts[-1] < 0.04


@pytest.mark.parametrize("yaw", [0.6, math.pi, -2.0])
@pytest.mark.parametrize("told", [True, False])
def test_the_map_may_have_any_yaw(yaw, told):
    origin = Pose(7, 4.5, yaw).compose(Pose(-9, -9))
    assert tour(Robot(draw(FLAT, (18, 18), 0.05, origin), FLAT, START, told=told)) < 0.015


def test_walls_that_run_through_their_cells_middles_leave_no_bias():
    """As on a map from SLAM. Only one corner is in range, so opposite errors cannot cancel."""
    room = fence(0.525, 0.525, 13.475, 8.475, thickness=0.01)
    robot = Robot(draw(fence(0.55, 0.55, 13.45, 8.45, 0.05), (14, 9), 0.05), room, (7, 4, 0))
    robot.drive([(3, 3)])
    robot.sensors["scan"].reach = 4
    robot.drive([(2, 2)])
    assert robot.error < 0.012


def test_walls_that_the_map_shows_as_unknown_still_place_it():
    grid = draw(FLAT, (14, 9), 0.05)
    grid.cells[grid.cells > 0] = UNKNOWN
    assert tour(Robot(grid, FLAT, START, told=False)) < 0.015


def test_a_fast_base_that_skids_is_followed_by_late_scans():
    robot = Robot(GRID, FLAT, START)
    robot.speed, robot.turn_rate, robot.scales = 2.0, 3.0, (1.05, 1.0, 1.25)
    robot.sensors["scan"].late = 2
    assert tour(robot) < 0.06


@pytest.mark.parametrize("turn_rate", [0.0, 1.3])
@pytest.mark.parametrize("scales", [(1.15, 1.0, 1.25), (1.0, 1.0, 1.6)])
def test_a_skid_as_the_robot_speeds_up_is_not_taken_for_a_late_clock(scales, turn_rate):
    robot = Robot(GRID, FLAT, (1.5, 3.0, 0.0))
    robot.period, robot.scales = 0.05, scales
    robot.wait(4)
    for share in np.linspace(0, 1, 40):
        robot.step(2 * share * robot.period, turn_rate * min(2 * share, 1) * robot.period)
        assert not robot.localization.notes


@pytest.mark.parametrize(("counted", "skid"), [(1.0, 0.0), (1.25, 0.2), (2.0, 0.5)])
def test_the_skid_is_learned_from_the_turns(counted, skid):
    robot = Robot(GRID, FLAT, START)
    robot.scales, robot.turn_rate = (1.0, 1.0, counted), 0.8
    robot.turn(math.tau)
    assert robot.localization.skid == pytest.approx(skid, abs=0.03)


def test_scans_may_be_over_a_metre_apart():
    robot = Robot(GRID, FLAT, START)
    robot.period, robot.scales, robot.jitter, robot.sensors["scan"].late = (
        1.5,
        (1.08, 1, 0.9),
        0.05,
        0,
    )
    assert tour(robot) < 0.02


def test_two_sensors_feed_one_pose_each_with_its_own_scale_and_delay():
    robot = Robot(GRID, FLAT, START)
    robot.sensors = {
        "front": Sensor(180, 2.0, Pose(0.4, 0.2, 0.5), scale=1.02),
        "back": Sensor(180, 2.0, Pose(-0.4, 0, math.pi), scale=0.985, late=2),
    }
    tour(robot)
    assert np.median(robot.errors) < 0.006


@pytest.mark.parametrize("world", [FLAT[:4] + FLAT[8:], FLAT[1:] + fence(-2, -3, 17, 12)])
def test_mapped_walls_may_be_glass(world):
    assert tour(Robot(GRID, world, START)) < 0.02


def test_a_crowd_that_gathers_neither_moves_it_nor_makes_it_lost():
    robot = Robot(GRID, FLAT, START)
    for angle in np.arange(10) * math.tau / 10:
        robot.wait(3)
        x, y = 2 + 0.8 * math.cos(angle), 3 + 0.8 * math.sin(angle)
        robot.boxes.append((x - 0.2, y - 0.2, x + 0.2, y + 0.2))
    robot.wait(30)
    assert np.max(robot.errors[3:]) < 0.02


@pytest.mark.parametrize("shove", [(0.04, 0, 0), (0.2, -0.3, 0.1), (0, 0, 0.4)])
def test_a_parked_robot_follows_a_shove_within_a_second(shove):
    robot = Robot(GRID, FLAT, START)
    robot.wait(40)
    robot.pose = Pose(*np.add(robot.pose, shove))
    robot.wait(10)
    assert not np.isnan(robot.errors).any()
    assert robot.error < 0.01
    assert robot.localization.pose.yaw == pytest.approx(robot.pose.yaw, abs=0.005)


@pytest.mark.parametrize("steps", [26, 28])
def test_a_jolt_in_a_hall_of_look_alikes_is_mended_on_the_spot(steps):
    """As at a sill, which turns the robot unfelt and tips its lidar at the floor."""
    hall = fence(1, 1, 29, 15) + [(x, y, x + 0.4, y + 0.4) for x in (7.5, 22) for y in (4, 11.5)]
    robot = Robot(draw(hall, (30, 16), 0.05), hall, (12, 10, -2.4))
    robot.sensors["scan"] = Sensor(440, 3.8, reach=10)
    for step in range(steps + 46):
        robot.pose = robot.pose.moved(0, 0, -0.35 * (step == steps))
        robot.boxes = fence(7, 5, 13, 11) if 0 <= step - steps < 6 else hall
        robot.step(0.1)
    assert not np.isnan(robot.errors).any()
    assert robot.error < 0.05


@pytest.mark.parametrize("yaw", [0, -0.05, -0.3])
def test_along_a_bare_corridor_only_the_doubt_along_it_grows(yaw):
    corridor = fence(1, 1, 35, 3)
    robot = Robot(draw(corridor, (38, 16), 0.05, Pose(-1, -1, yaw)), corridor, (8, 2, 0))
    robot.sensors["scan"].reach = 6
    robot.drive([(27, 2)])
    along, across, _ = np.sqrt(robot.localization.covariance.diagonal())
    assert 0.2 < robot.error < 2 * along
    assert abs(robot.localization.pose.y - robot.pose.y) < 2 * across < 0.08
    robot.drive([(32, 2)])  # one wall, 3 m ahead, cannot show the sensor's scale
    assert robot.error < robot.doubts[-1] < 0.08


def test_a_wall_that_shows_the_pose_to_be_wrong_does_not_end_the_doubt_of_the_furniture():
    def hall(dx, dy):
        crates = [(8 + dx, 8 + dy), (12 + dx, 9.3 + dy)]
        return fence(1, 1, 29, 14) + [(x, y, x + 0.7, y + 0.7) for x, y in crates]

    robot = Robot(draw(hall(0, 0), (30, 15), 0.05), hall(0.4, -0.4), (6, 7, 0))
    robot.sensors["scan"].reach, robot.speed = 3.5, 0.3
    robot.wait(5)
    robot.drive([(10, 7), (11, 12)])
    robot.wait(30)
    assert np.nanmax(robot.errors - 1.5 * np.array(robot.doubts)) <= 0


@pytest.mark.parametrize("degrees", [180, 270, 360])
def test_a_shut_door_that_the_map_shows_open_does_not_hold_the_pose_back(degrees):
    mapped = [(1, 3, 29, 3.1), (1, 0.9, 11, 1), (11.9, 0.9, 29, 1)]
    robot = Robot(draw(mapped, (30, 4), 0.05), fence(1, 1, 29, 3), (6, 2, 0))
    robot.sensors["scan"] = Sensor(degrees, math.radians(degrees), reach=4)
    robot.scales, robot.speed = (1, 1, 1), 0.5
    robot.drive([(16, 2)])
    assert np.max(robot.errors) < 0.1


def test_doubt_holds_against_all_but_the_furniture_that_the_sensor_sees():
    hall, crate, glass = fence(1, 1, 19, 13), [(10, 7, 11, 8)], [(7, 6, 8, 7)]
    robot = Robot(draw(hall + crate + glass, (20, 14), 0.05), hall + crate, (9, 6, 0))
    robot.sensors["scan"].reach = 3
    robot.wait(10)
    wall_glass_and_crate = np.array([(1.0, 6.0), (8.0, 6.5), (10.0, 7.5)])
    assert robot.localization.unsure_of(wall_glass_and_crate).tolist() == [[1, 6], [8, 6.5]]


def test_unknown_specks_in_furniture_that_the_sensor_sees_are_part_of_it():
    hall, pallet = fence(1, 1, 19, 13), fence(10.05, 6.55, 11, 7.5, 0.05)
    grid = draw(hall + pallet, (20, 14), 0.05)
    grid.cells[138:142, 202:204] = grid.cells[120:124, 196:200] = UNKNOWN
    robot = Robot(grid, hall + pallet, (9, 7, 0))
    robot.sensors["scan"].reach = 3
    robot.wait(10)
    speck_and_pit = np.array([(10.1, 7.0), (9.9, 6.2)])
    assert robot.localization.unsure_of(speck_and_pit).tolist() == [[9.9, 6.2]]


@pytest.mark.parametrize("scale", [1.055, 1.075])
def test_a_rough_pose_is_not_pinned_to_one_of_a_walls_like_ribs(scale):
    hall = fence(1, 1, 29, 13) + [(x, 1, x + 0.3, 1.15) for x in np.arange(2, 28, 1.5)]
    robot = Robot(draw(hall, (30, 14), 0.05), hall, (8, 7, 0))
    robot.sensors["scan"].reach, robot.scales = 2.5, (scale, 1, 1)
    robot.drive([(22, 7), (22, 2)])
    assert robot.error < robot.doubts[-1]
    assert robot.localization.pose.y == pytest.approx(2, abs=0.05)


def test_one_pillar_gives_a_range_and_a_bearing_but_no_heading():
    hall, pillar = fence(1, 1, 19, 13), [(10.02, 7.02, 10.38, 7.38)]
    robot = Robot(draw(hall + pillar, (20, 14), 0.05), hall + pillar, (9.3, 6.3, 0))
    robot.sensors["scan"].reach = 3
    robot.wait(20)
    assert robot.localization.covariance[2, 2] > 0.03**2


def test_it_crosses_a_hall_by_odometry_and_finds_the_far_corner():
    hall = fence(1, 1, 19, 13)
    robot = Robot(draw(hall, (20, 14), 0.05), hall, (2, 2, 0))
    robot.sensors["scan"].reach = 2.5
    tour(robot, [(18, 12)])
    assert max(robot.errors) > 0.1
    assert np.all(np.array(robot.errors[4:]) < 1.5 * np.array(robot.doubts[4:]))
    assert robot.error < 0.04


@pytest.mark.parametrize(
    ("mapped", "beyond"),
    [(MAT, fence(0, 0, 2, 2)), ([], fence(0, 0, 2, 2)), (MAT, fence(-0.15, -0.1, 3, 2.5))],
)
def test_on_a_mat_it_uses_a_rim_only_if_there_is_one(mapped, beyond):
    robot = Robot(draw(mapped, (2, 2), 0.01), mapped + beyond, (0.3, 0.3, 1), told=(0.35, 0.3, 1))
    tour(robot, MAT_LAP)
    assert np.all(np.array(robot.errors[4:]) < np.maximum(robot.doubts[4:], 0.02))
    assert np.median(robot.doubts) < 0.02
