"""Closing loops: true ones, false ones, late ones, and the same one for ever."""

import math

import numpy as np
import pytest
from localization_rig import FLAT, Deferred, Sensor, fence
from mapping_rig import Base, assert_true_to, gaps, points_of, ring

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.mapping.graph.loop_search import Closure
from bugbot_astar.mapping.graph.pose_graph import EdgeKind, edge


def hasty(boxes, pose, **options):
    """A robot with a scan for each half metre."""
    robot = Base(boxes, pose, **options)
    robot.period, robot.sensors = 0.5, {"scan": Sensor(180, reach=5)}
    robot.step()
    return robot


def lap_with_a_slip(**options):
    """It has nearly rounded a ring, and on the way its wheels spun where it saw nothing."""
    boxes, corners = ring(20, 14)
    robot = hasty(boxes, (1.4, 1.4, 0), **options)
    robot.drive([*corners[:2], (14, 12.6)])
    robot.sensors["scan"].reach, robot.scales = 0.1, (1.12, 1, 0.96)
    robot.drive([(6, 12.6)])
    robot.sensors["scan"].reach, robot.scales = 5, (1.02, 1, 0.96)
    robot.drive([corners[2], (1.4, 9)])
    assert robot.error > 0.6
    return robot, boxes


def test_a_loop_closes_only_on_the_executor_and_the_map_moves_with_the_robot():
    executor = Deferred()
    robot, boxes = lap_with_a_slip(executor=executor)
    robot.drive([(1.4, 1.4), (5, 1.4)])
    assert robot.error > 0.6
    for _ in range(3):
        executor.run()
        robot.step(forward=0.5)
    assert robot.mapper.loops == 1
    assert robot.error < 0.04
    robot.mapper.draw()
    executor.run()
    walls = points_of(robot.grid, 100)
    assert gaps(walls[walls.max(axis=1) < 6], boxes).max() < 0.1


def test_a_loop_that_is_about_to_close_is_doubt_and_a_save_closes_it(tmp_path):
    robot, _ = lap_with_a_slip()
    while robot.doubts[-1] < 0.6 and robot.pose.y > 1:
        robot.step(forward=0.5)
    assert robot.doubts[-1] == pytest.approx(robot.error, rel=0.2)
    robot.step(forward=0.5)
    robot.mapper.save(tmp_path / "map.yaml")
    assert math.dist(robot.mapper.pose[:2], robot.pose[:2]) < 0.1


def test_aisles_that_look_alike_are_not_folded_together():
    shelves = [(2, y, 38, y + 1) for y in (2, 5)]
    posts = [(x, y - 0.3, x + 0.4, y + 0.3) for x in (3, 6, 7.5, 11) for y in (0, 2, 3, 5, 6)]
    robot = hasty([*fence(0, 0, 40, 8), *shelves, *posts], (2, 1, 0))
    robot.drive([(39, 1), (39, 4), (2, 4)])
    assert robot.mapper.loops == 0
    assert robot.error < 0.5


def close_falsely(robot, older, error):
    """Tie the newest keyframe to an older one, so that the robot is wrong by `error`."""
    graph, closer = robot.mapper._back_end.graph, robot.mapper._back_end.closer
    node = len(graph) - 1
    wrongly = graph.pose(older).inverse().compose(graph.pose(node).compose(error))
    false = Closure(edge(older, node, EdgeKind.CLOSURE, 1.0, wrongly, 1e4 * np.eye(3)), 2)
    closer.close(graph, [false], np.ones(len(graph), bool))
    robot.step()
    assert robot.error > 0.8 * math.hypot(*error[:2])


def test_a_false_loop_is_taken_back():
    boxes, corners = ring(20, 14)
    robot = hasty(boxes, (1.4, 1.4, 0))
    robot.drive([*corners[:3], (1.4, 7)])
    close_falsely(robot, 1, Pose(1.5, 1.2))
    robot.drive([(1.4, 1.4), (9, 1.4)])
    assert len(robot.mapper._back_end.closer.taken_back) == 1
    assert robot.track_errors().max() < 0.1
    assert_true_to(robot.grid, boxes)


def test_a_false_loop_is_taken_back_when_only_a_later_one_shows_it():
    boxes, corners = ring(30, 10)
    robot = hasty(boxes, (1.4, 1.4, 0))
    robot.drive([*corners[:2], (24, 8.6)])
    close_falsely(robot, 45, Pose(0, 1.2))
    robot.drive([corners[2]])
    assert robot.error > 0.9  # Nothing has gainsaid it yet.
    robot.drive([(1.4, 1.4), (9, 1.4)])
    assert len(robot.mapper._back_end.closer.taken_back) == 1
    assert robot.track_errors().max() < 0.15


def test_the_doubt_of_a_goal_holds_the_drift_from_where_it_was_named():
    boxes, corners = ring(30, 20)
    robot = hasty(boxes, (1.4, 1.4, 0))
    robot.drive([*corners[:3], (1.4, 16)])
    mapper, kept = robot.mapper, robot.mapper.scans_kept
    robot.drive([(1.4, 13)])
    assert mapper.doubt_against(0) > max(robot.error, 0.25)  # measured from the start
    assert mapper.doubt_against(kept) < 0.1  # picked on the map, a few metres back
    robot.drive([(1.4, 1.4), (5, 1.4)])
    assert robot.error < mapper.doubt_against(0) < 0.1  # now that the loop has closed


def test_a_patrol_stops_adding_keyframes():
    robot, sizes = hasty(FLAT, (2, 3.6, 0)), []
    for _ in range(2):
        robot.drive([(7, 3.6), (7, 6), (7.5, 3.6), (2, 3.6)] * 3)
        sizes.append(len(robot.mapper.trajectory))
    assert sizes[1] < sizes[0] + 5
    assert robot.error < robot.doubts[-1] < 0.05
