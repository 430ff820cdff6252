"""A task outlives gaps in its inputs and late answers, and ends cleanly when something fails."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from driving_rig import (
    TRUE_POSE,
    Simulation,
    alter,
    assert_arrived,
    assert_smooth,
    base,
    bugbot,
    room,
    seconds_to_stop,
    tamper,
    trip_to,
    under_way,
)

from bugbot_astar import Autopilot, Pose, Reason
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.autopilot.missions.preview import PlanPreview
from bugbot_astar.autopilot.task import MissingInput
from bugbot_astar.status import Status

GOAL = (4, 1.5)
GOALS = {base: GOAL, bugbot: (0.9, 0.6)}
IN_CENTIMETRES = [[30, 20], [-30, 20], [-30, -20], [30, -20]]


def silence(simulation):
    """Drops every reading for as long as the list that it returns is not empty."""
    silent = [True]
    tamper(simulation, lambda reading: None if silent else reading)
    return silent


def restart_odometry(simulation):
    zero = simulation.robot.read(simulation.now).pose.inverse()
    tamper(simulation, lambda reading: reading._replace(pose=zero.compose(reading.pose)))


@pytest.mark.parametrize("robot", [base, bugbot])
@pytest.mark.parametrize("gap", [0.7, 4])
def test_a_gap_in_the_odometry_is_a_pause(robot, gap):
    simulation = under_way(robot(), GOALS[robot], 3 if robot is base else 6)
    silent, began = silence(simulation), simulation.now
    assert seconds_to_stop(simulation) <= 0.55 + 1e-6
    simulation.run(began + gap - simulation.now)
    assert simulation.pilot.status[::2] == ("NO_POSE", True)
    silent.clear()
    assert_arrived(trip := simulation.run(30))
    if robot is base:
        assert np.diff(trip.twists[:, 0]).max() <= 0.05 + 1e-6


def test_odometry_that_stays_away_ends_the_task_for_good():
    simulation = under_way(base(), GOAL, 2)
    silent, trip = silence(simulation), simulation.run(30)
    assert (trip.reason, trip.duration) == ("NO_POSE", pytest.approx(2 + 0.5 + 5, abs=0.11))
    assert "'odom'" in trip.message
    silent.clear()
    assert not simulation.wait(1).twists[-20:].any()


def test_a_missing_driver_is_waited_for_and_named_before_the_odometry():
    simulation = under_way(base(), GOAL, 2)
    silent, missing = silence(simulation), Status(Reason.NO_BASE, "The driver is silent.")
    simulation.pilot.require(lambda now: missing if silent else None)
    assert seconds_to_stop(simulation) < 0.06
    assert simulation.run(2).message == missing.message
    silent.clear()
    assert_arrived(simulation.run(20))


def test_a_clock_that_stands_still_uses_up_no_timeout_and_one_that_goes_back_ends_the_task():
    simulation = under_way(base(), GOAL, 2)
    pilot, twist = simulation.pilot, simulation.pilot.velocity
    assert all(
        pilot.step(simulation.now).twist == pytest.approx(twist, abs=0.01) for _ in range(300)
    )
    assert not any(pilot.step(simulation.now - 5).twist)
    assert pilot.status[::2] == ("NO_POSE", False)
    assert "clock" in pilot.status.message


@pytest.mark.parametrize("gap", [0, 1.5])
@pytest.mark.parametrize("settings", [{}, {"use_scan": False, "drift": False}], ids=str)
def test_odometry_that_restarts_from_zero_is_absorbed(settings, gap):
    simulation = base(room(walls=[(3.5, 0, 0.1, 2)]), **settings)
    under_way(simulation, (5, 1), 4)
    silent = silence(simulation)
    simulation.run(gap)
    silent.clear()
    restart_odometry(simulation)
    assert_arrived(trip := simulation.run(30))
    assert trip.final_error < 0.2
    raw = simulation.robot.read(simulation.now).pose
    assert simulation.pilot.correction.compose(raw) == pytest.approx(
        simulation.pilot.pose, abs=0.01
    )


@pytest.mark.parametrize("correction_comes_first", [True, False])
def test_an_outside_correction_stays_relative_to_the_raw_odometry(correction_comes_first):
    pilot = Autopilot(room(), robot="cmd_vel")
    for now, raw, correction in (0, (3, 0, 0), (1, 1, 0)), (0.05, (0, 0, 1), (4, 1, -1)):
        calls = [(pilot.on_odometry, raw), (pilot.on_correction, correction)]
        for call, pose in calls[:: -1 if correction_comes_first else 1]:
            call(now, pose)
        assert pilot.pose == pytest.approx((4, 1, 0))
        assert pilot.correction == pytest.approx(correction)


@pytest.mark.parametrize(
    ("step", "seconds", "options", "moves"),
    [
        ((0.2, 0, 0), 0.05, {}, True),
        ((0.09, 0, 0.2), 0.001, {}, True),
        ((0.3, 0, 0), 0.05, {}, False),
        ((0, 0, 0.6), 0.05, {}, False),
        ((3, 0, 0), 0.05, {"is_on_map": True}, True),
    ],
    ids=["a push", "a burst", "a leap", "a spin", "in the map's frame"],
)
def test_only_an_impossible_step_is_a_leap(step, seconds, options, moves):
    pilot = Autopilot(None, robot="cmd_vel")
    pilot.on_odometry(0, (0, 0, 0), **options)
    pilot.on_odometry(seconds, step, **options)
    assert pilot.pose == pytest.approx(step if moves else (0, 0, 0))


def test_no_goal_is_skipped_however_late_the_plans_come():
    goals = [(2, 1.5), (2.3, 2.2), (1.2, 2.2), (3.5, 0.8), (2, 0.8), (4, 1.5)]
    simulation = base(lateness=3 * Simulation.lateness + 0.1, **TRUE_POSE)
    simulation.scene.add_box(5, 1, 0.3, 0.3)  # so that the path is checked all the time
    simulation.pilot.go_through(goals)
    assert_arrived(trip := simulation.run(60))
    trail = trip.trail
    for goal in goals:
        (near,) = np.nonzero(np.hypot(*(trail - goal).T) < 0.3)
        assert len(near), goal
        trail = trail[near[0] :]


def test_settings_that_change_while_a_plan_is_under_way_are_used():
    simulation = base(room(walls=[(2.5, 0, 0.1, 2)]), lateness=1.0)
    task = simulation.pilot.go_to(GOAL)
    simulation.run(0.05)
    simulation.pilot.configure(weight=3.0, heuristic="octile")
    simulation.run(until=lambda: task.plan)
    assert task.plan.bound == 3


def test_maps_that_come_faster_than_plans_do_not_hold_the_robot():
    simulation, grid = base(lateness=0.2, **TRUE_POSE), room()
    simulation.pilot.go_to(GOAL)
    assert_arrived(simulation.run(20, until=lambda: simulation.pilot.on_map(grid)), within=9)


def test_a_footprint_in_centimetres_is_refused_wherever_it_meets_the_map():
    simulation = under_way(base(), GOAL, 1)
    with pytest.raises(ValueError, match="metres"):
        simulation.pilot.configure(footprint=IN_CENTIMETRES)
    with pytest.raises(ValueError, match="metres"):
        Autopilot(room(), footprint=IN_CENTIMETRES)
    assert_arrived(simulation.run(20))


def test_a_failure_in_the_planner_ends_the_task_with_a_fault_and_a_traceback(caplog):
    simulation = under_way(base(), GOAL, 2)
    simulation.pilot.configure(heuristic=lambda dx, dy: 0.0 if dx + dy < 1 else [][0])
    trip = simulation.run(5)
    assert (trip.reason, trip.twists[-1].any()) == ("FAULT", False)
    assert "IndexError" in trip.message
    assert "Traceback" in caplog.text
    simulation.pilot.configure(heuristic="auto")
    assert_arrived(trip_to(simulation, GOAL))


def test_a_worker_that_has_gone_or_never_answers_ends_the_task():
    gone = ThreadPoolExecutor()
    gone.shutdown()
    quiet = {"controller_frequency": 5, "use_scan": False, **TRUE_POSE}
    for simulation in base(executor=gone, **quiet), base(lateness=1e9, **quiet):
        trip = trip_to(simulation, GOAL)
        assert (trip.reason, trip.twists.any()) == ("FAULT", False)


@pytest.mark.parametrize("now", [math.nan, math.inf, "noon", None])
def test_no_time_makes_a_step_raise(now):
    simulation = under_way(base(), GOAL, 1)
    assert not any(simulation.pilot.step(now).twist)
    assert simulation.pilot.status[::2] == ("FAULT", False)
    assert_arrived(trip_to(simulation, (2, 1.5)))


def test_a_stream_of_new_goals_neither_jerks_nor_slows_the_base():
    simulation, twists = base(room(12, 3), acceleration_time=1.25, **TRUE_POSE), []
    for index in range(16):
        twists += list(trip_to(simulation, (9, 1.5 + 0.02 * index), 0.4).twists)
    assert_smooth(simulation, twists)
    assert np.min(twists[50:], axis=0)[0] > 0.45


def test_extra_steps_do_not_steepen_the_ramp():
    simulation = under_way(base(**TRUE_POSE), GOAL, 2)
    simulation.pilot.cancel()
    speeds = [simulation.pilot.step(simulation.now + 0.01 * n).twist.x for n in range(1, 11)]
    assert speeds == pytest.approx(np.linspace(0.49, 0.4, 10), abs=1e-3)


@pytest.mark.parametrize("yaw", [0, math.pi / 2])
def test_a_base_that_is_slow_to_brake_follows_a_path_to_its_end(yaw):
    simulation = base(start=(1, 1.5, yaw), acceleration_time=1.25, **TRUE_POSE)
    simulation.pilot.follow([(1, 1.5), (2, 1.5)])
    assert_arrived(trip := simulation.run(20))
    assert_smooth(simulation, trip.twists)


def test_a_bugbot_stops_at_once_and_its_task_ends_with_that_command():
    simulation = under_way(bugbot(), (1.7, 0.6), 6)
    simulation.pilot.cancel()
    assert simulation.pilot.status[::2] == ("CANCELLED", True)
    assert not any(simulation.pilot.step(simulation.now + 0.05).drive)
    assert not simulation.pilot.status.active


def test_a_base_that_brakes_harder_than_it_was_said_to_is_not_called_frozen():
    simulation = base(room(12, 3), acceleration_time=2.5, **TRUE_POSE)
    alter(simulation, "motors", acceleration=3.0)
    under_way(simulation, (9, 1.5), 4)
    sensor, simulation.robot.sensor = simulation.robot.sensor, None
    assert simulation.run(4).reason == "NO_SCAN"
    simulation.robot.sensor = sensor
    assert simulation.run(3).reason == "DRIVING"


def test_a_task_waits_for_what_its_mission_needs():
    simulation, frames = base(), {}

    def make_mission():
        if not frames:
            raise MissingInput(Reason.TF_ERROR, "There is no such frame.", timeout=1.0)
        return Navigate([frames["dock"]])

    simulation.pilot.start(make_mission)
    assert simulation.run(3).duration == pytest.approx(1.0, abs=0.06)
    simulation.pilot.start(make_mission)
    assert simulation.run(0.5).reason == "TF_ERROR"
    frames["dock"] = (2, 1.5)
    assert_arrived(simulation.run(20))


def test_a_long_preview_lets_the_robots_own_plan_in_between_its_pieces():
    simulation = base(lateness=0.1, **TRUE_POSE)
    places = [(1 + index % 2, 1.0) for index in range(201)]
    preview = simulation.pilot.start(lambda: PlanPreview(places), aside=True)
    simulation.wait(0.1)
    task = simulation.pilot.go_to(GOAL)
    simulation.run(0.3)
    assert (task.plan is not None, preview.status.active) == (True, True)
    simulation.wait(4)
    assert (preview.status.reason, preview.plan.length) == ("OK", pytest.approx(200))


def test_arriving_by_a_pose_that_is_in_doubt_is_not_called_arrived():
    simulation = base(room(14, 12), (1, 6, 0))
    alter(simulation, "sensor", range_max=2.0, speckle=0.0)
    trip = trip_to(simulation, (9, 6))
    assert (trip.reason, trip.arrived) == ("UNSURE", False)
    assert simulation.pilot.localization.doubt > 0.25
    assert math.dist(simulation.pilot.pose[:2], Pose(9, 6)[:2]) < 0.1
