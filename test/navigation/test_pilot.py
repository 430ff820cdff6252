"""The bridge's side of a goal's life: above all, the orders that must not move the robot."""

import numpy as np
import pytest
from follower_rig import Base

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.navigation.messages import NO_POINTS, Order, Place, Status
from bugbot_astar.navigation.pilot import Pilot
from bugbot_astar.navigation.senses import Senses
from bugbot_astar.navigation.settings import NavigationSettings
from bugbot_astar.robots.command import STOP

LINE = np.array([(0.0, 0.0), (2.0, 0.0)])


class Cab:
    def __init__(self):
        self.senses, self.now = Senses(), 0.0
        self.pilot = Pilot(DriveSettings(), NavigationSettings(), self.senses)
        self.moves()

    def moves(self, order=None):
        """Whether the robot is driven in the next few steps."""
        if order:
            self.pilot.on_order(order, self.now)
        for _ in range(3):
            self.now += 0.05
            self.senses.on_odometry(Place(self.now * 1e-3, 0.0, 0.0), self.now, self.now)
            command = self.pilot.step(self.now)
        return command != STOP


@pytest.fixture
def cab():
    cab = Cab()
    cab.pilot.on_plan_status(Status("OK", "", 7, True), cab.now)
    cab.pilot.on_driver_status(Status("OK", "", figures={"run": "a"}), cab.now)
    assert cab.moves(Order(LINE, 7, 1))
    return cab


@pytest.mark.parametrize(
    "ending",
    [
        lambda pilot: pilot.cancel(),
        lambda pilot: pilot.on_order(Order(NO_POINTS), 0.3),
        lambda pilot: pilot.on_plan_status(Status("IDLE", ""), 0.3),
        lambda pilot: pilot.on_driver_status(Status("OK", "", figures={"run": "b"}), 0.3),
        lambda pilot: pilot.on_driver_status(Status("FAULT", "", figures={"run": "a"}), 0.3),
        lambda pilot: pilot.step(1.0),
    ],
    ids=["cancel", "empty", "planner restart", "driver restart", "driver fault", "stale pose"],
)
def test_a_replan_already_under_way_cannot_revive_an_ended_goal(cab, ending):
    ending(cab.pilot)
    assert not cab.moves()
    assert not cab.moves(Order(LINE, 7, 2))
    cab.pilot.on_driver_status(Status("OK", "", figures={"run": "c"}), cab.now)
    assert cab.moves(Order(LINE, 8, 3))


def test_the_planners_own_stop_only_pauses_and_only_a_new_path_resumes(cab):
    assert not cab.moves(Order(NO_POINTS, 7))
    assert not cab.moves(Order(LINE, 7, 1))
    assert cab.moves(Order(LINE, 7, 2))


def test_cancel_reaches_a_goal_that_has_no_path_yet(cab):
    cab.pilot.on_plan_status(Status("NO_MAP", "", 8, True), cab.now)
    cab.pilot.cancel()
    assert (cab.pilot.status.reason, cab.pilot.status.goal_id) == ("CANCELLED", 8)
    assert not cab.moves(Order(LINE, 8, 2))
    cab.pilot.cancel(pending_id=9)
    assert not cab.moves(Order(LINE, 9, 3))


def test_a_late_path_or_status_of_the_old_goal_does_not_disturb_the_new(cab):
    cab.moves(Order(LINE, 8, 2))
    cab.pilot.on_plan_status(Status("OK", "", 7, True), cab.now)
    assert cab.moves(Order(-LINE, 7, 3))
    assert cab.pilot.status.goal_id == 8


def test_each_unstamped_path_is_a_goal_of_its_own(cab):
    assert cab.moves(Order(LINE))
    cab.pilot.cancel()
    assert cab.moves(Order(LINE))


def test_a_planner_that_died_long_ago_is_not_missed(cab):
    cab.now += 2
    assert not cab.moves()
    assert "planner fell silent" in cab.pilot.status.message
    assert cab.moves(Order(LINE, 8, 2))


@pytest.mark.parametrize("pose_timeout", [0.5, 2.0, 5.0])
@pytest.mark.parametrize(
    ("repeats", "reason"),
    [(0, "NO_POSE"), (1, "NO_POSE"), (3, "NO_POSE"), (999, "FAILED_TO_MAKE_PROGRESS")],
)
def test_silent_odometry_is_not_mistaken_for_frozen(pose_timeout, repeats, reason):
    """The last reading comes `repeats` more times, as from a driver that outpaces its sensor."""
    senses, base = Senses(), Base()
    pilot = Pilot(DriveSettings(pose_timeout=pose_timeout), NavigationSettings(), senses)
    for step in range(300):
        now = step / 20
        if step <= 60:
            place = Place(*base.pose)
        if step <= 60 + repeats:
            senses.on_odometry(place, now, now)
        if not step:
            pilot.on_order(Order(LINE), now)
        base.move(pilot.step(now), 1 / 20)
        if not pilot.status.active:
            break
    assert pilot.status.reason == reason
    assert 3 < now <= 3.25 + pose_timeout
