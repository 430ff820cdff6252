"""A goal's life on the planner's side, with a hand-wound clock and a scripted bridge."""

import itertools
import math

import numpy as np
import pytest

from bugbot_astar import GridMap, PlannerSettings
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.navigation.messages import Place, Status
from bugbot_astar.navigation.navigator import Navigator
from bugbot_astar.navigation.senses import Senses
from bugbot_astar.navigation.settings import NavigationSettings
from bugbot_astar.navigation.surroundings import Surroundings

GOAL = Place(3.5, 1.0)


def room(*walls, value=100):
    """4 x 2 m at 2 cm; each wall is (x, y, width, height) in metres."""
    cells = np.zeros((100, 200), np.int8)
    for x, y, width, height in np.round(np.multiply(walls, 50)).astype(int).reshape(-1, 4):
        cells[y : y + height, x : x + width] = value
    return GridMap(cells, 0.02)


class Desk:
    """The navigator, a robot that stands at `pose`, and a bridge that answers with `reason`."""

    def __init__(self, grid=None, **planner_settings):
        self.orders, self.now, self.senses = [], 0.0, Senses()
        self.pose, self.reason, self.run, self.ranges = Place(0.5, 1.0, 0.0), "DRIVING", "a", None
        self.world = Surroundings(PlannerSettings(**planner_settings))
        if grid:
            self.world.set_map(grid, "map")
        stamps = itertools.count(1000).__next__
        self.navigator = Navigator(
            self.world, self.senses, NavigationSettings(), self.orders.append, stamps
        )

    def go(self, goal=GOAL, stamp=7):
        self.wait(0.1)
        self.navigator.set_goal(goal, stamp, self.now)
        self.wait(0.2)
        return self

    def wait(self, seconds):
        for _ in range(round(seconds * 10)):
            self.now += 0.1
            if self.pose:
                self.senses.on_odometry(self.pose, self.now, self.now)
            if self.ranges is not None:
                step = math.pi / len(self.ranges)
                scan = Scan((step - math.pi) / 2, step, 0.01, 4.0, self.ranges)
                self.senses.on_scan(scan, self.now, self.now)
            if self.reason and self.paths:
                last = self.paths[-1]
                figures = {"run": self.run}
                echo = Status(self.reason, "So.", last.goal_id, True, last.path_id, figures=figures)
                self.navigator.on_drive_status(echo, self.now)
            self.navigator.tick(self.now)

    def show(self, grid, seconds=1.0):
        self.world.set_map(grid, "map")
        self.wait(seconds)

    @property
    def paths(self):
        return [order for order in self.orders if len(order.points)]

    @property
    def state(self):
        return self.navigator.status.reason, self.navigator.status.active


def wall_of_marks(distance):
    """Half a turn of beams that end on a wall right across the room."""
    angles = np.linspace(-math.pi / 2, math.pi / 2, 181)[:-1] + math.pi / 360
    return (distance / np.cos(angles)).tolist()


def test_a_goal_waits_briefly_for_the_map_but_not_for_ever():
    desk = Desk().go()
    assert (desk.state, desk.orders) == (("NO_MAP", True), [])
    desk.show(room())
    assert desk.state == ("OK", True)

    desk = Desk().go()
    desk.wait(5)
    desk.show(room())
    assert (desk.state, desk.paths, len(desk.orders)) == (("NO_MAP", False), [], 1)


def test_a_path_is_resent_until_it_is_echoed():
    desk = Desk(room())
    desk.reason = None
    desk.go().wait(1.2)
    assert len(desk.orders) == 3
    desk.reason = "DRIVING"
    desk.wait(3)
    assert len(desk.orders) == 3
    assert len({order.path_id for order in desk.orders}) == 1


def test_a_bridge_that_comes_long_after_the_goal_does_not_drive_it():
    desk = Desk(room())
    desk.reason = None
    desk.go().wait(6)
    assert desk.state == ("OK", False)
    desk.reason = "DRIVING"
    desk.wait(0.1)
    assert (desk.state, len(desk.orders[-1].points)) == (("CANCELLED", False), 0)


def test_a_reused_stamp_with_another_place_is_a_new_goal():
    desk = Desk(room()).go().go(Place(2.0, 1.5)).go()
    assert [tuple(order.points[-1]) for order in desk.paths] == [(3.5, 1), (2, 1.5), (3.5, 1)]
    assert len({order.goal_id for order in desk.paths}) == 3


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"reason": "ARRIVED"}, "ARRIVED"),
        ({"reason": "CANCELLED"}, "CANCELLED"),
        ({"reason": "FAILED_TO_MAKE_PROGRESS"}, "FAILED_TO_MAKE_PROGRESS"),
        ({"reason": None}, "CANCELLED"),
        ({"run": "b"}, "CANCELLED"),
        ({"pose": None}, "NO_POSE"),
    ],
)
def test_an_ended_goal_is_forgotten_for_good(change, reason):
    desk = Desk(room()).go()
    before = {name: getattr(desk, name) for name in change}
    vars(desk).update(change)
    desk.wait(2)
    vars(desk).update(before)
    desk.show(room((2, 0.5, 0.1, 1)))
    desk.navigator.replan(desk.now)
    desk.go()
    assert (desk.state, len(desk.paths)) == ((reason, False), 1)


@pytest.mark.parametrize("reason", ["BLOCKED", "OFF_PATH"])
def test_three_replans_without_progress_and_no_more(reason):
    desk = Desk(room()).go()
    desk.reason = reason
    desk.wait(10)
    assert (desk.state, len(desk.paths)) == ((reason, False), 1 + 3)


def test_progress_earns_more_replans():
    desk = Desk(room()).go()
    for step in range(1, 7):
        desk.reason, desk.pose = "DRIVING", Place(0.5 + 0.3 * step, 1.0, 0.0)
        desk.wait(1)
        desk.reason = "OFF_PATH"
        desk.wait(0.1)
    assert (desk.state, len(desk.paths)) == (("OK", True), 7)


def test_a_robot_that_was_moved_gets_a_path_from_where_it_is():
    desk = Desk(room()).go()
    desk.pose = Place(1.0, 1.6, 0.0)
    desk.wait(1)
    assert tuple(desk.paths[-1].points[0]) == (1.0, 1.6)


def test_it_replans_for_an_unsafe_path_and_for_a_clearly_better_way():
    desk = Desk(room()).go()
    desk.show(room((2, 0, 0.1, 1.6)))
    assert desk.paths[-1].points[:, 1].max() > 1.68
    desk.show(room())
    assert [len(order.points) > 2 for order in desk.paths] == [False, True, False]


def test_it_does_not_dither_between_two_ways_that_are_nearly_as_good():
    desk = Desk(room((2, 0.6, 0.1, 0.8))).go()
    for flip in range(20):
        desk.show(room((2, 0.54 + 0.06 * (flip % 2), 0.1, 0.86)))
    assert len(desk.paths) == 1


def test_a_slam_map_that_grows_shifts_and_flickers_leaves_the_path_alone():
    desk, random = Desk(room((2, 0, 0.1, 1.2)), allow_unknown=True).go(), np.random.default_rng(0)
    for margin in range(1, 12):
        cells = room((2, 0, 0.1, 1.2), value=80).cells
        cells += (cells == 0) * random.choice(np.array([-1, 0, 10, 30], np.int8), cells.shape)
        grown = np.pad(cells, margin, constant_values=100)
        desk.show(GridMap(grown, 0.02, (-0.02 * margin, -0.02 * margin, 0)))
    assert (desk.state, len(desk.orders)) == (("OK", True), 1)


def test_a_blocked_goal_is_retried_for_a_while_and_then_fails():
    desk, closed = Desk(room()).go(), room((2, 0, 0.1, 2))
    desk.show(closed, seconds=5)
    assert (desk.state, len(desk.orders[-1].points)) == (("NO_VALID_PATH", True), 0)
    desk.show(room())
    assert (desk.state, len(desk.paths)) == (("OK", True), 2)
    desk.show(closed, seconds=10.6)
    desk.show(room())
    assert (desk.state, len(desk.paths)) == (("NO_VALID_PATH", False), 2)


def test_marks_are_cleared_when_they_are_seen_to_be_gone():
    desk = Desk(room()).go()
    desk.ranges = [math.inf] * 50 + [0.7] * 80 + [math.inf] * 50
    desk.wait(1)
    assert len(desk.paths[-1].points) > 2
    desk.ranges = [math.inf] * 180
    desk.wait(1)
    assert len(desk.paths[-1].points) == 2


@pytest.mark.parametrize("nothing", [0.0, math.nan])
def test_a_failed_sensor_clears_nothing_but_marks_expire(nothing):
    desk = Desk(room())
    desk.ranges = wall_of_marks(1.0)
    desk.wait(0.2)
    desk.ranges = [nothing] * 179 + [0.99]
    desk.wait(14)
    assert (desk.world.planner.costmap() == 100).any()
    desk.wait(2)
    assert not (desk.world.planner.costmap() == 100).any()


def test_marks_alone_are_cleared_for_one_more_try():
    desk = Desk(room())
    desk.ranges = wall_of_marks(1.0)
    desk.go().wait(13)
    assert (desk.state, len(desk.paths)) == (("NO_VALID_PATH", False), 1)


def test_a_passing_hand_does_not_close_the_mat():
    desk = Desk(room()).go()
    desk.ranges = wall_of_marks(1.0)
    desk.wait(0.5)
    assert desk.state == ("NO_VALID_PATH", True)
    desk.ranges = None
    desk.wait(3)
    assert desk.state == ("OK", True)


def test_with_no_robot_new_settings_replan_the_last_goal_even_if_it_failed():
    desk = Desk(room((3, 0, 1, 2), value=-1))
    desk.pose = desk.reason = None
    desk.navigator.set_initial_pose(Place(0.5, 1.0))
    desk.go()
    assert desk.state == ("GOAL_UNKNOWN", False)
    desk.world.configure(PlannerSettings(allow_unknown=True))
    desk.navigator.replan(desk.now)
    assert (desk.state, desk.paths[-1].goal_id) == (("OK", False), 7)
    desk.navigator.set_initial_pose(Place(math.nan, 1.0))
    desk.wait(0.1)
    assert desk.state == ("NO_POSE", False)
