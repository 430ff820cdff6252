"""Docking and undocking, judged by where the simulated robot truly ends and what it touches."""

import math

import numpy as np
import pytest
from driving_rig import alter, assert_arrived, assert_smooth, base, bugbot, room, trip_to

from bugbot_astar import Autopilot, Pose
from bugbot_astar.autopilot.docking.dock_estimate import DockEstimate
from bugbot_astar.autopilot.settings import AutopilotSettings

TOLD = Pose(2.4, 1.0, 0.0)
STAGING = Pose(1.7, 1.0, 0.0)
OBLONG = [[0.3, 0.2], [-0.2, 0.2], [-0.2, -0.2], [0.3, -0.2]]


def before_dock(start=STAGING, nudge=(0, 0, 0), settings=None, **details):
    """A base in a small room, with a dock that stands `nudge` from where the robot is told."""
    simulation = base(room(3.4, 2.0), start, **settings or {})
    facing = Pose(0, 0, math.pi * details.get("backwards", False))
    simulation.add_dock(TOLD.compose(Pose(*nudge)).compose(facing), **details)
    return simulation


def dock(simulation, **options):
    backwards = simulation.dock.backwards
    simulation.pilot.dock((*TOLD[:2], math.pi * backwards), backwards, **options)
    return simulation.run(120)


def assert_docked(simulation, trip, within=0.015):
    x, y, turn = simulation.dock.pose.inverse().compose(simulation.robot.true_pose)
    assert trip.reason == "ARRIVED", trip.message
    assert math.hypot(x, y) < within
    assert abs(turn) < math.radians(3)


@pytest.mark.parametrize(
    ("settings", "details"),
    [
        ({}, {"wild_share": 0.2, "tag_range": (0.6, 1.5)}),
        ({"footprint": OBLONG}, {"backwards": True}),
    ],
    ids=["round, with a poor detector", "oblong, backwards"],
)
def test_a_nudged_dock_is_entered_and_left_for_the_next_goal(settings, details):
    simulation = before_dock((1.2, 1.2, 1), (0.03, -0.1, -0.1), settings, **details)
    trip = dock(simulation)
    assert_docked(simulation, trip)
    assert_smooth(simulation, trip.twists)
    assert np.hypot(*trip.twists[-100:, :2].T).max() <= 0.1
    assert dock(simulation).message == "The robot is already docked."
    assert_arrived(trip_to(simulation, (1.3, 0.8)), within=15)
    assert simulation.robot.contacts == 0


def test_a_robot_that_turns_its_camera_away_to_back_in_does_not_trust_its_wheels():
    simulation = before_dock(nudge=(0, 0.08, 0.05), backwards=True, camera_yaw=0.0, contact_range=0)
    alter(simulation, "drift", scales=(1.0, 1.0, 1.05))
    assert_docked(simulation, dock(simulation, staging_turn=math.pi), within=0.025)


def test_a_bugbot_docks_too():
    simulation = bugbot(start=(1.3, 0.6, 0))
    simulation.add_dock((1.7, 0.63, 0.05), noise=(0.002, 0.002, 0.01))
    simulation.pilot.dock((1.7, 0.6, 0))
    trip = simulation.run(60)
    assert_docked(simulation, trip)
    assert trip.contacts == 0


def test_a_car_docks_and_leaves_again():
    car = {"motion_model": "ackermann", "minimum_turning_radius": 0.75, "footprint": OBLONG}
    simulation = before_dock((1.0, 1.0, 0), (0, 0.08, 0.08), car)
    assert_docked(simulation, dock(simulation))
    assert_arrived(trip_to(simulation, (1.3, 1.0)))
    assert simulation.robot.contacts == 0


def test_goals_that_keep_coming_half_way_in_take_the_robot_straight_back_out():
    simulation = before_dock()
    simulation.pilot.dock(TOLD)
    simulation.run(7)
    assert simulation.robot.true_pose.x > 2.1
    while simulation.robot.true_pose.x > 1.8:
        assert trip_to(simulation, (1.0, 0.5), 0.3).message == "Leaving the dock."
    assert_arrived(simulation.run(20))


def test_with_no_detector_the_map_is_enough_and_the_message_says_so():
    simulation = before_dock(tag_range=(0, 0), contact_range=0, gap=0.04)
    trip = dock(simulation)
    assert_docked(simulation, trip, within=0.04)
    assert "by the map alone" in trip.message


def test_a_dock_that_holds_the_robot_just_short_counts_as_reached():
    simulation = before_dock(gap=-0.02, contact_range=0)
    assert_docked(simulation, dock(simulation), within=0.03)
    assert simulation.robot.contacts == 1
    simulation.pilot.undock()
    assert simulation.run(30).message == "Undocked."
    assert simulation.robot.true_pose.x == pytest.approx(STAGING.x, abs=0.06)


@pytest.mark.parametrize("shoe", [(2.56, 1.0, 0.04), (2.45, 1.16, 0.03)], ids=["ahead", "aside"])
def test_anything_but_the_dock_stops_the_robot_until_it_is_gone(shoe):
    simulation = before_dock()
    simulation.scene.posts.append(shoe)
    simulation.pilot.dock(TOLD)
    assert simulation.run(10).reason == "BLOCKED"
    simulation.scene.posts.remove(shoe)
    assert_docked(simulation, simulation.run(20))
    assert simulation.robot.contacts == 0


def test_a_dead_charger_is_tried_again_and_then_named():
    simulation = before_dock((2.0, 1.0, 0), contact_range=0)
    trip = dock(simulation, staging_distance=0.4, charge_timeout=1, retries=1)
    assert (trip.reason, simulation.pilot.task.retries) == ("FAILED_TO_CHARGE", 1)
    assert "tried 2 times" in trip.message


@pytest.mark.parametrize(
    ("details", "options", "words"),
    [
        ({"tag_range": (0, 0)}, {"detector": True}, "was not detected"),
        ({"nudge": (0, 0.55, 0), "half_view": 1}, {}, "from where this one should be"),
    ],
)
def test_the_robot_does_not_creep_at_a_dock_that_it_should_see_and_does_not(
    details, options, words
):
    simulation = before_dock(settings={"input_timeout": 1}, **details)
    trip = dock(simulation, **options)
    assert (trip.reason, words in trip.message) == ("FAILED_TO_DETECT_DOCK", True)
    assert math.dist(simulation.robot.true_pose[:2], STAGING[:2]) < 0.05


@pytest.mark.parametrize(
    ("settings", "details"),
    [
        ({"docks": "home x=2.4 y=1 degrees=0"}, {"contact_range": 0}),
        ({}, {"backwards": True}),
        ({"max_reverse_vel": 0}, {}),
    ],
    ids=["listed", "charging, backed in", "charging, and may not reverse"],
)
def test_a_robot_that_starts_in_a_dock_leaves_it_before_any_task(settings, details):
    simulation = before_dock(
        TOLD._replace(yaw=math.pi * ("backwards" in details)), settings=settings, **details
    )
    simulation.wait(0.5)
    task = simulation.pilot.spin(1.0)
    assert_arrived(simulation.run(30))
    assert math.dist(simulation.robot.true_pose[:2], STAGING[:2]) < 0.08
    assert task.travelled == pytest.approx(1.0, abs=0.1)


def test_a_path_that_leaves_the_dock_sideways_is_joined_after_undocking():
    simulation = before_dock(TOLD, settings={"docks": "home x=2.4 y=1 degrees=0"})
    simulation.pilot.follow([TOLD[:2], (2.3, 1.6), (1.0, 1.6)])
    assert_arrived(simulation.run(30))
    assert math.dist(simulation.robot.true_pose[:2], (1.0, 1.6)) < 0.1


def test_a_battery_that_always_says_charging_makes_the_robot_undock_only_once():
    simulation = before_dock(TOLD, contact_range=9)
    simulation.wait(0.5)
    for _ in range(2):
        simulation.pilot.spin(0.3)
        assert_arrived(simulation.run(30))
    assert simulation.robot.true_pose.x == pytest.approx(STAGING.x, abs=0.08)


def test_a_robot_that_is_lifted_out_of_its_dock_does_not_undock_where_it_is_put_down():
    simulation = before_dock(TOLD, settings={"docks": "home x=2.4 y=1 degrees=0"})
    simulation.pilot.dock("home")
    assert simulation.run(1).message == "The robot is already docked."
    simulation.robot.carry(by_wall := Pose(0.3, 1.0, 0))
    simulation.pilot.set_pose(by_wall)
    simulation.wait(0.2)
    assert_arrived(trip_to(simulation, (0.8, 1.0)), within=4)


def test_of_two_docks_in_view_the_nearer_to_the_map_s_is_taken():
    estimate = DockEstimate(TOLD, since=0, reach=0.5, spread=0.1)
    estimate.update([(n / 10, Pose(2.4, 1.4 if n % 2 else 0.95, 0)) for n in range(20)])
    assert estimate.pose == pytest.approx((2.4, 0.95, 0))


@pytest.mark.parametrize(
    ("arguments", "options", "reason", "words"),
    [
        (["attic"], {}, "DOCK_NOT_IN_DB", "lists home, odd"),
        (["odd"], {}, "DOCK_NOT_VALID", "one of charger"),
        ([(1, 1)], {}, "INVALID_GOAL", "heading"),
        ([(1, 1, math.nan)], {}, "INVALID_GOAL", "NaN"),
        ([TOLD], {"retrys": 1}, "INVALID_GOAL", "no option called retrys"),
        ([TOLD], {"tolerance": -1}, "INVALID_GOAL", "tolerance must be"),
    ],
)
def test_a_bad_dock_is_refused_at_once(arguments, options, reason, words):
    docks = "home x=1 y=1 degrees=0; odd x=2 y=1 degrees=0 type=cable"
    pilot = Autopilot(room(), docks=docks, dock_types="charger")
    status = pilot.dock(*arguments, **options).status
    assert (status.reason, status.active, words in status.message) == (reason, False, True)


def test_docks_may_be_text_or_a_mapping_and_a_mistake_is_named():
    mapping = {"by the door": {"x": 1, "y": -2.5, "degrees": 90}}
    for docks in mapping, str(mapping), "'by the door' x=1 y=-2.5 degrees=90;":
        settings = AutopilotSettings.for_robot(docks=docks, dock_types={"a": {"backwards": True}})
        pose, kind = settings.dock_named("by the door")
        assert (pose, kind.backwards) == ((1, -2.5, math.pi / 2), True)
    for docks, words in [
        ("home x=1 y=2", "needs x, y and degrees"),
        ("home x=1 y=2 yaw=0", "no option 'yaw'"),
        ("home x=1 y=two degrees=0", "y must be"),
        ("x=1 y=2 degrees=0", "a name of its own"),
        ([1, 2, 0], "must be like"),
    ]:
        with pytest.raises(ValueError, match=words):
            AutopilotSettings.for_robot(docks=docks)
